/* The call that a plugin gets: its named tensors, and the released fields that say the same. */
#include "harness/run/layout.h"
#include "tests/harness/judge/support.h"

static void check_call(const contract *claim, size_t columns, unsigned placement) {
    const operation *op = claim->kind.op;
    const batch sizes = {.kind = claim->kind,
                         .rows = 3,
                         .parts = operation_has(op, OP_PARTS) ? 2 : 1,
                         .columns = columns};
    const layout plan = layout_plan(&sizes, claim, placement, true);
    char places[BUFFER_COUNT];
    void *addresses[BUFFER_COUNT];
    for (size_t i = 0; i < BUFFER_COUNT; i++) {
        addresses[i] = &places[i];
    }
    plugin_call made;
    call_make(&made, &plan.call, addresses, NULL);
    FOR_TENSORS(tensor, &sizes) {
        const rowcert_tensor *found = rowcert_find_tensor(&made.call, op->tensors[tensor].name);
        assert_non_null(found);
        assert_ptr_equal(found->data, &places[tensor]);
        assert_string_equal(found->dtype, dtypes[signature_format(&claim->kind, tensor)].name);
        assert_int_equal(found->shape[0], sizes.rows);
        if (tensor_has_axis(op, tensor, AXIS_COLUMNS)) {
            /* One stride serves max_in and sum_in, whose elements differ in size. */
            assert_int_equal(found->strides[0],
                             tensor < op->first_output ? made.call.stride : made.call.y_stride);
            assert_int_equal(found->shape[found->rank - 1], columns);
            const int64_t bytes =
                found->strides[0] * dtypes[signature_format(&claim->kind, tensor)].bytes;
            assert_true(placement == 0 || bytes % 16 == 0);
        }
    }
    assert_null(rowcert_find_tensor(&made.call, "tile_max"));
    assert_null(rowcert_find_parameter(&made.call, "x"));
}

static void named_tensors_agree_with_the_released_strides(void **state) {
    (void)state;
    FOR_OPERATIONS(op) {
        if (op->query != NULL || operation_has(op, OP_GRADIENT | OP_ELEMENTS)) {
            continue; /* The released fields describe rows of x and y alone. */
        }
        const contract claim = declared(op, FORMAT_BF16, "strided alignment=16");
        for (size_t columns = 1; columns < 40; columns++) {
            check_call(&claim, columns, 0);
            check_call(&claim, columns, PLACED_STRIDED);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(named_tensors_agree_with_the_released_strides)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
