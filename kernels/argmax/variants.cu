/* The argmax kernels that a module offers: each design under each rule for ties and for NaN. */
#include "kernels/argmax/block.h"

static void argmax_add_rules(variant design) {
    for (int rules = 0; rules < 4; rules++) {
        design.chosen.last_tie = rules % 2 != 0;
        design.chosen.skip_nan = rules / 2 != 0;
        variant_add(design);
    }
}

template <typename T> static void argmax_add_designs() {
    argmax_add_rules(
        {"argmax", "block", dtype_name<T>, nullptr, argmax_block<T>, "strided edges=16384"});
}

static const registration argmax_variants([] {
    argmax_add_designs<bf16>();
    argmax_add_designs<f16>();
    argmax_add_designs<float>();
});
