/* Proves the facts about powers and logarithms from those about exp and log. */
#include "proofs/logic/growth.h"
