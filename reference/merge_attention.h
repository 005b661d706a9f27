/* merge_attention: parts (output vector, log-sum-exp) to one. Log-sum-exps are f32.
 *
 * For a row, call reference_attention_lse once, and reference_attention_output for each column. */
#pragma once

#include "reference/answer.h"
#include "reference/attention_rules.h"
#include "reference/format.h"

#include <stddef.h>

#ifdef __FRAMAC__
#include "proofs/logic/merge_attention.h"
#endif

/* If every part is empty, MARKER_EITHER gives -inf. */
/*@ requires \valid(merged) && \valid_read(lse + (0 .. parts - 1));
    assigns FIELDS(merged);
    behavior broken:
      assumes has_broken_part(lse, parts, rules.marker);
      ensures gives(merged, FORMAT_F32, KIND_NAN);
    behavior empty:
      assumes !has_broken_part(lse, parts, rules.marker);
      assumes !contains(FORMAT_F32, lse, parts, KIND_FINITE);
      ensures gives(merged, FORMAT_F32, rules.marker == MARKER_PLUS_INFINITY ? KIND_PLUS_INFINITY
                                                                             : KIND_MINUS_INFINITY);
    behavior finite:
      assumes !has_broken_part(lse, parts, rules.marker);
      assumes contains(FORMAT_F32, lse, parts, KIND_FINITE);
      ensures \result != 0 ==>
        answers(merged, FORMAT_F32, \old(logsumexp_of(rules.base, PARTS(lse), parts)));
    complete behaviors;
    disjoint behaviors;
*/
bool reference_attention_lse(answer *merged, const uint32_t *lse, size_t parts,
                             attention_rules rules);

/* One column: outputs[j] is part j's value in it. An infinite output of a part that is not empty
 * gives that infinity; a NaN, or both infinities, give NaN.
 *
 * Neighbours with one number in `groups` are a group. Any order and grouping gives right answers.
 * To get an answer every time, group the parts that can cancel each other exactly, and put the
 * highest log-sum-exp first, among the groups and within each. */
/*@ requires \valid(y) && parts <= ATTENTION_MOST_PARTS && \valid_read(lse + (0 .. parts - 1));
    requires \valid_read(outputs + (0 .. parts - 1)) && \valid_read(groups + (0 .. parts - 1));
    assigns FIELDS(y);
    ensures broken: \old(has_broken_part(lse, parts, rules.marker)) ==> gives(y, format, KIND_NAN);
    ensures special: \forall integer kind; \old(!has_broken_part(lse, parts, rules.marker) &&
      is_kind_of_mean(kind, format, outputs, lse, parts) &&
      (kind != KIND_FINITE || !contains(FORMAT_F32, lse, parts, KIND_FINITE))) ==>
      gives(y, format, kind);
    ensures mean: \old(!has_broken_part(lse, parts, rules.marker) &&
      is_kind_of_mean(KIND_FINITE, format, outputs, lse, parts) &&
      contains(FORMAT_F32, lse, parts, KIND_FINITE)) && \result != 0 ==>
      answers(y, format, \old(mean_of(rules.base, format, outputs, lse, parts,
                                      maximum(PARTS(lse), parts))));
*/
bool reference_attention_output(answer *y, format_id format, const uint32_t *outputs,
                                const uint32_t *lse, const uint16_t *groups, size_t parts,
                                attention_rules rules);
