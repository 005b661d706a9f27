#include "harness/judge/consult.h"

#include <math.h>
#include <stdlib.h>

static const char no_memory[] = "out of memory";

/* A copy of the estimate whose values and rounded values are its own, and not yet set. */
static row_truth *copy_for_answers(const row_truth *estimate, const batch *row) {
    row_truth *copy =
        malloc(sizeof *copy + batch_output_width(row) * (3 * sizeof(double) + sizeof(answer)));
    if (copy == NULL) {
        return NULL;
    }
    *copy = *estimate;
    double *room = (double *)(copy + 1);
    FOR_OUTPUTS(tensor, row) {
        output_truth *output = &copy->of[tensor];
        output->value = room;
        output->rounded =
            (array){signature_format(&row->kind, tensor), output->count, room + output->count};
        output->rest = output->rest != NULL ? room + 2 * output->count : NULL;
        output->answers = (answer *)(room + 3 * output->count);
        room = (double *)(output->answers + output->count);
    }
    return copy;
}

bool consult_agrees(long double estimate, long double reference, long double margin) {
    return estimate == reference || (isnan(estimate) && isnan(reference)) ||
           (isfinite(reference) && fabsl(estimate - reference) <= margin);
}

/* Answer i of the first output goes to column columns[i], or with `columns` NULL to column i. */
static const char *ask(row_truth *truth, const row_truth *estimate, const batch *row,
                       const size_t *columns) {
    golden_row found;
    const char *error = golden_find(&found, row, 0);
    FOR_OUTPUTS(tensor, row) {
        const output_truth *output = &truth->of[tensor];
        const bool is_moved = tensor == row->kind.op->first_output && columns != NULL;
        const bool is_judged = (tensor == row->kind.op->main || !row_is_broken(&estimate->facts)) &&
                               estimate->margin < INFINITY;
        /* The reference gives a tiny logarithm or a cancelling sum within an absolute error. */
        const long double tiny =
            ldexpl(2, ABSOLUTE_EXPONENT(output->rounded.format)) + 2 * estimate->tiny;
        for (size_t i = 0, count = batch_width(row, tensor); error == NULL && i < count; i++) {
            const size_t place = is_moved ? columns[i] : i;
            truth_set(output, place, golden_value(&found.of[tensor][i], output->rounded.format));
            output->answers[place] = found.of[tensor][i];
            array_set_bits(output->rounded, place,
                           golden_bits(&found.of[tensor][i], &row->kind, tensor));
            const double scale = (output->magnitude != NULL ? output->magnitude[place]
                                                            : fabs(output->value[place])) +
                                 (output->adds_mass ? output->mass[place] : 0);
            if (is_judged &&
                !consult_agrees(truth_at(&estimate->of[tensor], place), truth_at(output, place),
                                (long double)estimate->margin * scale + tiny)) {
                error = CONSULT_DISAGREES;
            }
        }
    }
    golden_free(&found);
    return error;
}

const char *consult_row(row_truth **answered, const row_truth *estimate, const batch *row) {
    *answered = copy_for_answers(estimate, row);
    if (*answered == NULL) {
        return no_memory;
    }
    (*answered)->margin = estimate->margin < INFINITY ? 0 : INFINITY;
    return ask(*answered, estimate, row, NULL);
}

/* Rounds every column of the estimate `y`, and lists those where that may be wrong. */
static size_t round_columns(size_t *doubtful, const output_truth *copy, const output_truth *y,
                            double margin, double tiny) {
    const format_id format = copy->rounded.format;
    const double largest = dtype_largest(format);
    size_t count = 0;
    for (size_t i = 0; i < y->count; i++) {
        const double doubt = margin * y->magnitude[i] + tiny;
        copy->value[i] = y->value[i];
        array_set(copy->rounded, i, y->value[i]);
        /* This takes in NaN. */
        if (dtype_round(format, y->value[i] - doubt) != dtype_round(format, y->value[i] + doubt) ||
            fabs(y->value[i]) > largest) {
            doubtful[count++] = i;
        }
    }
    return count;
}

const char *consult_doubtful(row_truth **answered, const row_truth *estimate, const batch *row) {
    const tensor_id y = row->kind.op->first_output;
    *answered = copy_for_answers(estimate, row);
    size_t *doubtful = calloc(row->columns + 1, sizeof *doubtful);
    batch narrow = batch_sizes(row);
    bool is_made = *answered != NULL && doubtful != NULL;
    if (is_made) {
        narrow.columns = round_columns(doubtful, &(*answered)->of[y], &estimate->of[y],
                                       estimate->margin, estimate->tiny);
        is_made = batch_allocate_inputs(&narrow);
    }
    if (is_made) {
        batch_copy(&narrow, 0, row, 0, AXIS_COLUMNS, 0); /* the inputs that have no columns */
        for (size_t i = 0; i < narrow.columns; i++) {
            batch_copy(&narrow, i, row, doubtful[i], AXIS_COLUMNS, 1);
        }
    }
    const char *error = is_made ? ask(*answered, estimate, &narrow, doubtful) : no_memory;
    free(doubtful);
    batch_free(&narrow);
    return error;
}
