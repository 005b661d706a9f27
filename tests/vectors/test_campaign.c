/* Generated faults against the suites. Each leaves a run of columns out, or counts it twice, and
 * only in one band of widths, which the suite is not told. Each meets the cases of another seed. */
#include "tests/harness/judge/support.h"

#include "harness/judge/rules.h"
#include "vectors/operations/softmax_backward.h"
#include "vectors/random.h"
#include "vectors/suite.h"

#include <stdio.h>
#include <string.h>

enum { RUN = 32, WIDEST_BAND = 262144, WIDEST_SEARCH = 3700, MOST_PARTS = 256 };

typedef struct {
    contract claim;
    suite_id suite;
    size_t narrowest, widest; /* along the axis of the sum */
    size_t first, length;
    double extra; /* -1 drops the run, 1 doubles it, and 0 is the sound kernel */
    uint64_t seed;
    bool stages_loss;
} fault;

static void search(const fault *wrong, const batch *row) {
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < row->columns; i++) {
        const bool is_lost = wrong->extra != 0 && i - wrong->first < wrong->length;
        const double x = batch_value(row, LEADING_INPUT, i);
        const double top = best == SIZE_MAX ? 0 : batch_value(row, LEADING_INPUT, best);
        best = !is_lost && (best == SIZE_MAX || (!isnan(top) && !(x <= top))) ? i : best;
    }
    array_set_bits(batch_array(row, row->kind.op->main), 0, best);
}

static double share_of_the_run(const fault *wrong, const batch *row, const row_facts *facts) {
    const operation *op = row->kind.op;
    double sum = 0;
    for (size_t i = wrong->first; i < wrong->first + wrong->length; i++) {
        const double weight = operation_has(op, OP_WEIGHTS) ? get_value(row, "sum_in", i) : 1;
        sum += weight > 0 ? weight * exp(batch_value(row, op->logits, i) - facts->maximum) : 0;
    }
    return sum / facts->sum;
}

/* A gradient is linear in the sum of its row. */
static void go_backward(const fault *wrong, const batch *row, const row_truth *right) {
    const bool is_logarithm = backward_is_logarithmic(&row->kind);
    double off = 0;
    for (size_t i = wrong->first; wrong->extra != 0 && i < wrong->first + wrong->length; i++) {
        off += wrong->extra * get_value(row, "dy", i) * (is_logarithm ? 1 : get_value(row, "y", i));
    }
    const array y = named(row, "y"), dx = named(row, "dx");
    for (size_t i = 0; i < row->columns; i++) {
        const double weight = is_logarithm ? exp(array_value(y, i)) : array_value(y, i);
        array_set(dx, i, right->of[BACKWARD_DX].value[i] - weight * off);
    }
}

/* The true results for a sum that is off. The kernel's own roundings hide a little of that. */
static void add_up(const fault *wrong, const batch *row, oracle *truth) {
    const operation *op = row->kind.op;
    reason why;
    const row_truth *right = oracle_estimate(truth, &row->kind, 0, &why);
    assert_non_null(right);
    if (operation_has(op, OP_GRADIENT | OP_ELEMENTS)) {
        go_backward(wrong, row, right);
        return;
    }
    const double share =
        row_is_special(&right->facts) ? 0 : share_of_the_run(wrong, row, &right->facts);
    const double factor = 1 + wrong->extra * fmax(share - 0x1p-23 * (share > 0x1p-20), 0);
    FOR_OUTPUTS(tensor, row) {
        for (size_t i = 0; i < batch_width(row, tensor); i++) {
            double value = right->of[tensor].value[i];
            const double power = tensor_has_axis(op, tensor, AXIS_COLUMNS) ? -1 : 1;
            if (operation_has(op, OP_LOGARITHM) && batch_next(row, tensor + 1) == NO_TENSOR) {
                value += power * log(factor);
            } else if (tensor == op->main) {
                value *= pow(factor, power);
            }
            value = wrong->stages_loss ? dtype_round(row->kind.format, value) : value;
            array_set(batch_array(row, tensor), i, value);
        }
    }
}

static bool fails_case(const fault *wrong, const case_spec *spec) {
    batch data;
    assert_null(case_generate(&data, spec, &wrong->claim.kind, wrong->seed));
    assert_true(batch_allocate_outputs(&data));
    bool fails = false;
    for (size_t i = 0; !fails && i < data.rows; i++) {
        const batch row = batch_rows(&data, i, 1);
        oracle *truth = oracle_create(&row);
        if (signature_gives_index(&row.kind)) {
            search(wrong, &row);
        } else {
            add_up(wrong, &row, truth);
        }
        judgement found = {.failed_rows = 1, .strictest = ACCURACY_COUNT}; /* as judge_passes() */
        reason why;
        assert_true(judge_batch(&found, &wrong->claim, &row, truth, &why));
        fails = found.failed_rows > 1;
        oracle_destroy(truth);
    }
    batch_free(&data);
    return fails;
}

