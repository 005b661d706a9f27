#include "vectors/array.h"

#include <string.h>

void array_set_bits(array values, size_t i, uint64_t bits) {
    array_pack(array_slice(values, i, 1), &bits);
}

void array_set(array values, size_t i, double value) {
    array_set_bits(values, i, dtype_encode(values.format, value));
}

void array_fill(array values, uint64_t bits) {
    for (size_t i = 0; i < values.count; i++) {
        array_set_bits(values, i, bits);
    }
}

static inline void pack(array values, const uint64_t *bits, unsigned bytes) {
    for (size_t i = 0; i < values.count; i++) {
        memcpy((char *)values.data + i * bytes, &bits[i], bytes);
    }
}

/* With a constant width, a copy is one instruction. */
void array_pack(array values, const uint64_t *bits) {
    const unsigned bytes = dtypes[values.format].bytes;
    bytes == 2   ? pack(values, bits, 2)
    : bytes == 4 ? pack(values, bits, 4)
                 : pack(values, bits, bytes);
}

static inline void unpack(uint32_t *words, array values, unsigned bytes) {
    for (size_t i = 0; i < values.count; i++) {
        words[i] = (uint32_t)dtype_load(values.data, i, bytes);
    }
}

void array_to_words(uint32_t *words, array values) {
    const unsigned bytes = dtypes[values.format].bytes;
    bytes == 2   ? unpack(words, values, 2)
    : bytes == 4 ? unpack(words, values, 4)
                 : unpack(words, values, bytes);
}

bool array_equals(array left, array right) {
    return left.count == right.count &&
           (left.count == 0 || memcmp(left.data, right.data, array_bytes(left)) == 0);
}

size_t array_run(array values, size_t first) {
    const uint64_t bits = array_bits(values, first);
    size_t end = first + 1;
    while (end < values.count && array_bits(values, end) == bits) {
        end++;
    }
    return end - first;
}
