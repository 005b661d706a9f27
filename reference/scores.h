/* The logits of attention: the dot products of a query with its keys, through the logit stage. */
#pragma once

#include "reference/stage.h"

#include <stddef.h>

/* Vectors are of finite f64 patterns. */
typedef struct {
    logit_stage stage;
    const uint64_t *q;
    size_t dim;
} attention_query;

/* Without a vector, the entry's own x is the score: that of a sink, or one that is not finite. */
typedef struct {
    const uint64_t *k;
    const logit_entry *entry;
} attention_key;

#ifdef __FRAMAC__
#include "proofs/logic/scores.h"
#endif

/*@ requires \valid(z) && is_precision(precision) && is_query(query) && is_key(query, key);
    assigns WHOLE(z);
    ensures usable: usable(z);
    ensures value: holds(z, key_logit(query, key));
*/
void scores_init_logit(interval *z, int32_t precision, attention_query query, attention_key key);

/* The weight of one key over that of another. It is exactly 1 for equal scores and one entry. */
/*@ requires \valid(ratio) && is_precision(precision);
    requires is_query(query) && is_key(query, key) && is_key(query, other);
    assigns WHOLE(ratio);
    ensures usable: usable(ratio);
    ensures value: holds(ratio, power(BASE_E, key_logit(query, key) - key_logit(query, other)));
*/
void scores_init_ratio(interval *ratio, int32_t precision, attention_query query, attention_key key,
                       attention_key other);
