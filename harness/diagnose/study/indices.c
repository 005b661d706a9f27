/* Which index comes first for the simplest rows: those with one peak, and those of equal values. */
#include "harness/diagnose/study/sum_probe.h"

#include "harness/base/text.h"

enum { LEAST_WIDTH = 19 };

static void tell_peaks(lab *on, size_t width) {
    const size_t columns[] = {0, 1, width / 3, width - 2, width - 1};
    enum { COUNT = sizeof columns / sizeof *columns };
    char asked[80] = "", given[120] = "";
    size_t wrong = 0;
    for (size_t i = 0; i < COUNT; i++) {
        const reading read = sum_probe(on, width, columns[i], 2, 1);
        if (read.result == UNTRIED) {
            return;
        }
        wrong += read.index != (int64_t)columns[i];
        text_append(asked, sizeof asked, "%s%zu", i > 0 ? ", " : "", columns[i]);
        text_append(given, sizeof given, "%s%lld", i > 0 ? ", " : "", (long long)read.index);
    }
    if (wrong > 1) {
        lab_note(on, "computes", "A lone peak in column %s of %s gives index %s, in turn.", asked,
                 lab_number(width).text, given);
    }
}

/* A rule for ties, or the order of a reduction, goes by places alone. */
static void tell_ties(lab *on, size_t width) {
    const reading above = sum_probe(on, width, 0, 1, 1), below = sum_probe(on, width, 0, -1, -1);
    if (above.result != UNTRIED && below.result != UNTRIED && above.index != below.index) {
        on->is_refuted[CAUSE_TIE_RULE] = on->is_refuted[CAUSE_TIES_BY_REDUCTION] = true;
        lab_note(on, "computes",
                 "Of %s equal values, index %lld is given if they are 1, and %lld if they are -1.",
                 lab_number(width).text, (long long)above.index, (long long)below.index);
    }
}

void indices_measure(lab *on) {
    const size_t own = on->row.columns;
    const size_t width = own < LEAST_WIDTH && lab_serves(on, LEAST_WIDTH) ? LEAST_WIDTH : own;
    if (width > 5 && !lab_blames_columns(on)) {
        tell_peaks(on, width);
    }
    tell_ties(on, width);
}
