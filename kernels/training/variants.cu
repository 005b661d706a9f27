/* The kernels for training and routing that a module offers. Terms are chosen at run time. */
#include "kernels/parts/fast_path.h"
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

template <typename T> static const char *backward_auto(const rowcert_call &call, choices chosen) {
    const backward_tensors all(call);
    const char *tried = rowcert_launch_softmax_backward(
        work_of<T>(call, chosen), {all.dx.data, all.dx.stride}, {all.y.data, all.y.stride},
        {all.dy.data, all.dy.stride}, float(all.scale));
    return or_else(tried, backward_looped<T>, call, chosen);
}

template <typename T> static const char *loss_auto(const rowcert_call &call, choices chosen) {
    const loss_terms all(call);
    const char *tried = rowcert_launch_cross_entropy(
        work_of<T>(call, chosen), static_cast<float *>(all.loss.data), {all.dx.data, all.dx.stride},
        {call.x, call.stride}, static_cast<const int64_t *>(all.target.data), -100);
    return or_else(tried, cross_entropy_fused<T>, call, chosen);
}

template <typename T> static const char *topk_auto(const rowcert_call &call, choices chosen) {
    const topk_tensors all(call);
    rowcert_work work = work_of<T>(call, chosen);
    work.rules |= all.has_short_indices ? ROWCERT_INDEX_I32 : 0;
    const char *tried = rowcert_launch_topk(work, {all.index.data, all.index.stride},
                                            {all.weight.data, all.weight.stride},
                                            {call.x, call.stride}, int(all.k));
    return or_else(tried, topk_rounds<T>, call, chosen);
}

/* `other` is a second top-k kernel, for the rules that the first does not follow. */
template <typename T> static void training_add_tuned(choices other, const char *declares) {
    const auto tuned = [](const char *op, auto run, const char *edges, const char *claims) {
        return as_tuned(training_variant<T>(op, nullptr, nullptr, claims), run, edges);
    };
    variant_add(tuned("softmax_backward", backward_auto<T>, TUNED_ROW_EDGES,
                      "strided in-place takes=scale"));
    variant_add(tuned("cross_entropy", loss_auto<T>, TUNED_ROW_EDGES,
                      "strided in-place gradient ignore-index=-100 hidden=garbage"));
    variant_add(tuned("topk", topk_auto<T>, TUNED_TOPK_EDGES, "strided"));
    variant second = tuned("topk", topk_auto<T>, TUNED_TOPK_EDGES, declares);
    second.chosen = other;
    variant_add(second);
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

    training_add_tuned<bf16>(router.chosen, "strided index-dtype=i32");
    training_add_tuned<f16>(sampler.chosen, "strided k=1-2,31-33");
    sampler.chosen.weights = weighting::renormalized;
    sampler.chosen.zero_masked = true;
    training_add_tuned<float>(sampler.chosen, "strided k=1-2,16-17");
});
