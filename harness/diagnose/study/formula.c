/* What a wrong output equals. The narrowest failure is too small to tell, so it is measured on
 * fresh rows, and fitted to the quantities that the operation works with. */
#include "harness/diagnose/study/lab.h"

#include "harness/base/text.h"
#include "harness/diagnose/hypotheses.h"
#include "harness/diagnose/study/fit.h"
#include "harness/diagnose/study/fresh.h"
#include "vectors/stage.h"

#include <stdlib.h>

enum { MOST_ROWS = 40, ENOUGH_ROWS = 16, PATIENCE = 8, FROM_A_ROW = MOST_SAMPLES / ENOUGH_ROWS };
enum { MOST_VALUES = 1 << 13 };

/* The wrong results of each output, and the first row that had any. */
typedef struct {
    size_t counts[MOST_TENSORS];
    sample (*samples)[MOST_SAMPLES];
    batch first;
    size_t rows;
} evidence;

static void add_tensors(quantities *list, const failed_row *seen, tensor_id output, size_t i) {
    const tensor_spec *specs = seen->op->tensors;
    FOR_TENSORS(tensor, seen->row) {
        const bool is_alongside = specs[tensor].axes == specs[output].axes;
        if (tensor != output && !dtype_is_integer(signature_format(&seen->row->kind, tensor)) &&
            (is_alongside || (specs[tensor].axes & ~ROWS) == 0)) {
            quantities_add(list, specs[tensor].name,
                           batch_value(seen->row, tensor, is_alongside ? i : 0));
        }
    }
}

static void add_row(quantities *list, const failed_row *seen, tensor_id output, size_t i) {
    add_tensors(list, seen, output, i);
    if (seen->model->list_quantities != NULL) {
        seen->model->list_quantities(list, seen, output, i);
    }
    const partial whole = seen->whole;
    if (lab_carries_logits(seen->row)) {
        quantities_add(list, "the maximum", whole.max);
        quantities_add(list, "the sum", whole.sum);
        quantities_add(list, "1/(the sum)", 1 / whole.sum);
        quantities_add(list, "ln(the sum)", log(whole.sum));
        quantities_add(list, "the log-sum-exp", whole.max + log(whole.sum));
    }
    if (lab_carries_logits(seen->row) && tensor_is_elementwise(seen->op, output)) {
        quantities_add(list, "the logit", seen->x[i]);
        quantities_add(list, "(logit - maximum)", seen->x[i] - whole.max);
        quantities_add(list, "e^logit", exp(seen->x[i]));
        quantities_add(list, "e^(logit - maximum)", exp(seen->x[i] - whole.max));
        quantities_add(list, "the probability", exp(seen->x[i] - whole.max) / whole.sum);
        quantities_add(list, "the log-probability", seen->x[i] - whole.max - log(whole.sum));
    }
}

static quantities quantities_of(const lab *on, const failed_row *seen, const failed_row *beside,
                                tensor_id output, size_t i) {
    quantities list = {0};
    add_row(&list, seen, output, i);
    if (stage_takes(&seen->row->kind, TERM_SCALE)) {
        quantities_add(&list, "1/scale", 1 / array_value(stage_array(seen->row, TERM_SCALE), 0));
    }
    quantities_add(&list, "ln(the number of terms)", log((double)seen->count));
    quantities_add(&list, seen->count == seen->row->columns ? "1/columns" : "1/parts",
                   1 / (double)seen->count);
    if (problem_rows(on->base) > 1) {
        quantities_add(&list, "1/rows", 1 / (double)problem_rows(on->base));
    }
    if (on->own == CAUSE_OUTPUT_READ) {
        const format_id format = signature_format(&seen->row->kind, output);
        quantities_add(&list, "what it held before",
                       dtype_decode(format, poison_bits(format, on->failed.style.poison)));
    }
    const size_t own = list.count;
    if (beside->row != NULL) {
        add_row(&list, beside, output, i);
    }
    list.foreign = list.count - own;
    return list;
}

