#include "vectors/distinct.h"

#include "vectors/random.h"

#include <stdlib.h>

/* Open addressing, at most half full. A slot holds 0, or one more than a place in `values`. */
typedef struct {
    uint32_t *slots;
    int bits;
} table;

static uint32_t *find_slot(const table *index, const uint64_t *values, uint64_t value) {
    size_t slot = ((value ^ value >> 32) * RANDOM_GOLDEN) >> (64 - index->bits);
    while (index->slots[slot] != 0 && values[index->slots[slot] - 1] != value) {
        slot = (slot + 1) & (((size_t)1 << index->bits) - 1);
    }
    return &index->slots[slot];
}

/* The table grows with the distinct values, not with the row, so that it stays in the cache. */
static bool grow(table *index, const distinct *found) {
    free(index->slots);
    index->bits += 2;
    index->slots = calloc((size_t)1 << index->bits, sizeof *index->slots);
    for (size_t i = 0; index->slots != NULL && i < found->count; i++) {
        *find_slot(index, found->values, found->values[i]) = (uint32_t)i + 1;
    }
    return index->slots != NULL;
}

/* Adds the value if it is new. Clears *ok if memory is short. */
static inline uint32_t place_of(distinct *found, table *index, uint64_t value, bool *ok) {
    uint32_t *slot = find_slot(index, found->values, value);
    if (*slot != 0) {
        return *slot - 1;
    }
    found->values[found->count] = value;
    *slot = (uint32_t)++found->count;
    *ok = found->count >> (index->bits - 1) == 0 || grow(index, found);
    return (uint32_t)found->count - 1;
}

bool distinct_find(distinct *found, const uint64_t *row, size_t length) {
    *found = (distinct){0};
    if (length > INT32_MAX) {
        return false;
    }
    found->values = reallocarray(NULL, length + 1, sizeof(uint64_t));
    found->counts = calloc(length + 1, sizeof(uint64_t));
    found->which = reallocarray(NULL, length + 1, sizeof(uint32_t));
    table index = {.bits = 4};
    bool ok = found->values && found->counts && found->which && grow(&index, found);
    for (size_t i = 0; ok && i < length; i++) {
        found->which[i] = place_of(found, &index, row[i], &ok);
        found->counts[found->which[i]]++;
    }
    free(index.slots);
    return ok;
}

size_t distinct_count(array row, size_t most) {
    distinct found = {.values = reallocarray(NULL, most + 1, sizeof(uint64_t))};
    table index = {.bits = 4};
    bool ok = found.values != NULL && grow(&index, &found);
    for (size_t i = 0; ok && i < row.count && found.count <= most; i++) {
        (void)place_of(&found, &index, array_bits(row, i), &ok);
    }
    free(index.slots);
    free(found.values);
    return ok ? found.count : most + 1;
}

void distinct_free(distinct *found) {
    free(found->values);
    free(found->counts);
    free(found->which);
    *found = (distinct){0};
}
