/* Values of one format that lie side by side, each in its own width: a view of a tensor. */
#pragma once

#include "vectors/dtype.h"

typedef struct {
    format_id format;
    size_t count;
    void *data;
} array;

static inline size_t array_bytes(array values) {
    return values.count * dtypes[values.format].bytes;
}

static inline uint64_t array_bits(array values, size_t i) {
    return dtype_load(values.data, i, dtypes[values.format].bytes);
}

static inline double array_value(array values, size_t i) {
    return dtype_decode(values.format, array_bits(values, i));
}

static inline array array_slice(array values, size_t first, size_t count) {
    return (array){values.format, count, (char *)values.data + first * dtypes[values.format].bytes};
}

static inline void array_decode(double *decoded, array values) {
    dtype_decode_row(decoded, values.format, values.data, values.count);
}

static inline void array_set_bits(array values, size_t i, uint64_t bits) {
    const unsigned bytes = dtypes[values.format].bytes;
    dtype_copy((char *)values.data + i * bytes, &bits, bytes);
}

/* Rounds the value. */
static inline void array_set(array values, size_t i, double value) {
    array_set_bits(values, i, dtype_encode(values.format, value));
}

void array_fill(array values, uint64_t bits);

/* From one value a word, as recipes draw them, and to one a word, as the reference takes them. */
void array_pack(array values, const uint64_t *bits);
void array_to_words(uint64_t *words, array values);

bool array_equals(array left, array right);

/* How many values from `first` on have its bits. */
size_t array_run(array values, size_t first);
