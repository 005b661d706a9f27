#include "harness/judge/consult.h"

#include "vectors/golden.h"

#include <stdlib.h>

static const char no_memory[] = "out of memory";

static size_t count_outputs(const batch *row) {
    size_t total = 0;
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        total += batch_width(row, slot);
    }
    return total;
}

/* A copy of the estimate whose values and bits are its own, and not yet set. */
static row_truth *copy_for_answers(const row_truth *estimate, const batch *row) {
    const size_t total = count_outputs(row);
    row_truth *copy = malloc(sizeof *copy + total * (sizeof(double) + sizeof(uint32_t)));
    if (copy == NULL) {
        return NULL;
    }
    *copy = *estimate;
    double *values = (double *)(copy + 1);
    uint32_t *bits = (uint32_t *)(values + total);
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        copy->slot[slot].value = values;
        copy->slot[slot].bits = bits;
        values += batch_width(row, slot);
        bits += batch_width(row, slot);
    }
    return copy;
}

/* Answer i of y goes to column columns[i] of `truth`, or with `columns` NULL to column i. */
static const char *ask(row_truth *truth, const batch *row, const size_t *columns) {
    answer *memory = calloc(count_outputs(row) + 1, sizeof *memory);
    if (memory == NULL) {
        return no_memory;
    }
    answer *answers[SLOT_COUNT] = {0};
    size_t used = 0;
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        answers[slot] = batch_has(row, slot) ? memory + used : NULL;
        used += batch_width(row, slot);
    }
    const char *problem = golden_row(answers, row, 0);
    for (slot_id slot = SLOT_FIRST_OUTPUT; problem == NULL && slot < SLOT_COUNT; slot++) {
        const format_id format = signature_format(&row->kind, slot);
        const size_t count = answers[slot] != NULL ? batch_width(row, slot) : 0;
        for (size_t i = 0; i < count; i++) {
            const size_t place = slot == SLOT_Y && columns != NULL ? columns[i] : i;
            truth->slot[slot].value[place] = golden_value(&answers[slot][i], format);
            truth->slot[slot].bits[place] = answers[slot][i].bits;
        }
    }
    free(memory);
    return problem;
}

const char *consult_row(row_truth **answered, const row_truth *estimate, const batch *row) {
    *answered = copy_for_answers(estimate, row);
    if (*answered == NULL) {
        return no_memory;
    }
    (*answered)->margin = 0;
    return ask(*answered, row, NULL);
}

/* Rounds every column of the estimate, and lists those where that may be wrong. */
static size_t round_columns(size_t *doubtful, const truth_slot *rounded, const row_truth *estimate,
                            format_id format) {
    const truth_slot *y = &estimate->slot[SLOT_Y];
    size_t count = 0;
    for (size_t i = 0; i < y->count; i++) {
        const double doubt = estimate->margin * y->magnitude[i] + TRUTH_TINY;
        const double low = dtype_decode(format, dtype_encode(format, y->value[i] - doubt));
        const double high = dtype_decode(format, dtype_encode(format, y->value[i] + doubt));
        rounded->value[i] = y->value[i];
        rounded->bits[i] = dtype_encode(format, y->value[i]);
        if (low != high) { /* which takes in NaN */
            doubtful[count++] = i;
        }
    }
    return count;
}

const char *consult_doubtful(row_truth **answered, const row_truth *estimate, const batch *row) {
    *answered = copy_for_answers(estimate, row);
    size_t *doubtful = calloc(row->columns + 1, sizeof *doubtful);
    uint32_t *x = calloc(batch_width(row, SLOT_X) + 1, sizeof *x);
    const char *problem = no_memory;
    if (*answered != NULL && doubtful != NULL && x != NULL) {
        batch narrow = *row;
        narrow.bits[SLOT_X] = x;
        narrow.columns =
            round_columns(doubtful, &(*answered)->slot[SLOT_Y], estimate, row->kind.format);
        for (size_t part = 0; part < row->parts; part++) {
            for (size_t i = 0; i < narrow.columns; i++) {
                x[part * narrow.columns + i] = row->bits[SLOT_X][part * row->columns + doubtful[i]];
            }
        }
        problem = ask(*answered, &narrow, doubtful);
    }
    free(doubtful);
    free(x);
    return problem;
}
