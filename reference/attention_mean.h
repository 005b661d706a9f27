/* The weighted mean of one column of merge_attention's outputs. */
#ifndef REFERENCE_ATTENTION_MEAN_H
#define REFERENCE_ATTENTION_MEAN_H

#include "reference/answer.h"
#include "reference/base.h"
#include "reference/encoding.h"

#include <stddef.h>

typedef struct {
    log_base base;
    format_id format; /* of the outputs */
    const uint32_t *outputs;
    const uint32_t *lse;
    const uint16_t *groups;
    size_t parts;
} attention_column;

/* Over the parts whose log-sum-exp is finite. `max` is the largest of those. */
bool attention_mean(answer *y, attention_column column, dyadic max);

#endif
