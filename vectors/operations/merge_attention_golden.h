/* Hands a row of attention parts to the reference, with its parts in the order that it asks for. */
#pragma once

#include "reference/attention_mean.h"
#include "vectors/golden.h"

/* Answers one column, whose parts are in order. */
typedef bool column_answer(answer *y, attention_column column, const golden_question *asked);

/* The columns of the first output, from those of the leading input, times any output scale. NULL,
 * or why there is no answer. */
const char *merge_attention_golden(const golden_question *asked, attention_column column,
                                   column_answer *answer_column);
