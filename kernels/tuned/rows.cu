/* The operations that rewrite a row, and which design takes which width. */
#include "kernels/tuned/long_rows.cuh"
#include "kernels/tuned/narrow_rows.cuh"
#include "kernels/tuned/short_rows.cuh"

namespace tuned {
namespace {

constexpr int NARROW_COLUMNS = 156;

template <typename Op> const char *launch_rows(const rowcert_work &work, const Op &op) {
    using T = typename Op::element;
    bool is_dense = op.output.stride == work.columns;
    for (const rowcert_input &input : op.inputs) {
        if (!aligned_alike<T>(work, input, op.output)) {
            return rowcert_not_served;
        }
        is_dense = is_dense && input.stride == work.columns;
    }
    const int64_t vectors = work.columns / vector<T>::size;
    const bool is_whole = whole_vectors<T>(work, op.inputs[0]);
    const bool fills_lanes = is_whole && 3 * vectors > 2 << lane_bits_for(vectors);
    if (is_dense && work.columns >= RUNS[0] && work.columns <= NARROW_COLUMNS && !fills_lanes) {
        return launch_narrow_rows(work, op);
    }
    return vectors <= 16 && is_whole ? launch_short_rows<1, 2, false>(work, op)
           : vectors <= 32           ? launch_short_rows<2, 1, true>(work, op)
           : vectors <= 128          ? launch_short_rows<4, 1, true>(work, op)
                                     : launch_long_rows(work, op);
}

template <typename T, typename... Inputs>
softmax<T, sizeof...(Inputs)> tensors_of(const rowcert_work &work, rowcert_output output,
                                         Inputs... inputs) {
    return {int(work.rows),
            int(work.columns),
            {inputs...},
            output,
            (work.rules & ROWCERT_MASKED_ROW_ZERO) != 0};
}

} // namespace
} // namespace tuned

const char *rowcert_launch_softmax(rowcert_work work, rowcert_output y, rowcert_input x) {
    using namespace tuned;
    return with_element(work, [&](auto element) {
        return launch_rows(work, tensors_of<decltype(element)>(work, y, x));
    });
}

const char *rowcert_launch_log_softmax(rowcert_work work, rowcert_output y, rowcert_input x) {
    using namespace tuned;
    return with_element(work, [&](auto element) {
        using T = decltype(element);
        return launch_rows(work, log_softmax<T>{tensors_of<T>(work, y, x)});
    });
}

const char *rowcert_launch_biased_softmax(rowcert_work work, rowcert_output y, rowcert_input x,
                                          float scale, rowcert_input bias) {
    using namespace tuned;
    return with_element(work, [&](auto element) {
        using T = decltype(element);
        return scale > 0
                   ? launch_rows(work, biased_softmax<T>{tensors_of<T>(work, y, x, bias), scale})
                   : rowcert_not_served;
    });
}

const char *rowcert_launch_softmax_backward(rowcert_work work, rowcert_output dx, rowcert_input y,
                                            rowcert_input dy, float scale) {
    using namespace tuned;
    return with_element(work, [&](auto element) {
        using T = decltype(element);
        return launch_rows(work, softmax_backward<T>{tensors_of<T>(work, dx, y, dy), scale});
    });
}

const char *rowcert_launch_cross_entropy(rowcert_work work, float *loss, rowcert_output dx,
                                         rowcert_input x, const int64_t *target,
                                         int64_t ignore_index) {
    using namespace tuned;
    return with_element(work, [&](auto element) {
        using T = decltype(element);
        return launch_rows(
            work, cross_entropy<T>{tensors_of<T>(work, dx, x), target, ignore_index, loss});
    });
}

const char *rowcert_launch_flash_update(rowcert_work work, rowcert_output p, rowcert_input x,
                                        rowcert_flash_state state) {
    using namespace tuned;
    return with_element(work, [&](auto element) {
        using T = decltype(element);
        return launch_rows(work, flash_update<T>{tensors_of<T>(work, p, x), state});
    });
}
