#include "vectors/entries.h"

#include "vectors/stage.h"

#include <stdlib.h>

dyadic dyadic_of(long double value) {
    enum { BITS = 62 };
    int exponent;
    const int64_t whole = (int64_t)ldexpl(frexpl(value, &exponent), BITS);
    const int zeros = whole == 0 ? 0 : __builtin_ctzll((uint64_t)whole);
    return (dyadic){whole / (INT64_C(1) << zeros), whole == 0 ? 0 : exponent - BITS + zeros};
}

logit_stage entries_stage(const stage_row *stage) {
    return (logit_stage){.format = stage->x.format,
                         .bias_format = stage->bias.format,
                         .scale = dyadic_of(fabs(stage->scale)),
                         .is_scale_negative = stage->scale < 0,
                         .softcap = dyadic_of(stage->softcap),
                         .slope = dyadic_of(stage->slope),
                         .cap = stage->cap,
                         .fill = stage->fill,
                         .fill_value = dyadic_of(stage->fill_value)};
}

static entry_role role_of(const stage_row *stage, size_t i) {
    return i >= stage->length ? ENTRY_CUT : stage_masks(stage, i) ? ENTRY_MASKED : ENTRY_SHOWN;
}

logit_entry entries_make(uint64_t x, uint64_t bias, entry_role role, uint64_t count) {
    return (logit_entry){(uint32_t)x, (uint32_t)(x >> 32), (uint32_t)bias, (uint32_t)(bias >> 32),
                         role,        (uint32_t)count};
}

/* Replaces each x by a word that is the same for just the columns that have one logit for sure. */
static bool make_keys(uint64_t *keys, const stage_row *stage) {
    const size_t count = stage->x.count;
    distinct of_x, of_bias = {0};
    bool made = distinct_find(&of_x, keys, count);
    if (made && stage->bias.data != NULL) {
        array_to_words(keys, stage->bias);
        made = distinct_find(&of_bias, keys, count);
    }
    for (size_t i = 0; made && i < count; i++) {
        const entry_role role = role_of(stage, i);
        const bool is_read =
            role == ENTRY_SHOWN || (role == ENTRY_MASKED && stage->fill == FILL_ADDS);
        const uint64_t bias = of_bias.which != NULL ? of_bias.which[i] : 0;
        keys[i] = (is_read ? (uint64_t)of_x.which[i] << 33 | bias << 2 : 0) | role;
    }
    distinct_free(&of_x);
    distinct_free(&of_bias);
    return made;
}

bool entries_find(logits *row, distinct *found, const batch *data, uint64_t *x) {
    const stage_row stage = stage_of(data);
    const size_t count = stage.x.count;
    const bool is_x_alone =
        stage.bias.data == NULL && stage.mask.data == NULL && stage.length == count;
    *row = (logits){.stage = entries_stage(&stage)};
    *found = (distinct){0};
    if (!(is_x_alone || make_keys(x, &stage)) || !distinct_find(found, x, count)) {
        return false;
    }
    logit_entry *entries = reallocarray(NULL, found->count + 1, sizeof *entries);
    row->entries = entries;
    for (size_t i = 0; entries != NULL && row->length < found->count; i++) {
        if (found->which[i] == row->length) {
            const uint64_t bias = stage.bias.data != NULL ? array_bits(stage.bias, i) : 0;
            entries[row->length] = entries_make(array_bits(stage.x, i), bias, role_of(&stage, i),
                                                found->counts[row->length]);
            row->length++;
        }
    }
    if (entries != NULL && stage.sink != -INFINITY) {
        entries[row->length++] =
            entries_make(dtype_encode(FORMAT_F32, stage.sink), 0, ENTRY_SINK, 1);
    }
    return entries != NULL;
}
