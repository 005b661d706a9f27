/* Powers and logarithms increase. */
#pragma once

#include "proofs/logic/power.h"

#ifdef OPEN_POWER
#include "proofs/logic/open.h"
#else
#include "proofs/logic/closed.h"
#endif

/*@ FACT power_order: \forall integer base, real x, y; x < y ==> power(base, x) < power(base, y);
    FACT logarithm_order: \forall integer base, real x, y;
      0 < x < y ==> logarithm(base, x) < logarithm(base, y);
*/
