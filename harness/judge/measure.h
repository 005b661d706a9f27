/* Figures about results, as opposed to verdicts on them. */
#pragma once

#include "harness/judge/check.h"

/* Adds the errors of one output of one row. True if all of it is correctly rounded. */
bool measure_errors(judgement *found, const output_view *view);

/* Notes what became of the row if it is a special one, and which conventions that agrees with. */
void measure_special(profile *seen, const output_view *main, const row_facts *facts, bool wrong);

/* Notes how much the bound allowed an output that has magnitudes. */
void measure_allowance(figures *sum, const output_view *view);
