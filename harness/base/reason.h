/* Why something could not be done, in words for the user. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char text[1024];
} reason;

void reason_write(reason *why, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Both are false, so that a failing function can end with `return reason_set(...)`. */
#define reason_set(why, ...) (reason_write(why, __VA_ARGS__), false)
#define reason_no_memory(why) reason_set(why, "out of memory")

/* For a function that returns NULL or a message. True for NULL. */
static inline bool reason_take(reason *why, const char *error) {
    return error == NULL || reason_set(why, "%s", error);
}
