/* merge_attention: each thread makes one vector of the output, from that vector of every part.
 *
 * A group of lanes first reduces the row's log-sum-exps to a (max, sum) state, while the first
 * parts are already on their way. Weights are divided by the sum before they are used, so that
 * outputs near the top of the format do not overflow in between. They keep subnormal values,
 * which count beside a large output.
 */
#include "kernels/tuned/launch.cuh"
#include "kernels/tuned/row_math.cuh"

#include <float.h>

namespace tuned {
namespace {

#if TUNED_DEVICE_PASS

/* A row's log-sum-exps, with every marker of an empty part read as -inf. */
struct part_weights {
    const float *lse;
    int parts;
    bool plus_is_empty;
    float to_base_2;

    __device__ float at(int part) const {
        const float given = part < parts ? lse[part] : -INFINITY;
        return plus_is_empty && given == INFINITY ? -INFINITY : given;
    }

    __device__ float weight(float part_lse, float shift) const {
        return exp2f((part_lse - shift) * to_base_2);
    }

    __device__ state reduce(lane_group group) const {
        const float own = at(group.lane);
        float max = own;
#pragma unroll 1
        for (int part = group.lane + group.lanes; part < parts; part += group.lanes) {
            max = fmaxf(max, at(part));
        }
        max = max_across(max, group.lanes);
        float sum = weight(own, shift_for(max));
#pragma unroll 1
        for (int part = group.lane + group.lanes; part < parts; part += group.lanes) {
            sum += weight(at(part), shift_for(max));
        }
        return {max, sum_across(sum, group.lanes)};
    }
};

#endif

/* A row wider than a warp's vectors is cut along the grid, into `pieces`. */
template <typename T, int Batch>
__global__ void __launch_bounds__(256)
    merge_attention(const rowcert_call call, int lane_bits, unsigned pieces, tuned_rules rules) {
#if TUNED_DEVICE_PASS
    const lane_group group(lane_bits);
    const unsigned group_index = blockIdx.x * group.per_block + group.index;
    const int64_t row = group_index / pieces;
    const int vectors = int(call.columns) / vector<T>::size;
    const int own = int(group_index % pieces) * group.lanes + group.lane;
    const part_weights weights = {static_cast<const float *>(call.lse_in) + row * call.parts,
                                  row < call.rows ? int(call.parts) : 0,
                                  rules.empty_lse_plus || rules.empty_lse_either,
                                  rules.lse_base_2 ? 1.0F : float(M_LOG2E)};
    const int parts = own < vectors ? weights.parts : 0;
    const vector<T> *from = reinterpret_cast<const vector<T> *>(x_row<T>(call, row)) + own;

    vector<T> batch[Batch] = {};
    float batch_lse[Batch];
    const auto read_batch = [&](int first) {
#pragma unroll
        for (int i = 0; i < Batch; i++) {
            if (first + i < parts) {
                batch[i] = load(from + (first + i) * vectors);
            }
            batch_lse[i] = weights.at(first + i);
        }
    };
    read_batch(0);
    const state whole = weights.reduce(group);
    const float reciprocal = __frcp_rn(whole.sum);

    float merged[vector<T>::size] = {};
    for (int first = 0; first < parts; first += Batch) {
#pragma unroll
        for (int i = 0; i < Batch; i++) {
            if (batch_lse[i] != -INFINITY) {
                /* Never quite 0, so that an infinite output stays infinite. */
                const float weight = max_of<true>(
                    weights.weight(batch_lse[i], whole.max) * reciprocal, FLT_TRUE_MIN);
                float values[vector<T>::size];
                batch[i].widen(values);
#pragma unroll
                for (int j = 0; j < vector<T>::size; j++) {
                    merged[j] = fmaf(weight, values[j], merged[j]);
                }
            }
        }
        if (first + Batch < parts) {
            read_batch(first + Batch);
        }
    }

    if (parts > 0) {
        store(reinterpret_cast<vector<T> *>(y_row<T>(call, row)) + own, vector<T>::narrow(merged));
    }
    if (parts > 0 && own == 0) {
        const float lse = whole.max + (rules.lse_base_2 ? log2f(whole.sum) : logf(whole.sum));
        static_cast<float *>(call.lse)[row] =
            whole.sum == 0 && rules.empty_lse_plus ? INFINITY : lse;
    }
#endif
}

template <typename T>
bool launch_merge(const char **error, const rowcert_call &call, tuned_rules rules) {
    constexpr int threads = 128;
    constexpr int64_t most = 1 << 30; /* for indices of 32 bits */
    const int64_t vectors = call.columns / vector<T>::size;
    const int64_t pieces = divide_up(vectors, WARP);
    if (call.rows < 1 || call.parts < 1 || vectors < 1 || !whole_vectors<T>(call) ||
        !aligned_alike<T>(call) || call.rows > most / pieces || call.parts > most / call.columns) {
        return false;
    }
    const int lane_bits = lane_bits_for(vectors);
    const grid_shape shape = {divide_up(call.rows * pieces, threads >> lane_bits), 1, threads};
    return call.parts <= 2 ? launch<merge_attention<T, 2>>(error, shape, call, lane_bits,
                                                           unsigned(pieces), rules)
                           : launch<merge_attention<T, 4>>(error, shape, call, lane_bits,
                                                           unsigned(pieces), rules);
}

} // namespace
} // namespace tuned

bool tuned_merge_attention(const char **error, const rowcert_call *call, tuned_format format,
                           tuned_rules rules) {
    return tuned::with_element(format, [&](auto element) {
        return tuned::launch_merge<decltype(element)>(error, *call, rules);
    });
}
