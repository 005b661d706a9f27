/* Rows made from doubles, for the judge's tests. */
#pragma once

#include "harness/judge/judge.h"
#include "tests/vectors/named.h"
#include "vectors/golden.h"

#include <math.h>
#include <stdlib.h>

#define VALUES(...) (const double[]){__VA_ARGS__}, sizeof(double[]){__VA_ARGS__} / sizeof(double)

static inline contract declared(const operation *op, format_id format, const char *text) {
    contract claim = contract_default(op, format);
    reason why;
    assert_true(contract_parse(&claim, text, &why));
    return claim;
}

static inline void set_values(batch *data, const char *tensor, const double *values, size_t count) {
    assert_int_equal(count, named(data, tensor).count);
    for (size_t i = 0; i < count; i++) {
        set_value(data, tensor, i, values[i]);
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
    assert_null(golden_fill(data));
}

static inline batch golden_row_of(const contract *claim, const double *x, size_t count) {
    batch data = blank_row(claim, count, 1);
    set_values(&data, "x", x, count);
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
