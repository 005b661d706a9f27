/* Which results of the failing row are wrong, and in what way. It launches nothing. */
#include "harness/diagnose/study/lab.h"

#include "harness/base/text.h"
#include "harness/diagnose/hypotheses.h"
#include "harness/judge/judge.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_VALUES = 1 << 18 };

/* The wrong elements of one output. Each span is what they have in common, if low <= high. */
typedef struct {
    size_t count, first, last, stride;
    double value;
    bool is_one_value, are_right_values_alike;
    double right, factor[2], offset[2];
    double worst;   /* in ULPs */
    size_t smaller; /* how many are nearer to 0 than is right */
    size_t source;  /* if they are right values out of place: one more than the first one's place */
    bool is_unwritten;
    size_t subnormal; /* of the right values */
} errors;

static void narrow(double common[2], double one, double other) {
    common[0] = isnan(one) || isnan(other) ? INFINITY : fmax(common[0], fmin(one, other));
    common[1] = fmin(common[1], fmax(one, other));
}

static void add_error(errors *seen, size_t i, double got, double least, double greatest,
                      format_id format) {
    const double right = isfinite(least) ? least / 2 + greatest / 2 : least;
    if (seen->count++ == 0) {
        *seen = (errors){.count = 1,
                         .first = i,
                         .last = i,
                         .value = got,
                         .is_one_value = true,
                         .are_right_values_alike = true,
                         .right = right,
                         .factor = {-INFINITY, INFINITY},
                         .offset = {-INFINITY, INFINITY}};
    }
    const size_t gap = i - seen->last;
    seen->stride = seen->count <= 2 || gap == seen->stride ? gap : 1;
    seen->last = i;
    seen->is_one_value &= got == seen->value || (isnan(got) && isnan(seen->value));
    seen->are_right_values_alike &= right == seen->right || (isnan(right) && isnan(seen->right));
    narrow(seen->factor, least * greatest > 0 ? got / least : NAN, got / greatest);
    const double ulps = fabs(got - right) / dtype_ulp(format, right);
    seen->worst = isnan(ulps) ? INFINITY : fmax(seen->worst, ulps);
    seen->subnormal +=
        fabs(right) >= dtype_ulp(format, 0) && logb(right) < dtypes[format].min_exponent;
    seen->smaller += fabs(got) < fabs(right);
    narrow(seen->offset, got - least, got - greatest);
}

/* Tries the mirror image of the results, and then their rotations by up to 64 either way. */
static size_t find_source(const errors *seen, array got, const span *allowed) {
    const size_t width = got.count;
    for (size_t way = 0; !seen->is_one_value && way <= 128 && way < 2 * width; way++) {
        const size_t turn = way % 2 == 0 ? way / 2 : width - (way + 1) / 2;
        size_t source = 0, i = seen->last + 1;
        for (bool fits = true; fits && i > seen->first; i -= fits) {
            source = way == 0 ? width - i : (i - 1 + turn) % width;
            fits =
                !lab_is_wrong(got, i - 1, allowed[i - 1]) ||
                (isfinite(array_value(got, i - 1)) && !lab_is_wrong(got, i - 1, allowed[source]));
        }
        if (i == seen->first) {
            return source + 1;
        }
    }
    return 0;
}

static errors find_errors(lab *on, const contract *claim, const batch *row, tensor_id tensor) {
    const array got = batch_array(row, tensor);
    span *allowed = lab_allowed(on, claim, row, tensor);
    errors seen = {0};
    for (size_t i = 0; allowed != NULL && i < got.count; i++) {
        const double value = array_value(got, i), least = allowed[i].low;
        if (lab_is_wrong(got, i, allowed[i])) {
            const double room =
                isfinite(value) && isfinite(least) ? dtype_ulp(got.format, least) / 2 : 0;
            add_error(&seen, i, value, least - room, allowed[i].high + room, got.format);
        }
    }
    const bool is_telling = (seen.count > 3 || (seen.count > 1 && seen.count == got.count)) &&
                            !(seen.factor[0] <= seen.factor[1]);
    seen.source = is_telling ? find_source(&seen, got, allowed) : 0;
    free(allowed);
    return seen;
}

