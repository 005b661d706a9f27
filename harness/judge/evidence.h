/* Puts a failed check into figures and words. */
#pragma once

#include "harness/judge/check.h"

/* `view` holds the reference's truth, and `data` its one row. Leaves the row's number unset. */
failure evidence_of(const output_verdict *verdict, const output_view *view, const batch *data);
