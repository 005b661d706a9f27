/* The inputs of attention's cases. docs/attention.md says what each shows, and why. */
#include "vectors/operations/attention_draft.h"
#include "vectors/suite.h"

#define RECIPE(own_name, own_hunts)                                                                \
    { .name = (own_name), .hunts = (own_hunts), .needs = OP_QUERIES }

const recipe recipe_every_key =
    RECIPE("every-key", "Any one key or run of keys, left out or counted twice.");
const recipe recipe_every_edge =
    RECIPE("every-edge", "A causal edge, a window or a length that is one key off, for any query.");
const recipe recipe_low_scores = RECIPE(
    "low-scores", "A finite fill for hidden keys, or a maximum that starts from a finite value.");
const recipe recipe_small_addends =
    RECIPE("small-addends", "An accumulator or a partial output that is held in 16 bits.");
const recipe recipe_dense =
    RECIPE("dense", "The wrong head, row or dimension, or scores that are rounded to 16 bits.");
const recipe recipe_noise =
    RECIPE("noise", "Any loss of accuracy in the two products, on normal random inputs.");
const recipe recipe_gpt2_heads =
    RECIPE("gpt2-heads", "Any loss of accuracy on the queries, keys and values of a real model.");
const recipe recipe_nan_inputs =
    RECIPE("nan-inputs", "A NaN in q, k or v that is cleansed, or spreads to other results.");

static size_t key_head_count(const batch *data) {
    return data->rows * data->key_heads;
}

static void set_q(const batch *data, size_t i, double value) {
    array_set(batch_array(data, ATTENTION_Q), i, value);
}

/* ---- The probe ---- */

/* Queries are counted over a key head's group. Each reads one dimension of k, in turn. */
static size_t queries_of_a_key_head(const batch *data) {
    return data->heads / data->key_heads * data->queries;
}

static double one_hot(const attention_draft *made, size_t dimension) {
    const double size = ldexp(1, -ilogb(made->scale));
    return dimension % 2 == 0 ? size : -size;
}

/* Makes the logits of dimension d of one key head. */
static void play_row(const attention_draft *made, size_t key_head, size_t d, array logits) {
    const batch *data = made->data;
    const size_t queries = queries_of_a_key_head(data);
    const double largest = made->largest_logit;
    double peak = -INFINITY;
    for (size_t j = 0; j < logits.count; j++) {
        const double z = array_value(logits, j);
        peak = isfinite(z) ? fmax(peak, z) : peak;
    }
    peak = isfinite(peak) ? fmin(fmax(peak, -largest), largest) : 0;
    for (size_t j = 0; j < logits.count; j++) {
        double z = array_value(logits, j);
        bool is_hidden = z == -INFINITY;
        for (size_t query = d; is_hidden && query < queries; query += data->dim) {
            is_hidden = attention_hide(made, (key_head * queries + query) * data->columns + j,
                                       key_head + d);
        }
        /* What no term hides gets a logit too low to count. */
        z = is_hidden || isnan(z) ? peak
            : z == -INFINITY      ? peak - fmax(fabs(peak), 512)
            : isinf(z)            ? peak
                                  : z;
        z = fmin(fmax(z, -largest), largest);
        /* A tanh that is made of exponentials or powers overflows far beyond the cap. */
        if (made->largest_score > 0 && (key_head + d) % 4 == 3 && j % 5 == 0) {
            const double far = ldexp(largest, 4 + (int)((j / 10 + d) * 7 % 64));
            z = fmin(far, made->largest_score) * (j % 2 == 0 ? 1 : -1);
        }
        attention_put(made, ATTENTION_K, (key_head * data->columns + j) * data->dim + d,
                      z / (made->scale * one_hot(made, d)));
    }
}

/* With one-hot queries a score is one entry of k, and with indicator values an output is the
 * probability of a set of keys. */
static const char *fill_probe(attention_draft *made) {
    const batch *data = made->data;
    const size_t queries = queries_of_a_key_head(data);
    const size_t used = queries < data->dim ? queries : data->dim;
    const case_spec rows = {.recipe = made->method,
                            .rows = used * key_head_count(data),
                            .parts = 1,
                            .columns = data->columns,
                            .first_row = used < 4 ? data->columns % 8 : 0};
    const signature kind = {
        .op = &softmax_operation, .format = data->kind.format, .magnitude = data->kind.magnitude};
    batch drawn;
    const char *error = case_generate(&drawn, &rows, &kind, made->seed);
    for (size_t key_head = 0; error == NULL && data->dim > 0 && key_head < key_head_count(data);
         key_head++) {
        for (size_t query = 0; query < queries; query++) {
            const size_t d = query % data->dim;
            set_q(data, (key_head * queries + query) * data->dim + d, one_hot(made, d));
        }
        for (size_t d = 0; d < used; d++) {
            const batch one = batch_rows(&drawn, key_head * used + d, 1);
            play_row(made, key_head, d, batch_array(&one, LEADING_INPUT));
        }
        for (size_t j = 0; j < data->columns; j++) {
            const size_t d =
                (key_head + data->columns) % 2 == 0 ? j % data->dim : j * data->dim / data->columns;
            attention_put(made, ATTENTION_V, (key_head * data->columns + j) * data->dim + d, 1);
        }
    }
    if (error == NULL) {
        batch_free(&drawn);
    }
    return error;
}

