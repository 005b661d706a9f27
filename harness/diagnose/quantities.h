/* Named numbers that a result may be made of. A study fits a kernel's results to them. */
#pragma once

#include <stddef.h>

enum { MOST_QUANTITIES = 56 };

typedef struct {
    size_t count;
    size_t foreign; /* so many of the last are those of another row */
    const char *names[MOST_QUANTITIES];
    double values[MOST_QUANTITIES];
} quantities;

/* The name must outlive the list, and read as one factor of a product. */
static inline void quantities_add(quantities *list, const char *name, double value) {
    if (list->count < MOST_QUANTITIES) {
        list->names[list->count] = name;
        list->values[list->count++] = value;
    }
}
