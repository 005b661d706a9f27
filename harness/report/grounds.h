/* What a verdict rests on: the rows that the reference saw, and the error that the bounds allowed.
 */
#pragma once

#include "harness/report/sentence.h"

/* Starts zeroed. */
typedef struct {
    json_int_t rows;                         /* that were judged */
    json_int_t by_reference, whole, in_part; /* of those */
    double normalizer_allowed, weight_allowed, output_allowed;
} grounds;

/* Adds a case that was judged, or what grounds_put() has given a kernel. */
void grounds_add(grounds *sum, const json_t *entry);
bool grounds_put(json_t *kernel, const grounds *sum);

/* Adds whole sentences. */
void grounds_tell(sentence *words, const grounds *sum);
