#include "harness/files/convert.h"

#include "harness/files/gather.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void swap_bytes(unsigned char *elements, size_t count, unsigned size) {
    for (unsigned char *element = elements; count > 0; count--, element += size) {
        for (unsigned i = 0; i < size / 2; i++) {
            const unsigned char byte = element[i];
            element[i] = element[size - 1 - i];
            element[size - 1 - i] = byte;
        }
    }
}

/* The element's value. A huge integer is only near, which leaves it as far out of range. */
static double element_value(const element_type *type, const unsigned char *element) {
    if (type->kind == ELEMENT_PRINTED) {
        double value; /* a printed_number starts with its value */
        memcpy(&value, element, sizeof value);
        return value;
    }
    uint64_t bits = 0;
    memcpy(&bits, element, type->bytes);
    if (type->kind == ELEMENT_FORMAT) {
        return dtype_decode(type->format, bits);
    }
    const uint64_t sign = UINT64_C(1) << (8 * type->bytes - 1);
    return type->kind == ELEMENT_SIGNED ? (double)(int64_t)((bits ^ sign) - sign) : (double)bits;
}

static bool convert(uint64_t *bits, const unsigned char *element, const stored_tensor *stored,
                    format_id format, reading_id reading) {
    if (stored->type.kind == ELEMENT_PRINTED && !dtype_is_integer(format)) {
        printed_number number;
        memcpy(&number, element, sizeof number);
        *bits = printed_read(&number, &stored->precision, format, reading);
        return true;
    }
    const double value = element_value(&stored->type, element);
    if (dtype_is_integer(format)) {
        const double held = fmin(fmax(value, -0x1p62), 0x1p62); /* as far outside any row */
        *bits = dtype_encode(format, held);
        return isfinite(value) && dtype_decode(format, *bits) == held;
    }
    *bits = dtype_encode(format, value);
    return isnan(value) || stored->is_rounded || dtype_decode(format, *bits) == value;
}

static bool holds_bits(const element_type *type, format_id format) {
    return element_is_integer(type) ? type->bytes == dtypes[format].bytes
                                    : type->kind == ELEMENT_FORMAT && type->format == format;
}

bool tensor_read_rows(array values, const stored_tensor *stored, int axis, uint64_t first_row,
                      reading_id reading, reason *why) {
    if (values.count == 0) {
        return true;
    }
    const size_t width = axis == AXIS_NONE ? 1 : stored->form.extent[axis];
    const unsigned size = stored->type.bytes;
    const bool direct = holds_bits(&stored->type, values.format) &&
                        !(stored->is_rounded && element_is_integer(&stored->type));
    unsigned char *dense = direct ? values.data : reallocarray(NULL, values.count, size);
    bool done = dense != NULL
                    ? gather_rows(dense, stored, axis, first_row, values.count / width, why)
                    : reason_no_memory(why);
    if (done && stored->type.big_endian) {
        swap_bytes(dense, values.count, size);
    }
    const bool is_index = dtype_is_integer(values.format);
    for (size_t i = 0; done && !direct && i < values.count; i++) {
        uint64_t bits;
        done = convert(&bits, dense + i * size, stored, values.format, reading) ||
               reason_set(why, "row %" PRIu64 ", column %zu holds %.17g, which is no %s%s",
                          first_row + i / width, i % width,
                          element_value(&stored->type, dense + i * size),
                          values.format == FORMAT_I64 ? "index" : dtypes[values.format].name,
                          is_index ? "" : " value. Save what the kernel read or wrote");
        array_set_bits(values, i, bits);
    }
    if (!direct) {
        free(dense);
    }
    return done || reason_set(why, "%s: %s", stored->label, why->text);
}
