/* The `auto` kernels' way to kernels/tuned/, which they try before a portable design. */
#pragma once

#include "kernels/module/variant.h"
#include "kernels/tuned/launch.cuh"

/* The widths after which the tuned kernels change their method, in any format. */
#define TUNED_ROW_EDGES "8,64,128,131,156,263,515,1031,2051,4099,8199,65543,131075,262147,524295"
#define TUNED_ARGMAX_EDGES "15,63,87,167,2051,4103,16384,65536,131072,1048576"
#define TUNED_TOPK_EDGES "32,64,128,256,512,1024,2048,16384"

template <typename T> rowcert_work work_of(const rowcert_call &call, choices chosen) {
    const auto rule = [](bool holds, unsigned flag) { return holds ? flag : 0; };
    const unsigned rules =
        rule(chosen.zero_masked, ROWCERT_MASKED_ROW_ZERO) |
        rule(chosen.last_tie, ROWCERT_TIES_LAST) | rule(chosen.skip_nan, ROWCERT_NAN_SKIPPED) |
        rule(chosen.base_2, ROWCERT_LSE_BASE_2) |
        rule(chosen.empty == empty_marker::plus_infinity, ROWCERT_EMPTY_LSE_PLUS) |
        rule(chosen.empty == empty_marker::either, ROWCERT_EMPTY_LSE_EITHER) |
        rule(chosen.weights == weighting::renormalized, ROWCERT_WEIGHTS_RENORMALIZED) |
        rule(chosen.weights == weighting::logits, ROWCERT_WEIGHTS_LOGITS);
    const rowcert_element element = std::is_same_v<T, bf16>  ? ROWCERT_BF16
                                    : std::is_same_v<T, f16> ? ROWCERT_F16
                                                             : ROWCERT_F32;
    return {element, call.rows, call.columns, rules, nullptr};
}

/* A tuned kernel gives a row to one cluster, so a few very long rows would leave the card idle. */
inline bool is_better_split(const rowcert_call &call) {
    return call.rows < 8 && call.columns > 65536 && call.columns > 65536L * tuned::most_blocks();
}

/* `tried` is what a tuned kernel's launch returned. */
inline const char *or_else(const char *tried,
                           const char *(*portable)(const rowcert_call &, choices),
                           const rowcert_call &call, choices chosen) {
    return tried == rowcert_not_served ? portable(call, chosen) : tried;
}

/* The `auto` kernel that stands in for a portable one. */
inline variant as_tuned(variant portable, decltype(variant::launch) launch, const char *edges) {
    portable.design = "auto";
    portable.launch = launch;
    portable.edges = edges;
    portable.keeps_subnormals = false;
    return portable;
}
