#include "harness/diagnose/hypotheses.h"

static hypothesis *const hypotheses[] = {
    consider_conventions, consider_stage,        consider_sink,
    consider_overflow,    consider_padding,      consider_omissions,
    consider_repeats,     consider_shift,        consider_partial_maximum,
    consider_masks,       consider_laundering,   consider_rescaling,
    consider_offset,      consider_narrow_input, consider_slack,
    consider_f32_steps,   consider_prescaling,   consider_depth,
    consider_narrow_sum,  consider_class,        NULL};

const fault_model normalizer_faults = {.hypotheses = hypotheses};
