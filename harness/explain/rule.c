/* Which rule decides a row, in words. */
#include "harness/explain/explain.h"

#include <math.h>

typedef struct {
    size_t count, nans, plus_infinities, minus_infinities;
} census;

static census census_of(const batch *row, slot_id slot) {
    census seen = {.count = batch_width(row, slot)};
    for (size_t i = 0; i < seen.count; i++) {
        const double value = dtype_decode(signature_format(&row->kind, slot), row->bits[slot][i]);
        seen.nans += isnan(value) != 0;
        seen.plus_infinities += value == INFINITY;
        seen.minus_infinities += value == -INFINITY;
    }
    return seen;
}

static const char *probability_rule(const batch *row, const row_answers *found) {
    (void)found;
    const census seen = census_of(row, SLOT_X);
    const bool logarithms = row->kind.op == OP_LOG_SOFTMAX;
    if (seen.nans > 0) {
        return "A NaN anywhere makes the whole row NaN, -inf entries included.";
    }
    if (seen.plus_infinities > 0) {
        return "A +inf makes the whole row NaN: it is the maximum m, and inf - inf has no value.";
    }
    if (seen.minus_infinities == seen.count) {
        return row->kind.convention[CONVENTION_MASKED_ROW] == MASKED_GIVES_NAN
                   ? "A row of all -inf is 0/0, so a convention decides. Under masked-row nan "
                     "(PyTorch, JAX, MLX) it is NaN. Attention kernels give probability 0: "
                     "masked-row zero."
                   : "A row of all -inf is 0/0, so a convention decides. Under masked-row zero "
                     "(attention kernels) each probability is 0. PyTorch gives NaN: masked-row "
                     "nan.";
    }
    if (seen.minus_infinities > 0) {
        return logarithms
                   ? "A -inf entry gives -inf, and adds nothing to the sum of the others."
                   : "A -inf entry gives exactly 0, and adds nothing to the sum of the others.";
    }
    return NULL;
}

static const char *logsumexp_rule(const batch *row, const row_answers *found) {
    (void)found;
    const census seen = census_of(row, SLOT_X);
    if (seen.nans > 0) {
        return "A NaN wins over everything, +inf included.";
    }
    if (seen.plus_infinities > 0) {
        return "A +inf makes the sum infinite, so the result is +inf, not NaN.";
    }
    return seen.minus_infinities == seen.count
               ? "A row that is empty or all -inf sums to 0, whose logarithm is -inf."
               : NULL;
}

static const char *state_rule(const batch *row, const row_answers *found) {
    const double sum =
        dtype_decode(signature_format(&row->kind, SLOT_SUM), found->slot[SLOT_SUM]->bits);
    if (isnan(sum)) {
        return "A NaN or +inf in the data makes the sum NaN. The other outputs are then not "
               "judged.";
    }
    if (sum == 0) {
        return "Nothing was added, so the state is the empty one, (-inf, 0). The lowest finite "
               "value "
               "may stand for -inf there.";
    }
    if (row->kind.op != OP_FLASH_UPDATE) {
        return NULL;
    }
    const census seen = census_of(row, SLOT_X);
    return seen.minus_infinities == seen.count
               ? "A tile of all -inf gives zeros, and leaves the state as it was."
               : NULL;
}

static const char *attention_rule(const batch *row, const row_answers *found) {
    (void)row;
    const double lse = dtype_decode(FORMAT_F32, found->slot[SLOT_LSE]->bits);
    if (isnan(lse)) {
        return "A log-sum-exp that is NaN, or +inf where that is not the empty marker, gives NaN.";
    }
    return isinf(lse) ? "Every part is empty, so the output is 0 and the log-sum-exp is the marker."
                      : NULL;
}

static const char *argmax_rule(const batch *row, const row_answers *found) {
    (void)found;
    const int *declared = row->kind.convention;
    static const char *const nan_rules[] = {
        [NAN_IS_MAXIMUM] =
            "Under nan wins (PyTorch, NumPy, JAX) a NaN beats every number; NaNs tie.",
        [NAN_IS_SKIPPED] =
            "Under nan skipped a NaN loses even to -inf, and a row of NaNs is a tie.",
        [NAN_IS_UNSPECIFIED] =
            "Under nan unspecified, any index in the row will do when it has a NaN."};
    static const char *const tie_rules[] = {
        [TIES_TO_FIRST] = "The largest value wins, and of equals the first. -0 equals +0.",
        [TIES_TO_LAST] = "The largest value wins, and of equals the last. -0 equals +0.",
        [TIES_TO_ANY] = "The largest value wins, and of equals any will do. -0 equals +0."};
    return census_of(row, SLOT_X).nans > 0 ? nan_rules[declared[CONVENTION_NAN]]
                                           : tie_rules[declared[CONVENTION_TIES]];
}

const char *explain_rule(const batch *row, const row_answers *found) {
    static const char *(*const special_rules[OP_COUNT])(const batch *, const row_answers *) = {
        [OP_SOFTMAX] = probability_rule,
        [OP_LOG_SOFTMAX] = probability_rule,
        [OP_LOGSUMEXP] = logsumexp_rule,
        [OP_NORMALIZER] = state_rule,
        [OP_MERGE] = state_rule,
        [OP_FLASH_UPDATE] = state_rule,
        [OP_MERGE_ATTENTION] = attention_rule,
        [OP_ARGMAX] = argmax_rule};
    const char *rule = special_rules[row->kind.op](row, found);
    return rule != NULL ? rule : "The true value is rounded once, to nearest even.";
}
