/* A batch's tensors by their names, for tests. */
#pragma once

#include "vectors/batch.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define FOR_OPERATIONS(op)                                                                         \
    for (const operation *const *next = operations, *(op); ((op) = *next) != NULL; next++)

static inline array named(const batch *data, const char *name) {
    const tensor_id tensor = operation_tensor(data->kind.op, name);
    assert_true(tensor != NO_TENSOR && batch_has(data, tensor));
    return batch_array(data, tensor);
}

static inline double get_value(const batch *data, const char *name, size_t i) {
    return array_value(named(data, name), i);
}

static inline void set_value(const batch *data, const char *name, size_t i, double value) {
    array_set(named(data, name), i, value);
}

static inline uint64_t get_bits(const batch *data, const char *name, size_t i) {
    return array_bits(named(data, name), i);
}

static inline void set_bits(const batch *data, const char *name, size_t i, uint64_t bits) {
    array_set_bits(named(data, name), i, bits);
}

static inline void add_to_bits(const batch *data, const char *name, size_t i, int64_t steps) {
    set_bits(data, name, i, get_bits(data, name, i) + (uint64_t)steps);
}
