/* Each cause on a small row whose wrong outputs are worked out here, and rows that only look so. */
#include "harness/diagnose/diagnose.h"
#include "harness/judge/judge.h"
#include "tests/vectors/named.h"
#include "vectors/random.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { MOST = 70000 };

#define VALUES(...)                                                                                \
    (const double[]) {                                                                             \
        __VA_ARGS__                                                                                \
    }

/* The row under test. */
static contract claim;
static batch row;
static double x[MOST], y[MOST];
static diagnosis found;

static void put(const char *tensor, const double *values) {
    for (size_t i = 0; i < named(&row, tensor).count; i++) {
        set_value(&row, tensor, i, values[i]);
    }
}

static void begin(const operation *op, format_id format, const char *declares, size_t parts,
                  size_t columns) {
    reason why;
    claim = contract_default(op, format);
    assert_true(contract_parse(&claim, declares, &why));
    batch_free(&row);
    row = (batch){.kind = claim.kind, .rows = 1, .columns = columns, .parts = parts};
    assert_true(batch_allocate_inputs(&row) && batch_allocate_outputs(&row));
}

/* With `values` NULL, x is drawn evenly from -4 to 0. */
static void pose(const operation *op, format_id format, size_t columns, const double *values) {
    begin(op, format, NULL, 1, columns);
    random_stream draw = {columns};
    for (size_t i = 0; i < columns; i++) {
        x[i] = values != NULL ? values[i] : -(double)random_below(&draw, 1 << 20) / (1 << 18);
    }
    put("x", x);
    array_decode(x, named(&row, "x"));
}

static void set_x(size_t column, double value) {
    x[column] = value;
    put("x", x);
}

static double sum_of(size_t first, size_t end) {
    double sum = 0;
    for (size_t i = first; i < end; i++) {
        sum += exp(x[i]);
    }
    return sum;
}

static void divide_by(double sum) {
    for (size_t i = 0; i < row.columns; i++) {
        y[i] = exp(x[i]) / sum;
    }
    put("y", y);
}

static void give_all(double value) {
    for (size_t i = 0; i < row.columns; i++) {
        y[i] = value;
    }
    put("y", y);
}

static const char *diagnosed(void) {
    judgement verdict = {0};
    reason why;
    assert_true(judge_batch(&verdict, &claim, &row, NULL, &why));
    assert_int_equal(verdict.failed_rows, 1);
    found = (diagnosis){.failure = verdict.first_failure};
    assert_true(diagnose_row(&found, &claim, &row, NULL, &why));
    return found.cause;
}

/* `words` are in the explanation or, if they are a declaration, in the advice. */
static void expect(const char *cause, const char *words) {
    assert_string_equal(diagnosed(), cause);
    const bool is_advice = strchr(words, '=') != NULL && strchr(words, ' ') == NULL;
    const char *said = is_advice ? found.advice[0].declares : found.explanation;
    if (strstr(said, words) == NULL) {
        fail_msg("\"%s\" lacks \"%s\"", said, words);
    }
}

static void special_values(void **state) {
    (void)state;
    pose(&softmax_operation, FORMAT_F32, 4, VALUES(-INFINITY, -INFINITY, 1, 2));
    give_all(NAN);
    expect("masked-group", "columns 0 to 1");
    pose(&softmax_operation, FORMAT_F32, 2, VALUES(-INFINITY, -INFINITY));
    give_all(0);
    expect("masked-row-rule", "masked-row=zero");
    pose(&softmax_operation, FORMAT_F16, 3, VALUES(-65504, -65504, -65504));
    give_all(0.25);
    expect("finite-padding", "multiple of 2 with -65504");
    pose(&softmax_operation, FORMAT_F32, 3, VALUES(1, NAN, 1));
    put("y", VALUES(0.5, 0, 0.5));
    expect("nan-laundered", "NaN in column 1 is left out");
    pose(&logsumexp_operation, FORMAT_F32, 3, VALUES(INFINITY, 2, 3));
    give_all(NAN);
    expect("infinite-row", "+inf");
}

