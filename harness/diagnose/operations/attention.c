/* The hypotheses about a query of attention. */
#include "harness/diagnose/hypotheses.h"
#include "harness/diagnose/operations/attention_keys.h"
#include "harness/diagnose/operations/attention_weights.h"

/* Above so many values of k, a supposition that needs new logits is too dear to be tried by the
 * dozen. */
enum { MOST_VALUES = 1 << 20 };

#define SUPPOSE(cause, how, words, ...)                                                            \
    ranking_add(list, cause, failed_query_fit(seen, failed_query_suppose(seen, how)),              \
                "The results of head %zu, query %zu are those " words, seen->head, seen->query,    \
                __VA_ARGS__)

static bool passes_under(const failed_query *seen, contract claim) {
    batch row = *seen->row;
    row.kind = claim.kind;
    const batch query = row.kind.op->query(&row, seen->head * row.queries + seen->query);
    claim.kind = query.kind;
    return judge_passes(&claim, &query, NULL);
}

static void consider_declarations(ranking *list, const failed_query *seen) {
    static const struct {
        convention_id rule;
        cause_id cause;
    } tried[] = {{CONVENTION_MASKED_ROW, CAUSE_MASKED_ROW_RULE},
                 {CONVENTION_EMPTY_LSE, CAUSE_EMPTY_MARKER},
                 {CONVENTION_LSE_BASE, CAUSE_LOG_BASE}};
    for (size_t i = 0; i < sizeof tried / sizeof *tried; i++) {
        contract other = *seen->claim;
        int *value = &other.kind.convention[tried[i].rule];
        *value = *value == 0;
        if (passes_under(seen, other)) {
            ranking_add(list, tried[i].cause, FITS,
                        "Head %zu, query %zu follows another convention." ADVISING "%s=%s",
                        seen->head, seen->query, conventions[tried[i].rule].name,
                        conventions[tried[i].rule].values[*value]);
        }
    }
}

/* If `is_late`, just the edge that is the last key of all: that is as likely a key left out. */
static void consider_causal_edge(ranking *list, failed_query *seen, bool is_late) {
    const batch *row = seen->row;
    const key_range right = seen->right.keys;
    supposition how = seen->right;
    for (int more = -1; row->kind.causal != CAUSAL_NO && more <= 1; more += 2) {
        /* The next query's edge is one key further on. */
        const key_range moved = attention_visible(row, seen->query + (size_t)more);
        how.keys = (key_range){right.end > 0 ? right.first : moved.first, moved.end};
        if (is_late == (right.end == row->columns)) {
            SUPPOSE(CAUSE_CAUSAL_EDGE, how, "with key %zu %s: the causal edge is one key off.",
                    right.end - (more < 0), more < 0 ? "left out" : "seen too");
        }
    }
}

static void consider_edges(ranking *list, failed_query *seen) {
    const batch *row = seen->row;
    const key_range right = seen->right.keys;
    supposition how = seen->right;
    batch other = *row;
    for (other.kind.causal = CAUSAL_BOTTOM_RIGHT; other.kind.causal >= CAUSAL_NO;
         other.kind.causal--) {
        static const char *const names[] = {"no", "top-left", "bottom-right"};
        const bool has_diagonal = other.kind.causal != CAUSAL_NO;
        how.keys = attention_visible(&other, seen->query);
        if (row->kind.causal == CAUSAL_NO && isnan(seen->got[0])) {
            continue; /* Any NaN would pass for a query that sees no key. */
        }
        SUPPOSE(has_diagonal ? CAUSE_CAUSAL_ALIGNMENT : CAUSE_TERM_IGNORED, how,
                "of %s diagonal: the number of its keys is %zu from key %zu on, not %zu from key "
                "%zu." ADVISING "causal=%s",
                has_diagonal ? "another" : "no", how.keys.end - how.keys.first, how.keys.first,
                right.end - right.first, right.first, names[other.kind.causal]);
    }
    const bool has_length = stage_takes(&row->kind, TERM_LENGTHS);
    const size_t length =
        has_length ? (size_t)array_value(stage_array(row, TERM_LENGTHS), 0) : row->columns;
    for (int more = -1; more <= 1; more += 2) {
        const char *const verb[] = {"left out", "seen too"};
        other = *row;
        other.kind.window_keys += (size_t)more;
        if (row->kind.window_keys > 0) {
            how.keys = other.kind.window_keys > 0 ? attention_visible(&other, seen->query)
                                                  : (key_range){0, 0};
            SUPPOSE(CAUSE_WINDOW_EDGE, how, "with key %zu %s: the window is one key off.",
                    right.first - (more > 0), verb[more > 0]);
        }
        how.keys = (key_range){right.first, length + (size_t)more};
        if (has_length && right.end == length && how.keys.end <= row->columns) {
            SUPPOSE(CAUSE_LENGTH_OFF, how, "with key %zu %s: the length is one key off.",
                    length - (more < 0), verb[more > 0]);
        }
    }
}

