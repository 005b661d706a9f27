/* Powers of e with different rational exponents are linearly independent over the rationals, so in
 * base e only parts of equal log-sum-exp can cancel each other exactly. In base 2, so can parts an
 * integer apart, if that integer is within the range of the outputs. */
#include "vectors/operations/merge_attention_golden.h"

#include <math.h>
#include <stdlib.h>

/* The outputs span 2^-150 to 2^129 and number under 2^16, so nothing reaches across 320 bits. Those
 * of f64 span 2^-1075 to 2^1025. */
static const double REACH = 320, REACH_IN_F64 = 2200;

typedef struct {
    double group; /* equal for the parts of one */
    double lse;
    size_t index;
} part;

static int highest_first(const void *left_part, const void *right_part) {
    const part *left = left_part, *right = right_part;
    const int by_group = (left->group < right->group) - (left->group > right->group);
    return by_group != 0 ? by_group : (left->lse < right->lse) - (left->lse > right->lse);
}

static void sort_into_groups(part *parts, terms row, double reach) {
    for (size_t j = 0; j < row.length; j++) {
        const double lse = dtype_decode(row.format, row.x[j]);
        const double fraction = isfinite(lse) ? remainder(lse, 1) : 0;
        parts[j] = (part){fraction == -0.5 ? 0.5 : fraction, isfinite(lse) ? lse : -INFINITY, j};
    }
    qsort(parts, row.length, sizeof *parts, highest_first);
    /* A group then takes the name of its highest log-sum-exp. */
    double previous_fraction = NAN;
    for (size_t j = 0; j < row.length; j++) {
        const bool joins =
            parts[j].group == previous_fraction && parts[j - 1].lse - parts[j].lse <= reach;
        previous_fraction = parts[j].group;
        parts[j].group = joins ? parts[j - 1].group : parts[j].lse;
    }
    qsort(parts, row.length, sizeof *parts, highest_first);
}

const char *merge_attention_golden(const golden_question *asked, attention_column column,
                                   column_answer *answer_column) {
    const terms given = column.parts;
    const signature *kind = &asked->row.kind;
    if (given.length > ATTENTION_MOST_PARTS) {
        return "the reference merges at most 65,535 parts";
    }
    part *parts = calloc(given.length + 1, sizeof *parts);
    uint16_t *groups = calloc(given.length + 1, sizeof *groups);
    uint64_t *words = calloc(given.length + 1, 3 * sizeof *words);
    const char *error = parts != NULL && groups != NULL && words != NULL ? NULL : "out of memory";
    if (error == NULL) {
        uint64_t *exponents = words + given.length, *weights = exponents + given.length;
        const double reach = kind->format == FORMAT_F64 ? REACH_IN_F64 : REACH;
        sort_into_groups(parts, given, column.base == BASE_2 ? reach : 0);
        for (size_t j = 0; j < given.length; j++) {
            exponents[j] = given.x[parts[j].index];
            weights[j] = given.weights != NULL ? given.weights[parts[j].index] : 0;
            groups[j] = j > 0 && parts[j].group == parts[j - 1].group ? groups[j - 1] : (uint16_t)j;
        }
        column.parts.x = exponents;
        column.parts.weights = given.weights != NULL ? weights : NULL;
    }
    /* A scale is an f32, and goes with no f64 input, so a scaled output is exactly an f64. */
    const double scale = signature_out_scale(kind, kind->op->first_output);
    column.format = FORMAT_F64;
    column.outputs = words;
    column.groups = groups;
    for (size_t i = 0; error == NULL && i < asked->row.columns; i++) {
        for (size_t j = 0; j < given.length; j++) {
            const double x =
                batch_value(&asked->row, LEADING_INPUT, parts[j].index * asked->row.columns + i);
            words[j] = dtype_encode(FORMAT_F64, scale * x);
        }
        error = golden_outcome(
            answer_column(&asked->answers[kind->op->first_output][i], column, asked));
    }
    free(parts);
    free(groups);
    free(words);
    return error;
}
