/* The argmax kernels that a module offers: each design under each rule for ties and for NaN. */
#include "kernels/argmax/block.h"
#include "kernels/argmax/split.h"
#include "kernels/parts/fast_path.h"

template <typename T> static const char *argmax_auto(const rowcert_call &call, choices chosen) {
    if (is_better_split(call)) {
        return argmax_split<T>(call, chosen);
    }
    return or_else(rowcert_launch_argmax(work_of<T>(call, chosen), static_cast<int64_t *>(call.y),
                                         {call.x, call.stride}),
                   argmax_block<T>, call, chosen);
}

static void argmax_add_rules(variant design) {
    for (int rules = 0; rules < 4; rules++) {
        design.chosen.last_tie = rules % 2 != 0;
        design.chosen.skip_nan = rules / 2 != 0;
        variant_add(design);
    }
}

template <typename T> static void argmax_add_designs() {
    argmax_add_rules(
        {"argmax", "block", dtype_name<T>, nullptr, argmax_block<T>, "strided", BLOCK_FOR_EDGES});
    argmax_add_rules({"argmax", "split", dtype_name<T>, nullptr, argmax_split<T>, "strided",
                      SPLIT_EDGES, split_scratch_bytes});
    argmax_add_rules({"argmax", "auto", dtype_name<T>, nullptr, argmax_auto<T>, "strided",
                      SPLIT_PAYS_EDGES "," TUNED_ARGMAX_EDGES, split_scratch_bytes_if_it_pays});
}

static const registration argmax_variants([] {
    argmax_add_designs<bf16>();
    argmax_add_designs<f16>();
    argmax_add_designs<float>();
    argmax_add_rules(
        {"argmax", "block", "f64", nullptr, argmax_block<double>, "strided", BLOCK_FOR_EDGES});
});
