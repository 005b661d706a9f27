/* A command line that is put together and run, with no shell between. */
#pragma once

#include "harness/base/reason.h"

typedef enum { COMPILE_DONE, COMPILE_REJECTED, COMPILE_IMPOSSIBLE } compile_status;

/* Starts zeroed. */
typedef struct {
    char *words; /* as glibc's argz functions keep them */
    size_t bytes;
    bool is_short_of_memory;
} program;

void program_add(program *line, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds a list that ends with NULL, or the words of a text. */
void program_add_all(program *line, char *const *words);
void program_add_words(program *line, const char *text);

/* Waits for it, and empties `line`. Its standard output is appended to the file `output`, unless
 * that is NULL. If it fails, `why` says that it could not do `what`. */
compile_status program_run(program *line, const char *output, const char *what, reason *why);
