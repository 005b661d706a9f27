/* Reading and writing the fields of a report. A field that is absent reads as "", 0 or false. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* JSON has no infinity. This stands for a figure that is not finite. */
#define FIGURE_UNBOUNDED 1e308

/* Rounded to the six digits that a report keeps. Summaries start from the rounded figures, so
 * they come out the same from a file as from a run. */
json_t *figure_to_json(double value);

static inline json_t *count_to_json(uint64_t count) {
    return json_integer(count > INT64_MAX ? INT64_MAX : (json_int_t)count);
}

static inline const char *text_of(const json_t *value) {
    return json_is_string(value) ? json_string_value(value) : "";
}

static inline const char *field_text(const json_t *object, const char *key) {
    return text_of(json_object_get(object, key));
}

static inline bool field_is(const json_t *object, const char *key, const char *text) {
    return strcmp(field_text(object, key), text) == 0;
}

static inline json_int_t field_count(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static inline double field_figure(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static inline bool field_flag(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

static inline size_t field_size(const json_t *object, const char *key) {
    return json_array_size(json_object_get(object, key));
}

/* These take over `value`, also when they fail, as they do if either argument is NULL. */
static inline bool field_put(json_t *object, const char *key, json_t *value) {
    return json_object_set_new(object, key, value) == 0;
}

static inline bool list_add(json_t *list, json_t *value) {
    return json_array_append_new(list, value) == 0;
}

/* The field, which is made first if it is absent. NULL if memory is short. */
json_t *field_member(json_t *object, const char *key, json_t *(*make)(void));

/* Adds one to a count, which need not exist yet. */
bool field_increment(json_t *object, const char *key);

/* `value` if all went well in making it; otherwise it is released, and NULL is returned. */
json_t *kept_if(bool made, json_t *value);

/* A loop over the list in a field. */
#define FOR_EACH(item, object, key)                                                                \
    for (size_t item##_index = 0;                                                                  \
         ((item) = json_array_get(json_object_get(object, key), item##_index)); item##_index++)

/* The place of `name` among `count` names, or `count`. */
size_t names_find(const char *const *names, size_t count, const char *name);
