#include "harness/diagnose/experiment.h"

#include "harness/diagnose/failed_row.h"

observation experiment_run(experiments *setup, const batch *inputs, size_t row,
                           launch_style style) {
    const size_range taken = setup->subject->claim->rows;
    const size_t count = inputs->rows < taken.last ? inputs->rows : taken.last;
    size_t first = count > 0 ? row / count * count : 0;
    first = first + count > inputs->rows ? inputs->rows - count : first;
    const batch part = batch_rows(inputs, first, count);
    attempt once = {.data = batch_inputs(&part), .style = style, .status = LAUNCH_ERROR};
    observation seen = {0};
    reason unasked;
    if (!setup->is_void && batch_allocate_outputs(&once.data)) {
        launch_attempts(&once, 1, setup->subject, &unasked);
    }
    const launch_status status = once.status;
    setup->is_void = status == LAUNCH_SKIPPED || status == LAUNCH_ERROR ||
                     (status == LAUNCH_FAILED && once.wrong.kind == FAILURE_TIMEOUT);
    seen.passes = status == LAUNCH_DONE;
    if (seen.passes && count > 0) {
        const batch own = batch_rows(&once.data, row - first, 1);
        seen.has_outputs = batch_repeat(&seen.row, &own, 1);
        seen.passes = judge_passes(setup->subject->claim, &own, NULL);
        setup->is_void = !seen.has_outputs;
    }
    batch_free_outputs(&once.data);
    return seen;
}

observation experiment_run_alone(experiments *setup, const batch *inputs, size_t row,
                                 launch_style style) {
    const size_t fewest = setup->subject->claim->rows.first;
    const batch all = batch_inputs(inputs);
    const batch one = batch_rows(&all, row, 1);
    batch copies;
    setup->is_void = !batch_repeat(&copies, &one, fewest > 1 ? fewest : 1) || setup->is_void;
    const observation seen =
        setup->is_void ? (observation){0} : experiment_run(setup, &copies, 0, style);
    batch_free(&copies);
    return seen;
}

bool observation_passes(observation seen) {
    batch_free(&seen.row);
    return seen.passes;
}

bool outputs_agree(const batch *left, const batch *right) {
    const bool are_indices = operations[left->kind.op].y_is_index;
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        const format_id format = signature_format(&left->kind, slot);
        for (size_t i = 0; i < batch_width(left, slot); i++) {
            const uint32_t one = left->bits[slot][i];
            const uint32_t other = right->bits[slot][i];
            if (one != other &&
                (are_indices || !dtype_is_nan(format, one) || !dtype_is_nan(format, other))) {
                return false;
            }
        }
    }
    return true;
}
