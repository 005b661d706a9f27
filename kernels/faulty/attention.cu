/* Faults of fused attention, in a kernel that takes splits of the keys one after another. */
#include "kernels/attention/fused_attention.h"
#include "kernels/faulty/fault.h"

namespace fused_attention {

enum {
    LAST_KEY_DROPPED = 1,
    INNER_KEY_DROPPED,
    LAST_128_DROPPED,
    KEY_DOUBLED,
    EDGE_LONG_AT_A_TILE,
    EDGE_SHORT_AT_A_TILE,
    WINDOW_SHORT_IN_DECODING,
    WINDOW_LONG_AT_A_TILE,
    TOP_LEFT,
    KEY_HEAD_BY_REMAINDER,
    FIRST_ROW_S_KEYS,
    KEY_HEAD_S_SINK,
    LAST_DIMENSIONS_IGNORED,
    NOT_RESCALED,
    ACCUMULATOR_16,
    SCORES_16,
    SCALE_OFF,
    HIDDEN_TILE_NAN,
    FINITE_FILL,
    SPLITS_EVEN,
    SPLITS_BY_MAXIMUM,
    LSE_IN_BASE_2,
    LSE_WITHOUT_SINK
};

constexpr int SPLIT_KEYS = 1024;

__device__ void misplace(attention_query<float> &query, int fault) {
    const attention_call &all = query.all;
    const int64_t head = query.place / all.queries, i = query.place % all.queries;
    query.end += fault == EDGE_LONG_AT_A_TILE && query.end % 128 == 0 && query.end > 0 &&
                 query.end < all.keys;
    query.end -= fault == EDGE_SHORT_AT_A_TILE && query.end % 256 == 1 && query.end > 1 &&
                 query.end < all.keys;
    query.first +=
        fault == WINDOW_SHORT_IN_DECODING && all.queries == 1 && all.keys > all.chosen.window;
    query.first -= fault == WINDOW_LONG_AT_A_TILE && query.first % KEY_TILE == 0 && query.first > 0;
    query.end = fault == TOP_LEFT ? (i < all.keys ? i + 1 : all.keys) : query.end;
    query.key_head = fault == KEY_HEAD_BY_REMAINDER ? head % all.key_heads : query.key_head;
    query.key_row = fault == FIRST_ROW_S_KEYS ? 0 : query.key_row;
    query.sink = fault == KEY_HEAD_S_SINK ? all.terms.sink.at<float>(query.key_head) : query.sink;
}

template <typename T>
__device__ float logit(const attention_query<float> &query, int64_t key, int fault) {
    const attention_call &all = query.all;
    const bool is_dropped =
        (fault == LAST_KEY_DROPPED && key == all.keys - 1 && key > 4096) ||
        (fault == INNER_KEY_DROPPED && key == 70001) ||
        (fault == LAST_128_DROPPED && all.keys >= 32768 && key >= all.keys - 128);
    if (key < query.first || key >= query.end || is_dropped) {
        return fault == FINITE_FILL && key < all.keys ? -1e9F : -INFINITY;
    }
    const float score = query.score(key, all.dim - (fault == LAST_DIMENSIONS_IGNORED ? 8 : 0));
    const float scale = float(all.terms.scale) * (fault == SCALE_OFF ? 1.01F : 1);
    const float narrow = through_16_bits<T>(score);
    return scale * (fault == SCORES_16 && fabsf(narrow) < INFINITY ? narrow : score);
}

template <typename T>
__device__ attended<float> split_of(const attention_query<float> &query, int64_t first, int64_t end,
                                    int fault) {
    SHARED(float, weights, KEY_TILE);
    attended<float> part;
    for (int64_t tile = first; tile < end; tile += KEY_TILE) {
        const int64_t key = tile + threadIdx.x;
        const float z = logit<T>(query, key, fault), before = part.sums[0];
        part.raise(block_max(z));
        const float max = part.whole.max;
        const float own = (fault == HIDDEN_TILE_NAN ? expf(z - max) : weight(z, max)) *
                          (fault == KEY_DOUBLED && key == 4096 ? 2.0F : 1);
        part.whole.sum += block_sum(own);
        weights[threadIdx.x] = own;
        __syncthreads();
        float sum = fault == NOT_RESCALED ? before : part.sums[0];
        for (int at = 0; at < KEY_TILE && tile + at < query.all.keys; at++) {
            sum += weights[at] * query.of_key(query.all.v, tile + at, threadIdx.x);
        }
        part.sums[0] = fault == ACCUMULATOR_16 ? through_16_bits<T>(sum) : sum;
        __syncthreads();
    }
    return part;
}

template <typename T>
__global__ void __launch_bounds__(KEY_TILE) kernel(attention_call all, int fault) {
    attention_query<float> query(all, blockIdx.x);
    misplace(query, fault);
    attended<float> merged;
    float divisor = 0; /* of the splits' outputs, where they are merged wrongly */
    const bool takes_means = fault == SPLITS_EVEN || fault == SPLITS_BY_MAXIMUM;
    float means = 0;
    const int64_t start = fault == HIDDEN_TILE_NAN ? 0 : query.first / KEY_TILE * KEY_TILE;
    for (int64_t first = start; first < query.end; first += SPLIT_KEYS) {
        const attended<float> part = split_of<T>(
            query, first, first + SPLIT_KEYS < query.end ? first + SPLIT_KEYS : query.end, fault);
        const float older = merged.whole.max;
        merged.raise(part.whole.max);
        const float factor = weight(part.whole.max, merged.whole.max);
        merged.whole.sum += factor * part.whole.sum;
        merged.sums[0] += factor * part.sums[0];
        const float kept = fault == SPLITS_EVEN ? 1 : weight(older, merged.whole.max),
                    added = fault == SPLITS_EVEN ? 1 : factor;
        means = means * kept + added * part.sums[0] / part.whole.sum;
        divisor = divisor * kept + added;
    }
    if (takes_means && query.end - start > SPLIT_KEYS) {
        merged.sums[0] = means / divisor * merged.whole.sum;
    }
    conclude(query, merged);
    if (fault == LSE_WITHOUT_SINK && threadIdx.x == 0) {
        all.lse.store(query.row, query.place, shift_for(merged.whole.max) + logf(merged.whole.sum));
    }
}

template <typename T, int window> const char *run(const rowcert_call &call, int fault) {
    choices chosen = {};
    chosen.causal = causality::bottom_right;
    chosen.zero_masked = true;
    chosen.base_2 = fault == LSE_IN_BASE_2;
    chosen.window = window;
    const attention_call all(call, chosen);
    return launch(kernel<T>, unsigned(all.query_count()), KEY_TILE, all, fault);
}

template <int window = 0> skeleton attention(const char *name, const char *declares) {
    return {"attention", name, declares, {run<bf16, window>, run<f16, window>, run<float, window>}};
}

#define CAUSAL "causal=bottom-right masked-row=zero dims=64 "

const registration faults([] {
    faulty_add(attention("causal", CAUSAL),
               {{LAST_KEY_DROPPED, "41-last-key-dropped"},
                {INNER_KEY_DROPPED, "41-key-70001-dropped"},
                {LAST_128_DROPPED, "41-last-128-dropped"},
                {KEY_DOUBLED, "41-key-4096-doubled"},
                {EDGE_LONG_AT_A_TILE, "42-edge-long-at-128"},
                {EDGE_SHORT_AT_A_TILE, "42-edge-short-at-256"},
                {TOP_LEFT, "42-top-left"},
                {FIRST_ROW_S_KEYS, "44-first-batch-keys"},
                {LAST_DIMENSIONS_IGNORED, "45-last-dimensions-ignored"},
                {NOT_RESCALED, "46-not-rescaled"},
                {ACCUMULATOR_16, "46-16-bit-accumulator"},
                {SCORES_16, "47-16-bit-scores"},
                {SCALE_OFF, "47-scale-1-percent-off"},
                {FINITE_FILL, "48-fill-of-minus-1e9"},
                {SPLITS_EVEN, "49-splits-weigh-the-same"},
                {SPLITS_BY_MAXIMUM, "49-splits-by-maximum"}});
    faulty_add(attention<100>("window", CAUSAL "window=100"),
               {{WINDOW_SHORT_IN_DECODING, "43-window-short-in-decoding"},
                {WINDOW_LONG_AT_A_TILE, "43-window-long-at-64"},
                {HIDDEN_TILE_NAN, "48-hidden-tile"}});
    faulty_add(attention("grouped", CAUSAL "groups=2 takes=sink lse"),
               {{KEY_HEAD_BY_REMAINDER, "44-key-head-by-remainder"},
                {KEY_HEAD_S_SINK, "44-sink-of-the-key-head"},
                {LSE_IN_BASE_2, "50-lse-in-base-2"},
                {LSE_WITHOUT_SINK, "50-lse-without-sink"}});
});

} // namespace fused_attention
