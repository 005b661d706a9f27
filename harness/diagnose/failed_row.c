#include "harness/diagnose/failed_row.h"

#include "harness/base/text.h"
#include "harness/judge/logits.h"

#include <stdlib.h>

double state_logit(double max, double sum) {
    if (!(sum >= 0 && sum < INFINITY)) {
        return NAN;
    }
    return sum == 0 && max < INFINITY ? -INFINITY : max;
}

partial partial_term(double x, double weight, size_t at) {
    if (isnan(x)) {
        return (partial){-INFINITY, NAN, at};
    }
    return (partial){x, x == INFINITY ? NAN : (x == -INFINITY ? 0 : weight), at};
}

partial partial_merge(const failed_row *seen, partial left, partial right) {
    const bool to_last = seen->claim->kind.convention[CONVENTION_TIES] == TIES_TO_LAST;
    if (left.max == right.max) {
        const size_t at = (left.at < right.at) == to_last ? right.at : left.at;
        return (partial){left.max, left.sum + right.sum, at};
    }
    partial high = left.max > right.max ? left : right;
    const partial low = left.max > right.max ? right : left;
    const double gap = high.max - low.max;
    if (seen->op->traits & OP_SUMS) {
        high.sum += low.sum * (gap < 750 ? exp(-gap) : 0);
    }
    return high;
}

static partial add_term(const failed_row *seen, partial state, size_t i) {
    const double weight = seen->weight != NULL ? seen->weight[i] : 1;
    return partial_merge(seen, state, partial_term(seen->x[i], weight, i));
}

partial partial_of(const failed_row *seen, size_t first, size_t end) {
    partial state = PARTIAL_EMPTY;
    end = end < seen->count ? end : seen->count;
    while (first < end) {
        if (first % PARTIAL_TERMS == 0 && end - first >= PARTIAL_TERMS) {
            state = partial_merge(seen, state, seen->groups[first / PARTIAL_TERMS]);
            first += PARTIAL_TERMS;
        } else {
            state = add_term(seen, state, first++);
        }
    }
    return state;
}

void failed_row_read_states(failed_row *seen) {
    seen->weight = seen->value[operation_tensor(seen->op, "sum_in")];
    for (size_t i = 0; i < seen->count; i++) {
        seen->x[i] = state_logit(seen->x[i], seen->weight[i]);
    }
}

void failed_row_list_merged(quantities *list, const failed_row *seen, tensor_id output, size_t i) {
    const bool is_part = tensor_has_axis(seen->op, output, AXIS_COLUMNS);
    double plain = 0, weighed = 0, by_sums = 0, by_maxima = 0, sums = 0, scales = 0;
    for (size_t j = 0; j < seen->count; j++) {
        const double x = is_part ? seen->value[LEADING_INPUT][j * seen->row->columns + i] : 0;
        const double sum = seen->weight != NULL ? seen->weight[j] : 1;
        const double scale = exp(seen->x[j] - seen->whole.max);
        plain += x, weighed += x * sum * scale, by_sums += x * sum, by_maxima += x * scale;
        sums += sum, scales += scale;
    }
    quantities_add(list, "the first logit", seen->x[0]);
    quantities_add(list, "the last logit", seen->x[seen->count - 1]);
    if (seen->weight != NULL) {
        quantities_add(list, is_part ? "1/sum(sum_in)" : "sum(sum_in)", is_part ? 1 / sums : sums);
        quantities_add(list, is_part ? "1/sum(e^(max_in - maximum))" : "sum(e^(max_in - maximum))",
                       is_part ? 1 / scales : scales);
        quantities_add(list, "sum(x * sum_in)", by_sums);
        quantities_add(list, "sum(x * sum_in * e^(max_in - maximum))", weighed);
    }
    if (is_part) {
        const double *x = seen->value[LEADING_INPUT] + i;
        quantities_add(list, "sum(x)", plain);
        quantities_add(list, "sum(x * e^(logit - maximum))", by_maxima);
        quantities_add(list, "x of the first part", x[0]);
        quantities_add(list, "x of the last part", x[(seen->count - 1) * seen->row->columns]);
        quantities_add(list, "x of the largest part", x[seen->whole.at * seen->row->columns]);
    }
}

static double *decode(array values) {
    double *decoded = calloc(values.count + 1, sizeof *decoded);
    if (decoded != NULL) {
        array_decode(decoded, values);
    }
    return decoded;
}

static bool read_terms(failed_row *seen) {
    FOR_TENSORS(tensor, seen->row) {
        const array values = batch_array(seen->row, tensor);
        if (!dtype_is_integer(values.format)) {
            seen->limits[tensor] = limits_of(values.format);
        }
        if ((seen->value[tensor] = decode(values)) == NULL) {
            return false;
        }
    }
    seen->y = seen->value[seen->op->first_output];
    seen->first_nan = seen->count = batch_width(seen->row, seen->op->logits);
    if ((seen->x = decode(batch_array(seen->row, seen->op->logits))) == NULL) {
        return false;
    }
    if (stage_terms(&seen->row->kind) != 0) {
        const stage_row stage = stage_of(seen->row);
        (void)logits_find(&(logit_arrays){.z = seen->x}, &(double){0}, &stage, &seen->row->kind);
        seen->earlier = partial_term(stage.sink, 1, seen->count);
    }
    if (seen->model->read != NULL) {
        seen->model->read(seen);
    }
    for (size_t i = seen->count; i-- > 0;) {
        const double x = seen->x[i];
        seen->first_nan = isnan(x) ? i : seen->first_nan;
        seen->masked += x == -INFINITY;
        seen->least = x > -INFINITY ? smaller(x, seen->least) : seen->least;
    }
    return true;
}

