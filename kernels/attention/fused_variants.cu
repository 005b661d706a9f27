/* The kernels of fused attention that a module offers. Formats, terms and causality are chosen at
 * run time, so a few combinations reach all of the code. */
#include "kernels/attention/fused_attention.h"

template <typename T>
static void attention_add(bool is_split, const char *declares, choices chosen = {},
                          const char *suffix = nullptr) {
    using A = precise<T>;
    variant described = {"attention",
                         is_split ? "split" : "tiled",
                         dtype_name<T>,
                         accuracy_name<A>,
                         is_split ? attention_split<A> : attention_tiled<A>,
                         declares,
                         "64,256"};
    described.scratch_bytes = is_split ? attention_scratch<A> : nullptr;
    described.keeps_subnormals = false;
    described.chosen = chosen;
    described.suffix = suffix;
    variant_add(described);
}

static const registration fused_attention_variants([] {
    const char *const every_term = "takes=softcap,bias,slope,mask,lengths,sink scales=any "
                                   "hidden=garbage lse groups=1,3 dims=40,64 strided";
    choices prefill = {}, decoding = {};
    prefill.causal = causality::top_left;
    decoding.causal = causality::bottom_right;
    decoding.zero_masked = true;
    choices sliding = decoding;
    sliding.window = 100;
    sliding.base_2 = true;
    attention_add<bf16>(false, "strided");
    attention_add<f16>(false, "groups=1,4 dims=1-256 strided", prefill);
    attention_add<float>(false, every_term, sliding, "terms");
    attention_add<double>(false, "lse dims=16 strided", decoding);
    attention_add<bf16>(true, every_term, decoding, "terms");
    attention_add<f16>(
        true, "kv-dtype=e4m3 out-dtype=f32 takes=lengths groups=4 dims=64 queries=1 strided", {},
        "fp8_cache");
    attention_add<float>(true, "lse dims=64 strided");
});
