/* merge_attention: parts (output vector, log-sum-exp) to one. The parts are terms whose exponents
 * are the log-sum-exps, and which have no weights.
 *
 * For a row, call reference_attention_lse once, and reference_attention_output for each column. */
#pragma once

#include "reference/attention_mean.h"

/* In the format of the parts' own. If every part is empty, MARKER_EITHER gives -inf. */
/*@ requires \valid(merged) && readable(parts);
    assigns FIELDS(merged);
    behavior broken:
      assumes has_broken_part(parts, marker);
      ensures gives(merged, parts.format, KIND_NAN);
    behavior empty:
      assumes !has_broken_part(parts, marker) && !has_entry(ROW_OF(parts), parts.length);
      ensures gives(merged, parts.format,
                    marker == MARKER_PLUS_INFINITY ? KIND_PLUS_INFINITY : KIND_MINUS_INFINITY);
    behavior finite:
      assumes !has_broken_part(parts, marker) && has_entry(ROW_OF(parts), parts.length);
      ensures \result != 0 ==>
        answers(merged, parts.format, \old(logsumexp_of(base, ROW_OF(parts), parts.length)));
    complete behaviors;
    disjoint behaviors;
*/
bool reference_attention_lse(answer *merged, terms parts, log_base base, empty_marker marker);

/*@ requires \valid(y) && is_column(column);
    assigns FIELDS(y);
    ensures broken: \old(has_broken_part(column.parts, marker)) ==> gives(y, format, KIND_NAN);
    ensures mean: \old(!has_broken_part(column.parts, marker)) && \result != 0 ==>
      is_mean{Pre, Post}(y, format, column, KIND_FINITE);
*/
bool reference_attention_output(answer *y, format_id format, attention_column column,
                                empty_marker marker);