/* ---- Level rows: equal logits, and values that cancel, so that one key shows among any number
 * ---- */

/* Large enough for an output of 8 bits to show one key, and small enough for values of 8. */
enum { AMPLITUDE = 48 };

static double amplitude_of(const attention_draft *made) {
    return AMPLITUDE / fmax(signature_out_scale(&made->data->kind, ATTENTION_O), 1);
}

/* A dimension's first half cancels its second, or in odd ones its first third the rest. So no run
 * of keys cancels itself in both. */
static void fill_every_key(const attention_draft *made) {
    const batch *data = made->data;
    const size_t reach = KEYS_A_DIMENSION * data->dim;
    for (size_t key_head = 0; key_head < key_head_count(data); key_head++) {
        const size_t first = key_head % data->key_heads * reach % data->columns;
        const size_t count = data->columns - first < reach ? data->columns - first : reach;
        for (size_t j = 0; j < count; j++) {
            const size_t d = j % data->dim, own = (count - d - 1) / data->dim + 1,
                         parts = 2 + d % 2;
            const double sign = j / data->dim < own / parts ? (double)parts - 1 : -1;
            attention_put(made, ATTENTION_V, (key_head * data->columns + first + j) * data->dim + d,
                          sign * amplitude_of(made));
        }
    }
}

/* Neighbours cancel, so that any range of keys leaves only its ends. */
static void fill_pairs(const attention_draft *made) {
    const batch *data = made->data;
    for (size_t key = 0; key < key_head_count(data) * data->columns; key++) {
        const size_t j = key % data->columns;
        attention_put(made, ATTENTION_V,
                      key * data->dim + (j / 2 + key / data->columns) % data->dim,
                      j % 2 == 0 ? amplitude_of(made) : -amplitude_of(made));
    }
}

/* Each key head's logits lie below another of the usual fills. */
static void fill_low_scores(const attention_draft *made) {
    static const int levels[] = {15, 21, 31, 101};
    const batch *data = made->data;
    const size_t queries = queries_of_a_key_head(data);
    for (size_t key_head = 0; key_head < key_head_count(data); key_head++) {
        const int level =
            (int)fmin(levels[key_head % 4], ilogb(made->largest_logit)) - ilogb(made->scale);
        const int top = dtypes[data->kind.format].max_exponent, of_q = (int)fmin(level - 6, top);
        const int of_k = (int)fmin(level - of_q, top);
        /* In f16 it takes several products to get so low. */
        const size_t used = (size_t)fmin(ldexp(1, level - of_q - of_k), (double)data->dim);
        for (size_t i = 0; i < queries * used; i++) {
            set_q(data, (key_head * queries + i / used) * data->dim + i % used,
                  copysign(ldexp(1, of_q), made->scale));
        }
        for (size_t j = 0; j < data->columns; j++) {
            for (size_t d = 0; d < used; d++) {
                attention_put(made, ATTENTION_K, (key_head * data->columns + j) * data->dim + d,
                              -ldexp(1, of_k));
            }
            attention_put(made, ATTENTION_V,
                          (key_head * data->columns + j) * data->dim + j % data->dim, 1);
        }
    }
    /* The last head gets its low logits from a bias, as models make their masks. */
    if (stage_takes(&data->kind, TERM_BIAS) && !stage_takes(&data->kind, TERM_SLOPE) &&
        data->kind.magnitude == 0) {
        const array bias = stage_array(data, TERM_BIAS);
        const size_t entries = data->queries * data->columns, width = data->queries * data->dim;
        array_fill(array_slice(bias, bias.count - entries, entries), dtype_lowest(bias.format));
        array_fill(array_slice(batch_array(data, ATTENTION_Q),
                               (data->rows * data->heads - 1) * width, width),
                   0);
    }
}

/* A dimension has one large value at an end, and small ones spread over the keys. Each is lost if
 * it is added to the large one in 16 bits. */
static void fill_small_addends(const attention_draft *made) {
    enum { ADDENDS = 64 };
    const batch *data = made->data;
    const size_t count = data->columns < ADDENDS ? data->columns : ADDENDS;
    for (size_t i = 0; i < key_head_count(data) * data->dim; i++) {
        const size_t d = i % data->dim, start = i / data->dim * data->columns;
        const double large = 4 * amplitude_of(made),
                     small = ldexp(large, -(int)(8 + d / 2 % 5)) * 0.875;
        for (size_t n = 0; n < count; n++) {
            attention_put(made, ATTENTION_V, (start + n * data->columns / count) * data->dim + d,
                          small);
        }
        attention_put(made, ATTENTION_V, (start + d % 2 * (data->columns - 1)) * data->dim + d,
                      large);
    }
}

/* ---- Dense inputs ---- */

static double whole_within(attention_draft *made, int size) {
    return (double)random_below(&made->random, 2 * (uint64_t)size + 1) - size;
}

