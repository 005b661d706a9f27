/* Whether a cause predicts what the experiments showed. */
#include "harness/diagnose/study/lab.h"

#include "vectors/stage.h"

static bool needs(const lab *on, const tally *fresh, const char *input) {
    const tensor_id tensor = operation_tensor(on->row.kind.op, input);
    return tensor != NO_TENSOR && fresh->needs_input[tensor];
}

/* Some causes are known by a symptom, such as NaN or a slight error, that much else gives too. Each
 * of them says what would cure it. */
bool confirm_cure(const lab *on, const tally *fresh, cause_id cause, bool has_advice) {
    const bool is_plain = lab_carries_logits(&on->row) && stage_terms(&on->row.kind) == 0;
    const bool needs_hidden = !fresh->fails_unhidden || batch_queries(&on->row) > 0;
    const bool needs_sink = needs(on, fresh, "sink");
    const bool needs_loss_term = needs(on, fresh, "smoothing") || needs(on, fresh, "z_loss");
    switch (cause) {
    case CAUSE_DROPPED:
    case CAUSE_COUNTED_TWICE:
    case CAUSE_MISSING_LANES:
        return !needs_sink && !needs(on, fresh, "q") && !on->sees_peak;
    case CAUSE_EXP_CUTOFF:
    case CAUSE_EARLY_MAXIMUM:
        return !needs_sink;
    case CAUSE_NARROW_SUM:
    case CAUSE_CRUDE_EXP:
    case CAUSE_F32_STEP:
        return !fresh->needs_order;
    case CAUSE_LOOSER_CLASS:
    case CAUSE_DEEP_SUM:
        return !fresh->needs_order && has_advice;
    case CAUSE_PRESCALED:
        return !is_plain || fresh->needs_level;
    case CAUSE_MASKED_ROW_RULE:
    case CAUSE_EMPTY_MARKER:
    case CAUSE_HIDDEN_ZERO:
    case CAUSE_PARTIALS_RULE:
    case CAUSE_UNSORTED:
    case CAUSE_SELECTS_PROBABILITIES:
        return has_advice;
    case CAUSE_TIE_RULE:
    case CAUSE_TIES_BY_REDUCTION:
        return !fresh->needs_special && !fresh->needs_minus_zero;
    case CAUSE_ARGMAX_NAN:
    case CAUSE_NAN_LAUNDERED:
    case CAUSE_INFINITE_ROW:
        return !fresh->fails_finite;
    case CAUSE_ARGMAX_START:
        return !on->sees_peak;
    case CAUSE_ROW_LIMIT:
        return on->rows_failing == 0 || on->rows_failing > UINT16_MAX;
    case CAUSE_FINITE_START:
        return !fresh->fails_mirrored;
    case CAUSE_NO_MAXIMUM:
    case CAUSE_PARTIAL_MAXIMUM:
        return !needs_loss_term &&
               (!is_plain || !fresh->needs_level || fabs(fresh->level_edge) < 1000);
    case CAUSE_SINK_OUTSIDE_MAXIMUM:
        return needs_sink;
    case CAUSE_HIDDEN_LEAK:
        return needs_hidden && !needs_sink;
    case CAUSE_MASKED_GROUP:
    case CAUSE_FINITE_FILL:
        return needs_hidden;
    default:
        return true;
    }
}

/* It explains two fresh failures or more, and hardly any rules it out. */
static bool predicts(const tally *fresh, cause_id cause) {
    const int against = fresh->failures - fresh->fits[cause] - fresh->allows[cause];
    return cause != CAUSE_UNKNOWN && fresh->fits[cause] >= 2 && 5 * against <= fresh->failures;
}

/* Of the causes that predict, the one that explains most. An exact one beats a lenient one. */
cause_id confirm_best(const lab *on, const tally *fresh, cause_id own, bool has_advice) {
    cause_id best = CAUSE_UNKNOWN;
    int most = 0;
    for (size_t i = 0; i < CAUSE_COUNT; i++) {
        const cause_id cause = (own + i) % CAUSE_COUNT;
        const int score = fresh->fits[cause] + (cause == own ? 2 : 0) +
                          (causes[cause].kind != LENIENT ? 1000 : 0);
        const bool can_be_told =
            cause == own || (fresh->explanations[cause] != NULL && causes[cause].kind != LENIENT);
        if (can_be_told && score > most && predicts(fresh, cause) &&
            confirm_cure(on, fresh, cause, has_advice && cause == own)) {
            best = cause;
            most = score;
        }
    }
    return best;
}
