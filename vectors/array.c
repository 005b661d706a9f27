#include "vectors/array.h"

#include "vectors/simd.h"

#include <string.h>

void array_fill(array values, uint64_t bits) {
    for (size_t i = 0; i < values.count; i++) {
        array_set_bits(values, i, bits);
    }
}

void array_pack(array values, const uint64_t *bits) {
    for (size_t i = 0; i < values.count; i++) {
        array_set_bits(values, i, bits[i]);
    }
}

VECTORIZED void array_to_words(uint64_t *words, array values) {
    const unsigned bytes = dtypes[values.format].bytes;
    /* With a constant width, a loop is vectorized. */
    for (size_t i = 0; bytes == 2 && i < values.count; i++) {
        words[i] = dtype_load(values.data, i, 2);
    }
    for (size_t i = 0; bytes != 2 && i < values.count; i++) {
        words[i] = dtype_load(values.data, i, bytes);
    }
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