static bool sum_terms(failed_row *seen) {
    const size_t groups = seen->count / PARTIAL_TERMS;
    seen->groups = calloc(groups + 1, sizeof *seen->groups);
    if (seen->groups == NULL) {
        return false;
    }
    for (size_t i = 0; i < groups * PARTIAL_TERMS; i++) {
        partial *own = &seen->groups[i / PARTIAL_TERMS];
        *own = add_term(seen, i % PARTIAL_TERMS == 0 ? PARTIAL_EMPTY : *own, i);
    }
    seen->whole = partial_merge(seen, partial_of(seen, 0, seen->count), seen->earlier);
    return true;
}

static void allow_for_logits(failed_row *seen) {
    reason unasked;
    const row_truth *truth = oracle_estimate(seen->truth, &seen->row->kind, 0, &unasked);
    if (truth == NULL) {
        return;
    }
    const stage_facts *stage = &truth->facts.stage;
    const double u = seen->steps.full_unit, h = seen->steps.half_unit;
    seen->logit_error = u * stage->full.near + h * stage->half.near;
    seen->far_error = u * fmax(stage->full.far, stage->full.middle / NEAR_DISTANCE) +
                      h * fmax(stage->half.far, stage->half.middle / NEAR_DISTANCE) +
                      seen->steps.rounding;
    seen->sum_error += 2 * seen->logit_error;
    seen->term_error += 2 * seen->logit_error;
}

void failed_row_allow(failed_row *seen, arithmetic steps) {
    const double max = isfinite(seen->whole.max) ? seen->whole.max : 0;
    const size_t live = seen->count - seen->masked + 1;
    const row_facts facts = {
        .length = seen->count, .live = live, .maximum = max, .weight = (double)live, .sum = 1};
    seen->steps = steps;
    const error_bound term = arithmetic_term(&seen->steps, &facts);
    const double depth = arithmetic_depth(&seen->steps, &facts);
    seen->sum_error = arithmetic_sum(&seen->steps, &facts, depth).relative;
    seen->term_error = term.relative + seen->steps.division;
    seen->underflow = term.absolute + seen->steps.flushing;
    if (stage_terms(&seen->row->kind) != 0) {
        allow_for_logits(seen);
    }
}

bool failed_row_read(failed_row *seen, const fault_model *model, const contract *claim,
                     const batch *row, const failure *wrong) {
    *seen = (failed_row){.claim = claim,
                         .row = row,
                         .wrong = wrong,
                         .op = claim->kind.op,
                         .model = model,
                         .format = claim->kind.format,
                         .y_format = signature_format(&claim->kind, claim->kind.op->first_output),
                         .noun = model->noun != NULL ? model->noun : "column",
                         .main = claim->kind.op->main,
                         .earlier = PARTIAL_EMPTY,
                         .least = INFINITY,
                         .truth = oracle_create(row)};
    if (seen->truth == NULL || !read_terms(seen) || !sum_terms(seen)) {
        return false;
    }
    const accuracy_id least =
        claim->accuracy > ACCURACY_PRECISE ? claim->accuracy : ACCURACY_PRECISE;
    failed_row_allow(seen, arithmetic_of(least, claim, 0));
    return true;
}

void failed_row_free(failed_row *seen) {
    for (tensor_id tensor = 0; tensor < MOST_TENSORS; tensor++) {
        free(seen->value[tensor]);
    }
    free(seen->x);
    free(seen->groups);
    oracle_destroy(seen->truth);
}

terms_name name_terms(const failed_row *seen, size_t first, size_t end) {
    terms_name name = {""};
    if (end - first == 1) {
        text_append(name.text, sizeof name.text, "%s %zu", seen->noun, first);
    } else {
        text_append(name.text, sizeof name.text, "%ss %zu to %zu", seen->noun, first, end - 1);
    }
    return name;
}

bool main_output_is(const failed_row *seen, double value) {
    const double *got = seen->value[seen->main];
    const size_t count = batch_width(seen->row, seen->main);
    for (size_t i = 0; i < count; i++) {
        if (isnan(value) ? !isnan(got[i]) : got[i] != value) {
            return false;
        }
    }
    return count > 0;
}

size_t note_distinct(double *noted, size_t count, size_t most, double value) {
    bool is_new = count < most;
    for (size_t i = 0; is_new && i < count; i++) {
        is_new = noted[i] != value;
    }
    if (is_new) {
        noted[count++] = value;
    }
    return count;
}
