/* exp and log. Facts about equal values are stated as two inequalities between terms that are
 * already there, here and in the other theories, so that a prover cannot apply them without end. */
#pragma once

#ifdef OPEN_EXP
#include "proofs/logic/open.h"

/* Macros, since WP's simplifier knows that exp increases but does not unfold definitions. */
#define natural_exp(x) \exp(x)
#define natural_log(x) \log(x)
#define exp_of_sum(x, y) \exp((x) + (y))
#else
#include "proofs/logic/closed.h"

/*@ axiomatic Exp {
      logic real natural_exp(real x);
      logic real natural_log(real x);
      logic real exp_of_sum(real x, real y);
    }
*/
#endif

/*@ FACT exp_positive: \forall real x; natural_exp(x) > 0;
    FACT exp_zero: natural_exp(0) == 1;
    FACT exp_order: \forall real x, y; x < y ==> natural_exp(x) < natural_exp(y);
    FACT exp_of_log: \forall real x; x > 0 ==> natural_exp(natural_log(x)) == x;
    FACT exp_sum: \forall real x, y; exp_of_sum(x, y) == natural_exp(x) * natural_exp(y);
    FACT exp_sum_order: \forall real x, y, z;
      (z <= x + y ==> natural_exp(z) <= exp_of_sum(x, y)) &&
      (z >= x + y ==> natural_exp(z) >= exp_of_sum(x, y));
*/
