/* Gives a case of attention its terms. */
#include "vectors/operations/attention_draft.h"

static bool takes(const attention_draft *made, term_id term) {
    return stage_takes(&made->data->kind, term);
}

static bool is_bent(const attention_draft *made, term_id term) {
    return (made->bends & stage_terms(&made->data->kind)) >> term & 1U;
}

/* Returns what the kernel will use. */
static double put_scalar(const batch *data, tensor_id tensor, double value, double otherwise) {
    if (!batch_has(data, tensor)) {
        return otherwise;
    }
    array_set(batch_array(data, tensor), 0, dtype_round(FORMAT_F32, value));
    return batch_value(data, tensor, 0);
}

void attention_put(const attention_draft *made, tensor_id tensor, size_t i, double value) {
    const array values = batch_array(made->data, tensor);
    const double scaled = value / (tensor == ATTENTION_K ? made->k_scale : made->v_scale);
    const double largest = dtype_largest(values.format);
    array_set(values, i, fabs(scaled) > largest ? copysign(largest, scaled) : scaled);
}

/* An exact scale is a power of 4, since some kernels give its root to q and to k. */
void attention_choose_scales(attention_draft *made) {
    static const double exact[] = {0.25, 1, 0.0625, 4},
                        bent[] = {0.08838834764831845, 1.7, 0.1, 0.72};
    static const double caps[] = {5.3, 30, 1, 50};
    const batch *data = made->data;
    const signature *kind = &data->kind;
    const size_t turn = data->columns + data->queries;
    double scale = is_bent(made, TERM_SCALE) ? bent[turn % 4] : exact[turn % 4];
    if (made->method == &recipe_noise || made->method == &recipe_gpt2_heads) {
        scale = made->method == &recipe_noise ? 1 / sqrt((double)data->dim) : 0.125;
    } else if (kind->stage.takes_any_scale && turn % 3 != 0) {
        scale = made->method == &recipe_dense && turn % 3 == 1 ? 0 : -scale;
    }
    made->scale = put_scalar(data, ATTENTION_TERMS + TERM_SCALE, scale, 1);
    made->k_scale = put_scalar(data, ATTENTION_K_SCALE, made->bends != 0 ? 0.37 : 4, 1);
    made->v_scale = put_scalar(data, ATTENTION_V_SCALE, made->bends != 0 ? 1.7 : 0.5, 1);
    const double claimed = kind->magnitude > 0 ? kind->magnitude * 0.75 : INFINITY;
    const double cap = is_bent(made, TERM_SOFTCAP) ? caps[turn / 2 % 4] : MILD_SOFTCAP;
    const double softcap =
        put_scalar(data, ATTENTION_TERMS + TERM_SOFTCAP, fmin(cap, claimed), INFINITY);
    made->largest_logit = fmin(fmin(claimed, 8 * softcap), 0x1p120);
    made->largest_score = is_bent(made, TERM_SOFTCAP) ? fmin(claimed, 0x1p120) : 0;
}

bool attention_hide(const attention_draft *made, size_t entry, size_t turn) {
    const batch *data = made->data;
    if (takes(made, TERM_MASK) && (turn % 2 == 0 || !takes(made, TERM_BIAS))) {
        array_set(stage_array(data, TERM_MASK), entry, data->kind.stage.mask_hides);
    } else if (takes(made, TERM_BIAS)) {
        array_set(stage_array(data, TERM_BIAS), entry, -INFINITY);
    }
    return takes(made, TERM_MASK) || takes(made, TERM_BIAS);
}

static void choose_biases(attention_draft *made) {
    const array bias = stage_array(made->data, TERM_BIAS);
    for (size_t i = 0; i < bias.count; i++) {
        const double eighths = (double)random_below(&made->random, 32) - 16;
        const double rest =
            is_bent(made, TERM_BIAS) ? (double)random_below(&made->random, 1 << 20) * 0x1p-20 : 0;
        array_set(bias, i, array_value(bias, i) + (eighths + rest) / 8);
    }
}

