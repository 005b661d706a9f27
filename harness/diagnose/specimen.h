/* An input with the way that it is launched: all that a failure needs to happen again. */
#ifndef HARNESS_DIAGNOSE_SPECIMEN_H
#define HARNESS_DIAGNOSE_SPECIMEN_H

#include "harness/judge/result.h"
#include "harness/run/trial.h"

typedef struct {
    batch inputs;
    case_spec spec; /* id, placement, chain_steps and launch_rows */
    uint64_t seed;  /* with the id, it decides where a chain is cut */
} specimen;

/* NULL if it is within the claim; otherwise the limit that leaves it out. */
const char *specimen_excluded(const specimen *input, const contract *claim);

/* Runs the trial and, if that fails, investigates. trial_result_free() `tried` in every case. */
trial_status specimen_try(trial_result *tried, diagnosis *found, const specimen *input,
                          const device_kernel *subject, reason *why);

/* The number of values from `first` on that equal it. */
size_t run_length(const uint32_t *bits, size_t first, size_t count);

/* Appends values as in "[0 x 4096, 100]", and "..." after `most` runs of equal ones. */
void values_describe(char *text, size_t size, format_id format, const uint32_t *bits, size_t count,
                     size_t most);

/* In a line: the first values, and how they are launched. */
void specimen_describe(char *text, size_t size, const specimen *input);

/* Appends the latter alone. */
void specimen_describe_launch(char *text, size_t size, const specimen *input);

/* The names of the PLACED_ flags, lowest first. Ends with NULL. */
extern const char *const placement_names[];

#endif
