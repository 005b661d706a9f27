#include "harness/diagnose/hypotheses.h"

static hypothesis *const hypotheses[] = {
    consider_conventions,     consider_overflow,     consider_padding,
    consider_omissions,       consider_repeats,      consider_shift,
    consider_partial_maximum, consider_empty_states, consider_laundering,
    consider_rescaling,       consider_offset,       consider_slack,
    consider_f32_steps,       consider_prescaling,   consider_depth,
    consider_narrow_sum,      consider_class,        NULL};

const fault_model merge_faults = {.hypotheses = hypotheses,
                                  .noun = "state",
                                  .read = failed_row_read_states,
                                  .list_quantities = failed_row_list_merged};
