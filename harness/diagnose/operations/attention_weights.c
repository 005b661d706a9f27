#include "harness/diagnose/operations/attention_weights.h"

#include "harness/base/fields.h"
#include "harness/base/text.h"
#include "harness/diagnose/operations/attention_logits.h"
#include "harness/diagnose/operations/attention_model.h"
#include "harness/diagnose/study/fresh.h"
#include "harness/diagnose/study/sum_probe.h"

#include <stdlib.h>

/* A ratio is the kernel's weight over the right one: infinite for a hidden key that counts, and NaN
 * where both are too slight to tell, or were not read. */
static const double TOLERANCE = 0.04;

static bool read_window(lab *on, const failed_query *seen, double *ratios, size_t first,
                        double largest) {
    const batch inputs = batch_inputs(seen->row);
    const size_t dim = inputs.dim,
                 count = inputs.columns - first < dim ? inputs.columns - first : dim;
    batch marked;
    observation result = {0};
    if (batch_repeat(&marked, &inputs, 1)) {
        array_fill(batch_array(&marked, ATTENTION_V), 0);
        for (size_t i = 0; i < inputs.key_heads * count; i++) {
            const size_t key = i / count * inputs.columns + first + i % count;
            array_set(attention_vector(&marked, ATTENTION_V, key), i % count, 64);
        }
        result = lab_observe(on, &marked);
    }
    const double unit = 64 * attention_scale_of(&inputs, ATTENTION_V_SCALE) *
                        signature_out_scale(&inputs.kind, ATTENTION_O);
    const bool has_range = dtypes[signature_format(&inputs.kind, ATTENTION_O)].min_exponent < -100;
    const double slight = largest * (has_range ? 0x1p-100 : 0x1p-10);
    for (size_t i = 0; result.has_outputs && i < count; i++) {
        const size_t at = (seen->head * inputs.queries + seen->query) * dim + i;
        const double got = batch_value(&result.row, ATTENTION_O, at) / unit;
        const double right = seen->weights[first + i] / seen->sum;
        ratios[first + i] = fmax(got, right) > slight ? got / right : NAN;
    }
    batch_free(&result.row);
    batch_free(&marked);
    return result.has_outputs;
}

/* The ratio that more than half of the keys have, if there is one. A tie goes to the earlier. */
static double usual_ratio(const double *ratios, size_t count) {
    double usual = NAN;
    size_t lead = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnormal(ratios[i])) {
            usual = lead == 0 ? ratios[i] : usual;
            lead += fabs(ratios[i] / usual - 1) < TOLERANCE ? 1 : -1;
        }
    }
    return usual;
}

/* Whether the keys without weight are just those that lie deepest. */
static bool tell_cutoff(lab *on, const failed_query *seen, const double *ratios) {
    double kept = 0,
           lost = INFINITY; /* the greatest depth of the one, and the least of the other */
    for (size_t i = 0; i < seen->row->columns; i++) {
        const double depth = seen->maximum - seen->z[i];
        kept = ratios[i] > 0 ? fmax(kept, depth) : kept;
        lost = ratios[i] == 0 ? fmin(lost, depth) : lost;
    }
    if (lost > kept && lost > 8) {
        lab_measure(on, CAUSE_EXP_CUTOFF,
                    "That query gives no weight to the keys that lie %.3g or more below its "
                    "maximum. It keeps those down to %.3g.",
                    lost, kept);
    }
    return lost > kept && lost > 8;
}

