/* Rows made from doubles, for the judge's tests. */
#ifndef TESTS_HARNESS_JUDGE_SUPPORT_H
#define TESTS_HARNESS_JUDGE_SUPPORT_H

#include "harness/explain/explain.h"
#include "harness/judge/judge.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define VALUES(...) (const double[]){__VA_ARGS__}, sizeof(double[]){__VA_ARGS__} / sizeof(double)

static inline contract declared(op_id op, format_id format, const char *text) {
    contract claim = contract_default(op, format);
    reason why;
    assert_true(contract_parse(&claim, text, &why));
    return claim;
}

static inline void set_value(batch *data, slot_id slot, size_t i, double value) {
    data->bits[slot][i] = dtype_encode(signature_format(&data->kind, slot), value);
}

static inline double get_value(const batch *data, slot_id slot, size_t i) {
    return dtype_decode(signature_format(&data->kind, slot), data->bits[slot][i]);
}

static inline void set_values(batch *data, slot_id slot, const double *values, size_t count) {
    assert_int_equal(count, batch_width(data, slot));
    for (size_t i = 0; i < count; i++) {
        set_value(data, slot, i, values[i]);
    }
}

/* One row of zeros, with zeros for results. */
static inline batch blank_row(const contract *claim, size_t columns, size_t parts) {
    batch data = {.kind = claim->kind, .rows = 1, .columns = columns, .parts = parts};
    assert_true(batch_allocate_inputs(&data) && batch_allocate_outputs(&data));
    return data;
}

/* Gives every row the reference's results. */
static inline void set_golden(batch *data) {
    for (size_t row = 0; row < data->rows; row++) {
        batch one = batch_rows(data, row, 1);
        row_answers found;
        reason why;
        assert_true(row_answers_find(&found, &one, &why));
        for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
            for (size_t i = 0; i < batch_width(data, slot); i++) {
                one.bits[slot][i] = found.slot[slot][i].bits;
            }
        }
        row_answers_free(&found);
    }
}

static inline batch golden_row_of(const contract *claim, const double *x, size_t count) {
    batch data = blank_row(claim, count, 1);
    set_values(&data, SLOT_X, x, count);
    set_golden(&data);
    return data;
}

static inline judgement judged(const contract *claim, const batch *data) {
    judgement found = {0};
    reason why;
    assert_true(judge_batch(&found, claim, data, NULL, &why));
    return found;
}

static inline verdict_id verdict_under(const char *text, const batch *data) {
    contract claim = contract_default(data->kind.op, data->kind.format);
    claim.kind = data->kind;
    reason why;
    assert_true(contract_parse(&claim, text, &why));
    const judgement found = judged(&claim, data);
    return judgement_verdict(&found);
}

#define assert_passes(text, data) assert_int_equal(verdict_under(text, data), VERDICT_PASS)
#define assert_fails(text, data) assert_int_equal(verdict_under(text, data), VERDICT_FAIL)

#endif
