/* The softmax and log_softmax kernels that a module offers. */
#include "kernels/softmax/looped.h"

static const registration softmax_variants([] {
    softmax_add_design<softmax_looped>(
        {"looped", "strided in-place edges=16384", INT64_MAX, nullptr, true});
});
