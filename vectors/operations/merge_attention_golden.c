/* Powers of e with different rational exponents are linearly independent over the rationals, so in
 * base e only parts of equal log-sum-exp can cancel each other exactly. In base 2, so can parts an
 * integer apart, if that integer is within the range of the outputs. */
#include "vectors/operations/merge_attention_golden.h"

#include "vectors/golden.h"

#include <math.h>
#include <stdlib.h>

/* The outputs span 2^-150 to 2^129 and number under 2^16, so nothing reaches across 320 bits. */
static const double REACH = 320;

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

static void sort_into_groups(part *parts, attention_row row) {
    for (size_t j = 0; j < row.parts; j++) {
        const double lse = dtype_decode(FORMAT_F32, row.lse[j]);
        const double fraction = isfinite(lse) ? remainder(lse, 1) : 0;
        parts[j] = (part){fraction == -0.5 ? 0.5 : fraction, isfinite(lse) ? lse : -INFINITY, j};
    }
    qsort(parts, row.parts, sizeof *parts, highest_first);
    /* A group then takes the name of its highest log-sum-exp. */
    const double reach = row.rules.base == BASE_2 ? REACH : 0;
    double previous_fraction = NAN;
    for (size_t j = 0; j < row.parts; j++) {
        const bool joins =
            parts[j].group == previous_fraction && parts[j - 1].lse - parts[j].lse <= reach;
        previous_fraction = parts[j].group;
        parts[j].group = joins ? parts[j - 1].group : parts[j].lse;
    }
    qsort(parts, row.parts, sizeof *parts, highest_first);
}

const char *merge_attention_golden(answer *y, answer *merged, attention_row row) {
    if (row.parts > ATTENTION_MOST_PARTS) {
        return "the reference merges at most 65,535 parts";
    }
    part *parts = calloc(row.parts + 1, sizeof *parts);
    uint16_t *groups = calloc(row.parts + 1, sizeof *groups);
    uint32_t *lse = calloc(row.parts + 1, sizeof *lse);
    uint32_t *outputs = calloc(row.parts + 1, sizeof *outputs);
    const char *error = "out of memory";
    if (parts != NULL && groups != NULL && lse != NULL && outputs != NULL) {
        sort_into_groups(parts, row);
        for (size_t j = 0; j < row.parts; j++) {
            lse[j] = row.lse[parts[j].index];
            groups[j] = j > 0 && parts[j].group == parts[j - 1].group ? groups[j - 1] : (uint16_t)j;
        }
        error = golden_outcome(reference_attention_lse(merged, row.lse, row.parts, row.rules));
    }
    for (size_t column = 0; error == NULL && column < row.columns; column++) {
        for (size_t j = 0; j < row.parts; j++) {
            outputs[j] = row.outputs[parts[j].index * row.columns + column];
        }
        error = golden_outcome(reference_attention_output(&y[column], row.format, outputs, lse,
                                                          groups, row.parts, row.rules));
    }
    free(parts);
    free(groups);
    free(lse);
    free(outputs);
    return error;
}
