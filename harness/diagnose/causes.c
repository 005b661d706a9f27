#include "harness/diagnose/causes.h"

#include <stdarg.h>
#include <stdio.h>

const char *const cause_names[CAUSE_COUNT] = {[CAUSE_UNKNOWN] = "unknown",
                                              [CAUSE_MASKED_GROUP] = "masked-group",
                                              [CAUSE_MASKED_ROW_RULE] = "masked-row-rule",
                                              [CAUSE_FINITE_PADDING] = "finite-padding",
                                              [CAUSE_NAN_LAUNDERED] = "nan-laundered",
                                              [CAUSE_INFINITE_ROW] = "infinite-row",
                                              [CAUSE_EMPTY_STATE] = "empty-state",
                                              [CAUSE_EMPTY_PART_OUTPUT] = "empty-part-output",
                                              [CAUSE_EMPTY_MARKER] = "empty-marker",
                                              [CAUSE_FINITE_START] = "finite-start",
                                              [CAUSE_NO_MAXIMUM] = "no-maximum",
                                              [CAUSE_PARTIAL_MAXIMUM] = "partial-maximum",
                                              [CAUSE_PRESCALED] = "prescaled",
                                              [CAUSE_DROPPED] = "dropped-element",
                                              [CAUSE_COUNTED_TWICE] = "counted-twice",
                                              [CAUSE_MISSING_LANES] = "missing-lanes",
                                              [CAUSE_TOO_MANY_PARTIALS] = "too-many-partials",
                                              [CAUSE_NOT_RESCALED] = "not-rescaled",
                                              [CAUSE_DEEP_SUM] = "deep-sum",
                                              [CAUSE_NARROW_SUM] = "narrow-sum",
                                              [CAUSE_SUM_OVERFLOW] = "sum-overflow",
                                              [CAUSE_SUM_OFFSET] = "sum-offset",
                                              [CAUSE_TRUNCATION] = "truncation",
                                              [CAUSE_DOUBLE_ROUNDING] = "double-rounding",
                                              [CAUSE_SUBNORMALS] = "subnormals",
                                              [CAUSE_EXP_CUTOFF] = "exp-cutoff",
                                              [CAUSE_RESULT_FLOOR] = "result-floor",
                                              [CAUSE_EXP_SCALE] = "exp-scale",
                                              [CAUSE_CRUDE_EXP] = "crude-exp",
                                              [CAUSE_NARROW_INPUT] = "narrow-input",
                                              [CAUSE_MISPLACED] = "misplaced-result",
                                              [CAUSE_LOOSER_CLASS] = "looser-class",
                                              [CAUSE_LOG_SUM_ADDED_FIRST] = "log-sum-added-first",
                                              [CAUSE_LOG_OF_SOFTMAX] = "log-of-softmax",
                                              [CAUSE_LOG_BASE] = "log-base",
                                              [CAUSE_TIE_RULE] = "tie-rule",
                                              [CAUSE_TIES_BY_REDUCTION] = "ties-by-reduction",
                                              [CAUSE_ARGMAX_START] = "argmax-start",
                                              [CAUSE_ARGMAX_NAN] = "argmax-nan",
                                              [CAUSE_COMPARES_BITS] = "compares-bits",
                                              [CAUSE_COMPARES_ROUNDED] = "compares-rounded",
                                              [CAUSE_INDEX_THROUGH_FLOAT] = "index-through-float",
                                              [CAUSE_UNALIGNED] = "unaligned-row",
                                              [CAUSE_STRIDE] = "stride",
                                              [CAUSE_IN_PLACE] = "in-place",
                                              [CAUSE_READS_PAST_ROW] = "reads-past-row",
                                              [CAUSE_WRITES_PAST_ROW] = "writes-past-row",
                                              [CAUSE_INPUT_MODIFIED] = "input-modified",
                                              [CAUSE_ROW_LEAK] = "row-leak",
                                              [CAUSE_UNWRITTEN] = "unwritten",
                                              [CAUSE_OUTPUT_READ] = "output-read",
                                              [CAUSE_DIRTY_SCRATCH] = "dirty-scratch",
                                              [CAUSE_RACE] = "race",
                                              [CAUSE_DIVERGENT_BARRIER] = "divergent-barrier",
                                              [CAUSE_ROW_LIMIT] = "row-limit",
                                              [CAUSE_OFFSET_OVERFLOW] = "offset-overflow",
                                              [CAUSE_REFUSED] = "refused",
                                              [CAUSE_CRASH] = "crash",
                                              [CAUSE_HANG] = "hang"};

void ranking_add(ranking *list, cause_id cause, fit how, const char *format, ...) {
    if (how >= LAST_RESORT && how > list->fits[list->leader]) {
        list->leader = cause;
        va_list values;
        va_start(values, format);
        vsnprintf(list->explanation, sizeof list->explanation, format, values);
        va_end(values);
    }
    list->fits[cause] = how > list->fits[cause] ? how : list->fits[cause];
}

void ranking_keep(ranking *list, cause_id cause) {
    list->fits[cause] = list->fits[cause] == RULED_OUT ? NOT_RULED_OUT : list->fits[cause];
}

static void list_others(const char *names[OTHER_CAUSES], const ranking *list, fit least, fit most) {
    size_t count = 0;
    for (cause_id cause = CAUSE_UNKNOWN + 1; cause < CAUSE_COUNT; cause++) {
        const bool belongs = list->fits[cause] >= least && list->fits[cause] <= most;
        if (belongs && cause != list->leader && count < OTHER_CAUSES) {
            names[count++] = cause_names[cause];
        }
    }
    while (count < OTHER_CAUSES) {
        names[count++] = NULL;
    }
}

void ranking_conclude(diagnosis *found, const ranking *list) {
    snprintf(found->cause, sizeof found->cause, "%s", cause_names[list->leader]);
    snprintf(found->explanation, sizeof found->explanation, "%s",
             list->explanation[0] != '\0' ? list->explanation
                                          : "The evidence fits no known cause.");
    list_others(found->also_fits, list, FITS, CONFIRMED);
    list_others(found->not_ruled_out, list, NOT_RULED_OUT, LAST_RESORT);
}
