/* Which cases the suites list, for kernels that claim much or little. */
#include "tests/vectors/named.h"
#include "vectors/recipes/recipe.h"
#include "vectors/suite.h"

#include <stdlib.h>
#include <string.h>

static const widths every_width = {.multiple = 1};

static widths range(size_t first, size_t last, size_t multiple) {
    return (widths){.range_count = 1, .ranges = {{first, last}}, .multiple = multiple};
}

static case_list list_of(suite_id suite, const operation *op, const widths *served) {
    case_list list;
    assert_null(suite_list(&list, suite, &(signature){.op = op, .format = FORMAT_BF16}, served));
    return list;
}

static bool has_id(const case_list *list, const char *id) {
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->cases[i].id, id) == 0) {
            return true;
        }
    }
    return false;
}

/* The most rows that a served case of this recipe and placement has, outside chains. */
static size_t most_rows(const case_list *list, const widths *served, const recipe *method,
                        unsigned placement) {
    size_t most = 0;
    for (size_t i = 0; i < list->count; i++) {
        const case_spec *spec = &list->cases[i];
        if (spec->recipe == method && spec->placement == placement && spec->chain_steps == 0 &&
            spec->launch_rows == 0 && widths_contain(served, spec->columns) && spec->rows > most) {
            most = spec->rows;
        }
    }
    return most;
}

static void ids_are_distinct_file_names_and_each_suite_holds_the_one_before(void **state) {
    (void)state;
    FOR_OPERATIONS(op) {
        case_list smaller = {0};
        for (suite_id suite = SUITE_SMOKE; suite <= SUITE_FULL; suite++) {
            const case_list list = list_of(suite, op, &every_width);
            assert_true(list.count > smaller.count);
            for (size_t i = 0; i < list.count; i++) {
                const case_spec *spec = &list.cases[i];
                assert_int_equal(strspn(spec->id, "abcdefghijklmnopqrstuvwxyz0123456789_-"),
                                 strlen(spec->id));
                assert_true(
                    i == 0 || spec[-1].columns < spec->columns ||
                    (spec[-1].columns == spec->columns && strcmp(spec[-1].id, spec->id) < 0));
                assert_true(spec->chain_steps <= spec->columns);
                assert_true(suite != SUITE_SMOKE || spec->launch_rows == 0);
            }
            for (size_t i = 0; i < smaller.count; i++) {
                assert_true(has_id(&list, smaller.cases[i].id));
            }
            free(smaller.cases);
            smaller = list;
        }
        free(smaller.cases);
    }
}

static void check_claim(const operation *op, const widths *served) {
    const case_list smoke = list_of(SUITE_SMOKE, op, served);
    const case_list standard = list_of(SUITE_STANDARD, op, served);
    const case_list plain = list_of(SUITE_STANDARD, op, &every_width);
    for (const recipe *const *method = recipe_catalogue; *method != NULL; method++) {
        if (recipe_serves(*method, op)) {
            assert_true(most_rows(&smoke, served, *method, 0) > 0);
            assert_true(most_rows(&standard, served, *method, 0) >= (*method)->least_rows ||
                        operation_has(op, OP_PARTS));
            assert_true(most_rows(&standard, served, *method, 0) >= 2);
        }
    }
    for (size_t i = 0; i < plain.count; i++) {
        assert_true(has_id(&standard, plain.cases[i].id));
        assert_true(most_rows(&standard, served, &recipe_mixed, plain.cases[i].placement) > 0);
    }
    free(smoke.cases);
    free(standard.cases);
    free(plain.cases);
}

static void any_claim_meets_every_recipe_and_placement(void **state) {
    (void)state;
    const widths claims[] = {every_width,    range(131072, 131072, 1),  range(1, 1024, 8),
                             range(1, 1, 1), range(5001, SIZE_MAX, 96), range(77, 77, 1)};
    FOR_OPERATIONS(op) {
        for (size_t i = 0; op->query == NULL && i < sizeof claims / sizeof *claims; i++) {
            check_claim(op, &claims[i]);
        }
    }
}

