/* Proves the facts about exp and log from what WP and Why3 know of them. */
#include "proofs/logic/exp.h"
