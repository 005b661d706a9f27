#include "vectors/operations/merge.h"
#include "harness/diagnose/hypotheses.h"

static void read_states(failed_row *seen) {
    seen->weight = seen->value[MERGE_SUM_IN];
    for (size_t i = 0; i < seen->count; i++) {
        seen->x[i] = state_logit(seen->x[i], seen->weight[i]);
    }
}

static hypothesis *const hypotheses[] = {
    consider_conventions, consider_overflow,   consider_padding,         consider_omissions,
    consider_repeats,     consider_shift,      consider_partial_maximum, consider_empty_states,
    consider_laundering,  consider_rescaling,  consider_offset,          consider_prescaling,
    consider_depth,       consider_narrow_sum, consider_class,           NULL};

const fault_model merge_faults = {.hypotheses = hypotheses, .noun = "state", .read = read_states};
