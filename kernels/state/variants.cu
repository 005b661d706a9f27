/* The logsumexp, normalizer and merge kernels that a module offers. */
#include "kernels/state/merge.h"
#include "kernels/state/normalizer.h"

template <typename T, typename A> static void normalizer_add_designs(choices chosen) {
    variant added = {chosen.logarithm ? "logsumexp" : "normalizer",
                     "looped",
                     dtype_name<T>,
                     accuracy_name<A>,
                     normalizer_looped<T, A>,
                     "strided",
                     BLOCK_FOR_EDGES};
    added.min_columns = 0;
    added.chosen = chosen;
    variant_add(added);
    if (chosen.state == state_format::mixed) {
        added.design = "split";
        added.launch = normalizer_split<T, A>;
        added.edges = SPLIT_EDGES;
        added.scratch_bytes = split_scratch_bytes;
        variant_add(added);
    }
}

template <typename T> static void state_add_kernels(state_format format) {
    variant merge = {"merge",
                     "block",
                     dtype_name<T>,
                     accuracy_name<precise<T>>,
                     merge_block<precise<T>>,
                     "strided",
                     BLOCK_FOR_EDGES};
    merge.min_columns = 0;
    merge.chosen.state = format;
    variant_add(merge);
    normalizer_add_designs<T, precise<T>>(merge.chosen);
}

static const registration state_variants([] {
    choices logsumexp = {};
    logsumexp.logarithm = true;
    normalizer_add_designs<bf16, float>(logsumexp);
    normalizer_add_designs<f16, float>(logsumexp);
    normalizer_add_designs<float, float>(logsumexp);
    normalizer_add_designs<float, double>(logsumexp);
    normalizer_add_designs<double, double>(logsumexp);

    state_add_kernels<bf16>(state_format::mixed);
    state_add_kernels<f16>(state_format::mixed);
    state_add_kernels<float>(state_format::mixed);
    state_add_kernels<double>(state_format::mixed);
    state_add_kernels<bf16>(state_format::storage);
    state_add_kernels<f16>(state_format::f32);
});
