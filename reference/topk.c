#include "reference/topk.h"

#include "reference/signs.h"

/* The best entry that comes after `previous`, which is -1 for none; or `length` if none does. */
/*@ requires length <= 0x7fffffff && \valid_read(x + (0 .. length - 1)) && -1 <= previous < length;
    assigns \nothing;
    ensures \result <= length;
    ensures \result < length ==> is_next(format, x, \null, length, rules, previous, \result);
    ensures \result == length ==>
      \forall integer j; !remains(format, x, \null, length, rules, previous, j);
*/
static size_t find_next(format_id format, const uint64_t *x, size_t length, argmax_rules rules,
                        int64_t previous) {
    const size_t start = previous < 0 ? 0 : (size_t)previous;
    const argmax_partial last = {previous < 0 ? 0 : argmax_rank(format, x[start], rules), start};
    argmax_partial best = {0, length};
    /*@ loop invariant 0 <= i <= length && (best.index == length || best.index < i);
        loop invariant best.index < length ==> best.rank == rank_of(format, x[best.index], rules) &&
          remains(format, x, \null, length, rules, previous, best.index);
        loop invariant \forall integer j;
          j < i && remains(format, x, \null, length, rules, previous, j) ==>
          best.index < length && !precedes(format, x, rules, j, best.index);
        loop assigns i, best;
        loop variant length - i;
    */
    for (size_t i = 0; i < length; i++) {
        const argmax_partial entry = {argmax_rank(format, x[i], rules), i};
        if (previous < 0 || argmax_combine(last, entry, rules.last_tie_wins).index != i) {
            best = best.index == length ? entry : argmax_combine(best, entry, rules.last_tie_wins);
        }
    }
    return best.index;
}

size_t reference_topk(uint32_t *index, size_t k, format_id format, const uint64_t *x, size_t length,
                      argmax_rules rules) {
    size_t count = 0;
    /*@ loop invariant 0 <= count <= k;
        loop invariant \forall integer a; 0 <= a < count ==> index[a] < length;
        loop invariant \forall integer a; 0 <= a < count ==>
          is_next(format, x, \null, length, rules, before(index, a), index[a]);
        loop invariant \forall integer a, b; 0 <= a < b < count ==>
          precedes(format, x, rules, index[a], index[b]);
        loop assigns count, index[0 .. k - 1];
        loop variant k - count;
    */
    for (; count < k; count++) {
        const size_t next =
            find_next(format, x, length, rules, count == 0 ? -1 : (int64_t)index[count - 1]);
        if (next == length) {
            break;
        }
        /*@ assert count > 0 ==> precedes(format, x, rules, index[count - 1], next); */
        /*@ assert \forall integer a; 0 <= a < count - 1 ==>
              precedes(format, x, rules, index[a], index[count - 1]); */
        /*@ assert \forall integer a; 0 <= a < count ==>
              precedes(format, x, rules, index[a], next); */
        index[count] = (uint32_t)next;
    }
    return count;
}

score_order topk_compare(logits row, size_t top, biased_entry one, biased_entry other,
                         const interval *peak, const interval *sum, int32_t precision) {
    const dyadic zero = {0, 0};
    interval lead;
    interval term;
    interval_init(&lead, precision, one.bias);
    interval_move(&lead, other.bias, false);
    signs_multiply(&lead, precision, sum);
    logits_init_exponential(&term, precision, row, one.entry, top, peak);
    interval_add(&lead, &term);
    interval_clear(&term);
    logits_init_exponential(&term, precision, row, other.entry, top, peak);
    interval_subtract(&lead, &term);
    interval_clear(&term);
    score_order order = SCORE_UNCLEAR;
    if (interval_is_above(&lead, zero, false)) {
        order = SCORE_ABOVE;
    } else if (interval_is_below(&lead, zero, false)) {
        order = SCORE_BELOW;
    } else if (interval_is_above(&lead, zero, true) && interval_is_below(&lead, zero, true)) {
        order = SCORE_EQUAL;
    }
    interval_clear(&lead);
    return order;
}
