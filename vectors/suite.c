#include "vectors/suite.h"

#include "vectors/plan.h"

#include <stdlib.h>
#include <string.h>

const char *const suite_names[SUITE_COUNT + 1] = {"smoke", "standard", "full", "huge", NULL};

const char suite_too_wide[] = "a suite's rows have at most 33,554,432 columns (2^25), and the "
                              "kernel claims a range of widths that starts beyond that";

const char *suite_digest(void) {
    return MANIFEST_SHA256;
}

static int narrowest_first(const void *left_case, const void *right_case) {
    const case_spec *left = left_case, *right = right_case;
    if (left->columns != right->columns) {
        return left->columns < right->columns ? -1 : 1;
    }
    return strcmp(left->id, right->id);
}

static bool reaches_every_range(const widths *served) {
    bool reaches = served->multiple <= WIDEST_ROW;
    for (size_t i = 0; reaches && i < served->range_count; i++) {
        reaches = served->ranges[i].first <= WIDEST_ROW / served->multiple * served->multiple;
    }
    return reaches;
}

const char *suite_list(case_list *list, suite_id suite, const signature *kind,
                       const widths *served) {
    *list = (case_list){0};
    if (!reaches_every_range(served)) {
        return suite_too_wide;
    }
    planner plan = {.suite = suite, .op = kind->op, .kind = *kind, .served = served};
    plan_suite(&plan);
    if (plan.out_of_memory) {
        free(plan.list.cases);
        return "out of memory";
    }
    if (plan.list.count > 0) {
        qsort(plan.list.cases, plan.list.count, sizeof *plan.list.cases, narrowest_first);
    }
    *list = plan.list;
    return NULL;
}
