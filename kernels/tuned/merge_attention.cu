/* merge_attention: each thread makes one vector of the output, from that vector of every part.
 *
 * A group of lanes first reduces the row's log-sum-exps to a (max, sum) state, while the first
 * parts are already on their way. Weights are divided by the sum before they are used, so that
 * outputs near the top of the format do not overflow in between. They keep subnormal values,
 * which count beside a large output.
 */
#include "kernels/tuned/launch.cuh"
#include "kernels/tuned/operations.cuh"

#include <float.h>

namespace tuned {
namespace {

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
        NOT_UNROLLED
        for (int part = group.lane + group.lanes; part < parts; part += group.lanes) {
            max = fmaxf(max, at(part));
        }
        max = max_across(max, group.lanes);
        float sum = weight(own, shift_for(max));
        NOT_UNROLLED
        for (int part = group.lane + group.lanes; part < parts; part += group.lanes) {
            sum += weight(at(part), shift_for(max));
        }
        return {max, sum_across(sum, group.lanes)};
    }
};

struct merging {
    int rows, parts, vectors;
    rowcert_input x;
    const float *lse_in;
    rowcert_output y;
    float *lse;
    unsigned rules;
};

/* A row wider than a warp's vectors is cut along the grid, into `pieces`. */
template <typename T, int Batch>
__global__ void __launch_bounds__(SHORT_THREADS)
    merge_attention(const merging job, int lane_bits, unsigned pieces) {
    const lane_group group(lane_bits);
    const unsigned group_index = blockIdx.x * group.per_block + group.index;
    const int64_t row = group_index / pieces;
    const bool is_base_2 = (job.rules & ROWCERT_LSE_BASE_2) != 0;
    const int own = int(group_index % pieces) * group.lanes + group.lane;
    const part_weights weights = {
        job.lse_in + row * job.parts, row < job.rows ? job.parts : 0,
        (job.rules & (ROWCERT_EMPTY_LSE_PLUS | ROWCERT_EMPTY_LSE_EITHER)) != 0,
        is_base_2 ? 1.0F : float(M_LOG2E)};
    const int parts = own < job.vectors ? weights.parts : 0;
    const vector<T> *from = reinterpret_cast<const vector<T> *>(row_of<T>(job.x, row)) + own;

    vector<T> batch[Batch] = {};
    float batch_lse[Batch];
    const auto read_batch = [&](int first) {
        UNROLLED
        for (int i = 0; i < Batch; i++) {
            if (first + i < parts) {
                batch[i] = load(from + int64_t(first + i) * job.vectors);
            }
            batch_lse[i] = weights.at(first + i);
        }
    };
    read_batch(0);
    const state whole = weights.reduce(group);
    const float inverse = 1.0F / whole.sum;

    float merged[vector<T>::size] = {};
    for (int first = 0; first < parts; first += Batch) {
        UNROLLED
        for (int i = 0; i < Batch; i++) {
            if (batch_lse[i] != -INFINITY) {
                /* Never quite 0, so that an infinite output stays infinite. */
                const float weight =
                    max_of<true>(weights.weight(batch_lse[i], whole.max) * inverse, FLT_TRUE_MIN);
                float values[vector<T>::size];
                batch[i].widen(values);
                UNROLLED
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
        store(reinterpret_cast<vector<T> *>(row_of<T>(job.y, row)) + own,
              vector<T>::narrow(merged));
    }
    if (parts > 0 && own == 0) {
        const float lse = whole.max + (is_base_2 ? log2f(whole.sum) : logf(whole.sum));
        job.lse[row] = whole.sum == 0 && (job.rules & ROWCERT_EMPTY_LSE_PLUS) != 0 ? INFINITY : lse;
    }
}

} // namespace
} // namespace tuned

const char *rowcert_launch_merge_attention(rowcert_work work, rowcert_output y, float *lse,
                                           rowcert_input x, const float *lse_in, int64_t parts) {
    using namespace tuned;
    return with_element(work, [&](auto element) {
        using T = decltype(element);
        const int64_t vectors = work.columns / vector<T>::size, pieces = divide_up(vectors, WARP);
        if (parts < 1 || parts > MOST_COUNT / work.columns || !whole_vectors<T>(work, x) ||
            !aligned_alike<T>(work, x, y) || work.rows > MOST_COUNT / pieces) {
            return &rowcert_not_served[0];
        }
        const int lane_bits = lane_bits_for(vectors);
        const merging job = {int(work.rows), int(parts), int(vectors), x,
                             lse_in,         y,          lse,          work.rules};
        return launch(work, parts <= 2 ? merge_attention<T, 2> : merge_attention<T, 4>,
                      {divide_up(work.rows * pieces, SHORT_THREADS >> lane_bits), SHORT_THREADS},
                      job, lane_bits, unsigned(pieces));
    });
}
