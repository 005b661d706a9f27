/* A row of logits as the reference takes it: its distinct entries, each with its count. */
#pragma once

#include "reference/logits.h"
#include "vectors/distinct.h"
#include "vectors/stage.h"

/* `x` is the row's x, one a word, and is spoiled. Column i is entry found->which[i], and a sink
 * comes last. False if memory is short. Free row->entries and `found` in either case. */
bool entries_find(logits *row, distinct *found, const batch *data, uint64_t *x);

/* A finite value, exactly. */
dyadic dyadic_of(long double value);

logit_stage entries_stage(const stage_row *stage);
logit_entry entries_make(uint64_t x, uint64_t bias, entry_role role, uint64_t count);