/* Weights that are all too small by one factor are those of a sum with more terms. */
static bool tell_padding(lab *on, const failed_query *seen, double ratio) {
    const double total = seen->sum / ratio, extra = total - seen->sum, doubt = total / 128;
    const double cap = stage_takes(&seen->row->kind, TERM_SOFTCAP)
                           ? array_value(stage_array(seen->row, TERM_SOFTCAP), 0)
                           : NAN;
    const double with_sink = extra + exp(seen->z[seen->row->columns] - seen->maximum);
    if (stage_takes(&seen->row->kind, TERM_SINK) && fabs(extra) > 8 * doubt &&
        with_sink > 8 * doubt) {
        lab_measure(on, CAUSE_UNKNOWN,
                    "That query's weights are all %.3g times what they should be, as under a sink "
                    "of %.3g in place of %.3g.",
                    ratio, round(64 * (seen->maximum + log(with_sink))) / 64 + 0,
                    seen->z[seen->row->columns]);
        return true;
    }
    const double zero = exp(seen->maximum), capped = exp(seen->maximum + cap);
    return extra > 8 * doubt && (phantoms_tell_padding(on, extra * zero, fmin(doubt * zero, 16), 0,
                                                       CAUSE_FINITE_PADDING) ||
                                 phantoms_tell_padding(on, extra * capped, fmin(doubt * capped, 16),
                                                       -cap, CAUSE_CAPPED_PADDING));
}

/* The keys whose ratio is 0, or those whose ratio is infinite. Returns their number. */
static size_t tell_keys(lab *on, const double *ratios, double ratio) {
    size_t count = 0, first = 0, last = 0;
    for (size_t i = 0; i < on->row.columns; i++) {
        if (ratios[i] == ratio) {
            first = count++ == 0 ? i : first;
            last = i;
        }
    }
    if (count > 0) {
        lab_measure(on, CAUSE_UNKNOWN,
                    "That query gives %s weight to %s%s of %s, which should have %s.",
                    ratio == 0 ? "no" : "a", count < last - first + 1 ? "some of " : "",
                    lab_places("key", first, last).text, lab_number(on->row.columns).text,
                    ratio == 0 ? "one" : "none");
    }
    return count;
}

static void tell_ratios(lab *on, const failed_query *seen, const double *ratios, bool is_whole) {
    const size_t keys = seen->row->columns;
    const double usual = usual_ratio(ratios, keys);
    size_t read = 0, off = 0, first = 0, last = 0;
    bool are_alike = true;
    for (size_t i = 0; i < keys; i++) {
        read += !isnan(ratios[i]);
        if (!isnan(ratios[i]) && !(fabs(ratios[i] / usual - 1) < TOLERANCE)) {
            first = off++ == 0 ? i : first;
            last = i;
            are_alike &=
                ratios[i] == ratios[first] || fabs(ratios[i] / ratios[first] - 1) < TOLERANCE;
        }
    }
    on->has_gross_error |= fabs(usual - 1) > 2 * TOLERANCE + (double)keys / 1024;
    const lab_words places = lab_places("key", first, last), all = lab_number(keys);
    const char *some = off < last - first + 1 ? "some of " : "";
    if (off > 0 ? are_alike && ratios[first] == 0 && tell_cutoff(on, seen, ratios)
                : read > 0 && tell_padding(on, seen, usual)) {
        return;
    }
    const size_t astray = tell_keys(on, ratios, 0) + tell_keys(on, ratios, INFINITY);
    if (off > astray && are_alike) {
        lab_measure(on, CAUSE_UNKNOWN,
                    "That query multiplies the weight of %s%s of %s by %.3g, beside the others.",
                    some, places.text, all.text, ratios[first] / usual);
    } else if (off > astray) {
        lab_measure(on, CAUSE_UNKNOWN,
                    "That query's weights are off by differing factors for %zu of the %s.", off,
                    places.text);
    } else if (off == 0 && read > 0 && fabs(usual - 1) > TOLERANCE) {
        lab_measure(
            on, CAUSE_UNKNOWN,
            "That query's weights are in the right ratios, and all %.3g times what they should be.",
            usual);
    } else if (off == 0 && read > 0 && is_whole) {
        lab_measure(on, CAUSE_UNKNOWN, "That query's weights are right to %.0f%%.",
                    100 * TOLERANCE);
        /* So it sees the right keys. */
        on->is_refuted[CAUSE_LENGTH_OFF] = on->is_refuted[CAUSE_WINDOW_EDGE] = true;
        on->is_refuted[CAUSE_CAUSAL_EDGE] = on->is_refuted[CAUSE_CAUSAL_ALIGNMENT] = true;
    }
    if (off > 0) {
        lab_put(on, "run", json_pack("[oo]", count_to_json(first), count_to_json(last)));
    }
}