static void consider_heads(ranking *list, failed_query *seen) {
    supposition how = seen->right;
    for (how.key_head = 0; how.key_head < seen->row->key_heads && how.key_head < 64;
         how.key_head++) {
        SUPPOSE(CAUSE_WRONG_KEY_HEAD, how, "of key head %zu, not %zu.", how.key_head,
                seen->right.key_head);
    }
    if (!stage_takes(&seen->row->kind, TERM_SINK)) {
        return;
    }
    how = seen->right;
    (void)failed_query_suppose(seen, how);
    const double sink = exp(seen->z[seen->row->columns] - seen->maximum) / seen->sum;
    const bool is_base_2 = seen->row->kind.convention[CONVENTION_LSE_BASE] == LSE_IN_BASE_2;
    how.sinks = 0;
    const bool has_lse = seen->wrong->tensor == ATTENTION_LSE;
    seen->value[seen->row->dim] += is_base_2 ? log2(1 - sink) : log1p(-sink);
    double misfit = failed_query_misfit(seen, seen->value);
    if (has_lse && sink > 0.5) { /* the difference has few digits */
        (void)failed_query_average(seen, how);
        const double without = seen->value[seen->row->dim];
        (void)failed_query_average(seen, seen->right);
        seen->value[seen->row->dim] = without;
        misfit = failed_query_misfit(seen, seen->value);
    }
    ranking_add(
        list, CAUSE_LSE_WITHOUT_SINK, has_lse ? failed_query_fit(seen, misfit) : RULED_OUT,
        "The log-sum-exp of head %zu, query %zu leaves out the sink, and its outputs do not.",
        seen->head, seen->query);
    SUPPOSE(CAUSE_TERM_IGNORED, how, "without the %s.", "sink");
    for (int times = 2; times <= 8; times++) {
        how.sinks = times;
        SUPPOSE(CAUSE_SINK_REPEATED, how, "with the sink %d times: each split adds it.", times);
    }
    how = seen->right;
    for (how.sink_head = 0; how.sink_head < seen->row->heads && how.sink_head < 64;
         how.sink_head++) {
        SUPPOSE(CAUSE_WRONG_SINK, how, "with the sink of head %zu.", how.sink_head);
    }
}

static void consider_fills(ranking *list, failed_query *seen) {
    const double fills[] = {-1e4, -5e4, -1e6, -1e9, -1e30, -dtype_largest(seen->row->kind.format)};
    supposition how = seen->right;
    (void)failed_query_suppose(seen, how);
    const double maximum = seen->maximum;
    for (size_t i = 0; i < sizeof fills / sizeof *fills && maximum < fills[i] + 110; i++) {
        how.fill = fills[i];
        /* A kernel that skips whole tiles fills only the rest of the last. */
        for (size_t tile = 16; tile <= 512; tile *= 2) {
            how.run = (key_range){tile < 512 ? (how.keys.end + tile - 1) / tile * tile : SIZE_MAX,
                                  SIZE_MAX};
            SUPPOSE(CAUSE_FINITE_FILL, how,
                    "of a finite value, such as %g, for the keys that are hidden: they count where "
                    "the others are as low.",
                    how.fill);
        }
    }
}