static void tell_manner(char *text, size_t size, const errors *seen, bool is_logarithm) {
    const double *common = is_logarithm ? seen->offset : seen->factor;
    const double middle = (common[0] + common[1]) / 2;
    const bool is_times_ln2 = seen->factor[0] <= M_LN2 && M_LN2 <= seen->factor[1];
    if (is_logarithm &&
        (is_times_ln2 || (seen->factor[0] <= M_LOG2E && M_LOG2E <= seen->factor[1]))) {
        text_append(text, size, "is the right value %s ln 2", is_times_ln2 ? "times" : "over");
    } else if (seen->is_one_value && (!seen->are_right_values_alike || !isnormal(seen->value) ||
                                      !(common[0] <= common[1] && isfinite(middle)))) {
        text_append(text, size, "is %.6g", isnan(seen->value) ? NAN : seen->value);
        if (seen->are_right_values_alike) {
            text_append(text, size, " in place of %.4g", isnan(seen->right) ? NAN : seen->right);
        }
    } else if (!(common[0] <= common[1] && isfinite(middle))) {
        text_append(text, size,
                    seen->worst < 1000 ? "is off by up to %.3g ULP" : "is off by differing amounts",
                    seen->worst);
        text_append(text, size, "%s",
                    seen->count > 2 && seen->smaller == seen->count ? ", always toward 0," : "");
    } else if (is_logarithm) {
        text_append(text, size, "is %.3g too %s", fabs(middle), middle > 0 ? "high" : "low");
    } else if (fabs(middle - 1) < 0.05) {
        text_append(text, size, "is off by a relative %+.2g", middle - 1);
    } else {
        text_append(text, size, "is %.3g times the right value", middle);
    }
}

static void tell_errors(char *text, size_t size, const batch *row, tensor_id tensor,
                        const errors *seen) {
    const operation *op = row->kind.op;
    const size_t width = batch_width(row, tensor);
    const char *noun = tensor_has_axis(op, tensor, AXIS_DIM) ? "dimension"
                       : tensor_has_axis(op, tensor, AXIS_K) ? "place"
                                                             : "column";
    text_append(text, size, "%s%s ", *text ? ", and " : "", op->tensors[tensor].name);
    if (seen->source > 0) {
        text_append(text, size, "holds right values in wrong places: %s %s has that of %s %s", noun,
                    lab_number(seen->first).text, noun, lab_number(seen->source - 1).text);
        return;
    }
    if (seen->is_unwritten) {
        text_append(text, size, "was not written");
    } else {
        tell_manner(text, size, seen,
                    tensor == op->maximum ||
                        (width == 1 && tensor != op->main && op->maximum == 0) ||
                        (operation_has(op, OP_LOGARITHM) && !operation_has(op, OP_PARTS) &&
                         (width == 1 || !operation_has(op, OP_GRADIENT))));
    }
    if (seen->count == width) {
        text_append(text, size, "%s", width > 1 ? " throughout" : "");
    } else if (seen->count == seen->last - seen->first + 1) {
        text_append(text, size, " in %s of %s", lab_places(noun, seen->first, seen->last).text,
                    lab_number(width).text);
    } else if (seen->stride > 1 && seen->count > 2) {
        text_append(text, size, " in one of every %zu %ss, from %s %s on", seen->stride, noun, noun,
                    lab_number(seen->first).text);
    } else {
        text_append(text, size, " in %s of the %s", lab_number(seen->count).text,
                    lab_places(noun, seen->first, seen->last).text);
    }
    text_append(text, size, "%s",
                seen->subnormal == seen->count ? ", where it should be subnormal" : "");
}

static void describe_row(lab *on, const contract *claim, const batch *row, const char *subject) {
    char wrong[400] = "", right[100] = "";
    FOR_OUTPUTS(tensor, row) {
        const bool is_index = dtype_is_integer(signature_format(&row->kind, tensor));
        const errors seen = is_index ? (errors){0} : find_errors(on, claim, row, tensor);
        if (seen.count > 0) {
            tell_errors(wrong, sizeof wrong, row, tensor, &seen);
        } else if (!judge_ignores(row, tensor, 0) &&
                   tensor != on->failed.found.first_failure.tensor) {
            text_append(right, sizeof right, "%s%s",
                        *right ? ", " : " Right: ", row->kind.op->tensors[tensor].name);
        }
    }
    if (*wrong != '\0') {
        lab_note(on, "computes", "In %s, %s.%s%s", subject, wrong, right, *right ? "." : "");
    }
}

static void describe_queries(lab *on) {
    const batch *row = &on->row;
    const failure *wrong = &on->failed.found.first_failure;
    size_t count = 0, heads[2] = {SIZE_MAX, 0}, queries[2] = {SIZE_MAX, 0};
    contract claim = *on->setup.claim;
    for (size_t i = 0; i < batch_queries(row); i++) {
        const batch query = row->kind.op->query(row, i);
        claim.kind = query.kind;
        if (!judge_passes(&claim, &query, NULL)) {
            const size_t head = i / row->queries, own = i % row->queries;
            heads[0] = count++ == 0 ? head : heads[0];
            heads[1] = head;
            queries[0] = own < queries[0] ? own : queries[0];
            queries[1] = own > queries[1] ? own : queries[1];
        }
    }
    const size_t first =
        wrong->column / (tensor_has_axis(row->kind.op, wrong->tensor, AXIS_DIM) ? row->dim : 1);
    const batch query = row->kind.op->query(row, first);
    claim.kind = query.kind;
    char subject[100] = "";
    text_append(subject, sizeof subject, "head %zu, query %zu", first / row->queries,
                first % row->queries);
    describe_row(on, &claim, &query, subject);
    if (count > 0 && count < batch_queries(row)) {
        lab_note(on, "holds", "It shows in %zu of the %zu x %zu queries: within %s, at %s.", count,
                 row->heads, row->queries, lab_places("head", heads[0], heads[1]).text,
                 lab_places("position", queries[0], queries[1]).text);
    }
}

