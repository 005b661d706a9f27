#include "harness/judge/operations/softmax_backward.h"

const rules log_softmax_backward_judging = BACKWARD_RULES;