/* The factor on the scale that fits best, by ever finer steps. */
static double fit_scale(failed_query *seen) {
    supposition how = seen->right;
    double best = 1, least = seen->misfit;
    const double usual[] = {M_LOG2E, M_LN2, 1 / array_value(stage_array(seen->row, TERM_SCALE), 0),
                            M_SQRT2, M_SQRT1_2};
    for (size_t i = 0; i < sizeof usual / sizeof *usual + 28; i++) {
        const size_t turn = i - sizeof usual / sizeof *usual;
        how.scale_by = i < sizeof usual / sizeof *usual
                           ? usual[i]
                           : best * exp(ldexp(turn % 2 == 0 ? 1 : -1, -3 - (int)turn / 2));
        const double misfit = failed_query_suppose(seen, how);
        best = misfit < least ? how.scale_by : best;
        least = fmin(misfit, least);
    }
    return best;
}

static void consider_scores(ranking *list, failed_query *seen) {
    supposition how = seen->right;
    for (int way = 0; way < 4; way++) {
        how.narrow = 1 + (way % 2 == 0 ? FORMAT_BF16 : FORMAT_F16);
        how.narrows_logits = way >= 2;
        SUPPOSE(CAUSE_NARROW_LOGITS, how, "of scores rounded to %s.", dtypes[how.narrow - 1].name);
    }
    how = seen->right;
    for (size_t fewer = 1; fewer < seen->row->dim; fewer += fewer < 8 ? fewer : 8) {
        how.dim = seen->row->dim - fewer;
        SUPPOSE(CAUSE_DIMENSIONS_IGNORED, how,
                "of scores that leave out the dimensions from %zu on.", how.dim);
    }
    how = seen->right;
    how.scale_by = fit_scale(seen);
    const bool is_telling =
        fabs(log(how.scale_by)) < 0.1 || seen->right.keys.end - seen->right.keys.first > 2;
    if (is_telling) {
        SUPPOSE(CAUSE_EXP_SCALE, how, "of a scale that is %.6g times the one given.", how.scale_by);
    }
}

static void consider_joins(ranking *list, failed_query *seen) {
    supposition how = seen->right;
    (void)failed_query_suppose(seen, how);
    const size_t keys = seen->row->columns;
    /* Tiles are powers of two, and splits may also be equal shares of the keys. */
    for (size_t i = keys * seen->row->dim > MOST_VALUES ? 4 : 0; i < 16; i++) {
        how.tile = i < 9 ? (size_t)16 << i : (keys + i - 8) / (i - 7);
        for (how.join = i < 9 ? JOINED_UNSCALED : JOINED_EVENLY;
             how.tile < keys && how.join <= JOINED_BY_SUM; how.join++) {
            static const char *const words[] = {
                "an accumulator that is not rescaled when the maximum rises, in tiles",
                "splits that all weigh the same,", "splits that are weighed by their maxima alone,",
                "splits that are weighed by their sums alone,"};
            ranking_add(list, how.join == JOINED_UNSCALED ? CAUSE_NOT_RESCALED : CAUSE_SPLIT_MERGE,
                        failed_query_fit(seen, failed_query_average(seen, how)),
                        "The results of head %zu, query %zu are those of %s of %zu keys.",
                        seen->head, seen->query, words[how.join], how.tile);
        }
    }
}

static void consider_accumulators(ranking *list, failed_query *seen) {
    (void)failed_query_suppose(seen, seen->right);
    for (size_t tile = 256; tile > 0 && !isnan(seen->got[0]); tile /= tile > 16 ? 2 : 16) {
        for (format_id format = FORMAT_BF16; format <= FORMAT_F16; format++) {
            ranking_add(list, CAUSE_NARROW_SUM,
                        failed_query_fit(seen, failed_query_accumulate(seen, tile, format)),
                        "The results of head %zu, query %zu are those of an accumulator that is "
                        "rounded to %s as it goes. A tile size that fits is %zu.",
                        seen->head, seen->query, dtypes[format].name, tile);
        }
    }
}

static void consider_early_mask(ranking *list, const failed_query *seen) {
    const double scale = array_value(stage_array(seen->row, TERM_SCALE), 0);
    const key_range keys = seen->right.keys;
    if (scale <= 0 && isnan(seen->got[0]) && !isnan(seen->value[0]) &&
        keys.end - keys.first < seen->row->columns) {
        ranking_add(list, CAUSE_MASK_BEFORE_SCALE, FITS,
                    "NaN comes of no NaN under the scale %g, and key %zu is hidden from head %zu, "
                    "query %zu: its score is made -inf before it is scaled.",
                    scale, keys.first > 0 ? 0 : keys.end, seen->head, seen->query);
    }
}

