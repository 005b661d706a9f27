/* Golden values: the reference's answers, for any operation. */
#ifndef VECTORS_GOLDEN_H
#define VECTORS_GOLDEN_H

#include "reference/answer.h"
#include "vectors/batch.h"

/* Fills answers[slot][0 .. batch_width(data, slot)) for each output that `data` has, from the
 * inputs of one row. An index is an answer's `bits`; where a convention leaves it open (`any`,
 * `unspecified`, `either`), the answer is the default's. Safe to call from several threads.
 * Returns NULL, or why there is no answer. */
const char *golden_row(answer *const answers[SLOT_COUNT], const batch *data, size_t row);

/* The true result as a double; NaN or an infinity if it is one. */
double golden_value(const answer *result, format_id format);

#endif
