/* Ways to change the values of a failing input. Each works in place, on every row. */
#pragma once

#include "vectors/batch.h"

typedef void change(const batch *data, double amount);

/* `amount` is a seed. The first moves equal values alike, and the second each by itself. The third
 * puts noise in place of the finite values. */
change change_jitter, change_scatter, change_noise;

/* These are for logits. They move the largest to `amount`; raise the lowest to `amount` below the
 * largest; sort from the largest; and reverse. */
change change_level, change_depth, change_sort, change_reverse;

/* Moves each row up, so that its least value is `amount`, if that is from -16 to 0. */
change change_positive;

/* Replaces each value of the same class as `amount`: NaN, an infinity, -0 or a subnormal. */
change change_special;

/* Replaces every NaN and infinity. */
change change_finite;

/* Puts `amount` in place of the logits that are the infinity of its sign. */
change change_infinity;

/* Slight noise below a maximum of `amount`, with nothing special or hidden, and plain terms. */
change change_tame;

/* The same noise, times `amount`. */
change change_spread;

/* Hides nothing, by a mask, a length or -inf. */
change change_unhide;

/* Gives input number `amount` its plain value. */
change change_plain;

/* Cuts the values of input number `amount` to the 8 significant bits of bf16. */
change change_coarse;

/* Puts noise of a usual size in one input. */
void change_redraw(const batch *data, tensor_id input, size_t seed);

/* The largest finite value, or else 0. */
double change_top(array values);
