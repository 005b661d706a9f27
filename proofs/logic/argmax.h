/* The order in which argmax compares entries, and which of equal entries it takes. */
#pragma once

#include "reference/encoding.h"

/*@ // What a number counts as. An infinity stands beyond every finite value.
    logic real compared_value(integer f, integer bits, argmax_rules rules) =
      rules.flushes_subnormals != 0 && f != FORMAT_F16 &&
      key_value(f, -hidden_bit(f)) < value_of(f, bits) < key_value(f, hidden_bit(f))
        ? 0 : value_of(f, bits);

    predicate beats(integer f, integer a, integer b, argmax_rules rules) =
      kind_of(f, a) == KIND_NAN ? kind_of(f, b) != KIND_NAN && rules.skips_nan == 0 :
      kind_of(f, b) == KIND_NAN ? rules.skips_nan != 0 :
      compared_value(f, a, rules) > compared_value(f, b, rules);

    // Entry i beats each entry that would win a tie with it, and no other entry beats it.
    predicate is_argmax(integer f, uint64_t *x, integer n, argmax_rules rules, integer i) =
      0 <= i < n && \forall integer k; 0 <= k < n ==>
        ((rules.last_tie_wins != 0 ? k > i : k < i) ? beats(f, x[i], x[k], rules)
                                                    : !beats(f, x[k], x[i], rules));

    logic integer rank_of(integer f, integer bits, argmax_rules rules) =
      kind_of(f, bits) == KIND_NAN ? (rules.skips_nan != 0 ? -0x8000000000000000
                                                            : 0x7fffffffffffffff) :
      rules.flushes_subnormals != 0 && f != FORMAT_F16 &&
      -hidden_bit(f) < key_of(f, bits) < hidden_bit(f) ? 0 : key_of(f, bits);

    logic boolean prevails(argmax_partial a, argmax_partial b, integer last) =
      a.rank > b.rank || (a.rank == b.rank && (last != 0 ? a.index > b.index : a.index < b.index));

    logic argmax_partial combined(argmax_partial a, argmax_partial b, integer last) =
      prevails(a, b, last) ? a : b;
*/

/*@ lemma rank_order_is_entry_order: \forall integer f, a, b, argmax_rules rules;
      beats(f, a, b, rules) <==> rank_of(f, a, rules) > rank_of(f, b, rules);
*/
