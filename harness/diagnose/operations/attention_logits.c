#include "harness/diagnose/operations/attention_logits.h"

#include "harness/base/text.h"
#include "harness/diagnose/study/fit.h"
#include "harness/diagnose/study/fresh.h"
#include "harness/judge/logits.h"
#include "vectors/operations/attention.h"

enum { MOST_KEYS = 24, MOST_TOLD = 8, OTHER_HEADS = 4 };

/* Each key head's values mark a dimension of their own. */
static bool measure_key_heads(lab *on) {
    batch row;
    observation seen = {0};
    if (fresh_draw(&row, on, PLAIN_NOISE, 0) && row.key_heads > 1 && row.key_heads <= row.dim) {
        array_fill(batch_array(&row, ATTENTION_V), 0);
        for (size_t key = 0; key < row.key_heads * row.columns; key++) {
            array_set(attention_vector(&row, ATTENTION_V, key), key / row.columns, 1);
        }
        seen = lab_observe(on, &row);
    }
    char used[80] = "", right[80] = "";
    bool is_clear = seen.has_outputs;
    for (size_t head = 0; is_clear && head < row.heads && head < MOST_TOLD; head++) {
        const array o = attention_vector(&seen.row, ATTENTION_O, (head + 1) * row.queries - 1);
        size_t marks = 0;
        for (size_t d = 0; d < o.count; d++) {
            if (array_value(o, d) != 0 && marks++ == 0) {
                text_append(used, sizeof used, "%s%zu", head > 0 ? ", " : "", d);
            }
        }
        text_append(right, sizeof right, "%s%zu", head > 0 ? ", " : "",
                    head / (row.heads / row.key_heads));
        is_clear = marks == 1;
    }
    const bool is_wrong = is_clear && strcmp(used, right) != 0;
    if (is_wrong) {
        lab_note(on, "computes", "The heads read the values of key heads %s, in place of %s.", used,
                 right);
    }
    batch_free(&seen.row);
    batch_free(&row);
    return is_wrong;
}

static double score_of(const batch *row, size_t line, size_t key_head, size_t key) {
    const array q = attention_vector(row, ATTENTION_Q, line);
    const array k = attention_vector(row, ATTENTION_K, key_head * row->columns + key);
    double score = 0;
    for (size_t d = 0; d < row->dim; d++) {
        score += array_value(q, d) * array_value(k, d);
    }
    return score * attention_scale_of(row, ATTENTION_K_SCALE);
}

/* The logit that a head's last query gave one key, but for a constant. `mark` is its dimension. */
static sample read_key(const batch *row, size_t head, size_t key, size_t mark) {
    static const char *const scores[OTHER_HEADS] = {"q.k of key head 0", "q.k of key head 1",
                                                    "q.k of key head 2", "q.k of key head 3"};
    const size_t line = (head + 1) * row->queries - 1;
    const batch view = attention_view(row, head, row->queries - 1, (key_range){key, key + 1});
    const array o = attention_vector(row, ATTENTION_O, line);
    double score = score_of(row, line, head / (row->heads / row->key_heads), key), logit;
    const stage_row stage = attention_stage(&view, &score);
    double logits[2];
    (void)logits_find(&(logit_arrays){.z = logits}, &logit, &stage, &view.kind);
    const double weight = array_value(o, mark);
    sample read = {log(weight), logits[0], dtype_ulp(o.format, weight) / weight + 1e-4, {0}, 0};
    quantities_add(&read.of, "q.k", score);
    quantities_add(&read.of, "the key's position", (double)key);
    if (stage.softcap > 0) {
        quantities_add(&read.of, "tanh(q.k / softcap)", tanh(score / stage.softcap));
        quantities_add(&read.of, "tanh(scale * q.k / softcap)",
                       tanh(stage.scale * score / stage.softcap));
    }
    if (stage.bias.data != NULL) {
        const double biased = stage.scale * score + stage.slope * array_value(stage.bias, 0);
        quantities_add(&read.of, "tanh((scale * q.k + bias) / softcap)",
                       tanh(biased / stage.softcap));
        const array all = stage_array(row, TERM_BIAS);
        quantities_add(&read.of, "bias", array_value(stage.bias, 0));
        quantities_add(&read.of, "the first head's bias",
                       array_value(all, (row->queries - 1) * row->columns + key));
        quantities_add(&read.of, "the first query's bias",
                       array_value(all, head * row->queries * row->columns + key));
    }
    for (size_t other = 0; other < row->key_heads && other < OTHER_HEADS; other++) {
        quantities_add(&read.of, scores[other], score_of(row, line, other, key));
    }
    return read;
}

