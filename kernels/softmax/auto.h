/* Softmax, `auto`: a tuned kernel where there is one, and otherwise the design for the shape. */
#pragma once

#include "kernels/parts/fast_path.h"
#include "kernels/softmax/looped.h"
#include "kernels/softmax/single_row.h"
#include "kernels/softmax/split.h"
#include "kernels/softmax/wave.h"

#include <type_traits>

#define SOFTMAX_AUTO_EDGES "512,4096,16384," SPLIT_PAYS_EDGES "," TUNED_ROW_EDGES

template <typename T, typename A> struct softmax_auto {
    static const char *portable(const rowcert_call &call, choices chosen) {
        /* Up to here a lane sums at most 16 elements, which is within the depth of 256 lanes. */
        if (call.columns <= 512) {
            return softmax_wave<T, A>::run(call, chosen);
        }
        if (call.columns <= SINGLE_ROW_MAX_COLUMNS) {
            return softmax_single_row<T, A>::run(call, chosen);
        }
        return split_pays(call) ? softmax_split<T, A>::run(call, chosen)
                                : softmax_looped<T, A>::run(call, chosen);
    }

    static const char *run(const rowcert_call &call, choices chosen) {
        if (!std::is_same_v<A, float> || is_better_split(call)) {
            return portable(call, chosen);
        }
        const auto tuned = chosen.logarithm ? rowcert_launch_log_softmax : rowcert_launch_softmax;
        return or_else(
            tuned(work_of<T>(call, chosen), {call.y, call.y_stride}, {call.x, call.stride}),
            portable, call, chosen);
    }
};
