/* The sizes at which a finding holds: what all the cases show, and the edges that a study found. */
#include "harness/base/text.h"
#include "harness/report/document.h"
#include "harness/report/sentence.h"

#include <limits.h>
#include <math.h>
#include <sys/param.h>

/* Fewer cases share a size by chance. */
enum { ENOUGH_CASES = 8 };

typedef struct {
    size_t count;
    json_int_t least, most;
    json_int_t common;   /* the largest power of two that divides them all */
    json_int_t roundest; /* and that divides any */
} spread;

/* Of the cases with that verdict whose size along the axis is from `first` to `last`. */
static spread spread_of(const json_t *cases, const char *axis, const char *verdict,
                        json_int_t first, json_int_t last) {
    spread found = {0, LLONG_MAX, 0, LLONG_MAX, 0};
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *entry = json_array_get(cases, i);
        const json_int_t size = field_count(entry, axis), unit = size & -size;
        if (field_is(entry, "verdict", verdict) && first <= size && size <= last) {
            found = (spread){found.count + 1, MIN(found.least, size), MAX(found.most, size),
                             MIN(found.common, unit), MAX(found.roundest, unit)};
        }
    }
    return found;
}

static void tell_main_axis(sentence *words, const json_t *own, const json_t *all,
                           const json_t *study, const char *axis, const char *noun) {
    const spread wrong = spread_of(own, axis, "fail", 0, LLONG_MAX);
    const json_int_t below = field_count(study, "right_up_to"),
                     top = field_count(study, "wrong_up_to");
    const json_int_t tile = field_count(study, "right_at_multiples_of");
    const json_int_t shrunk = field_count(study, "shrunk_to");
    const json_int_t least = shrunk > 0 ? MIN(shrunk, wrong.least) : wrong.least;
    const bool has_lower_edge = json_object_get(study, "wrong_from") && below < least;
    const json_int_t first = has_lower_edge ? field_count(study, "wrong_from") : least;
    const json_int_t last = MAX(wrong.most, field_count(study, "widest_wrong"));
    /* One input may pass by chance, so only the suite's cases show that a whole side is right. */
    if (has_lower_edge && below > 1) {
        const bool is_shown = spread_of(all, axis, "pass", 0, below).count > 0;
        sentence_add(words, " ", "%s %s %s.", is_shown ? "Right up to" : "It passes at",
                     phrase_number(below).text, noun);
    }
    sentence_add(words, " ", "Wrong %s %s", first < last ? "from" : "at",
                 phrase_number(first).text);
    sentence_add(words, "", first < last ? " to %s" : "%.0s", phrase_number(last).text);
    sentence_add(words, " ", "%.*s", (int)strlen(noun) - (last == 1), noun);
    if (tile > wrong.roundest) {
        sentence_add(words, ", ", "but not at multiples of %s", phrase_number(tile).text);
    } else if (wrong.count >= ENOUGH_CASES && first < last && wrong.common > 1 &&
               spread_of(all, axis, "pass", first, last).common < wrong.common) {
        sentence_add(words, ", ", "at multiples of %s alone", phrase_number(wrong.common).text);
    } else if (top == last && top < LLONG_MAX &&
               spread_of(all, axis, "pass", top + 1, LLONG_MAX).count >= ENOUGH_CASES) {
        sentence_add(words, ", ", "and right again just above");
    }
    sentence_add(words, "", ".");
}

static void tell_other_axis(sentence *words, const json_t *own, const json_t *all,
                            const char *axis) {
    const spread wrong = spread_of(own, axis, "fail", 0, LLONG_MAX);
    const size_t below = spread_of(all, axis, "pass", 0, wrong.least - 1).count;
    const size_t above =
        spread_of(all, axis, "pass", MIN(wrong.most, LLONG_MAX - 1) + 1, LLONG_MAX).count;
    const size_t within = spread_of(all, axis, "pass", wrong.least, wrong.most).count;
    /* By chance, all the failures would fall among these sizes hardly once in a million times. */
    const double share =
        (double)(wrong.count + within) / (double)(wrong.count + within + below + above);
    if (pow(share, (double)wrong.count) < 1e-6) {
        sentence_add(words, " ", "The cases that fail have %s = %s", axis,
                     phrase_number(wrong.least).text);
        sentence_add(words, "", wrong.least < wrong.most ? " to %s." : "%.0s.",
                     phrase_number(wrong.most).text);
    }
}

/* Nearly anything meets `native`, so that says nothing. */
static void tell_class(sentence *words, const json_t *own) {
    int loosest = 0;
    for (size_t i = 0; i < json_array_size(own); i++) {
        const int met = text_find(accuracy_names, field_text(json_array_get(own, i), "strictest"));
        loosest = MAX(loosest, met < 0 ? ACCURACY_NATIVE : met);
    }
    if (loosest < ACCURACY_NATIVE) {
        sentence_add(words, " ", "None of its cases fails in the class %s.",
                     accuracy_names[loosest]);
    }
}

json_t *extent_tell(const json_t *own, const json_t *all, const json_t *kernel,
                    const json_t *study) {
    const operation *op = operation_find(field_text(kernel, "op"));
    const axis_id main = op != NULL ? operation_axis(op) : AXIS_COLUMNS;
    sentence words = {0};
    /* Only narrow rows come in such numbers. */
    const bool needs_many_rows = field_count(study, "rows_right") >= 1 << 14;
    if (!needs_many_rows && (json_array_size(all) > 1 || json_object_get(study, "wrong_from"))) {
        tell_main_axis(&words, own, all, study, axis_names[main],
                       op != NULL && operation_has(op, OP_QUERIES) ? "keys" : axis_names[main]);
    }
    for (axis_id axis = AXIS_ROWS + 1; op != NULL && axis < AXIS_COUNT; axis++) {
        if (axis != main && operation_has_axis(op, axis)) {
            tell_other_axis(&words, own, all, axis_names[axis]);
        }
    }
    json_t *fact;
    FOR_EACH(fact, study, "holds") {
        sentence_add(&words, " ", "%s", text_of(fact));
    }
    const json_t *first = json_object_get(json_array_get(own, 0), "failure");
    if (strcmp(cause_counted(first), "unknown") == 0 && field_is(first, "kind", "value")) {
        tell_class(&words, own);
    }
    return sentence_end(&words);
}