static void take_samples(lab *on, evidence *found, const failed_row *seen, const failed_row *beside,
                         tensor_id output) {
    const array got = batch_array(seen->row, output);
    span *allowed = lab_allowed(on, seen->claim, seen->row, output);
    batch numbers = *seen->row;
    numbers.is_selected = true;
    oracle *asked = oracle_create(&numbers);
    reason unasked;
    const row_truth *truth =
        asked != NULL ? oracle_estimate(asked, &seen->claim->kind, 0, &unasked) : NULL;
    size_t wrong = 0, passed = 0;
    on->is_short_of_memory |= asked == NULL;
    for (size_t i = 0; allowed != NULL && i < got.count; i++) {
        wrong += lab_is_wrong(got, i, allowed[i]);
    }
    for (size_t i = 0; wrong > 0 && i < got.count && found->counts[output] < MOST_SAMPLES; i++) {
        const double value = array_value(got, i), right = allowed[i].low / 2 + allowed[i].high / 2;
        const double most = seen->row->is_one_query ? INFINITY : fabs(value) / 64; /* it cancels */
        const double room = isfinite(right) ? fmin(allowed[i].high - right, most) : 0;
        /* They are spread over the row. */
        if (lab_is_wrong(got, i, allowed[i]) && passed++ * FROM_A_ROW % wrong < FROM_A_ROW &&
            isfinite(value)) {
            found->samples[output][found->counts[output]++] =
                (sample){value, right,
                         dtype_ulp(got.format, value) / 2 + room + 0x1p-21 * fabs(value) + 1e-60,
                         quantities_of(on, seen, beside, output, i),
                         truth != NULL ? (double)truth_at(&truth->of[output], i) : NAN};
        }
    }
    oracle_destroy(asked);
    free(allowed);
}

static bool names_only_columns(const batch *row) {
    const array first = batch_array(row, row->kind.op->first_output);
    bool is_so = true;
    for (size_t i = 0; dtype_is_integer(first.format) && i < first.count; i++) {
        is_so &= array_bits(first, i) < row->columns;
    }
    return is_so;
}

static bool has_numbers(const batch *row, tensor_id output) {
    return !dtype_is_integer(signature_format(&row->kind, output));
}

/* The last query of attention that fails stands for its row. */
static void sample_row(lab *on, evidence *found, const batch *row, const batch *neighbour) {
    const fault_model *model = hypotheses_of(row->kind.op);
    contract claim = *on->setup.claim;
    batch query = *row;
    if (batch_queries(row) > 0) {
        const size_t last = lab_last_wrong_query(on, row);
        query = row->kind.op->query(row, last == SIZE_MAX ? 0 : last);
        claim.kind = query.kind;
    }
    failed_row read = {
        .claim = &claim, .row = &query, .op = row->kind.op, .model = model, .count = query.columns};
    bool is_read = query.is_one_query ||
                   failed_row_read(&read, model, &claim, row, &on->failed.found.first_failure);
    /* The neighbour borrows the outputs, since a row is read with some. */
    batch other = *neighbour;
    failed_row beside = {0};
    if (other.rows > 0 && !query.is_one_query) {
        FOR_OUTPUTS(output, row) {
            other.tensors[output] = row->tensors[output];
        }
        is_read = failed_row_read(&beside, model, &claim, &other, read.wrong) && is_read;
    }
    on->is_short_of_memory |= !is_read;
    FOR_OUTPUTS(output, row) {
        if (is_read && has_numbers(row, output)) {
            take_samples(on, found, &read, &beside, output);
        }
    }
    failed_row_free(&read);
    failed_row_free(&beside);
}

static void gather(lab *on, evidence *found, freshness how) {
    for (size_t seed = 0;
         seed < (found->rows > 0 ? MOST_ROWS : PATIENCE) && found->rows < ENOUGH_ROWS; seed++) {
        batch neighbour = {0};
        observation seen = fresh_observe(on, how, seed, on->follows_other_rows ? &neighbour : NULL);
        if (seen.has_outputs && !seen.passes && names_only_columns(&seen.row)) {
            sample_row(on, found, &seen.row, &neighbour);
            if (found->rows++ == 0) {
                found->first = seen.row;
                seen.row = (batch){0};
            }
        }
        batch_free(&neighbour);
        batch_free(&seen.row);
    }
}

/* Whether the output stays as it is when that input changes, though it should not. */
static bool ignores(lab *on, const batch *row, tensor_id output, tensor_id input) {
    observation seen = fresh_observe_with(on, row, input, MOST_ROWS);
    const array got = batch_array(row, output);
    bool is_so = false;
    if (seen.has_outputs && names_only_columns(&seen.row) &&
        array_equals(got, batch_array(&seen.row, output))) {
        span *before = lab_allowed(on, on->setup.claim, row, output);
        span *after = lab_allowed(on, on->setup.claim, &seen.row, output);
        for (size_t i = 0; before != NULL && after != NULL && i < got.count; i++) {
            const double ulp = dtype_ulp(got.format, before[i].low);
            is_so |=
                before[i].low > after[i].high + 4 * ulp || before[i].high < after[i].low - 4 * ulp;
        }
        free(before);
        free(after);
    }
    batch_free(&seen.row);
    return is_so;
}

