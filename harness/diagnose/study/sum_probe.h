/* A row as wide as the failing one, with one value in one column and another in all the others. The
 * kernel's results for it tell what its sum was. */
#pragma once

#include "harness/diagnose/study/lab.h"

typedef struct {
    outcome result;
    double sum;    /* in units of that column's term; NaN if the results do not tell */
    double doubt;  /* relative */
    int64_t index; /* that an operation which selects has given first */
} reading;

reading sum_probe(lab *on, size_t width, size_t column, double value, double others);

/* Its two halves. The row is plain, with any target at `column`; batch_free() it in
 * either case. */
bool sum_probe_draw(batch *row, lab *on, size_t width, size_t column);
reading sum_probe_read(lab *on, const batch *row, size_t column);

/* Notes what the kernel's exponential is, if that is wrong. `probe` is sum_probe(), or its like for
 * logits that are in no tensor. */
typedef reading peak_probe(lab *on, size_t width, size_t column, double value, double others);
bool exponential_measure(lab *on, peak_probe *probe, size_t width);

/* Notes entries that the sum has and the row does not, or a finite value that stands in for -inf.
 * False if there are none. */
bool phantoms_measure(lab *on);

/* Notes `count` extra entries of `value`, if so many pad the row to a multiple of some tile. */
bool phantoms_tell_padding(lab *on, double count, double doubt, double value, cause_id cause);
