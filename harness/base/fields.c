#include "harness/base/fields.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

json_t *figure_to_json(double value) {
    if (!(fabs(value) < FIGURE_UNBOUNDED)) {
        return json_real(value < 0 ? -FIGURE_UNBOUNDED : FIGURE_UNBOUNDED);
    }
    char digits[32];
    snprintf(digits, sizeof digits, "%.6g", value);
    return json_real(strtod(digits, NULL));
}

bool field_increment(json_t *object, const char *key) {
    return field_put(object, key, json_integer(field_count(object, key) + 1));
}

json_t *kept_if(bool made, json_t *value) {
    if (!made) {
        json_decref(value);
        return NULL;
    }
    return value;
}

size_t names_find(const char *const *names, size_t count, const char *name) {
    size_t index = 0;
    while (index < count && !(names[index] && strcmp(names[index], name) == 0)) {
        index++;
    }
    return index;
}

json_t *field_member(json_t *object, const char *key, json_t *(*make)(void)) {
    const bool is_there = json_object_get(object, key) || field_put(object, key, make());
    return is_there ? json_object_get(object, key) : NULL;
}