static void wrong_maxima(void **state) {
    (void)state;
    pose(&softmax_operation, FORMAT_F32, 2, VALUES(-2.45e5, -2.45e5));
    give_all(NAN);
    expect("finite-start", "-245000");
    pose(&softmax_operation, FORMAT_F32, 3, VALUES(0, 100, 95));
    put("y", VALUES(0, NAN, NAN));
    expect("no-maximum", "100");
    pose(&softmax_operation, FORMAT_F32, 3, VALUES(200, 201, 300));
    put("y", VALUES(0, 0, NAN));
    expect("partial-maximum", "column 2");
    pose(&softmax_operation, FORMAT_F32, 1, VALUES(3003121664));
    give_all(NAN);
    expect("prescaled", "exp2");
    pose(&softmax_operation, FORMAT_F32, 2, VALUES(3000, 3000.7));
    const double ratio = exp2f((float)(x[1] * M_LOG2E) - (float)(x[0] * M_LOG2E));
    put("y", VALUES(1 / (1 + ratio), ratio / (1 + ratio)));
    expect("prescaled", "prescaled=yes");
}

static void wrong_terms(void **state) {
    (void)state;
    pose(&softmax_operation, FORMAT_F32, 4100, NULL);
    set_x(4096, 3);
    divide_by(sum_of(0, 4096) + sum_of(4097, 4100));
    expect("dropped-element", "without column 4096 of 4100");
    divide_by(sum_of(0, 4096));
    expect("dropped-element", "columns 4096 to 4099");
    divide_by(sum_of(0, 4100) + exp(3));
    expect("counted-twice", "4096");
    pose(&softmax_operation, FORMAT_F32, 256, NULL);
    divide_by(sum_of(0, 32) + sum_of(64, 96) + sum_of(128, 160) + sum_of(192, 224));
    expect("missing-lanes", "first 32 of every 64");
    divide_by(sum_of(0, 96) + sum_of(128, 224));
    expect("missing-lanes", "first 96 of every 128");
    pose(&softmax_operation, FORMAT_BF16, MOST, NULL);
    divide_by(sum_of(0, 65536));
    expect("too-many-partials", "columns 65536 to 69999");
}

static void wrong_sums(void **state) {
    (void)state;
    pose(&softmax_operation, FORMAT_F32, 3, VALUES(-2, -1, 0));
    divide_by(3);
    expect("not-rescaled", "1 lane took 1 column");
    divide_by(dtype_round(FORMAT_BF16, sum_of(0, 3)));
    expect("narrow-sum", "16-bit");
    divide_by(sum_of(0, 3) + 1e-4);
    expect("sum-offset", "0.0001 too large");
    /* The bound is about 7 * 2^-24 a step, and 16 lanes take 32 + 4096 / 16 steps. */
    pose(&softmax_operation, FORMAT_F32, 4096, NULL);
    divide_by(sum_of(0, 4096) * (1 + 1e-4));
    expect("deep-sum", "lanes=16");
    memset(x, 0, sizeof x);
    pose(&softmax_operation, FORMAT_F16, 65520, x);
    give_all(0);
    expect("sum-overflow", "65520 is beyond f16");
}

static void wrong_elements(void **state) {
    (void)state;
    pose(&softmax_operation, FORMAT_BF16, 64, NULL);
    const double sum = sum_of(0, 64);
    for (size_t i = 0; i < 64; i++) {
        set_bits(&row, "y", i, dtype_encode(FORMAT_F32, exp(x[i]) / sum) >> 16);
    }
    expect("truncation", "bf16");
    double max = -INFINITY;
    for (size_t i = 0; i < 64; i++) {
        max = fmax(max, x[i]);
    }
    for (size_t i = 0; i < 64; i++) {
        y[i] = dtype_round(FORMAT_BF16, exp(x[i] - max)) * exp(max) / sum;
    }
    put("y", y);
    expect("double-rounding", "accuracy=staged");
    pose(&softmax_operation, FORMAT_F16, 2, VALUES(0, -12));
    put("y", VALUES(1, 0));
    expect("subnormals", "f16");
    pose(&softmax_operation, FORMAT_F32, 3, VALUES(0, -17, -30));
    put("y", VALUES(1, exp(-17), 0));
    expect("exp-cutoff", "30 or more");
    put("y", VALUES(1, exp(-17) * 1.0001, exp(-30) * 0.9999));
    expect("crude-exp", "exponential");
    put("y", VALUES(1, exp(-17) * (1 + 0x1p-22), exp(-30)));
    claim.accuracy = ACCURACY_WIDE;
    expect("looser-class", "meets precise, not wide");
}