static void add_factors(quantities *list, const batch *row, size_t head) {
    static const char *const slopes[OTHER_HEADS] = {"the slope of head 0", "the slope of head 1",
                                                    "the slope of head 2", "the slope of head 3"};
    FOR_INPUTS(tensor, row) {
        if (row->kind.op->tensors[tensor].axes == 0) {
            quantities_add(list, row->kind.op->tensors[tensor].name, batch_value(row, tensor, 0));
        }
    }
    if (stage_takes(&row->kind, TERM_SLOPE)) {
        const array all = stage_array(row, TERM_SLOPE);
        quantities_add(list, "its slope", array_value(all, head));
        for (size_t other = 0; other < all.count && other < OTHER_HEADS; other++) {
            quantities_add(list, slopes[other], array_value(all, other));
        }
    }
}

/* Only differences of logits show, so each key is set against the one before it. */
static size_t read_logits(sample *samples, const batch *row, size_t head, key_range keys) {
    size_t count = 0;
    for (size_t key = keys.first + 1; key < keys.end; key++) {
        const sample before = read_key(row, head, key - 1, key - 1 - keys.first);
        sample *next = &samples[count];
        *next = read_key(row, head, key, key - keys.first);
        next->got -= before.got, next->right -= before.right, next->doubt += before.doubt;
        for (size_t i = 0; i < next->of.count; i++) {
            next->of.values[i] -= before.of.values[i];
        }
        add_factors(&next->of, row, head);
        count += isfinite(next->got);
    }
    return count;
}

/* Returns the number of samples, which is 0 if the row passes. */
static size_t sample_logits(sample *samples, lab *on, size_t head, size_t seed, double gain) {
    batch row;
    observation seen = {0};
    key_range keys = {0, 0};
    if (fresh_draw(&row, on, NOISE, seed)) {
        const array q = batch_array(&row, ATTENTION_Q);
        for (size_t i = 0; i < q.count; i++) {
            array_set(q, i, gain * array_value(q, i));
        }
        keys = attention_visible(&row, row.queries - 1);
        const size_t most = row.dim < MOST_KEYS ? row.dim : MOST_KEYS;
        keys.end = keys.end > keys.first + most ? keys.first + most : keys.end;
        array_fill(batch_array(&row, ATTENTION_V), 0);
        for (size_t first = 0; first < row.key_heads * row.columns; first += row.columns) {
            for (size_t key = keys.first; key < keys.end; key++) {
                array_set(attention_vector(&row, ATTENTION_V, first + key), key - keys.first, 64);
            }
        }
        seen = lab_observe(on, &row);
    }
    const size_t count =
        seen.has_outputs && !seen.passes ? read_logits(samples, &seen.row, head, keys) : 0;
    batch_free(&seen.row);
    batch_free(&row);
    return count;
}

/* The cap hides how large a score was. */
static void tell_cap(lab *on, size_t head, size_t query) {
    const batch *row = &on->row;
    const key_range keys = attention_visible(row, query);
    double largest = 0;
    for (size_t key = keys.first; key < keys.end; key++) {
        largest = fmax(largest, fabs(score_of(row, head * row->queries + query,
                                              head / (row->heads / row->key_heads), key)));
    }
    const double ratio = largest * fabs(array_value(stage_array(row, TERM_SCALE), 0)) /
                         array_value(stage_array(row, TERM_SOFTCAP), 0);
    if (ratio > 8) {
        lab_note(on, "holds", "That query has a scaled score of %.4g times the softcap.", ratio);
    }
}

void attention_measure_logits(lab *on, size_t head, size_t query) {
    if (stage_takes(&on->row.kind, TERM_SOFTCAP)) {
        tell_cap(on, head, query);
    }
    if (on->row.columns == 0 || measure_key_heads(on)) {
        return;
    }
    sample samples[MOST_SAMPLES];
    size_t count = 0;
    /* Small scores may hide the fault within the bound. */
    for (int gain = 1; gain <= 4 && count == 0; gain *= 4) {
        for (size_t seed = 0; seed < MOST_SAMPLES / MOST_KEYS && (seed == 0 || count > 0); seed++) {
            count += sample_logits(samples + count, on, head, seed, gain);
        }
    }
    const fitted found = fit_formula(samples, count, false);
    on->is_short_of_memory |= found.is_short_of_memory;
    if (*found.text != '\0') {
        lab_state_formula(on, "On noise, a logit of head %zu = %s.", head, found.text);
        on->has_gross_error = true;
    }
}
