#include "harness/judge/judge.h"

const char *const verdict_names[VERDICT_COUNT] = {"pass", "fail", "inconclusive", "skipped"};

const char *const failure_names[FAILURE_COUNT] = {
    "special-value", "value",         "shape",         "normalizer",   "index",
    "unwritten",     "out-of-bounds", "input-changed", "unrepeatable", "refused",
    "device-error",  "crash",         "timeout"};

bool judge_passes_over(const batch *data, slot_id slot, size_t row) {
    return slot != SLOT_SUM && batch_has(data, SLOT_SUM) &&
           dtype_is_nan(signature_format(&data->kind, SLOT_SUM), data->bits[SLOT_SUM][row]);
}

verdict_id judgement_verdict(const judgement *found) {
    if (found->failed_rows > 0) {
        return VERDICT_FAIL;
    }
    return found->inconclusive_rows > 0 ? VERDICT_INCONCLUSIVE : VERDICT_PASS;
}
