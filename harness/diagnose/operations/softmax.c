#include "harness/diagnose/hypotheses.h"

static span element(const failed_row *seen, const normalizer *by, size_t i) {
    const double gap = model_gap(by->state, seen->x[i]);
    const double lost = seen->underflow / by->state.sum + seen->underflow;
    return model_around(model_in_range(seen, exp(gap)) / by->state.sum,
                        model_term_error(seen, gap) + by->error,
                        seen->x[i] == -INFINITY ? 0 : lost);
}

static hypothesis *const hypotheses[] = {consider_conventions,
                                         consider_narrow_output,
                                         consider_sink,
                                         consider_stage,
                                         consider_overflow,
                                         consider_padding,
                                         consider_rounding,
                                         consider_omissions,
                                         consider_repeats,
                                         consider_shift,
                                         consider_partial_maximum,
                                         consider_masks,
                                         consider_laundering,
                                         consider_rescaling,
                                         consider_offset,
                                         consider_floor,
                                         consider_misplacing,
                                         consider_narrow_input,
                                         consider_scale,
                                         consider_f32_steps,
                                         consider_prescaling,
                                         consider_depth,
                                         consider_narrow_sum,
                                         consider_exponential,
                                         consider_class,
                                         NULL};

const fault_model softmax_faults = {.hypotheses = hypotheses, .element = element};
