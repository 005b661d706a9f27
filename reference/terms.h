/* The sum that every operation rests on: of weight * base^(x - anchor), over a row. */
#pragma once

#include "reference/interval.h"

#include <stddef.h>

/* As a weight format: the weights are plain integers. */
#define WEIGHTS_ARE_COUNTS FORMAT_COUNT

/* An entry is present if its x is finite and its weight is positive. */
typedef struct {
    format_id format;
    const uint64_t *x;
    format_id weight_format;
    const uint64_t *weights; /* NULL: each is 1 */
    size_t length;
} terms;

#ifdef __FRAMAC__
#include "proofs/logic/row.h"
#endif

/*@ predicate readable(terms row) =
      \valid_read(row.x + (0 .. row.length - 1)) &&
      (row.weights == \null || \valid_read(row.weights + (0 .. row.length - 1)));
*/

/*@ requires \valid_read(x + (0 .. length - 1));
    assigns \nothing;
    ensures \result != 0 <==> contains(format, x, length, kind);
*/
bool terms_contain(format_id format, const uint64_t *x, size_t length, value_kind kind);

/* Whether there is a NaN or a +inf. */
/*@ requires \valid_read(x + (0 .. length - 1));
    assigns \nothing;
    ensures \result != 0 <==> is_poisoned(format, x, length);
*/
bool terms_are_poisoned(format_id format, const uint64_t *x, size_t length);

/*@ requires readable(row) && i < row.length;
    assigns \nothing;
    ensures exact(\result) == weight(row.weight_format, row.weights, i);
*/
dyadic terms_weight(terms row, size_t i);

/*@ requires readable(row) && i < row.length;
    assigns \nothing;
    ensures \result != 0 <==> present(ROW_OF(row), i);
*/
bool terms_is_present(terms row, size_t i);

/* The index of the largest entry that is present, or the length if none is. */
/*@ requires readable(row);
    assigns \nothing;
    ensures range: \result <= row.length;
    ensures index: top_of(ROW_OF(row), row.length) == (\result == row.length ? -1 : \result);
    ensures present: \result < row.length ==> present(ROW_OF(row), \result);
    ensures largest: \forall integer i; 0 <= i < row.length && present(ROW_OF(row), i) ==>
      \result < row.length && value_of(row.format, row.x[i]) <= maximum(ROW_OF(row), row.length);
*/
size_t terms_top(terms row);

/* These make a new interval. */
/*@ requires \valid(gap) && is_precision(precision);
    assigns WHOLE(gap);
    ensures usable: usable(gap);
    ensures value: holds(gap, exact(x) - exact(anchor));
*/
void terms_init_gap(interval *gap, int32_t precision, dyadic x, dyadic anchor);
/*@ requires \valid(power) && is_precision(precision);
    assigns WHOLE(power);
    ensures usable: usable(power);
    ensures value: holds(power, power(base, exact(x) - exact(anchor)));
*/
void terms_init_power(interval *power, int32_t precision, log_base base, dyadic x, dyadic anchor);
/*@ requires \valid(sum) && is_precision(precision) && readable(row);
    assigns WHOLE(sum);
    ensures usable: usable(sum);
    ensures value: holds(sum, total(base, ROW_OF(row), row.length, exact(anchor)));
    ensures positive: has_entry(ROW_OF(row), row.length) ==>
      total(base, ROW_OF(row), row.length, exact(anchor)) > 0;
*/
void terms_init_sum(interval *sum, int32_t precision, log_base base, terms row, dyadic anchor);

/* Adds weight * base^(x - anchor). */
/*@ requires usable(sum) && is_precision(precision);
    assigns ENDS(sum);
    ensures \forall real s; \old(holds(sum, s)) ==>
      holds(sum, s + moved(base, exact(weight), exact(x), exact(anchor)));
*/
void terms_add(interval *sum, int32_t precision, log_base base, dyadic weight, dyadic x,
               dyadic anchor);
