#include "harness/judge/judgement.h"

const char *const verdict_names[VERDICT_COUNT] = {"pass", "fail", "inconclusive", "skipped"};

const char *const failure_names[FAILURE_COUNT] = {
    "special-value", "value",         "shape",         "normalizer",   "index",
    "unwritten",     "out-of-bounds", "input-changed", "unrepeatable", "refused",
    "device-error",  "crash",         "timeout"};

verdict_id judgement_verdict(const judgement *found) {
    if (found->failed_rows > 0) {
        return VERDICT_FAIL;
    }
    if (found->unclaimed_rows > 0) {
        return VERDICT_SKIPPED;
    }
    return found->inconclusive_rows > 0 ? VERDICT_INCONCLUSIVE : VERDICT_PASS;
}