static bool is_caught(const fault *wrong, const case_list *list) {
    /* The hunting cases go first, only to save time. */
    for (int hunts = 1; hunts >= 0; hunts--) {
        for (const case_spec *spec = list->cases; spec < list->cases + list->count; spec++) {
            const size_t width = spec->size[operation_axis(wrong->claim.kind.op)];
            const bool is_a_hunt = strstr(spec->id, "-every-run-") ||
                                   strstr(spec->id, "-every-column-") ||
                                   strstr(spec->id, "-every-addend-");
            if (is_a_hunt == hunts && wrong->narrowest <= width && width <= wrong->widest &&
                spec->placement == 0 && spec->chain_steps == 0 && fails_case(wrong, spec)) {
                return true;
            }
        }
    }
    return false;
}

/* From 1 to `most`, as likely in one octave as in another. */
static size_t draw_size(random_stream *draw, size_t most) {
    return (size_t)pow((double)most + 1, (double)random_below(draw, 1 << 20) / (1 << 20));
}

static void draw_fault(fault *wrong, random_stream *draw) {
    const operation *op = wrong->claim.kind.op;
    const bool searches = !operation_has(op, OP_SUMS), has_parts = operation_has(op, OP_PARTS);
    const bool goes_back = operation_has(op, OP_GRADIENT | OP_ELEMENTS);
    const size_t run = wrong->suite == SUITE_FULL && !searches && !goes_back ? 1 : RUN;
    const size_t most = (has_parts ? MOST_PARTS : WIDEST_BAND) * 10 / 11;
    wrong->narrowest = RUN + draw_size(draw, most - RUN) * (random_below(draw, 2) + 1);
    wrong->narrowest =
        wrong->narrowest < most ? wrong->narrowest : most - random_below(draw, most / 2);
    wrong->widest = wrong->narrowest * 11 / 10;
    const size_t runs = wrong->narrowest / run;
    const size_t count = random_below(draw, 2) ? 1 : draw_size(draw, runs < 32 ? runs : 32);
    wrong->length = count * run;
    wrong->first = random_below(draw, runs - count + 1) * run;
    wrong->extra = searches || random_below(draw, 2) ? -1 : 1;
    wrong->seed = random_below(draw, 1 << 30);
    /* A row shows a search at one column, so on wide rows only its ends are certain. */
    if (searches && wrong->narrowest > WIDEST_SEARCH) {
        wrong->length = wrong->first % 64 == 0 ? wrong->length : SIZE_MAX / 2;
        wrong->first = wrong->first % 64 == 0 ? 0 : wrong->first;
    }
}

static size_t count_misses(suite_id suite, size_t each) {
    random_stream draw = {suite};
    size_t misses = 0, tried = 0;
    FOR_OPERATIONS(op) {
        /* tests/harness/python/ draws the faults of attention and of top-k. */
        const bool is_drawn = op->query == NULL && !operation_has(op, OP_SELECTS);
        for (format_id format = 0; format < DTYPE_COUNT && is_drawn; format++) {
            fault wrong = {.claim = declared(op, format, ""), .suite = suite};
            case_list list;
            assert_null(suite_list(&list, suite, &wrong.claim.kind, &wrong.claim.columns));
            for (size_t i = 0; i < each; i++, tried++) {
                draw_fault(&wrong, &draw);
                wrong.claim.accuracy = i % 4 == 3 ? ACCURACY_STAGED : ACCURACY_PRECISE;
                wrong.stages_loss = i % 8 == 3 && operation_has(op, OP_LOGARITHM | OP_GRADIENT);
                if (!is_caught(&wrong, &list)) {
                    misses++;
                    printf("missed: %s %s, widths %zu to %zu, %zu from %zu, %+g\n", op->name,
                           dtypes[format].name, wrong.narrowest, wrong.widest, wrong.length,
                           wrong.first, wrong.extra);
                }
            }
            const fault sound = {wrong.claim,      suite, 200, 300, 0, RUN, 0, wrong.seed,
                                 wrong.stages_loss};
            assert_false(is_caught(&sound, &list));
            free(list.cases);
        }
    }
    printf("%s: %zu of %zu faults caught\n", suite_names[suite], tried - misses, tried);
    return misses;
}

static void standard_catches_any_run_in_any_band(void **state) {
    (void)state;
    assert_int_equal(count_misses(SUITE_STANDARD, 100), 0);
}

static void full_catches_any_column_in_any_band(void **state) {
    (void)state;
    assert_int_equal(count_misses(SUITE_FULL, 25), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(standard_catches_any_run_in_any_band),
        cmocka_unit_test(full_catches_any_column_in_any_band),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
