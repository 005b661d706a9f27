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
    if (type->kind == ELEMENT_DOUBLE || type->kind == ELEMENT_PRINTED) {
        double value; /* a printed_number starts with its value */
        memcpy(&value, element, sizeof value);
        return value;
    }
    uint64_t bits = 0;
    memcpy(&bits, element, type->bytes);
    if (type->kind == ELEMENT_FORMAT) {
        return dtype_decode(type->format, (uint32_t)bits);
    }
    const uint64_t sign = UINT64_C(1) << (8 * type->bytes - 1);
    return type->kind == ELEMENT_SIGNED ? (double)(int64_t)((bits ^ sign) - sign) : (double)bits;
}

static bool convert(uint32_t *bits, const unsigned char *element, const tensor *stored,
                    const row_request *request) {
    if (stored->type.kind == ELEMENT_PRINTED && !request->is_index) {
        printed_number number;
        memcpy(&number, element, sizeof number);
        *bits = printed_read(&number, &stored->precision, request->format, request->reading);
        return true;
    }
    const double value = element_value(&stored->type, element);
    if (request->is_index) {
        *bits = (uint32_t)(int32_t)fmin(fmax(value, INT32_MIN), INT32_MAX);
        return isfinite(value) && value == floor(value);
    }
    *bits = dtype_encode(request->format, value);
    return isnan(value) || dtype_decode(request->format, *bits) == value;
}

static bool holds_bits(const element_type *type, const row_request *request) {
    if (request->is_index || type->kind == ELEMENT_DOUBLE || type->kind == ELEMENT_PRINTED) {
        return false;
    }
    return type->bytes == dtypes[request->format].bytes &&
           (type->kind != ELEMENT_FORMAT || type->format == request->format);
}

static bool convert_rows(uint32_t *bits, const unsigned char *dense, const tensor *stored,
                         const row_request *request, uint64_t first_row, size_t width, size_t count,
                         reason *why) {
    if (holds_bits(&stored->type, request)) {
        dtype_unpack(bits, dense, count, stored->type.bytes);
        return true;
    }
    for (size_t i = 0; i < count; i++, dense += stored->type.bytes) {
        if (!convert(&bits[i], dense, stored, request)) {
            return reason_set(why, "row %" PRIu64 ", column %zu holds %.17g, which is no %s%s",
                              first_row + i / width, i % width, element_value(&stored->type, dense),
                              request->is_index ? "index" : dtypes[request->format].name,
                              request->is_index ? ""
                                                : " value. Save what the kernel read or wrote");
        }
    }
    return true;
}

bool tensor_read_rows(uint32_t *bits, const tensor *stored, const row_request *request,
                      uint64_t first_row, size_t rows, reason *why) {
    const size_t width = request->axis == AXIS_NONE ? 1 : stored->form.extent[request->axis];
    const size_t count = rows * width;
    const unsigned size = stored->type.bytes;
    if (count == 0) {
        return true;
    }
    const bool direct = size == sizeof *bits && holds_bits(&stored->type, request);
    unsigned char *dense = direct ? (unsigned char *)bits : reallocarray(NULL, count, size);
    bool done = dense != NULL ? gather_rows(dense, stored, request->axis, first_row, rows, why)
                              : reason_no_memory(why);
    if (done && stored->type.big_endian) {
        swap_bytes(dense, count, size);
    }
    if (!direct) {
        done = done && convert_rows(bits, dense, stored, request, first_row, width, count, why);
        free(dense);
    }
    return done || reason_set(why, "%s: %s", stored->label, why->text);
}
