#include "vectors/publish/publish.h"

#include <stdlib.h>

const char *answers_make(answer *answers[SLOT_COUNT], const batch *data, size_t row) {
    bool allocated = true;
    for (slot_id slot = 0; slot < SLOT_COUNT; slot++) {
        const bool wanted = slot >= SLOT_FIRST_OUTPUT && batch_has(data, slot);
        answers[slot] = wanted ? calloc(batch_width(data, slot) + 1, sizeof(answer)) : NULL;
        allocated = allocated && (!wanted || answers[slot] != NULL);
    }
    const char *error = allocated ? golden_row(answers, data, row) : "out of memory";
    /* The sign of a zero is not judged, so it is not published. */
    for (slot_id slot = SLOT_FIRST_OUTPUT; error == NULL && slot < SLOT_COUNT; slot++) {
        const uint32_t minus_zero = dtypes[signature_format(&data->kind, slot)].sign;
        const bool is_index = operations[data->kind.op].y_is_index;
        for (size_t i = 0, end = is_index ? 0 : batch_width(data, slot); i < end; i++) {
            answers[slot][i].bits = answers[slot][i].bits == minus_zero ? 0 : answers[slot][i].bits;
        }
    }
    return error;
}

void answers_free(answer *answers[SLOT_COUNT]) {
    for (slot_id slot = 0; slot < SLOT_COUNT; slot++) {
        free(answers[slot]);
    }
}
