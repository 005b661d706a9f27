/* An operation added as docs/layout.md says, with its three files in one. It has a parameter and
 * two formats: y in f32 is the softmax of z, the product scale * x rounded to f32. */
#include "harness/diagnose/hypotheses.h"
#include "harness/judge/row_sum.h"
#include "reference/softmax.h"
#include "vectors/golden.h"
#include "vectors/plan.h"

#include <stdlib.h>

enum { X, SCALE, Y };

static double logit(const batch *row, size_t i) {
    return dtype_round(FORMAT_F32, batch_value(row, SCALE, 0) * batch_value(row, X, i));
}

static const char *golden(const golden_question *asked) {
    logit_entry *z = calloc(asked->row.columns + 1, sizeof *z);
    if (z == NULL) {
        return "out of memory";
    }
    for (size_t i = 0; i < asked->row.columns; i++) {
        z[i] = (logit_entry){.x_low = (uint32_t)dtype_encode(FORMAT_F32, logit(&asked->row, i)),
                             .count = 1};
    }
    const logits row = {{.format = FORMAT_F32,
                         .scale = {1, 0},
                         .softcap = {1, 0},
                         .slope = {1, 0},
                         .cap = CAP_NONE},
                        z,
                        asked->row.columns};
    const bool is_settled = reference_softmax(asked->answers[Y], golden_format(asked, Y), row,
                                              logits_top(row), false, false);
    free(z);
    return golden_outcome(is_settled);
}

static void draw_scale(draft *row) {
    array_set(batch_array(&row->row, SCALE), 0, row->length % 2 == 0 ? 0.125 : 1.5);
}

const operation scaled_softmax_operation = {
    .name = "scaled_softmax",
    .summary = "the softmax of scale * x, in f32",
    .tensors = {[X] = {"x", .axes = ROWS | COLUMNS},
                [SCALE] = {"scale", .axes = 0, .format = FIXED + FORMAT_F32, .plain = 1},
                [Y] = {"y", .axes = ROWS | COLUMNS, .format = FIXED + FORMAT_F32}},
    .first_output = Y,
    .main = Y,
    .traits = OP_SUMS | OP_PROBABILITIES,
    .conventions = 1 << CONVENTION_SUBNORMALS,
    .golden = golden,
    .plan = plan_rows,
    .draw = draw_scale};

static void estimate(row_truth *truth, const batch *data, double *work) {
    const output_truth *y = &truth->of[Y];
    for (size_t i = 0; i < y->count; i++) {
        work[i] = logit(data, i);
    }
    terms_survey(&truth->facts, work, y->count);
    terms_set_margin(truth, &data->kind, y->count);
    if (row_is_special(&truth->facts)) {
        terms_fill(y->value, y->count, NAN);
        terms_fill(y->distance, y->count, INFINITY);
        return;
    }
    exponentials_find(y->value, y->distance, work, y->count, truth->facts.maximum, false);
    truth->facts.sum = exponentials_total(y->value, y->count);
    for (size_t i = 0; i < y->count; i++) {
        y->value[i] /= truth->facts.sum;
    }
}

static bound bound_of(tensor_id tensor, const arithmetic *steps, const row_facts *facts) {
    return softmax_judging.bound(tensor, steps, facts);
}

const rules scaled_softmax_judging = {
    .arrays = {[Y] = WITH_DISTANCE}, .estimate = estimate, .bound = bound_of};

static hypothesis *const hypotheses[] = {consider_class, NULL};

const fault_model scaled_softmax_faults = {.hypotheses = hypotheses};
