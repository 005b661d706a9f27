/* Linked with the faulty kernels for the tests, which show that each passes without its fault. */
#include "kernels/faulty/fault.h"

static const registration controls(faulty_add_controls);
