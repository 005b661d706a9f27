/* Hands a row of merge_attention to the reference, with its parts in the order that it asks for. */
#pragma once

#include "reference/merge_attention.h"

typedef struct {
    attention_rules rules;
    format_id format;
    const uint32_t *outputs; /* [parts, columns] */
    const uint32_t *lse;
    size_t parts, columns;
} attention_row;

/* NULL, or why there is no answer. */
const char *merge_attention_golden(answer *y, answer *merged, attention_row row);