static void softmax_of(double change(double)) {
    double sum = 0;
    for (size_t i = 0; i < row.columns; i++) {
        sum += y[i] = exp(change(x[i]));
    }
    for (size_t i = 0; i < row.columns; i++) {
        y[i] /= sum;
    }
    put("y", y);
}

static double without_log2e(double value) {
    return value * M_LN2;
}

static double with_short_log2e(double value) {
    return value * 1.443 * M_LN2;
}

static double through_f16(double value) {
    return dtype_round(FORMAT_F16, value);
}

static double clamped(double value) {
    return fmax(value, -20);
}

static void changed_elements(void **state) {
    (void)state;
    pose(&softmax_operation, FORMAT_F32, 64, NULL);
    softmax_of(without_log2e);
    expect("exp-scale", "without the factor log2(e)");
    softmax_of(with_short_log2e);
    expect("exp-scale", "k = 1.00021");
    softmax_of(through_f16);
    expect("narrow-input", "rounded to f16");
    divide_by(sum_of(0, 64));
    const uint64_t held = get_bits(&row, "y", 9);
    set_bits(&row, "y", 9, get_bits(&row, "y", 13));
    set_bits(&row, "y", 13, held);
    expect("misplaced-result", "4 away");
    pose(&softmax_operation, FORMAT_BF16, 4, VALUES(0, -15, -25, -30));
    softmax_of(clamped);
    expect("result-floor", "below 2.07e-09");
}

static void logarithms(void **state) {
    (void)state;
    pose(&log_softmax_operation, FORMAT_F32, 2, VALUES(1e8, 1e8));
    give_all(0);
    expect("log-sum-added-first", "x - (m + log s)");
    pose(&log_softmax_operation, FORMAT_F16, 2, VALUES(0, -18));
    put("y", VALUES(0, -INFINITY));
    expect("log-of-softmax", "f16");
    /* A sum just beyond its bound is not the rounding of m + log s, if that is far finer. */
    pose(&log_softmax_operation, FORMAT_F32, 4096, NULL);
    for (size_t i = 0; i < 4096; i++) {
        y[i] = x[i] - log(sum_of(0, 4096)) + 3e-5;
    }
    put("y", y);
    expect("deep-sum", "lanes=");
}

static void states(void **state) {
    (void)state;
    begin(&merge_operation, FORMAT_F32, NULL, 1, 2);
    put("max_in", VALUES(-INFINITY, -INFINITY));
    put("max", VALUES(-INFINITY));
    put("sum", VALUES(NAN));
    expect("empty-state", "2 are empty");
    begin(&flash_update_operation, FORMAT_F32, NULL, 1, 1);
    put("max_in", VALUES(-1));
    put("sum_in", VALUES(3));
    put("y", VALUES(1));
    put("rescale", VALUES(exp(-1)));
    put("sum", VALUES(4));
    expect("not-rescaled", "from -1 to 0");
}

static void attention(void **state) {
    (void)state;
    begin(&merge_attention_operation, FORMAT_F32, NULL, 2, 1);
    put("x", VALUES(0, 1));
    put("lse_in", VALUES(log2(3), 0));
    put("y", VALUES(0.25));
    put("lse", VALUES(2));
    expect("log-base", "lse-base=2");
    put("x", VALUES(NAN, 1));
    put("lse_in", VALUES(-INFINITY, 2));
    put("y", VALUES(NAN));
    expect("empty-part-output", "weight of 0");
    put("lse_in", VALUES(-INFINITY, -INFINITY));
    put("y", VALUES(0));
    put("lse", VALUES(INFINITY));
    expect("empty-marker", "empty-lse=+inf");
}