/* Where all keys have one value, the weights do not matter. False unless dimensions change places.
 */
static bool measure_dimensions(lab *on, size_t line) {
    enum { MARKS = 64, MOST_TOLD = 8 };
    const batch inputs = batch_inputs(&on->row);
    const size_t dim = inputs.dim;
    batch marked;
    observation result = {0};
    if (batch_repeat(&marked, &inputs, 1)) {
        const array v = batch_array(&marked, ATTENTION_V);
        for (size_t i = 0; i < v.count; i++) {
            array_set(v, i, (double)(i % dim % MARKS + 1));
        }
        result = lab_observe(on, &marked);
    }
    double unit = 0, total = 0;
    for (size_t d = 0; result.has_outputs && d < dim; d++) {
        unit += batch_value(&result.row, ATTENTION_O, line * dim + d);
        total += (double)(d % MARKS + 1);
    }
    char held[80] = "";
    size_t first = 0, told = 0;
    bool is_far = false; /* further than any format rounds */
    bool is_clear = result.has_outputs && !result.passes &&
                    dtypes[signature_format(&inputs.kind, ATTENTION_V)].bytes > 1;
    for (size_t d = 0; is_clear && d < dim; d++) {
        const double mark = batch_value(&result.row, ATTENTION_O, line * dim + d) * total / unit;
        is_clear = fabs(mark - round(mark)) < 0.3 && mark > 0.5;
        is_far |= fabs(mark / (double)(d % MARKS + 1) - 1) > 0.15;
        if (told > 0 ? told < MOST_TOLD : round(mark) != (double)(d % MARKS + 1)) {
            first = told++ == 0 ? d : first;
            text_append(held, sizeof held, "%s%.0f", told > 1 ? ", " : "", mark - 1);
        }
    }
    const bool is_misplaced = is_clear && is_far && told > 0;
    if (is_misplaced) {
        lab_measure(on, CAUSE_MISPLACED, "In its %s, o has v's dimensions %s (modulo %d).",
                    lab_places("dimension", first, first + told - 1).text, held, MARKS);
    }
    batch_free(&result.row);
    batch_free(&marked);
    return is_misplaced;
}

/* It reads from both ends, since the budget may not last. True if it has read all the keys. */
static bool read_ratios(lab *on, failed_query *seen, double *ratios, bool can_read) {
    const size_t keys = seen->row->columns, dim = seen->row->dim, windows = (keys + dim - 1) / dim;
    (void)failed_query_suppose(seen, seen->right);
    double largest = 0;
    for (size_t i = 0; i < keys; i++) {
        ratios[i] = NAN;
        largest = fmax(largest, seen->weights[i] / seen->sum);
    }
    size_t done = 0;
    while (can_read && done < windows &&
           read_window(on, seen, ratios, (done % 2 == 0 ? done / 2 : windows - 1 - done / 2) * dim,
                       largest)) {
        done++;
    }
    return done == windows;
}

/* Says nothing unless the keys fall into a few runs, each with one ratio. */
static void tell_runs(lab *on, const failed_query *seen, const double *ratios) {
    enum { MOST_RUNS = 5 };
    char text[400] = "";
    size_t runs = 0;
    for (size_t first = 0, end; first < seen->row->columns; first = end) {
        const double ratio = ratios[first];
        for (end = first + 1;
             end < seen->row->columns &&
             (ratios[end] == ratio || fabs(ratios[end] / ratio - 1) < TOLERANCE);) {
            end++;
        }
        runs += !isnan(ratio);
        if (!isnan(ratio) && !(fabs(ratio - 1) < TOLERANCE)) {
            text_append(text, sizeof text, "%s", *text ? ", and " : "");
            text_append(text, sizeof text,
                        ratio == 0     ? "leaves out "
                        : isinf(ratio) ? "sees the hidden "
                                       : "has %.3g times the right weight for ",
                        ratio);
            text_append(text, sizeof text, "%s", lab_places("key", first, end - 1).text);
        }
    }
    if (*text != '\0' && runs <= MOST_RUNS) {
        lab_note(on, "computes", "On noise, head %zu, query %zu of %zu %s.", seen->head,
                 seen->query, seen->row->queries, text);
    }
}

