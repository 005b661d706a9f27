#include "harness/diagnose/hypotheses.h"

static void consider_infinite_row(ranking *list, const failed_row *seen) {
    if (main_output_is(seen, NAN) && isinf(seen->whole.max) && seen->first_nan == seen->count) {
        ranking_add(list, CAUSE_INFINITE_ROW, FITS,
                    "The row's maximum is %+g, which is also the answer, and subtracting it from "
                    "itself gives NaN.",
                    seen->whole.max);
    }
}

static hypothesis *const hypotheses[] = {consider_conventions,
                                         consider_narrow_output,
                                         consider_stage,
                                         consider_sink,
                                         consider_overflow,
                                         consider_padding,
                                         consider_log_base,
                                         consider_omissions,
                                         consider_repeats,
                                         consider_shift,
                                         consider_partial_maximum,
                                         consider_infinite_row,
                                         consider_masks,
                                         consider_laundering,
                                         consider_rescaling,
                                         consider_offset,
                                         consider_narrow_input,
                                         consider_f32_steps,
                                         consider_prescaling,
                                         consider_depth,
                                         consider_narrow_sum,
                                         consider_class,
                                         NULL};

const fault_model logsumexp_faults = {.hypotheses = hypotheses};
