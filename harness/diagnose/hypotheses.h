/* The hypotheses that several operations share. */
#pragma once

#include "harness/diagnose/model.h"

/* claims.c */
hypothesis consider_conventions, consider_prescaling, consider_depth, consider_class;
/* specials.c */
hypothesis consider_masks, consider_empty_states, consider_padding, consider_laundering;
/* maximum.c */
hypothesis consider_shift, consider_partial_maximum, consider_slack;
/* stage.c, sink.c */
hypothesis consider_stage, consider_sink;
/* formats.c */
hypothesis consider_narrow_input, consider_narrow_output, consider_f32_steps;
/* coverage.c */
hypothesis consider_omissions, consider_repeats;
/* sums.c */
hypothesis consider_rescaling, consider_overflow, consider_offset, consider_narrow_sum,
    consider_log_base;
/* rounding.c */
hypothesis consider_rounding, consider_exponential;
/* elements.c */
hypothesis consider_floor, consider_scale, consider_misplacing;

/* Adds `cause` if the row passes under another value of a convention. */
void try_convention(ranking *list, const failed_row *seen, convention_id rule, int value,
                    cause_id cause, const char *words);

/* For an operation with a `diagnose` of its own: other conventions for subnormals and masked rows,
 * fewer lanes and looser classes. */
void try_looser_claims(ranking *list, const contract *claim, const batch *row,
                       const failure *wrong);

/* How well the results fit subtracting `shift` in place of the maximum. */
fit weigh_shift(const failed_row *seen, double shift);

/* Adds that an empty part's output is multiplied by 0, if NaN stands where that would put it. */
void try_empty_outputs(ranking *list, const failed_row *seen);

/* Adds that NaN comes of merging empty states or parts. */
void blame_empty_states(ranking *list, const failed_row *seen);

/* Adds that the logarithm alone is in the other base, if `weigh` finds that the state fits. */
void try_other_base(ranking *list, const failed_row *seen,
                    fit (*weigh)(const failed_row *seen, partial state));

#define OPERATION(name) extern const fault_model name##_faults;
#include "vectors/operations/table.def"
#undef OPERATION

const fault_model *hypotheses_of(const operation *op);

/* Tries the operation's hypotheses on one row that the judge failed. `setup` is NULL if the kernel
 * is not to be launched again. False if memory is short. */
bool hypotheses_try(ranking *list, const contract *claim, const batch *row, const failure *wrong,
                    experiments *setup);
