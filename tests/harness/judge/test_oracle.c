/* The estimate in doubles against the reference, on the suites' own rows. */
#include "tests/harness/judge/support.h"

#include "harness/judge/check.h"
#include "harness/judge/view.h"
#include "vectors/random.h"
#include "vectors/suite.h"

#include <string.h>

enum { MOST_VALUES_A_ROW = 600 };
static size_t rows_a_case = 6;

typedef void row_test(const contract *claim, batch *row, random_stream *draw);

static void for_rows_of(const contract *claim, row_test *test) {
    case_list list;
    random_stream draw = {1};
    assert_null(suite_list(&list, SUITE_SMOKE, &claim->kind, &claim->columns));
    for (size_t i = 0; i < list.count; i++) {
        const case_spec *spec = &list.cases[i];
        if (spec->columns == 0 ||
            spec->columns * (spec->dim > 0 ? 8 : spec->parts) > MOST_VALUES_A_ROW) {
            continue;
        }
        batch data;
        assert_null(case_generate(&data, spec, &claim->kind, 0));
        assert_true(batch_allocate_outputs(&data));
        for (size_t n = 0; n < rows_a_case && n < data.rows; n++) {
            batch row = batch_rows(&data, random_below(&draw, data.rows), 1);
            contract own = *claim;
            if (batch_queries(&row) > 0) {
                row = row.kind.op->query(&row, random_below(&draw, batch_queries(&row)));
                own.kind = row.kind;
            }
            set_golden(&row);
            test(&own, &row, &draw);
        }
        batch_free(&data);
    }
    free(list.cases);
}

static void for_every_row(row_test *test) {
    static const char *const variants[DTYPE_COUNT] = {
        "lse-base=2 masked-row=zero tile-max subnormals=keep",
        "state=storage empty-lse=+inf subnormals=keep", "subnormals=keep", "subnormals=keep"};
    static const char *const fused[DTYPE_COUNT] = {
        "takes=scale,softcap,bias,slope,mask,lengths,sink bias-dtype=f32 subnormals=keep",
        "takes=scale,mask mask-fill=-10000 fill=adds out-dtype=f32 subnormals=keep",
        "takes=scale,bias,sink scales=any out-dtype=bf16 subnormals=keep",
        "takes=scale,softcap,bias,lengths cap-after=bias subnormals=keep"};
    FOR_OPERATIONS(op) {
        for (format_id format = 0; rules_of(op)->judge == NULL && format < DTYPE_COUNT; format++) {
            contract claim = declared(op, format, variants[format]);
            claim.columns.dims = (size_list){1, {{5, 5}}};
            for_rows_of(&claim, test);
            if (op->stage != 0) {
                claim = declared(op, format, fused[format]);
                claim.columns.dims = (size_list){1, {{3, 3}}};
                for_rows_of(&claim, test);
            }
        }
    }
}

static void check_margin(const contract *claim, batch *row, random_stream *draw) {
    (void)draw;
    reason why;
    oracle *truth = oracle_create(row);
    const row_truth *estimate = oracle_estimate(truth, &claim->kind, 0, &why);
    const row_truth *exact = oracle_reference(truth, &claim->kind, 0, &why);
    if (estimate == NULL || exact == NULL) {
        fail_msg("%s", why.text);
        return;
    }
    const arithmetic steps = arithmetic_of(ACCURACY_EXACT, claim, 0);
    FOR_OUTPUTS(tensor, row) {
        const output_truth *quick = &estimate->of[tensor];
        for (size_t i = 0; i < batch_width(row, tensor); i++) {
            const long double value = truth_at(&exact->of[tensor], i), near = truth_at(quick, i);
            const long double scale =
                (quick->magnitude != NULL ? quick->magnitude[i] : fabsl(value)) +
                (tensor == claim->kind.op->maximum && row_doubts_its_logits(&estimate->facts));
            /* Half of the margin is kept for the judge's own roundings. The reference gives a tiny
             * logarithm within an absolute 2^-200. */
            assert_true(rules_of(claim->kind.op)->bound(tensor, &steps, &exact->facts).expect ==
                            EXPECT_NOTHING ||
                        near == value || (isnan(value) && isnan(near)) ||
                        estimate->margin == INFINITY ||
                        fabsl(near - value) <= estimate->margin / 2 * scale + 0x1p-200);
        }
    }
    oracle_destroy(truth);
}

