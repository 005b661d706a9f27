/* Products with one common factor. */
#pragma once

#include "proofs/logic/product.h"

#ifdef OPEN_PRODUCT
#include "proofs/logic/open.h"
#else
#include "proofs/logic/closed.h"
#endif

/*@ FACT times_one: \forall real a, c; c == 1 ==> times(a, c) == a;
    FACT times_by_zero: \forall real a, c; c == 0 ==> times(a, c) == 0;
    FACT times_opposite: \forall real a, c; times(a, 0 - c) == 0 - times(a, c);
    FACT times_keeps_order: \forall real a, b, c; a <= b && c > 0 ==> times(a, c) <= times(b, c);
*/
