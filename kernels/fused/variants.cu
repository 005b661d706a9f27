/* The fused kernels that a module offers. Terms and formats are chosen at run time and are
 * independent, so a few combinations reach all of the code. */
#include "kernels/fused/fused.h"
#include "kernels/parts/fast_path.h"

#define EVERY_TERM "strided hidden=garbage takes=scale,softcap,bias,slope,mask,lengths,sink"

template <typename T, bool has_elements = true>
static variant fused_variant(const char *op, const char *declares, const char *suffix = nullptr) {
    variant described = {op,
                         "fused",
                         dtype_name<T>,
                         accuracy_name<precise<T>>,
                         fused_looped<T, has_elements>,
                         declares,
                         BLOCK_FOR_EDGES};
    described.min_columns = 0;
    described.suffix = suffix;
    described.chosen.logarithm = strcmp(op, "log_softmax") == 0;
    return described;
}

template <typename T> static const char *biased_auto(const rowcert_call &call, choices chosen) {
    const stage_terms terms(call);
    const char *tried = rowcert_launch_biased_softmax(
        work_of<T>(call, chosen), {call.y, call.y_stride}, {call.x, call.stride},
        float(terms.scale), {terms.bias.data, terms.bias.stride});
    return or_else(tried, fused_looped<T, true>, call, chosen);
}

template <typename T> static void fused_add_tuned() {
    variant added = fused_variant<T>("softmax", "strided in-place takes=scale,bias", "biased");
    variant_add(as_tuned(added, biased_auto<T>, TUNED_ROW_EDGES));
}

static void fused_add_formats() {
    variant_add(fused_variant<bf16>(
        "softmax", "strided takes=scale,bias scales=any bias-dtype=f32 out-dtype=f32", "to_f32"));
    variant_add(fused_variant<f16>("softmax", "strided out-dtype=e5m2", "to_e5m2"));
    variant_add(fused_variant<f16>("log_softmax", "strided out-dtype=e5m2fnuz", "to_e5m2fnuz"));

    variant scaled =
        fused_variant<float>("softmax", "strided takes=scale,mask out-dtype=e4m3", "to_e4m3");
    scaled.chosen.out_scale = 448;
    scaled.chosen.zero_masked = true;
    variant_add(scaled);

    variant clamped = fused_variant<bf16>("softmax", "strided out-dtype=e4m3fnuz", "to_e4m3fnuz");
    clamped.chosen.out_scale = 256;
    clamped.chosen.saturates = true;
    variant_add(clamped);
}

static const registration fused_variants([] {
    variant_add(fused_variant<bf16>("softmax", EVERY_TERM " in-place"));
    variant_add(fused_variant<f16>("softmax", EVERY_TERM " in-place"));
    variant_add(fused_variant<float>("softmax", EVERY_TERM " in-place"));
    variant_add(fused_variant<double>("softmax", EVERY_TERM " in-place"));
    variant_add(fused_variant<float>("log_softmax", EVERY_TERM " in-place"));
    variant_add(fused_variant<bf16, false>("logsumexp", EVERY_TERM " out-dtype=f32", "to_f32"));
    variant_add(fused_variant<f16, false>("normalizer", EVERY_TERM " max-dtype=f32"));
    fused_add_formats();
    fused_add_tuned<bf16>();
    fused_add_tuned<f16>();
    fused_add_tuned<float>();
});
