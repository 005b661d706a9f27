/* The sum that every operation rests on: of weight * base^(x - anchor), over a row. */
#ifndef REFERENCE_TERMS_H
#define REFERENCE_TERMS_H

#include "reference/interval.h"

#include <stddef.h>

/* As a weight format: the weights are plain integers. */
#define WEIGHTS_ARE_COUNTS FORMAT_COUNT

/* An entry is present if its x is finite and its weight is positive. */
typedef struct {
    format_id format;
    const uint32_t *x;
    format_id weight_format;
    const uint32_t *weights; /* NULL: each is 1 */
    size_t length;
} terms;

bool terms_contain(format_id format, const uint32_t *x, size_t length, value_kind kind);

/* Whether there is a NaN or a +inf. */
bool terms_are_poisoned(format_id format, const uint32_t *x, size_t length);

/* The index of the largest entry that is present, or the length if none is. */
size_t terms_top(terms row);

/* These make a new interval. */
void terms_init_gap(interval *gap, int32_t precision, dyadic x, dyadic anchor);
void terms_init_power(interval *power, int32_t precision, log_base base, dyadic x, dyadic anchor);
void terms_init_sum(interval *sum, int32_t precision, log_base base, terms row, dyadic anchor);

/* Adds weight * base^(x - anchor). */
void terms_add(interval *sum, int32_t precision, log_base base, dyadic weight, dyadic x,
               dyadic anchor);

#endif
