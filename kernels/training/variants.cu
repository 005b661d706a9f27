/* The kernels for training and routing that a module offers. Terms are chosen at run time. */
#include "kernels/training/backward.h"
#include "kernels/training/cross_entropy.h"
#include "kernels/training/topk.h"

template <typename T>
static variant training_variant(const char *op, const char *design,
                                const char *(*run)(const rowcert_call &, choices),
                                const char *declares, const char *suffix = nullptr) {
    variant described = {op,  design,   dtype_name<T>,  accuracy_name<precise<T>>,
                         run, declares, BLOCK_FOR_EDGES};
    described.suffix = suffix;
    return described;
}

template <typename T> static void training_add_each() {
    variant backward = training_variant<T>("softmax_backward", "looped", backward_looped<T>,
                                           "strided in-place takes=scale");
    backward.min_columns = 0;
    variant_add(backward);
    backward.op = "log_softmax_backward";
    backward.declares = "strided in-place";
    backward.chosen.logarithm = true;
    variant_add(backward);
    variant_add(training_variant<T>(
        "cross_entropy", "fused", cross_entropy_fused<T>,
        "strided in-place gradient ignore-index=-100 takes=scale,softcap,smoothing,z_loss"));
    variant_add(training_variant<T>("topk", "rounds", topk_rounds<T>, "strided"));
}

static const registration training_variants([] {
    training_add_each<bf16>();
    training_add_each<f16>();
    training_add_each<float>();
    training_add_each<double>();
    variant_add(training_variant<bf16>("cross_entropy", "fused", cross_entropy_fused<bf16>,
                                       "strided", "loss_alone"));
    variant_add(
        training_variant<float>("cross_entropy", "fused", cross_entropy_fused<float>,
                                "strided in-place gradient ignore-index=-100 hidden=garbage "
                                "takes=scale,softcap,bias,slope,mask,lengths,sink,smoothing,z_loss",
                                "every_term"));

    variant router = training_variant<bf16>(
        "topk", "rounds", topk_rounds<bf16>,
        "strided takes=bias bias-dtype=f32 bias-rows=shared index-dtype=i32", "biased");
    router.chosen.weights = weighting::renormalized;
    variant_add(router);

    variant sampler = training_variant<f16>("topk", "rounds", topk_rounds<f16>, "strided k=1-2,33");
    sampler.chosen.weights = weighting::logits;
    sampler.chosen.last_tie = sampler.chosen.skip_nan = true;
    variant_add(sampler);
});
