#include "harness/diagnose/experiment.h"

observation experiment_run(experiments *setup, const batch *inputs, size_t row,
                           launch_style style) {
    const size_range taken = setup->claim->rows;
    const size_t count = inputs->rows < taken.last ? inputs->rows : taken.last;
    size_t first = count > 0 ? row / count * count : 0;
    first = first + count > inputs->rows ? inputs->rows - count : first;
    const batch part = batch_rows(inputs, first, count);
    attempt once = {.data = batch_inputs(&part), .style = style, .status = LAUNCH_ERROR};
    observation seen = {0};
    reason unasked;
    if (!setup->is_void && batch_allocate_outputs(&once.data)) {
        launch_attempts(&once, 1, setup->subject, setup->claim, &unasked);
    }
    const launch_status status = once.status;
    setup->is_void = status == LAUNCH_SKIPPED || status == LAUNCH_ERROR ||
                     (status == LAUNCH_FAILED && once.wrong.kind == FAILURE_TIMEOUT);
    seen.stopped = status == LAUNCH_FAILED ? once.wrong : seen.stopped;
    seen.passes = status == LAUNCH_DONE;
    if (seen.passes && count > 0) {
        const batch own = batch_rows(&once.data, row - first, 1);
        seen.has_outputs = batch_repeat(&seen.row, &own, 1);
        seen.passes = judge_passes(setup->claim, &own, NULL);
        setup->is_void = !seen.has_outputs;
    }
    batch_free_outputs(&once.data);
    return seen;
}

observation experiment_run_alone(experiments *setup, const batch *inputs, size_t row,
                                 launch_style style) {
    const size_t fewest = setup->claim->rows.first;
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
    FOR_OUTPUTS(tensor, left) {
        const array one = batch_array(left, tensor), other = batch_array(right, tensor);
        for (size_t i = 0; i < one.count; i++) {
            if (!dtype_same(one.format, array_bits(one, i), array_bits(other, i))) {
                return false;
            }
        }
    }
    return true;
}
