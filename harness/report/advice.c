/* What to declare so that all the cases of a finding pass. */
#include "harness/base/text.h"
#include "harness/report/document.h"

#include <stdlib.h>

/* Of two values of an option, the one that admits what both do; NULL if neither does. */
static const char *looser(const char *option, const char *one, const char *other) {
    if (strcmp(one, other) == 0 || strcmp(one, "any") == 0) {
        return one;
    }
    if (strcmp(option, "accuracy") == 0) {
        return text_find(accuracy_names, one) > text_find(accuracy_names, other) ? one : other;
    }
    const bool is_lanes = strcmp(option, "lanes") == 0;
    if (is_lanes || strcmp(option, "max-slack") == 0) {
        return (strtod(one, NULL) < strtod(other, NULL)) == is_lanes ? one : other;
    }
    return strcmp(other, "any") == 0 ? other : NULL;
}

bool advice_merge(json_t *total, const json_t *more) {
    const char *option;
    json_t *value;
    json_object_foreach((json_t *)more, option, value) {
        const json_t *held = json_object_get(total, option);
        const char *kept = held ? looser(option, text_of(held), text_of(value)) : text_of(value);
        if (kept == NULL || !field_put(total, option, json_string(kept))) {
            return false;
        }
    }
    return json_object_size(more) > 0;
}

json_t *advice_gather(const json_t *cases, const char *cause, const json_t *kernel) {
    json_t *total = json_object(), *value;
    bool holds = total != NULL;
    for (size_t i = 0; holds && i < json_array_size(cases); i++) {
        const json_t *wrong = json_object_get(json_array_get(cases, i), "failure");
        holds =
            advice_merge(total, json_object_get(json_object_get(wrong, "passes_with"), cause)) &&
            !field_flag(json_object_get(wrong, "study"), "advice_harms");
    }
    /* Nor may any row of the run go against it. */
    const json_t *against = json_object_get(json_object_get(kernel, "profile"), "contradicted");
    const char *option;
    json_object_foreach(total, option, value) {
        json_t *contradicted;
        FOR_EACH(contradicted, against, option) {
            holds &= !json_equal(contradicted, value);
        }
    }
    return kept_if(holds, total);
}
