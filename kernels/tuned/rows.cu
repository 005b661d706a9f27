/* softmax, log_softmax and flash_update: which design takes which width. */
#include "kernels/tuned/long_rows.cuh"
#include "kernels/tuned/short_rows.cuh"

namespace tuned {
namespace {

template <typename T, row_op Op>
bool launch_rows(const char **error, const rowcert_call &call, bool masked_row_zero) {
    const int64_t vectors = divide_up(call.columns, vector<T>::size);
    if (call.rows < 1 || call.rows > INT_MAX || call.columns < 1 || vectors > LONG_MOST_VECTORS ||
        !aligned_alike<T>(call)) {
        return false;
    }
    /* The arguments after Op: lanes a row, vectors a lane, rows a group, ragged. */
    const bool whole = whole_vectors<T>(call);
    const auto design = whole && vectors <= 2    ? launch_short_rows<T, Op, 2, 1, 2, false>
                        : whole && vectors <= 4  ? launch_short_rows<T, Op, 4, 1, 2, false>
                        : whole && vectors <= 8  ? launch_short_rows<T, Op, 8, 1, 2, false>
                        : whole && vectors <= 16 ? launch_short_rows<T, Op, 16, 1, 2, false>
                        : vectors <= 8           ? launch_short_rows<T, Op, 4, 2, 1, true>
                        : vectors <= 16          ? launch_short_rows<T, Op, 8, 2, 1, true>
                        : vectors <= 32          ? launch_short_rows<T, Op, 16, 2, 1, true>
                        : vectors <= 64          ? launch_short_rows<T, Op, 32, 2, 1, true>
                        : vectors <= 128         ? launch_short_rows<T, Op, 32, 4, 1, true>
                        : vectors <= 160         ? launch_short_rows<T, Op, 32, 5, 1, true>
                                                 : launch_long_rows<T, Op>;
    return design(error, call, masked_row_zero);
}

template <row_op Op>
bool serve(const char **error, const rowcert_call *call, tuned_format format, tuned_rules rules) {
    return with_element(format, [&](auto element) {
        return launch_rows<decltype(element), Op>(error, *call, rules.masked_row_zero);
    });
}

} // namespace
} // namespace tuned

bool tuned_softmax(const char **error, const rowcert_call *call, tuned_format format,
                   tuned_rules rules) {
    return tuned::serve<tuned::row_op::softmax>(error, call, format, rules);
}

bool tuned_log_softmax(const char **error, const rowcert_call *call, tuned_format format,
                       tuned_rules rules) {
    return tuned::serve<tuned::row_op::log_softmax>(error, call, format, rules);
}

bool tuned_flash_update(const char **error, const rowcert_call *call, tuned_format format,
                        tuned_rules rules) {
    return call->tile_max == nullptr &&
           tuned::serve<tuned::row_op::flash_update>(error, call, format, rules);
}
