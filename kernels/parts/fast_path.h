/* The `auto` kernels' way to kernels/tuned/, which only the CUDA module has. */
#pragma once

#include "kernels/module/variant.h"
#include "kernels/portable/device.h"
#include "kernels/tuned/tuned.h"

#if defined(ROWCERT_TUNED)
constexpr bool HAS_FAST_PATHS = true;
#define FAST_PATH(function) (function)
#define FAST_PATH_EDGES(edges) "," edges
#else
constexpr bool HAS_FAST_PATHS = false;
#define FAST_PATH(function) fast_path(nullptr)
#define FAST_PATH_EDGES(edges) ""
#endif

using fast_path = bool (*)(const char **, const rowcert_call *, tuned_format, tuned_rules);

template <typename T> inline constexpr tuned_format tuned_format_of = TUNED_F32;
template <> inline constexpr tuned_format tuned_format_of<bf16> = TUNED_BF16;
template <> inline constexpr tuned_format tuned_format_of<f16> = TUNED_F16;

static_assert(TUNED_LANES >= 256, "the auto kernels declare the default of 256 lanes");

/* False if there is no such path or it declines the call. */
template <typename T>
bool fast_path_try(const char **error, fast_path path, const rowcert_call &call, choices chosen) {
    tuned_rules rules = {};
    rules.masked_row_zero = chosen.zero_masked;
    rules.ties_last = chosen.last_tie;
    rules.nan_skipped = chosen.skip_nan;
    rules.lse_base_2 = chosen.base_2;
    rules.empty_lse_plus = chosen.empty == empty_marker::plus_infinity;
    rules.empty_lse_either = chosen.empty == empty_marker::either;
    return path != nullptr && call.columns > 0 && path(error, &call, tuned_format_of<T>, rules);
}
