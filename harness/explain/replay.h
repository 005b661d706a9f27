/* Shows a reproducer's input to a person, or hands it to another program. */
#ifndef HARNESS_EXPLAIN_REPLAY_H
#define HARNESS_EXPLAIN_REPLAY_H

#include "harness/base/page.h"
#include "harness/diagnose/reproducer.h"

/* The inputs of the first row, and its right answer. */
bool replay_show_answer(page *out, const specimen *input, const contract *claim, reason *why);

/* The verdict, and for a failure its row, what came of it and the likely cause. */
bool replay_show_trial(page *out, const specimen *input, const contract *claim,
                       const trial_result *tried, const diagnosis *found, reason *why);

/* Writes the inputs as a safetensors file that `rowcert check --input` reads. */
bool replay_show_save(const char *path, const batch *inputs, reason *why);

#endif
