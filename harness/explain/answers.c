#include "harness/explain/explain.h"

#include <stdlib.h>

bool row_answers_find(row_answers *found, const batch *row, reason *why) {
    *found = (row_answers){0};
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        if (batch_has(row, slot)) {
            found->slot[slot] = calloc(batch_width(row, slot) + 1, sizeof(answer));
            if (found->slot[slot] == NULL) {
                return reason_no_memory(why);
            }
        }
    }
    const char *problem = golden_row(found->slot, row, 0);
    return problem == NULL || reason_set(why, "%s", problem);
}

void row_answers_free(row_answers *found) {
    for (slot_id slot = 0; slot < SLOT_COUNT; slot++) {
        free(found->slot[slot]);
    }
    *found = (row_answers){0};
}

static json_t *bits_json(const batch *row, slot_id slot, uint32_t bits) {
    return json_sprintf("0x%0*x", 2 * (int)signature_bytes(&row->kind, slot), bits);
}

/* A tensor's bits: the answers', or without any the row's own. */
static json_t *tensor_json(const batch *row, slot_id slot, const answer *answers) {
    json_t *list = json_array();
    for (size_t i = 0; i < batch_width(row, slot); i++) {
        const uint32_t bits = answers != NULL ? answers[i].bits : row->bits[slot][i];
        if (json_array_append_new(list, bits_json(row, slot, bits)) != 0) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}

json_t *explain_json(const batch *row, reason *why) {
    row_answers found;
    if (!row_answers_find(&found, row, why)) {
        row_answers_free(&found);
        return NULL;
    }
    const operation *op = &operations[row->kind.op];
    json_t *document = json_pack("{s:s, s:s, s:s}", "op", op->name, "dtype",
                                 dtypes[row->kind.format].name, "rule", explain_rule(row, &found));
    int failed = 0;
    for (slot_id slot = 0; slot < SLOT_COUNT; slot++) {
        if (slot == SLOT_Y && op->y_is_index) {
            failed |= json_object_set_new(document, "index", json_integer(found.slot[slot]->bits));
        } else if (batch_has(row, slot)) {
            failed |= json_object_set_new(document, slot == SLOT_Y ? "bits" : slot_names[slot],
                                          tensor_json(row, slot, found.slot[slot]));
        }
    }
    row_answers_free(&found);
    if (failed != 0) {
        json_decref(document);
        reason_write(why, "out of memory");
        return NULL;
    }
    return document;
}
