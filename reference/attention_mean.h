/* The weighted mean of one column of merge_attention's outputs. */
#pragma once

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

#ifdef __FRAMAC__
#include "proofs/logic/merge_attention.h"
#endif

/*@ predicate is_column(attention_column column) =
      column.parts <= ATTENTION_MOST_PARTS &&
      \valid_read(column.outputs + (0 .. column.parts - 1)) &&
      \valid_read(column.lse + (0 .. column.parts - 1)) &&
      \valid_read(column.groups + (0 .. column.parts - 1));

    predicate has_part(attention_column column) = has_entry(PARTS(column.lse), column.parts);

    logic real column_mean(attention_column column, dyadic max) =
      mean_of(column.base, column.format, column.outputs, column.lse, column.parts, exact(max));
*/

/* Over the parts whose log-sum-exp is finite. `max` is the largest of those. */
/*@ requires \valid(y) && is_column(column) && has_part(column);
    assigns FIELDS(y);
    ensures \result != 0 ==> answers(y, column.format, \old(column_mean(column, max)));
*/
bool attention_mean(answer *y, attention_column column, dyadic max);
