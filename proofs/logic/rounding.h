/* What it means for an answer to be right. */
#pragma once

#include "reference/answer.h"
#include "reference/encoding.h"

#ifdef OPEN_ROUNDING
#include "proofs/logic/open.h"
#else
#include "proofs/logic/closed.h"
#endif

/*@ logic real distance(real a, real b) = a < b ? b - a : a - b;

    axiomatic Rounding {
      // Round to nearest, ties to even. Since an infinity stands where the next value would, this
      // is also IEEE 754's rule for overflow.
      predicate rounds_to(integer f, real v, integer key)
        IS(-infinity(f) <= key <= infinity(f) &&
           \forall integer other; -infinity(f) <= other <= infinity(f) && other != key ==>
             distance(v, key_value(f, key)) < distance(v, key_value(f, other)) ||
             (distance(v, key_value(f, key)) == distance(v, key_value(f, other)) && key % 2 == 0));

      predicate reaches(integer f, real low, real high, integer key)
        IS(\exists real v; low <= v <= high && rounds_to(f, v, key));

      // `low` is not past the midpoint above the key, nor `high` past the one below.
      predicate spans(integer f, real low, real high, integer key)
        IS(-infinity(f) <= key <= infinity(f) &&
           (key == -infinity(f) || 2 * high > key_value(f, key - 1) + key_value(f, key) ||
            (2 * high == key_value(f, key - 1) + key_value(f, key) && key % 2 == 0)) &&
           (key == infinity(f) || 2 * low < key_value(f, key) + key_value(f, key + 1) ||
            (2 * low == key_value(f, key) + key_value(f, key + 1) && key % 2 == 0)));

      // n * 2^e is v within 2^-60 of itself, or within an absolute amount far below the format.
      predicate approximates(integer n, integer e, integer f, real v)
        IS(scaled(n - 2, e) <= v <= scaled(n + 2, e) &&
           (n >= 0x2000000000000000 || n <= -0x2000000000000000 || e <= ABSOLUTE_EXPONENT(f)));

      predicate is_answer(integer bits, integer n, integer e, integer f, real v)
        IS(is_pattern(f, bits) && rounds_to(f, v, key_of(f, bits)) && approximates(n, e, f, v));
    }

    logic integer multiple_of(answer *y) = y->negative != 0 ? -y->significand : y->significand;

    // y is the real number v, correctly rounded to format f.
    predicate answers(answer *y, integer f, real v) =
      y->is_real != 0 && is_answer(y->bits, multiple_of(y), y->exponent, f, v);

    // y is NaN or an infinity or, for the finite kind, exactly 0.
    predicate gives(answer *y, integer f, integer kind) =
      kind == KIND_FINITE ? answers(y, f, 0) :
      y->is_real == 0 && is_pattern(f, y->bits) && kind_of(f, y->bits) == kind;

    predicate all_give(answer *y, integer n, integer f, integer kind) =
      \forall integer i; 0 <= i < n ==> gives(y + i, f, kind);
*/

#ifdef OPEN_ROUNDING
/*@ // The definition leaves no choice, and it keeps what the format can hold.
    check lemma rounding_is_unique: \forall integer f, j, k, real v;
      rounds_to(f, v, j) && rounds_to(f, v, k) ==> key_value(f, k) < key_value(f, j + 1);
    check lemma values_round_to_themselves: \forall integer f, key;
      -infinity(f) <= key <= infinity(f) ==> rounds_to(f, key_value(f, key), key);

    lemma between_midpoints: \forall integer f, key, real v;
      spans(f, v, v, key) ==> rounds_to(f, v, key);

    logic real nearest(real low, real high, real v) = v < low ? low : v > high ? high : v;
    lemma the_nearest_rounds: \forall integer f, key, real low, high;
      spans(f, low, high, key) && low <= high ==>
      rounds_to(f, nearest(low, high, key_value(f, key)), key);
    lemma a_range_that_spans_reaches: \forall integer f, key, real low, high;
      !reaches(f, low, high, key) && low <= high ==> !spans(f, low, high, key);

    lemma zero_rounds_to_zero: \forall integer f; rounds_to(f, 0, 0);
*/
#endif

#if defined(OPEN_ROUNDING) || defined(OPEN_DECISION)
/*@ FACT a_span_is_reached: \forall integer f, key, real a, b, low, high;
      spans(f, a, b, key) && low <= a && b <= high && low <= high ==> reaches(f, low, high, key);
    FACT the_truth_is_reached: \forall integer bits, n, e, f, real v, low, high;
      is_answer(bits, n, e, f, v) && low <= v <= high ==> reaches(f, low, high, key_of(f, bits));
    FACT the_truth_is_enclosed: \forall integer bits, n, e, f, real v;
      is_answer(bits, n, e, f, v) ==> scaled(n - 2, e) <= v <= scaled(n + 2, e);
*/
#endif

#define FIELDS(y) (y)->bits, (y)->is_real, (y)->negative, (y)->significand, (y)->exponent
#define UNTOUCHED(y, before)                                                                       \
    (y->bits == \at(y->bits, before) && y->significand == \at(y->significand, before))