static void estimates_stay_within_their_margin(void **state) {
    (void)state;
    for_every_row(check_margin);
}

static void check_rounded(const contract *claim, batch *row, random_stream *draw) {
    (void)draw;
    reason why;
    oracle *truth = oracle_create(row);
    const row_truth *rounded = oracle_rounded(truth, &claim->kind, 0, &why);
    if (rounded == NULL) {
        fail_msg("%s", why.text);
        return;
    }
    FOR_OUTPUTS(tensor, row) {
        for (size_t i = 0; i < batch_width(row, tensor); i++) {
            const double golden = batch_value(row, tensor, i);
            const double given = array_value(rounded->of[tensor].rounded, i);
            assert_true(given == golden || (isnan(given) && isnan(golden)));
        }
    }
    oracle_destroy(truth);
}

static void asking_only_about_doubtful_columns_gives_the_golden_bits(void **state) {
    (void)state;
    for_every_row(check_rounded);
}

static void check_golden(const contract *claim, batch *row, random_stream *draw) {
    (void)draw;
    for (accuracy_id accuracy = 0; accuracy < ACCURACY_COUNT; accuracy++) {
        contract each = *claim;
        each.accuracy = accuracy;
        const judgement found = judged(&each, row);
        assert_int_equal(found.failed_rows, 0);
        const bool cancels = row->is_one_query || operation_has(row->kind.op, OP_GRADIENT);
        if (cancels && accuracy > ACCURACY_EXACT) { /* the figures are then the estimate's */
            /* For f64 the looser classes are the same. */
            assert_true(found.strictest <= ACCURACY_PRECISE || row->kind.format == FORMAT_F64);
            continue;
        }
        assert_int_equal(found.strictest, ACCURACY_EXACT);
        assert_int_equal(found.figures.correctly_rounded, found.figures.elements);
        assert_true(found.figures.max_ulp <= 0.5);
        assert_true(accuracy > ACCURACY_PRECISE || found.inconclusive_rows == 0);
    }
}

static void golden_values_meet_every_class(void **state) {
    (void)state;
    for_every_row(check_golden);
}

/* The view lasts until the next call. */
static output_view reference_view(const contract *claim, const batch *row, tensor_id tensor,
                                  oracle *truth) {
    static double got[MOST_TENSORS][MOST_VALUES_A_ROW], values[4 * MOST_VALUES_A_ROW];
    static rebased_truth rebased = {.values = values};
    reason why;
    const row_truth *exact = oracle_reference(truth, &claim->kind, 0, &why);
    viewed_row viewed = {.claim = claim, .data = *row};
    FOR_OUTPUTS(output, row) {
        viewed.got[output] = got[output];
    }
    view_decode(&viewed, exact);
    return view_of(&viewed, view_rebase(&rebased, &viewed, exact), claim->accuracy, tensor);
}

/* The verdict on one output with the reference's values alone. */
static bool reference_fails(const contract *claim, const batch *row, tensor_id tensor,
                            oracle *truth) {
    const output_view view = reference_view(claim, row, tensor, truth);
    return check_output(&view, MARGIN_LOOSENS).fails;
}

static size_t edges_found, refusals_asked[2], refusals[2]; /* the second for fine results */

/* Whether the slack that the decision is given is more than 2^-12 of an ULP. */
static bool is_fine(const output_view *view) {
    bool found = view->format == FORMAT_F64;
    for (size_t i = 0; view->truth->magnitude != NULL && i < view->truth->count; i++) {
        found |= view->got[i] != view->truth->value[i] &&
                 dtype_ulp(view->format, view->got[i]) < 0x1p-36 * view->truth->magnitude[i];
    }
    return found;
}

