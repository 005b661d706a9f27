/* merge_partials: parts (output vector, m, s) to one output. The parts are terms whose exponents
 * are the m, and whose weights are the s. */
#pragma once

#include "reference/attention_mean.h"
#include "reference/state.h"

/*@ predicate has_broken_partial(terms parts) =
      \exists integer j; 0 <= j < parts.length &&
        is_broken_pair(parts.format, parts.weight_format, parts.x[j], parts.weights[j]);
*/

/* One column. If every part is empty it gives 0 under `masked_is_zero`, and otherwise NaN. */
/*@ requires \valid(y) && is_column(column) && column.parts.weights != \null;
    assigns FIELDS(y);
    ensures broken: \old(has_broken_partial(column.parts)) ==> gives(y, format, KIND_NAN);
    ensures mean: \old(!has_broken_partial(column.parts)) && \result != 0 ==>
      is_mean{Pre, Post}(y, format, column, masked_is_zero != 0 ? KIND_FINITE : KIND_NAN);
*/
bool reference_merge_partials(answer *y, format_id format, attention_column column,
                              bool masked_is_zero);