/* A case's query has little weight in most keys, and is the first that fails. On noise every key
 * counts, and the last query that fails is a second point of an edge. */
static void measure_noise(lab *on, double *ratios) {
    batch row;
    observation result = {0};
    if (fresh_draw(&row, on, NOISE_OF_ITS_SIZE, 0)) {
        result = lab_observe(on, &row);
    }
    const size_t last =
        result.has_outputs && !result.passes ? lab_last_wrong_query(on, &result.row) : SIZE_MAX;
    if (last != SIZE_MAX) {
        const failure wrong = {.tensor = ATTENTION_O, .column = last * row.dim};
        failed_query seen;
        if (!failed_query_read(&seen, on->setup.claim, &result.row, &wrong)) {
            on->is_short_of_memory = true;
        } else if (read_ratios(on, &seen, ratios, true)) {
            tell_runs(on, &seen, ratios);
        }
        failed_query_free(&seen);
    }
    batch_free(&result.row);
    batch_free(&row);
}

/* As sum_probe(), with the scores of the last query. It tells nothing unless that sees all keys. */
static reading probe_keys(lab *on, size_t keys, size_t peak, double value, double others) {
    reading read = {UNTRIED, NAN, 0, -1};
    batch row;
    observation seen = {0};
    if (sum_probe_draw(&row, on, keys, peak)) {
        const key_range visible = attention_visible(&row, row.queries - 1);
        array_set(attention_vector(&row, ATTENTION_Q, row.queries - 1), 0, 1);
        array_set(attention_vector(&row, ATTENTION_V, peak), 0, 1);
        for (size_t key = 0; key < keys; key++) {
            array_set(attention_vector(&row, ATTENTION_K, key), 0, key == peak ? value : others);
        }
        seen = visible.end - visible.first == keys ? lab_observe(on, &row) : seen;
    }
    if (seen.has_outputs) {
        const array o = attention_vector(&seen.row, ATTENTION_O, row.queries - 1);
        read.result = seen.passes ? PASSES : FAILS;
        read.sum = signature_out_scale(&row.kind, ATTENTION_O) / array_value(o, 0);
        read.doubt = dtype_ulp(o.format, array_value(o, 0)) / array_value(o, 0);
    }
    batch_free(&seen.row);
    batch_free(&row);
    return read;
}

void attention_measure(lab *on) {
    failed_query seen;
    double *ratios = calloc(on->row.columns + 1, sizeof *ratios);
    if (failed_query_read(&seen, on->setup.claim, &on->row, &on->failed.found.first_failure) &&
        ratios != NULL) {
        attention_measure_logits(on, seen.head, seen.query);
        const bool can_read = !measure_dimensions(on, seen.head * on->row.queries + seen.query);
        tell_ratios(on, &seen, ratios, read_ratios(on, &seen, ratios, can_read));
        if (can_read && on->measured == CAUSE_UNKNOWN) {
            measure_noise(on, ratios);
        }
        if (on->measured == CAUSE_UNKNOWN && json_object_get(on->record, "has_formula") == NULL &&
            !stage_takes(&on->row.kind, TERM_SOFTCAP) && on->row.columns > 0) {
            exponential_measure(on, probe_keys, lab_serves(on, 2) ? 2 : on->row.columns);
        }
        if (isfinite(seen.maximum) && fabs(seen.maximum) > 20) {
            lab_note(on, "holds", "That query's largest logit is %.5g.", seen.maximum);
        }
    } else {
        on->is_short_of_memory = true;
    }
    failed_query_free(&seen);
    free(ratios);
}