static void describe_hidden(lab *on) {
    failed_row seen;
    const bool is_read =
        failed_row_read(&seen, hypotheses_of(on->row.kind.op), on->setup.claim, &on->row, NULL);
    on->is_short_of_memory |= !is_read;
    const failure *wrong = &on->failed.found.first_failure;
    if (is_read && seen.masked == seen.count && seen.count > 0) {
        lab_note(on, "holds", "Every entry of that row is -inf, hidden or empty.");
    } else if (is_read && seen.masked > 0 && tensor_is_elementwise(seen.op, wrong->tensor) &&
               seen.x[wrong->column] == -INFINITY &&
               !isnan(seen.value[wrong->tensor][seen.whole.at % seen.count])) {
        lab_note(on, "holds", "The wrong result is at an entry that is -inf or hidden.");
    }
    failed_row_free(&seen);
}

/* Whole tensors of several values are not equal by chance. */
static bool is_copy(array got, array source) {
    bool is_so = source.count >= got.count && got.count > 1, is_varied = false;
    for (size_t i = 0; is_so && i < got.count; i++) {
        const double value = array_value(got, i);
        is_so = dtype_same(got.format, array_bits(got, i),
                           dtype_encode(got.format, array_value(source, i)));
        is_varied |= isnormal(value) && value != array_value(got, 0);
    }
    return is_so && is_varied;
}

static void describe_copy(lab *on) {
    const tensor_id output = on->failed.found.first_failure.tensor;
    const tensor_spec *specs = on->row.kind.op->tensors;
    const array got = batch_array(&on->row, output);
    FOR_INPUTS(input, &on->row) {
        const array source = batch_array(&on->row, input);
        if (is_copy(got, source)) {
            lab_note(on, "computes", "%s is a copy of %s%s.", specs[output].name,
                     source.count > got.count ? "the first values of " : "", specs[input].name);
            return;
        }
    }
    const batch *all = &on->failed.evidence;
    for (size_t i = 0; i < all->rows && i < on->failed.evidence_row; i++) {
        const batch other = batch_rows(all, i, 1);
        if (is_copy(got, batch_array(&other, output)) &&
            judge_passes(on->setup.claim, &other, NULL)) {
            lab_note(on, "computes", "Row %zu has the %s of row %zu.", on->failed.evidence_row,
                     specs[output].name, i);
            return;
        }
    }
}

static void describe_unwritten(lab *on, tensor_id output) {
    const array got = batch_array(&on->row, output);
    errors seen = {0};
    for (size_t i = 0; i < got.count; i++) {
        if (array_bits(got, i) == poison_bits(got.format, on->failed.style.poison)) {
            add_error(&seen, i, 0, 0, 0, FORMAT_F32);
        }
    }
    char text[200] = "";
    seen.is_unwritten = true;
    if (seen.count > 0 && batch_queries(&on->row) > 0) {
        const size_t width = got.count / batch_queries(&on->row), queries = on->row.queries;
        const size_t first = seen.first / width, last = seen.last / width;
        lab_note(on, "computes",
                 "%s of the %s values of %s were not written: from head %zu, query %zu, dimension "
                 "%zu to head %zu, query %zu.",
                 lab_number(seen.count).text, lab_number(got.count).text,
                 on->row.kind.op->tensors[output].name, first / queries, first % queries,
                 seen.first % width, last / queries, last % queries);
    } else if (seen.count > 0) {
        tell_errors(text, sizeof text, &on->row, output, &seen);
        lab_note(on, "computes", "In row %zu of %zu, %s.", on->failed.evidence_row,
                 on->failed.evidence.rows, text);
    }
}

void outputs_describe(lab *on) {
    const failure *wrong = &on->failed.found.first_failure;
    if (wrong->kind == FAILURE_UNWRITTEN && on->row.tensors[wrong->tensor] != NULL &&
        on->base != NULL && on->base->launch_rows == 0) {
        describe_unwritten(on, wrong->tensor);
    }
    if (!wrong->has_values || batch_input_width(&on->row) > MOST_VALUES) {
        return;
    }
    if (batch_queries(&on->row) > 0) {
        describe_queries(on);
        describe_copy(on);
        return;
    }
    char subject[100] = "";
    const axis_id axis = operation_axis(on->row.kind.op);
    text_append(subject, sizeof subject, "a row of %s %.*s", lab_number(on->row.size[axis]).text,
                (int)strlen(axis_names[axis]) - (on->row.size[axis] == 1), axis_names[axis]);
    if (wrong->kind == FAILURE_INDEX) {
        lab_note(on, "computes", "In %s, %s.", subject, wrong->text);
    } else {
        describe_row(on, on->setup.claim, &on->row, subject);
        describe_copy(on);
        if (lab_carries_logits(&on->row)) {
            describe_hidden(on);
        }
    }
}