static void indices(void **state) {
    (void)state;
    static const struct {
        format_id format;
        int32_t given;
        double values[4];
        const char *cause, *words;
    } rows[] = {{FORMAT_F32, 2, {5, 1, 5, 0}, "tie-rule", "ties=last"},
                {FORMAT_F32, 2, {5, 1, 5, 5}, "ties-by-reduction", "ties=any"},
                {FORMAT_F16, 0, {-3, -1, -2, -2}, "argmax-start", "such as 0"},
                {FORMAT_F32, 3, {3, NAN, 1, 5}, "argmax-nan", "nan=skipped"},
                {FORMAT_F32, -1, {3, NAN, 1, 5}, "argmax-nan", "sentinel -1"},
                {FORMAT_F32, 1, {-0.0, 0, -1, -1}, "compares-bits", "+0 beats -0"},
                {FORMAT_F32, 2, {-2, -1, -5, -3}, "compares-bits", "signed integers"},
                {FORMAT_F32, 1, {0, 1, 1.002, 0}, "compares-rounded", "bf16"},
                {FORMAT_F32, 0, {0, FLT_TRUE_MIN, -1, -1}, "subnormals", "subnormals=flush"},
                {FORMAT_F32, 2, {1, 2, 3, 4}, "dropped-element", "column 3"},
                {FORMAT_F32, 2, {3, 4, 1, 2}, "unknown", "no known cause"},
                {FORMAT_F32, 7, {3, 4, 1, 2}, "unknown", "no known cause"}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        pose(&argmax_operation, rows[i].format, 4, rows[i].values);
        set_bits(&row, "y", 0, (uint64_t)rows[i].given);
        expect(rows[i].cause, rows[i].words);
    }
    pose(&argmax_operation, FORMAT_BF16, 300, NULL);
    set_x(257, 1);
    set_bits(&row, "y", 0, 256);
    expect("index-through-float", "257 rounded to bf16");
}

static void near_misses_are_unknown(void **state) {
    (void)state;
    /* An argument clamped at -80. Without column 0 the sum would underflow, and fit anything. */
    pose(&softmax_operation, FORMAT_F32, 2, VALUES(0, -88.9));
    put("y", VALUES(1, exp(-80)));
    assert_string_equal(diagnosed(), "unknown");
    pose(&softmax_operation, FORMAT_F32, 100, NULL);
    give_all(NAN); /* with no -inf and no large value to blame */
    assert_string_equal(diagnosed(), "unknown");
    set_x(99, 2);
    divide_by(sum_of(0, 99) + 0.1 * exp(2)); /* most of a term is missing */
    assert_string_equal(diagnosed(), "unknown");
    divide_by(sum_of(0, 99)); /* all of it, but an element is wrong besides */
    y[7] *= 1.5;
    put("y", y);
    assert_string_equal(diagnosed(), "unknown");
    pose(&softmax_operation, FORMAT_F32, 3, VALUES(0, -20, -30)); /* the zero is not the smallest */
    put("y", VALUES(1, 0, exp(-30)));
    assert_string_equal(diagnosed(), "unknown");
    pose(&softmax_operation, FORMAT_F32, 3, VALUES(-INFINITY, 1, 2)); /* NaN, but not throughout */
    put("y", VALUES(0, NAN, 0.5));
    assert_string_equal(diagnosed(), "unknown");
}

/* A wrong factor or a wrong element, drawn at random, has no cause for a hypothesis to find. */
static void random_damage_is_seldom_named(void **state) {
    (void)state;
    enum { TRIES = 600 };
    random_stream draw = {1};
    int named = 0;
    for (int i = 0; i < TRIES; i++) {
        const size_t columns = 8 + random_below(&draw, 600);
        const double factor =
            exp((i % 4 < 2 ? 1 : -1) * (0.1 + (double)random_below(&draw, 9973) / 9973));
        pose(&softmax_operation, (format_id)(i % DTYPE_COUNT), columns, NULL);
        divide_by(sum_of(0, columns) * (i % 2 == 0 ? factor : 1));
        y[random_below(&draw, columns)] *= i % 2 == 0 ? 1 : factor;
        put("y", y);
        named += strcmp(diagnosed(), "unknown") != 0;
    }
    assert_in_range(named, 0, TRIES / 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(special_values),
                                       cmocka_unit_test(wrong_maxima),
                                       cmocka_unit_test(wrong_terms),
                                       cmocka_unit_test(wrong_sums),
                                       cmocka_unit_test(wrong_elements),
                                       cmocka_unit_test(changed_elements),
                                       cmocka_unit_test(logarithms),
                                       cmocka_unit_test(states),
                                       cmocka_unit_test(attention),
                                       cmocka_unit_test(indices),
                                       cmocka_unit_test(near_misses_are_unknown),
                                       cmocka_unit_test(random_damage_is_seldom_named)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    batch_free(&row);
    return failed;
}