/* Small whole numbers, whose scores are exact. In every other key head they share an offset that
 * leaves 16 bits no room for them. */
static void fill_dense(attention_draft *made) {
    const batch *data = made->data;
    const size_t queries = queries_of_a_key_head(data);
    const double unit = made->scale == 0 ? 1 : 1 / fabs(made->scale);
    const double offset = fmin(ldexp(1, ilogb(made->largest_logit) - 6), 32);
    for (size_t i = 0; i < batch_array(data, ATTENTION_Q).count; i++) {
        const bool is_offset =
            i % data->dim == 0 && i / data->dim / queries % 2 == 1 && data->dim > 1;
        set_q(data, i, is_offset ? 32 * unit : whole_within(made, 2) * unit / 8);
    }
    for (size_t i = 0; i < batch_array(data, ATTENTION_K).count; i++) {
        const bool is_offset =
            i % data->dim == 0 && i / data->dim / data->columns % 2 == 1 && data->dim > 1;
        attention_put(made, ATTENTION_K, i, is_offset ? offset : whole_within(made, 2));
        attention_put(made, ATTENTION_V, i, whole_within(made, 8) / 4);
    }
    const size_t entries = data->rows * data->heads * data->queries * data->columns;
    for (size_t entry = 0; entry < entries; entry++) {
        if ((entry % data->columns % 7 == 3 || random_below(&made->random, 8) == 0) &&
            !attention_hide(made, entry, entry / data->columns)) {
            break;
        }
    }
}

/* Later rows have sharper weights. */
static void fill_noise(attention_draft *made) {
    const batch *data = made->data;
    const size_t width = batch_width(data, ATTENTION_Q);
    for (size_t i = 0; i < data->rows * width; i++) {
        set_q(data, i, attention_normal(made) * (i < width || made->largest_logit < 30 ? 1 : 4));
    }
    for (size_t i = 0; i < batch_array(data, ATTENTION_K).count; i++) {
        attention_put(made, ATTENTION_K, i, attention_normal(made));
        attention_put(made, ATTENTION_V, i, attention_normal(made));
    }
}

/* The first key head has a NaN in one query, the second in a key and the third in a value. Every
 * query sees that key, or it is left alone. */
static void fill_nans(attention_draft *made) {
    const batch *data = made->data;
    fill_noise(made);
    set_q(data, data->queries / 2 * data->dim + data->dim - 1, NAN);
    const batch row = batch_rows(data, 0, 1);
    const size_t key = attention_visible(&row, data->queries - 1).first;
    const key_range of_first = attention_visible(&row, 0);
    if (of_first.first <= key && key < of_first.end) {
        array_set(attention_vector(data, ATTENTION_K, data->columns + key), data->dim / 2, NAN);
        array_set(attention_vector(data, ATTENTION_V, 2 * data->columns + key), data->dim / 3, NAN);
    }
}

/* Positions start again at the end of the recording, and further dimensions are 0. */
static void fill_recorded(const attention_draft *made) {
    const batch *data = made->data;
    const size_t queries = queries_of_a_key_head(data);
    for (size_t key_head = 0; key_head < key_head_count(data); key_head++) {
        for (size_t d = 0; d < data->dim && d < GPT2_HEAD_SIZE; d++) {
            for (size_t i = 0; i < queries; i++) {
                set_q(data, (key_head * queries + i) * data->dim + d,
                      gpt2_head_value(key_head, ATTENTION_Q, i, d));
            }
            for (size_t j = 0; j < 2 * data->columns; j++) {
                const tensor_id tensor = ATTENTION_K + j % 2;
                attention_put(made, tensor, (key_head * data->columns + j / 2) * data->dim + d,
                              gpt2_head_value(key_head, tensor, j / 2, d));
            }
        }
    }
}

const char *attention_generate(const batch *data, const case_spec *spec, uint64_t seed) {
    const recipe *method = spec->recipe;
    attention_draft made = {
        .data = data,
        .method = method,
        .seed = seed,
        .random =
            random_branch_text(random_branch((random_stream){seed}, data->columns), method->name),
        .bends = method == &recipe_noise ? ~0U : method->bends,
        .is_level = method == &recipe_every_key || method == &recipe_every_edge ||
                    method == &recipe_low_scores || method == &recipe_small_addends};
    attention_choose_scales(&made);
    const char *error = NULL;
    if (method == &recipe_every_key) {
        fill_every_key(&made);
    } else if (method == &recipe_every_edge) {
        fill_pairs(&made);
    } else if (method == &recipe_low_scores) {
        fill_low_scores(&made);
    } else if (method == &recipe_small_addends) {
        fill_small_addends(&made);
    } else if (method == &recipe_dense) {
        fill_dense(&made);
    } else if (method == &recipe_noise) {
        fill_noise(&made);
    } else if (method == &recipe_nan_inputs) {
        fill_nans(&made);
    } else if (method == &recipe_gpt2_heads) {
        fill_recorded(&made);
    } else {
        error = fill_probe(&made);
    }
    attention_dress(&made);
    return error;
}
