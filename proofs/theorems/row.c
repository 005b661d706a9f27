/* Proves one unfolding of each recursive definition, which is all that other units see of it. */
#include "proofs/logic/split.h"
#include "proofs/theorems/deviation.h"
#include "reference/attention.h"
#include "reference/backward.h"
#include "reference/cross_entropy.h"
#include "reference/logits.h"
