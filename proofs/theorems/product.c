/* Proves the facts about products and quotients from their definitions. */
#include "proofs/logic/algebra.h"
#include "proofs/logic/factor.h"
#include "proofs/logic/horner.h"
#include "proofs/logic/moving.h"
#include "proofs/logic/order.h"
#include "proofs/logic/scaling.h"
