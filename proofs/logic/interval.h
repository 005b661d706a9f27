/* What it means for an interval to hold a real number. */
#pragma once

#ifdef OPEN_INTERVAL
#include "proofs/logic/order.h"

#include "proofs/logic/open.h"
#else
#include "proofs/logic/closed.h"
#endif

/*@ axiomatic Interval {
      predicate is_bound(integer token, integer strict, integer upper, real v)
        IS(is_number(token) ==> (upper != 0 ? v <= number(token) : number(token) <= v) &&
                                (strict != 0 ==> v != number(token)));

      predicate encloses(integer lower, integer lower_strict, integer upper, integer upper_strict,
                         real v)
        IS(is_bound(lower, lower_strict, 0, v) && is_bound(upper, upper_strict, 1, v));
    }

    logic real greater(real a, real b) = a < b ? b : a;
    predicate is_precision(integer bits) = PRECISION_FIRST <= bits <= PRECISION_CAP;
*/

/* Macros, so that WP resolves the reads and a prover sees only the predicates above. */
#define bounds(x, upper, v) is_bound((x)->value[0].token, (x)->strict, upper, v)
#define holds(x, v)                                                                                \
    encloses((x)->lower.value[0].token, (x)->lower.strict, (x)->upper.value[0].token,              \
             (x)->upper.strict, v)
#define usable_end(x) (\valid(x) && (x)->value[0].precision > 0)
#define usable(x) (\valid(x) && 0 < (x)->lower.value[0].precision == (x)->upper.value[0].precision)

/* The places that arithmetic writes, and those that making or clearing an interval writes. */
#define END(x) (x)->value[0].token, (x)->strict
#define ENDS(x) END(&(x)->lower), END(&(x)->upper)
#define WHOLE(x) ENDS(x), (x)->lower.value[0].precision, (x)->upper.value[0].precision
