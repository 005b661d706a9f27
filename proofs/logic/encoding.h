/* The formats, as IEEE 754 lays them out. A key is a pattern's magnitude bits with its sign. */
#pragma once

#include "proofs/logic/product.h"

#ifdef OPEN_ENCODING
#include "proofs/logic/scaling.h"

#include "proofs/logic/open.h"
#else
#include "proofs/logic/closed.h"
#endif

#define BY_SIGN_BIT(op)                                                                            \
    (f == FORMAT_F64 ? op 0x8000000000000000 : f == FORMAT_F32 ? op 0x80000000 : op 0x8000)
#define BY_HIDDEN_BIT(op)                                                                          \
    BY_FORMAT(f, op 0x80, op 0x400, op 0x800000, op 0x10000000000000, op 8, op 4)

/*@ logic real exact(dyadic d) = scaled(d.significand, d.exponent);

    logic integer fraction_bits(integer f) = BY_FORMAT(f, 7, 10, 23, 52, 3, 2);
    logic integer hidden_bit(integer f) = BY_HIDDEN_BIT(+);
    logic integer bias(integer f) = BY_FORMAT(f, 127, 15, 127, 1023, 7, 15) + (IS_FNUZ(f) ? 1 : 0);
    logic integer infinity(integer f) = IS_FNUZ(f) ? 128 :
      BY_FORMAT(f, 255 * 128, 31 * 1024, 255 * 0x800000, 2047 * 0x10000000000000, 127, 31 * 4);
    logic integer sign_bit(integer f) = BY_SIGN_BIT(+);

    axiomatic Fields {
      logic integer key_of(integer f, integer bits)
        IS(BY_SIGN_BIT(bits /) % 2 == 1 ? -BY_SIGN_BIT(bits %) : BY_SIGN_BIT(bits %));
      logic integer exponent_field(integer f, integer k) IS(BY_HIDDEN_BIT(k /));
      logic integer significand_of(integer f, integer k)
        IS(BY_HIDDEN_BIT(k %) + (exponent_field(f, k) == 0 ? 0 : hidden_bit(f)));
      logic integer exponent_of(integer f, integer k)
        IS((exponent_field(f, k) == 0 ? 1 : exponent_field(f, k)) - bias(f) - fraction_bits(f));
      logic real magnitude_of(integer f, integer k)
        IS(scaled(significand_of(f, k), exponent_of(f, k)));
    }

    logic integer kind_of(integer f, integer bits) =
      key_of(f, bits) == infinity(f) ? KIND_PLUS_INFINITY :
      key_of(f, bits) == -infinity(f) ? KIND_MINUS_INFINITY :
      -infinity(f) < key_of(f, bits) < infinity(f) ? KIND_FINITE : KIND_NAN;
*/

#ifdef OPEN_ENCODING
/*@ lemma fields_in_range: \forall integer f, k; 0 <= k ==>
      0 <= significand_of(f, k) < 2 * hidden_bit(f) && (k > 0 <==> significand_of(f, k) > 0);

    lemma fields_order: \forall integer f, j, k; 0 <= j < k ==>
      (exponent_of(f, j) == exponent_of(f, k) && significand_of(f, j) < significand_of(f, k)) ||
      (exponent_of(f, j) < exponent_of(f, k) && hidden_bit(f) <= significand_of(f, k));

    lemma fields_step: \forall integer f, j, k; 0 <= j < k < j + 2 ==>
      (exponent_of(f, k) == exponent_of(f, j) &&
       significand_of(f, k) == significand_of(f, j) + 1) ||
      (exponent_of(f, k) == exponent_of(f, j) + 1 &&
       2 * significand_of(f, k) == significand_of(f, j) + 1);

    lemma magnitude_step: \forall integer f, j, k; 0 <= j < k < j + 2 ==>
      magnitude_of(f, k) == scaled(significand_of(f, j) + 1, exponent_of(f, j));
    lemma magnitude_order: \forall integer f, j, k;
      0 <= j < k ==> 0 <= magnitude_of(f, j) < magnitude_of(f, k);

*/
#endif

/*@ axiomatic Values {
      // The key of an infinity is given the value that an unbounded exponent would give it.
      logic real key_value(integer f, integer key)
        IS(key >= 0 ? magnitude_of(f, key) : -magnitude_of(f, -key));
    }

    FACT both_zeros_are_zero: \forall integer f; key_value(f, 0) == 0;
    FACT key_sign_is_value_sign: \forall integer f, k;
      (k > 0 ==> key_value(f, k) > 0) && (k < 0 ==> key_value(f, k) < 0);
    FACT key_order_is_value_order: \forall integer f, j, k;
      j < k ==> key_value(f, j) < key_value(f, k);

    logic real value_of(integer f, integer bits) = key_value(f, key_of(f, bits));
    predicate is_pattern(integer f, integer bits) = 0 <= bits < 2 * sign_bit(f);
    predicate is_kind(integer kind) = KIND_FINITE <= kind <= KIND_NAN;
    predicate is_finite(integer f, integer bits) = kind_of(f, bits) == KIND_FINITE;
*/