static void tell_ignored(char *text, size_t size, lab *on, const batch *row, tensor_id output) {
    const tensor_spec *specs = on->row.kind.op->tensors;
    bool is_first = true;
    FOR_INPUTS(input, &on->row) {
        if (!ignores(on, row, output, input)) {
            continue;
        }
        if (is_first) {
            text_append(text, size, "%s%s does not change with", *text ? ", and " : "",
                        specs[output].name);
        }
        text_append(text, size, "%s %s", is_first ? "" : " or", specs[input].name);
        is_first = false;
    }
}

/* Slight errors that follow no formula have a size, and perhaps a sign. */
static void tell_size(char *text, size_t size, const sample *samples, size_t count,
                      const char *name) {
    double bits = 0;
    size_t high = 0, shrunk = 0;
    for (const sample *one = samples; one < samples + count; one++) {
        bits -= log2(fabs(one->got / one->right - 1)) / (double)count;
        high += one->got > one->right;
        shrunk += fabs(one->got) < fabs(one->right);
    }
    if (count >= ENOUGH_ROWS && bits > 3 && bits < 64) {
        text_append(text, size, "%s%s is right to about %.0f bits%s", *text ? ", and " : "", name,
                    bits,
                    shrunk == count ? " and errs toward 0"
                    : high == count ? " and errs upward"
                    : high == 0     ? " and errs downward"
                                    : "");
        const fitted error = fit_error(samples, count);
        if (*error.text != '\0') {
            text_append(text, size, ", and the error of %s is about %s in size", name, error.text);
        }
    }
}

/* True if it has a formula. */
static bool tell_output(char *text, size_t size, lab *on, const evidence *found, tensor_id output,
                        bool are_alike) {
    const char *name = on->row.kind.op->tensors[output].name;
    const sample *samples = found->samples[output];
    const size_t count = found->counts[output];
    const fitted rounding = fit_rounding(samples, count, are_alike, name);
    const fitted formula = *rounding.text ? rounding : fit_formula(samples, count, are_alike);
    on->is_short_of_memory |= formula.is_short_of_memory;
    on->has_gross_error |= *formula.text != '\0' && !formula.is_slight && !are_alike;
    if (*rounding.text != '\0' && strstr(text, rounding.text) != NULL) {
        return true;
    }
    if (*formula.text != '\0') {
        text_append(text, size, "%s%s%s%s", *text ? ", and " : "", *rounding.text ? "" : name,
                    *rounding.text ? "" : " = ", formula.text);
        const axis_id axis = operation_axis(on->row.kind.op);
        if (formula.has_constant && !are_alike && batch_queries(&on->row) == 0) {
            text_append(text, size, " (at %s %s)", lab_number(found->first.size[axis]).text,
                        axis_names[axis]);
        }
    } else if (count > 0 && !are_alike) {
        tell_size(text, size, samples, count, name);
    }
    if (count > 0 && !are_alike && batch_queries(&on->row) == 0 &&
        (*formula.text == '\0' ||
         (output == on->row.kind.op->main && samples[0].got == samples[count - 1].got))) {
        tell_ignored(text, size, on, &found->first, output);
    }
    return *formula.text != '\0';
}

/* Leaves `text` empty if such rows show nothing. True if it has a formula. */
static bool measure_on(char *text, size_t size, lab *on, freshness how) {
    evidence found = {.samples = calloc(MOST_TENSORS, sizeof *found.samples)};
    if (found.samples == NULL) {
        on->is_short_of_memory = true;
        return false;
    }
    gather(on, &found, how);
    bool has_formula = false;
    FOR_OUTPUTS(output, &on->row) {
        has_formula |= found.rows > 0 && tell_output(text, size, on, &found, output, how == NEARBY);
    }
    free(found.samples);
    batch_free(&found.first);
    return has_formula;
}

bool formula_measure(lab *on) {
    if (batch_input_width(&on->row) > (size_t)MOST_VALUES
                                          << (batch_queries(&on->row) > 0 ? 3 : 0) ||
        on->row.size[operation_axis(on->row.kind.op)] == 0) {
        return false;
    }
    char text[600] = "";
    bool has_formula = false;
    for (freshness how = 0; how < FRESHNESS_COUNT && *text == '\0'; how++) {
        has_formula = measure_on(text, sizeof text, on, how);
        if (*text != '\0') {
            lab_note(on, "computes", "Where it is wrong %s, %s.",
                     how == NEARBY ? "in rows like the failing one" : "on noise", text);
        }
        if (has_formula && how != NEARBY) {
            lab_put(on, "has_formula", json_true());
        }
    }
    return has_formula;
}
