/* One fault can look like several: a case is often explained by more than one cause, and its own
 * evidence cannot choose. The other cases of the kernel can. */
#include "harness/base/text.h"
#include "harness/report/document.h"

static json_t *failure_of(const json_t *cases, size_t i) {
    return json_object_get(json_array_get(cases, i), "failure");
}

static bool lists(const json_t *wrong, const char *key, const char *cause) {
    const json_t *others = json_object_get(wrong, key);
    for (size_t i = 0; i < json_array_size(others); i++) {
        if (strcmp(text_of(json_array_get(others, i)), cause) == 0) {
            return true;
        }
    }
    return false;
}

/* These admit a range of errors, so they fit some rows of nearly any fault. */
static const char *const lenient[] = {"prescaled", "deep-sum",      "narrow-sum",   "crude-exp",
                                      "f32-step",  "slack-maximum", "looser-class", NULL};

/* For each cause that some case names: the cases that it fits, and then those that name it. A
 * lenient cause gains nothing from wrong numbers that an exact one explains. */
static json_t *support_of(const json_t *cases) {
    const json_int_t fitting = (json_int_t)json_array_size(cases) + 1;
    json_t *support = json_object();
    bool made = support != NULL;
    for (size_t i = 0; made && i < json_array_size(cases); i++) {
        const char *cause = field_text(failure_of(cases, i), "cause");
        if (*cause && strcmp(cause, "unknown") != 0) {
            made =
                field_put(support, cause, json_integer(field_count(support, cause) + fitting + 1));
        }
    }
    for (size_t i = 0; made && i < json_array_size(cases); i++) {
        const json_t *others = json_object_get(failure_of(cases, i), "also_fits");
        const bool is_exact = text_find(lenient, field_text(failure_of(cases, i), "cause")) < 0 &&
                              !field_is(failure_of(cases, i), "kind", "special-value");
        for (size_t j = 0; j < json_array_size(others); j++) {
            const char *other = text_of(json_array_get(others, j));
            json_t *count = json_object_get(support, other);
            if (!is_exact || text_find(lenient, other) < 0) {
                json_integer_set(count, json_integer_value(count) + fitting);
            }
        }
    }
    return kept_if(made, support);
}

static const char *best_supported(json_t *support) {
    const char *best = NULL;
    const char *cause;
    json_t *count;
    json_object_foreach(support, cause, count) {
        best = !best || json_integer_value(count) > field_count(support, best) ? cause : best;
    }
    return best;
}

/* A cause stands if one of its cases is left. Its narrowest then stays, as it has the reproducer.
 */
static bool stands(const json_t *cases, const char *cause) {
    json_t *narrowest = NULL;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        json_t *wrong = failure_of(cases, i);
        if (field_is(wrong, "cause", cause)) {
            narrowest = narrowest ? narrowest : wrong;
            if (!json_object_get(wrong, "counted_as")) {
                json_object_del(narrowest, "counted_as");
                return true;
            }
        }
    }
    return false;
}

/* Takes in the cases that the cause explains, of those whose own cause is still to come. */
static bool take_in(const json_t *cases, const char *cause, const json_t *waiting) {
    bool made = true;
    for (size_t i = 0; made && i < json_array_size(cases); i++) {
        json_t *wrong = failure_of(cases, i);
        const bool is_open = !json_object_get(wrong, "counted_as") &&
                             (json_object_get(waiting, field_text(wrong, "cause")) ||
                              field_is(wrong, "cause", "unknown"));
        if (is_open && (lists(wrong, "also_fits", cause) || lists(wrong, "not_ruled_out", cause))) {
            made = field_put(wrong, "counted_as", json_string(cause));
        }
    }
    return made;
}

static size_t count_cases(const json_t *cases, const char *cause) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        count += strcmp(cause_counted(failure_of(cases, i)), cause) == 0;
    }
    return count;
}

/* They are not named for a kernel that has more cases which nothing explains. */
static bool doubt_lenient_causes(const json_t *cases) {
    const size_t unexplained = count_cases(cases, "unknown");
    bool made = true;
    for (size_t i = 0; lenient[i] != NULL; i++) {
        const bool is_doubted = count_cases(cases, lenient[i]) < unexplained;
        for (size_t j = 0; made && is_doubted && j < json_array_size(cases); j++) {
            json_t *wrong = failure_of(cases, j);
            if (strcmp(cause_counted(wrong), lenient[i]) == 0) {
                made = field_is(wrong, "cause", "unknown")
                           ? json_object_del(wrong, "counted_as") == 0
                           : field_put(wrong, "counted_as", json_string("unknown"));
            }
        }
    }
    return made;
}

bool causes_fold(const json_t *cases) {
    for (size_t i = 0; i < json_array_size(cases); i++) {
        json_object_del(failure_of(cases, i), "counted_as");
    }
    json_t *waiting = support_of(cases);
    bool made = waiting != NULL;
    while (made && json_object_size(waiting) > 0) {
        json_t *cause = json_string(best_supported(waiting));
        made = cause && json_object_del(waiting, text_of(cause)) == 0 &&
               (!stands(cases, text_of(cause)) || take_in(cases, text_of(cause), waiting));
        json_decref(cause);
    }
    json_decref(waiting);
    made = made && doubt_lenient_causes(cases);
    (void)stands(cases, "unknown");
    return made;
}

const char *cause_counted(const json_t *wrong) {
    return field_text(wrong, *field_text(wrong, "counted_as") ? "counted_as" : "cause");
}
