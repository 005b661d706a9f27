#include "vectors/operations/softmax_backward.h"

const operation log_softmax_backward_operation = {.name = "log_softmax_backward",
                                                  .summary =
                                                      "dy - e^y sum dy, from the log_softmax y",
                                                  .traits = BACKWARD_TRAITS | OP_LOGARITHM,
                                                  BACKWARD_OPERATION(-1)};