/* What passes the estimate must pass the proved decision, or the judge gives no verdict. What is
 * just outside the bound is put to that decision alone. */
static void assert_proof_agrees(const contract *claim, const batch *row, oracle *truth,
                                array result, uint64_t bits, bool fails) {
    contract proved = *claim;
    proved.by_reference = true;
    judgement found = {0};
    reason why;
    array_fill(result, bits);
    assert_true(judge_batch(&found, &proved, row, truth, &why));
    assert_int_equal(found.failed_rows, fails);
    const output_view view = reference_view(claim, row, claim->kind.op->main, truth);
    if (fails && bound_is_conclusive(&view.limit) && claim->accuracy != ACCURACY_WIDE) {
        const output_verdict verdict = check_output(&view, MARGIN_LOOSENS);
        const bool is_of_the_bound = verdict.kind != FAILURE_SPECIAL && !verdict.is_impossible;
        refusals_asked[is_fine(&view)] += is_of_the_bound;
        refusals[is_fine(&view)] +=
            is_of_the_bound && !check_by_proof(&view, isnan(verdict.factor) ? 1 : verdict.factor);
    }
}

/* Bisects one result to the last value that passes, asking both paths on the way. Each class must
 * reach at least as far as the one before. */
static void check_edge(const contract *claim, batch *row, random_stream *draw) {
    const tensor_id tensor = claim->kind.op->main;
    const dtype *type = &dtypes[signature_format(&claim->kind, tensor)];
    const array result =
        array_slice(batch_array(row, tensor), random_below(draw, batch_width(row, tensor)), 1);
    const uint64_t sign = array_bits(result, 0) & type->sign;
    int64_t passing = (int64_t)(array_bits(result, 0) - sign);
    const int64_t far = random_below(draw, 2) == 0 ? -1 : (int64_t)type->infinity;
    oracle *truth = oracle_create(row);
    contract each = *claim;
    for (each.accuracy = 0; passing < (int64_t)type->infinity && each.accuracy < ACCURACY_COUNT;
         each.accuracy++) {
        array_fill(result, sign | (uint64_t)passing);
        assert_false(reference_fails(&each, row, tensor, truth));
        int64_t failing = far;
        while (llabs(failing - passing) > 1) {
            const int64_t middle = passing + (failing - passing) / 2;
            array_fill(result, sign | (uint64_t)middle);
            judgement found = {.failed_rows = middle % 2}; /* a later failure takes another path */
            reason why;
            assert_true(judge_batch(&found, &each, row, truth, &why));
            const bool fails = found.failed_rows > (uint64_t)middle % 2;
            assert_int_equal(fails, reference_fails(&each, row, tensor, truth));
            *(fails ? &failing : &passing) = middle;
        }
        assert_proof_agrees(&each, row, truth, result, sign | (uint64_t)passing, false);
        if (failing != far) {
            assert_proof_agrees(&each, row, truth, result, sign | (uint64_t)failing, true);
        }
        edges_found += failing != far;
    }
    oracle_destroy(truth);
}

static void both_paths_agree_next_to_the_bound_and_classes_nest(void **state) {
    (void)state;
    for_every_row(check_edge);
    assert_true(edges_found > 5000);
    assert_true(refusals_asked[0] > 5000 && refusals_asked[1] > 5000);
    assert_int_equal(refusals[0], refusals_asked[0]);
    /* The decision is given a slack of 2^-57, which is up to a sixteenth of an f64's ULP. */
    assert_true(refusals[1] > refusals_asked[1] * 7 / 8);
}

int main(int count, char **arguments) {
    if (count < 2 || strcmp(arguments[1], "slow") != 0) {
        rows_a_case = 1;
        cmocka_set_skip_filter("both_paths_*"); /* its shares need the whole sample */
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(estimates_stay_within_their_margin),
        cmocka_unit_test(asking_only_about_doubtful_columns_gives_the_golden_bits),
        cmocka_unit_test(golden_values_meet_every_class),
        cmocka_unit_test(both_paths_agree_next_to_the_bound_and_classes_nest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
