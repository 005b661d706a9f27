/* What the merge of attention parts is. */
#pragma once

#include "proofs/logic/rounding.h"
#include "proofs/logic/row.h"

#ifdef OPEN_ROW
#include "proofs/logic/open.h"
#else
#include "proofs/logic/closed.h"
#endif

#define PARTS ROW_OF(column.parts)

/*@ predicate is_column(attention_column column) =
      column.parts.length <= ATTENTION_MOST_PARTS && readable(column.parts) &&
      \valid_read(column.outputs + (0 .. column.parts.length - 1)) &&
      \valid_read(column.groups + (0 .. column.parts.length - 1));

    predicate has_broken_part(terms parts, integer marker) =
      contains(parts.format, parts.x, parts.length, KIND_NAN) ||
      (marker == MARKER_MINUS_INFINITY &&
       contains(parts.format, parts.x, parts.length, KIND_PLUS_INFINITY));

    // One of the first n parts is present, and has an output of this kind.
    predicate outputs_contain(attention_column column, integer n, integer kind) =
      \exists integer j;
        0 <= j < n && present(PARTS, j) && kind_of(column.format, column.outputs[j]) == kind;
    predicate has_output(attention_column column, integer kind) =
      outputs_contain(column, column.parts.length, kind);
    predicate is_kind_of_mean(integer kind, attention_column column) =
      has_output(column, KIND_NAN) ? kind == KIND_NAN :
      has_output(column, KIND_PLUS_INFINITY)
        ? (has_output(column, KIND_MINUS_INFINITY) ? kind == KIND_NAN : kind == KIND_PLUS_INFINITY)
        : (has_output(column, KIND_MINUS_INFINITY) ? kind == KIND_MINUS_INFINITY
                                                   : kind == KIND_FINITE);

    logic real weight_of(attention_column column, integer j) =
      weight(column.parts.weight_format, column.parts.weights, j);
    logic real exponent_at(attention_column column, integer j) =
      value_of(column.parts.format, column.parts.x[j]);
    logic real numerator(attention_column column, integer j) =
      \let output = value_of(column.format, column.outputs[j]);
      column.is_normalized != 0 ? times(output, weight_of(column, j)) : output;
    logic real contribution(attention_column column, integer j, real anchor) =
      present(PARTS, j) ? moved(column.base, numerator(column, j), exponent_at(column, j), anchor)
                        : 0;

    axiomatic Weighted {
      // The sum of numerator * base^(exponent - anchor) over the first n parts.
      logic real weighted(attention_column column, integer n, real anchor)
        READS(column.outputs[..], column.parts.x[..], column.parts.weights[..])
        IS(n <= 0 ? 0 : weighted(column, n - 1, anchor) + contribution(column, n - 1, anchor));
    }

    FACT weighted_of_nothing: \forall attention_column column, real anchor;
      weighted(column, 0, anchor) == 0;
    FACT weighted_step: \forall attention_column column, integer j, n, real anchor;
      0 <= j < n < j + 2 ==>
        weighted(column, n, anchor) ==
          weighted(column, j, anchor) + contribution(column, n - 1, anchor);

    predicate has_part(attention_column column) = has_entry(PARTS, column.parts.length);
    logic real column_total(attention_column column, real anchor) =
      total(column.base, PARTS, column.parts.length, anchor);
    logic real column_mean(attention_column column, real anchor) =
      over(weighted(column, column.parts.length, anchor), column_total(column, anchor));

    predicate is_mean{In, Out}(answer *y, integer f, attention_column column, integer empty) =
      !has_part{In}(column) ? gives{Out}(y, f, empty) :
      is_kind_of_mean{In}(KIND_FINITE, column)
        ? answers{Out}(y, f, column_mean{In}(column, maximum{In}(PARTS, column.parts.length)))
        : \forall integer kind; is_kind_of_mean{In}(kind, column) ==> gives{Out}(y, f, kind);
*/
