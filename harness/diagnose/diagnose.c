#include "harness/diagnose/diagnose.h"

/* Both leave the diagnosis as case_result_set() made it: "unknown", with no reproducer. */

bool diagnose_row(diagnosis *found, const contract *claim, const batch *row, reason *why) {
    (void)found, (void)claim;
    return row->rows == 1 || reason_set(why, "a diagnosis takes one row");
}

bool diagnose_keep_row(diagnosis *found, const char *kernel, const contract *claim,
                       const batch *row, reason *why) {
    (void)kernel;
    return diagnose_row(found, claim, row, why);
}