/* NaN where a number belongs. */
static void consider_nan(ranking *list, failed_query *seen) {
    const size_t dim = seen->row->dim,
                 at = seen->wrong->tensor == ATTENTION_O ? seen->wrong->column % dim : dim;
    (void)failed_query_suppose(seen, seen->right);
    if (isnan(seen->value[at]) && !isnan(seen->got[at]) && seen->sum != 0) {
        ranking_add(list, CAUSE_NAN_LAUNDERED, FITS,
                    "A NaN goes into head %zu, query %zu, and a number comes out.", seen->head,
                    seen->query);
    }
    if (!isnan(seen->got[at]) || isnan(seen->value[at])) {
        return;
    }
    const batch view =
        attention_view(seen->row, seen->head, seen->query, (key_range){0, seen->row->columns});
    size_t run = 0, longest = 0, end = 0;
    for (size_t j = 0; j < view.columns; j++) {
        const bool is_hidden =
            j < seen->right.keys.first || j >= seen->right.keys.end || seen->z[j] == -INFINITY;
        const bool is_garbage =
            !isfinite(seen->z[j])
                ? !isfinite(array_value(attention_vector(&view, ATTENTION_V, j), at % dim))
                : false;
        ranking_add(list, CAUSE_HIDDEN_LEAK, is_hidden && is_garbage ? FITS : RULED_OUT,
                    "Key %zu is hidden from head %zu, query %zu, and its NaN or infinity comes "
                    "out: it is multiplied by 0.",
                    j, seen->head, seen->query);
        run = is_hidden ? run + 1 : 0;
        end = run > longest ? j + 1 : end;
        longest = run > longest ? run : longest;
    }
    if (fabs(seen->maximum) > 0x1p22 && seen->sum > 0) {
        ranking_add(list, CAUSE_PRESCALED, LAST_RESORT,
                    "NaN comes of logits as large as %.3g, as when they are scaled by log2(e) "
                    "before their maximum is subtracted.",
                    seen->maximum);
    }
    if (longest > 0) {
        ranking_add(list, CAUSE_MASKED_GROUP, fits_if(fabs(seen->maximum) <= 0x1p22),
                    "NaN comes of no NaN, and keys %zu to %zu are hidden from head %zu, query %zu: "
                    "a tile that is wholly hidden computes (-inf) - (-inf).",
                    end - longest, end - 1, seen->head, seen->query);
    }
}

static void consider_looser_claims(ranking *list, failed_query *seen) {
    contract other = *seen->claim;
    (void)failed_query_suppose(seen, seen->right);
    other.prescaled = other.kind.stage.is_prescaled = true;
    if (!seen->claim->prescaled && fabs(seen->maximum) > 16 && passes_under(seen, other)) {
        ranking_add(
            list, CAUSE_PRESCALED, LAST_RESORT,
            "The error grows with the logits, here %.6g, as when they are scaled by log2(e) before "
            "their maximum is subtracted." ADVISING "prescaled",
            seen->maximum);
    }
    /* With equal weights, no step but adding has an error. */
    bool is_level = isfinite(seen->maximum) && fabs(seen->maximum) < 16;
    for (size_t j = 0; j < seen->row->columns; j++) {
        is_level = is_level && (seen->weights[j] == 0 || seen->weights[j] == 1);
    }
    for (other = *seen->claim; !isnan(seen->got[0]) && ++other.accuracy < ACCURACY_COUNT;) {
        if (passes_under(seen, other) && (other.accuracy < ACCURACY_NATIVE || seen->misfit < 0.2)) {
            /* No rounding of a sum moves its logarithm so far. */
            if (seen->wrong->tensor != ATTENTION_O && seen->misfit > 0.05) {
                return;
            }
            const bool is_of_sums = other.accuracy >= ACCURACY_MIXED && is_level;
            ranking_add(list, is_of_sums ? CAUSE_NARROW_SUM : CAUSE_LOOSER_CLASS, LAST_RESORT,
                        "%s." ADVISING "accuracy=%s",
                        is_of_sums ? "The query's keys weigh the same, and its error is that of an "
                                     "accumulator or of partial outputs in 16 bits"
                                   : "The query meets a looser class",
                        accuracy_names[other.accuracy]);
            if (other.accuracy >= ACCURACY_MIXED) {
                ranking_keep(list, CAUSE_NARROW_SUM);
            }
            ranking_keep(list, CAUSE_NARROW_LOGITS);
            return;
        }
    }
}