/* One head's sink is far above its logits. Beside few keys it is near the end of f32, if it may be.
 */
static double choose_sink(const attention_draft *made, size_t head, double fraction) {
    const batch *data = made->data;
    const bool is_high = is_bent(made, TERM_SINK) && head == 1 && data->queries % 2 == 0;
    if (is_high && data->columns < 16 && data->kind.magnitude == 0) {
        return 3e38;
    }
    const double sink = is_high ? 100 : 3 - (double)(head % 7) * 0.75;
    return fmin(sink + (is_bent(made, TERM_SINK) ? fraction : 0), made->largest_logit);
}

/* No two of the first heads have the same. */
static void choose_for_heads(attention_draft *made) {
    const batch *data = made->data;
    for (size_t head = 0; head < data->heads; head++) {
        const double fraction = (double)random_below(&made->random, 1 << 20) * 0x1p-21;
        if (takes(made, TERM_SLOPE)) {
            array_set(stage_array(data, TERM_SLOPE), head,
                      ldexp(is_bent(made, TERM_SLOPE) ? 1 - fraction : 1, 1 - (int)(head % 5)));
        }
        if (takes(made, TERM_SINK) && !made->is_level && (head % 4 != 3 || made->bends != 0)) {
            array_set(stage_array(data, TERM_SINK), head, choose_sink(made, head, fraction));
        }
    }
}

/* The first row has all its keys. */
static void choose_lengths(attention_draft *made) {
    const batch *data = made->data;
    for (size_t row = 1; row < data->rows; row++) {
        const size_t length =
            data->columns - 1 - random_below(&made->random, data->columns / 2 + 1) % data->columns;
        array_set(stage_array(data, TERM_LENGTHS), row,
                  row == 2 && is_bent(made, TERM_LENGTHS) ? 0 : (double)length);
    }
}

/* Whether no query of the key head gives the key any weight, whatever it holds. */
static bool is_unseen(const batch *row, size_t key_head, size_t key) {
    const size_t group = row->heads / row->key_heads;
    for (size_t i = 0; i < group * row->queries; i++) {
        const key_range visible = attention_visible(row, i % row->queries);
        if (visible.first <= key && key < visible.end) {
            const batch query = attention_view(row, key_head * group + i / row->queries,
                                               i % row->queries, (key_range){key, key + 1});
            const stage_row stage = attention_stage(&query, NULL);
            const bool is_biased_away = stage.bias.data != NULL &&
                                        array_value(stage.bias, 0) == -INFINITY &&
                                        stage.cap != CAP_AFTER_MASK && stage.fill == FILL_NONE;
            if (!is_biased_away && (stage.length == 0 || !stage_removes(&stage, 0))) {
                return false;
            }
        }
    }
    return true;
}

static void spoil_unseen(const batch *data) {
    for (size_t key = 0; key < data->rows * data->key_heads * data->columns; key++) {
        const size_t key_head = key / data->columns;
        const batch row = batch_rows(data, key_head / data->key_heads, 1);
        if (is_unseen(&row, key_head % data->key_heads, key % data->columns)) {
            for (tensor_id tensor = ATTENTION_K; tensor <= ATTENTION_V; tensor++) {
                const array vector = attention_vector(data, tensor, key);
                array_fill(vector,
                           dtype_encode(vector.format, (key + tensor) % 3 == 0 ? INFINITY : NAN));
            }
        }
    }
}

void attention_dress(attention_draft *made) {
    if (takes(made, TERM_BIAS) && (made->bends != 0 || made->method == &recipe_dense)) {
        choose_biases(made);
    }
    choose_for_heads(made);
    if (takes(made, TERM_LENGTHS)) {
        choose_lengths(made);
    }
    if (made->data->kind.hides_garbage) {
        spoil_unseen(made->data);
    }
}