static void both_sides_of_an_edge_meet_every_recipe(void **state) {
    (void)state;
    widths served = range(24, 7000, 8);
    served.edge_count = 1;
    served.edges[0] = 2500;
    const case_list list = list_of(SUITE_STANDARD, &softmax_operation, &served);
    const size_t expected[] = {24, 2496, 2504, 7000};
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++) {
        const widths one = range(expected[i], expected[i], 1);
        for (const recipe *const *method = recipe_catalogue; *method != NULL; method++) {
            assert_int_equal(most_rows(&list, &one, *method, 0) > 0,
                             recipe_serves(*method, &softmax_operation));
        }
    }
    free(list.cases);
}

static void empty_rows_come_only_when_claimed_and_defined(void **state) {
    (void)state;
    const widths from_zero = range(0, 64, 1);
    FOR_OPERATIONS(op) {
        const case_list claimed = list_of(SUITE_SMOKE, op, &from_zero);
        const case_list unclaimed = list_of(SUITE_SMOKE, op, &every_width);
        assert_int_equal(claimed.cases[0].columns == 0, operation_has(op, OP_EMPTY_ROWS));
        assert_int_equal(unclaimed.cases[0].columns, 1);
        free(claimed.cases);
        free(unclaimed.cases);
    }
}

static void a_claim_that_cannot_be_run_adds_nothing(void **state) {
    (void)state;
    const widths none = range(9, 15, 8);
    const widths too_wide[] = {range(SIZE_MAX - 1, SIZE_MAX, 1), range(1, SIZE_MAX, SIZE_MAX)};
    const signature kind = {.op = &argmax_operation};
    for (suite_id suite = 0; suite < SUITE_COUNT; suite++) {
        case_list list = list_of(suite, kind.op, &none);
        for (size_t j = 0; j < list.count; j++) {
            assert_false(widths_contain(&none, list.cases[j].columns));
        }
        free(list.cases);
        assert_ptr_equal(suite_list(&list, suite, &kind, &too_wide[0]), suite_too_wide);
        assert_ptr_equal(suite_list(&list, suite, &kind, &too_wide[1]), suite_too_wide);
    }
}

typedef struct {
    uint64_t rows, elements, columns;
} reach;

static reach reach_of(suite_id suite, const operation *op, const widths *served) {
    const case_list list = list_of(suite, op, served);
    reach most = {0};
    for (size_t i = 0; i < list.count; i++) {
        const case_spec *spec = &list.cases[i];
        if (widths_contain(served, spec->columns)) {
            const uint64_t elements = spec->launch_rows * spec->parts * spec->columns;
            most.rows = spec->launch_rows > most.rows ? spec->launch_rows : most.rows;
            most.elements = elements > most.elements ? elements : most.elements;
            most.columns = spec->columns;
            assert_true(spec->launch_rows == 0 || spec->rows % 2 == 1);
        }
    }
    free(list.cases);
    return most;
}

static void the_suites_pass_the_limits_of_grids_offsets_and_indices(void **state) {
    (void)state;
    const widths narrow = range(64, 512, 64), wide = range(131072, 131072, 1);
    FOR_OPERATIONS(op) {
        if (op->query != NULL) {
            continue; /* Attention has a plan of its own. */
        }
        assert_true(reach_of(SUITE_STANDARD, op, &narrow).rows > 65536);
        assert_true(reach_of(SUITE_HUGE, op, &wide).rows > 65536);
        assert_true(reach_of(SUITE_HUGE, op, &narrow).elements > UINT64_C(1) << 32);
        assert_true(reach_of(SUITE_STANDARD, op, &every_width).columns >=
                    (operation_has(op, OP_PARTS) ? 512 : 1000000));
    }
    assert_true(reach_of(SUITE_STANDARD, &softmax_operation, &narrow).rows / 8 > 65535);
    assert_true(reach_of(SUITE_HUGE, &argmax_operation, &every_width).columns > (1 << 24) + 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_are_distinct_file_names_and_each_suite_holds_the_one_before),
        cmocka_unit_test(any_claim_meets_every_recipe_and_placement),
        cmocka_unit_test(both_sides_of_an_edge_meet_every_recipe),
        cmocka_unit_test(empty_rows_come_only_when_claimed_and_defined),
        cmocka_unit_test(a_claim_that_cannot_be_run_adds_nothing),
        cmocka_unit_test(the_suites_pass_the_limits_of_grids_offsets_and_indices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
