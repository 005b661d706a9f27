/* The weighted mean of one column of the outputs of attention parts. */
#pragma once

#include "reference/answer.h"
#include "reference/attention_rules.h"
#include "reference/terms.h"

/* Part j has the output outputs[j], and the weight and the exponent of term j.
 *
 * Neighbours with one number in `groups` are a group. Any order and grouping gives right answers.
 * To get an answer every time, group the parts that can cancel each other exactly, and put the
 * highest exponent first, among the groups and within each. */
typedef struct {
    log_base base;
    terms parts;
    format_id format; /* of the outputs */
    const uint64_t *outputs;
    bool is_normalized; /* each output has been divided by its part's weight */
    const uint16_t *groups;
} attention_column;

#ifdef __FRAMAC__
#include "proofs/logic/merge_attention.h"
#endif

/* An infinite output of a part that is present gives that infinity; a NaN, or both infinities, give
 * NaN. With no part present, it gives the value of kind `empty`. */
/*@ requires \valid(y) && is_column(column) && is_kind(empty);
    assigns FIELDS(y);
    ensures \result != 0 ==> is_mean{Pre, Post}(y, format, column, empty);
*/
bool attention_mean(answer *y, format_id format, attention_column column, value_kind empty);
