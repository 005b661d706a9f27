/* A table of verdicts, for any rendering. It is {"corner": TEXT, "columns": {TITLE: true},
 * "rows": {NAME: {TITLE: {"text": TEXT, "tone": TONE}}}}, in the order in which cells were put. */
#pragma once

#include "harness/base/fields.h"

static inline json_t *grid_create(const char *corner) {
    return json_pack("{ss s{} s{}}", "corner", corner, "columns", "rows");
}

/* False if memory is short. */
static inline bool grid_put(json_t *grid, const char *row, const char *column, const char *text,
                            const char *tone) {
    return field_put(json_object_get(grid, "columns"), column, json_true()) &&
           field_put(field_member(json_object_get(grid, "rows"), row, json_object), column,
                     json_pack("{ss ss}", "text", text, "tone", tone));
}
