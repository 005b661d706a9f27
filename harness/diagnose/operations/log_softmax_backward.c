#include "harness/diagnose/operations/softmax_backward.h"

const fault_model log_softmax_backward_faults = {.diagnose = backward_diagnose,
                                                 .list_quantities = backward_list_quantities};