static bool diagnose(ranking *list, const contract *claim, const batch *row, const failure *wrong,
                     experiments *setup) {
    failed_query seen;
    const bool is_read = failed_query_read(&seen, claim, row, wrong);
    if (is_read) {
        consider_early_mask(list, &seen);
        consider_declarations(list, &seen);
        consider_fills(list, &seen);
        consider_causal_edge(list, &seen, false);
        consider_edges(list, &seen);
        consider_heads(list, &seen);
        if (list->fits[list->leader] < FITS) { /* since any edge is a key left out as well */
            attention_consider_keys(list, &seen, setup);
        }
        consider_causal_edge(list, &seen, true);
        consider_joins(list, &seen);
        if (row->columns * row->dim <= MOST_VALUES) {
            consider_accumulators(list, &seen);
            consider_scores(list, &seen);
        }
        consider_nan(list, &seen);
        consider_looser_claims(list, &seen);
    }
    failed_query_free(&seen);
    return is_read;
}

/* An edge that is wrong in one way is so for every query that fails. */
static void hold_edges_to_other_queries(lab *on) {
    enum { MOST_TRIED = 12 };
    static const cause_id edges[] = {CAUSE_CAUSAL_EDGE, CAUSE_CAUSAL_ALIGNMENT, CAUSE_WINDOW_EDGE,
                                     CAUSE_LENGTH_OFF};
    const size_t count = batch_queries(&on->row), stride = count / MOST_TRIED + 1;
    for (size_t i = (count - 1) % stride; i < count; i += stride) {
        const failure wrong = {.tensor = ATTENTION_O, .column = i * on->row.dim};
        failed_query seen;
        if (!failed_query_read(&seen, on->setup.claim, &on->row, &wrong)) {
            on->is_short_of_memory = true;
        } else if (!passes_under(&seen, *seen.claim)) {
            ranking list = {0};
            consider_causal_edge(&list, &seen, false);
            consider_causal_edge(&list, &seen, true);
            consider_edges(&list, &seen);
            /* A slight error fits no supposition, right or wrong. */
            for (size_t j = 0; seen.misfit > 0.1 && j < sizeof edges / sizeof *edges; j++) {
                on->is_refuted[edges[j]] |= list.fits[edges[j]] == RULED_OUT;
            }
        }
        failed_query_free(&seen);
    }
}

static void measure(lab *on) {
    hold_edges_to_other_queries(on);
    attention_measure(on);
}

/* The row is one query. */
static void list_quantities(quantities *list, const failed_row *row, tensor_id output, size_t i) {
    failed_query seen;
    const bool is_read =
        failed_query_read(&seen, row->claim, row->row, &(failure){.tensor = output, .column = i});
    const double maximum = is_read ? seen.maximum : NAN, sum = is_read ? seen.sum : NAN;
    failed_query_free(&seen);
    quantities_add(list, "the maximum", maximum);
    quantities_add(list, "the sum", sum);
    quantities_add(list, "1/(the sum)", 1 / sum);
    quantities_add(list, "ln(the sum)", log(sum));
    if (batch_has(row->row, ATTENTION_V_SCALE)) {
        const double of_v = batch_value(row->row, ATTENTION_V_SCALE, 0);
        quantities_add(list, "1/k_scale", 1 / batch_value(row->row, ATTENTION_K_SCALE, 0));
        quantities_add(list, "ln(v_scale)", log(of_v));
        quantities_add(list, "1/v_scale", 1 / of_v);
    }
}

const fault_model attention_faults = {
    .diagnose = diagnose, .measure = measure, .list_quantities = list_quantities};
