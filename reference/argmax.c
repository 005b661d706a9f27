#include "reference/argmax.h"

#include "reference/encoding.h"

int64_t argmax_rank(format_id format, uint64_t bits, argmax_rules rules) {
    if (encoding_classify(format, bits) == KIND_NAN) {
        return rules.skips_nan ? INT64_MIN : INT64_MAX;
    }
    const int64_t key = encoding_key(format, bits);
    const int64_t least_normal = encoding_hidden_bit(format);
    /* The subnormals of f16 are normal values of f32, which is what compares them. */
    const bool tiny = format != FORMAT_F16 && -least_normal < key && key < least_normal;
    return rules.flushes_subnormals && tiny ? 0 : key;
}

argmax_partial argmax_combine(argmax_partial left, argmax_partial right, bool last_tie_wins) {
    if (left.rank != right.rank) {
        return left.rank > right.rank ? left : right;
    }
    if (last_tie_wins) {
        return left.index > right.index ? left : right;
    }
    return left.index < right.index ? left : right;
}

size_t reference_argmax(format_id format, const uint64_t *x, size_t length, argmax_rules rules) {
    argmax_partial best = {argmax_rank(format, x[0], rules), 0};
    /*@ loop invariant 0 <= i <= length;
        loop invariant best.index < i && best.rank == rank_of(format, x[best.index], rules);
        loop invariant \forall integer k; 0 <= k < i ==>
          ((rules.last_tie_wins != 0 ? k > best.index : k < best.index)
             ? rank_of(format, x[k], rules) < best.rank
             : rank_of(format, x[k], rules) <= best.rank);
        loop assigns i, best;
        loop variant length - i;
    */
    for (size_t i = 1; i < length; i++) {
        const argmax_partial entry = {argmax_rank(format, x[i], rules), i};
        best = argmax_combine(best, entry, rules.last_tie_wins);
    }
    return best.index;
}
