/* Rows of terms: their maximum and their sum, as recursive definitions. */
#pragma once

#include "reference/encoding.h"

#ifdef OPEN_ROW
#include "proofs/logic/open.h"
#else
#include "proofs/logic/closed.h"
#endif

/* A row is given by x in format f, and weights w in format g. */
#define ROW_PARAMETERS integer f, uint64_t *x, integer g, uint64_t *w
#define ROW f, x, g, w
#define ROW_OF(row) row.format, row.x, row.weight_format, row.weights
#define COUNTED(format, x, counts) format, x, FORMAT_COUNT, counts

/*@ predicate contains(integer f, uint64_t *x, integer n, integer kind) =
      \exists integer i; 0 <= i < n && kind_of(f, x[i]) == kind;

    predicate is_poisoned(integer f, uint64_t *x, integer n) =
      contains(f, x, n, KIND_NAN) || contains(f, x, n, KIND_PLUS_INFINITY);

    predicate are_counts(uint64_t *counts, integer n) =
      counts == \null || (\valid_read(counts + (0 .. n - 1)) &&
                          \forall integer i; 0 <= i < n ==> counts[i] >= 1);

    // A row as the public functions take it.
    predicate is_row(uint64_t *x, uint64_t *counts, integer n) =
      \valid_read(x + (0 .. n - 1)) && are_counts(counts, n);

    predicate is_masked(integer f, uint64_t *x, integer n) =
      \forall integer i; 0 <= i < n ==> kind_of(f, x[i]) == KIND_MINUS_INFINITY;

    logic real weight(integer g, uint64_t *w, integer i) =
      w == \null ? 1.0 : g == FORMAT_COUNT ? (real)\min(w[i], 0x7fffffffffffffff) : value_of(g,
   w[i]);

    logic boolean present(ROW_PARAMETERS, integer i) =
      kind_of(f, x[i]) == KIND_FINITE && weight(g, w, i) > 0;

    logic real term(integer base, ROW_PARAMETERS, integer i, real anchor) =
      present(ROW, i) ? moved(base, weight(g, w, i), value_of(f, x[i]), anchor) : 0;

    // Entry i if it is present and above entry `top`, which is -1 for none; otherwise `top`.
    logic integer higher(ROW_PARAMETERS, integer top, integer i) =
      present(ROW, i) && (top < 0 || value_of(f, x[i]) > value_of(f, x[top])) ? i : top;

    axiomatic Row {
      // The first index of the largest entry present among the first n, or -1.
      logic integer top_of(ROW_PARAMETERS, integer n) READS(x[..], w[..])
        IS(n <= 0 ? -1 : higher(ROW, top_of(ROW, n - 1), n - 1));

      // The sum of weight * base^(x - anchor) over the first n entries.
      logic real total(integer base, ROW_PARAMETERS, integer n, real anchor) READS(x[..], w[..])
        IS(n <= 0 ? 0 : total(base, ROW, n - 1, anchor) + term(base, ROW, n - 1, anchor));
    }

    FACT top_of_nothing: \forall ROW_PARAMETERS; top_of(ROW, 0) == -1;
    FACT top_step: \forall ROW_PARAMETERS, integer i, n; 0 <= i < n < i + 2 ==>
      top_of(ROW, n) == higher(ROW, top_of(ROW, i), n - 1);
    FACT total_of_nothing: \forall integer base, ROW_PARAMETERS, real anchor;
      total(base, ROW, 0, anchor) == 0;
    FACT total_step: \forall integer base, ROW_PARAMETERS, integer i, n, real anchor;
      0 <= i < n < i + 2 ==>
      total(base, ROW, n, anchor) == total(base, ROW, i, anchor) + term(base, ROW, n - 1, anchor);

    predicate has_entry(ROW_PARAMETERS, integer n) = top_of(ROW, n) >= 0;
    logic real maximum(ROW_PARAMETERS, integer n) = value_of(f, x[top_of(ROW, n)]);

    // The s of the row's state (m, s).
    logic real normalizer_of(integer base, ROW_PARAMETERS, integer n) =
      total(base, ROW, n, maximum(ROW, n));

    logic real logsumexp_of(integer base, ROW_PARAMETERS, integer n) =
      maximum(ROW, n) + logarithm(base, normalizer_of(base, ROW, n));
*/
