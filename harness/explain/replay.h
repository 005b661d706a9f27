/* Shows a reproducer's input to a person. */
#pragma once

#include "harness/base/page.h"
#include "harness/diagnose/investigate.h"

/* The inputs of the first row, and its right answer. */
bool replay_show_answer(page *out, const problem *posed, reason *why);

/* The verdict, and for a failure its row, what came of it and the likely cause. */
bool replay_show_trial(page *out, const problem *posed, const trial_result *tried,
                       const diagnosis *found, reason *why);
