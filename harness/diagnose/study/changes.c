#include "harness/diagnose/study/changes.h"

#include "harness/diagnose/study/lab.h"
#include "vectors/random.h"
#include "vectors/stage.h"

#include <math.h>
#include <stdlib.h>

/* From -1 to 1. */
static double draw(double seed, uint64_t label) {
    random_stream stream = random_branch((random_stream){(uint64_t)seed}, label);
    return (double)(random_next(&stream) >> 11) * 0x1p-52 - 1;
}

static array carrier_of(const batch *data, size_t row) {
    const batch one = batch_rows(data, row, 1);
    return batch_array(&one, lab_carrier(data));
}

/* The ends of a format are as special as its infinities. */
static bool is_ordinary(array values, size_t i) {
    return fabs(array_value(values, i)) < dtype_largest(values.format);
}

static void set_finite(array values, size_t i, double value) {
    const double largest = dtype_largest(values.format);
    array_set(values, i, fmax(fmin(value, largest), -largest));
}

double change_top(array values) {
    double top = -INFINITY;
    for (size_t i = 0; i < values.count; i++) {
        const double value = array_value(values, i);
        top = isfinite(value) ? fmax(top, value) : top;
    }
    return isfinite(top) ? top : 0;
}

void change_jitter(const batch *data, double amount) {
    const array values = batch_array(data, lab_carrier(data));
    const double factor = 1 + draw(amount, 0) / 8;
    const bool shifts = lab_carries_logits(data) && fabs(change_top(values)) < 64;
    for (size_t i = 0; i < values.count; i++) {
        const double value = array_value(values, i);
        const bool is_tiny = value != 0 && fabs(value) < 0x1p-14;
        if (is_ordinary(values, i)) {
            set_finite(values, i, value * factor + (shifts && !is_tiny ? draw(amount, 1) / 2 : 0));
        }
    }
}

void change_scatter(const batch *data, double amount) {
    const array values = batch_array(data, lab_carrier(data));
    for (size_t i = 0; i < values.count; i++) {
        const double value = array_value(values, i);
        if (is_ordinary(values, i)) {
            set_finite(values, i,
                       value + draw(amount, i) * fmax(0.25, 4 * dtype_ulp(values.format, value)));
        }
    }
}

void change_noise(const batch *data, double amount) {
    FOR_INPUTS(tensor, data) {
        const array values = batch_array(data, tensor);
        const bool is_drawn =
            tensor == lab_carrier(data) || tensor_has_axis(data->kind.op, tensor, AXIS_DIM);
        for (size_t i = 0; is_drawn && i < values.count; i++) {
            if (isfinite(array_value(values, i))) {
                array_set(values, i, 2 * draw(amount + 100 * tensor, i));
            }
        }
    }
}

void change_level(const batch *data, double amount) {
    for (size_t row = 0; row < data->rows; row++) {
        const array values = carrier_of(data, row);
        const double top = change_top(values);
        for (size_t i = 0; i < values.count; i++) {
            if (isfinite(array_value(values, i))) {
                set_finite(values, i, array_value(values, i) - top + amount);
            }
        }
    }
}

void change_positive(const batch *data, double amount) {
    for (size_t row = 0; row < data->rows; row++) {
        const batch one = batch_rows(data, row, 1);
        const array values = carrier_of(data, row);
        double least = 0;
        for (size_t i = 0; i < values.count; i++) {
            least = is_ordinary(values, i) ? fmin(least, array_value(values, i)) : least;
        }
        if (least < 0 && least > -16) {
            change_level(&one, change_top(values) - least + amount);
        }
    }
}

void change_depth(const batch *data, double amount) {
    for (size_t row = 0; row < data->rows; row++) {
        const array values = carrier_of(data, row);
        const double floor = change_top(values) - amount;
        for (size_t i = 0; i < values.count; i++) {
            if (isfinite(array_value(values, i)) && array_value(values, i) < floor) {
                set_finite(values, i, floor);
            }
        }
    }
}

static int compare_descending(const void *left, const void *right, void *format) {
    const double a = array_value((array){*(format_id *)format, 1, (void *)left}, 0);
    const double b = array_value((array){*(format_id *)format, 1, (void *)right}, 0);
    return isunordered(a, b) ? (isnan(b) != 0) - (isnan(a) != 0) : (a < b) - (a > b);
}

void change_sort(const batch *data, double amount) {
    (void)amount;
    for (size_t row = 0; row < data->rows; row++) {
        array values = carrier_of(data, row);
        qsort_r(values.data, values.count, dtypes[values.format].bytes, compare_descending,
                &values.format);
    }
}

void change_reverse(const batch *data, double amount) {
    (void)amount;
    for (size_t row = 0; row < data->rows; row++) {
        const array values = carrier_of(data, row);
        for (size_t i = 0; i < values.count / 2; i++) {
            const uint64_t bits = array_bits(values, i);
            array_set_bits(values, i, array_bits(values, values.count - 1 - i));
            array_set_bits(values, values.count - 1 - i, bits);
        }
    }
}

static bool is_like(format_id format, double value, double example) {
    if (isnan(example) || isinf(example)) {
        return isnan(example) ? isnan(value) : value == example;
    }
    return example == 0 ? value == 0 && signbit(value)
                        : value != 0 && fabs(value) < ldexp(1, dtypes[format].min_exponent);
}

void change_special(const batch *data, double amount) {
    FOR_INPUTS(tensor, data) {
        const array values = batch_array(data, tensor);
        const double plain = batch_plain(data, tensor);
        const bool is_logit = tensor == data->kind.op->logits && lab_carries_logits(data);
        /* It keeps its rank. */
        const bool nan_wins = operation_has_convention(data->kind.op, CONVENTION_NAN) &&
                              data->kind.convention[CONVENTION_NAN] == NAN_IS_MAXIMUM;
        const double distance = isnan(amount) ? (nan_wins ? 1 : -1) : amount > 0 ? 1 : -30;
        const double top = change_top(values);
        const double stand_in =
            is_logit && !isfinite(amount) ? top + distance * fmax(1, fabs(top) / 64) : plain;
        for (size_t i = 0; !dtype_is_integer(values.format) && i < values.count; i++) {
            const double value = array_value(values, i);
            if (is_like(values.format, value, amount)) {
                /* Subnormals keep their order. */
                array_set(values, i,
                          isnormal(amount)  ? ldexp(value, -dtypes[values.format].min_exponent)
                          : isinf(stand_in) ? stand_in
                                            : fmax(fmin(stand_in, dtype_largest(values.format)),
                                                   -dtype_largest(values.format)));
            }
        }
    }
}

void change_finite(const batch *data, double amount) {
    (void)amount;
    change_special(data, INFINITY);
    change_special(data, NAN);
    change_special(data, -INFINITY);
}

void change_infinity(const batch *data, double amount) {
    const array values = batch_array(data, lab_carrier(data));
    for (size_t i = 0; i < values.count; i++) {
        if (array_value(values, i) == copysign(INFINITY, amount)) {
            set_finite(values, i, amount);
        }
    }
}

void change_plain(const batch *data, double amount) {
    const array values = batch_array(data, (tensor_id)amount);
    array_fill(values, dtype_encode(values.format, batch_plain(data, (tensor_id)amount)));
}

void change_coarse(const batch *data, double amount) {
    const array values = batch_array(data, (tensor_id)amount);
    for (size_t i = 0; !dtype_is_integer(values.format) && i < values.count; i++) {
        const double value = array_value(values, i);
        if (isnormal(value)) {
            const int shift = dtypes[FORMAT_BF16].precision - 1 - ilogb(value);
            array_set(values, i, ldexp(trunc(ldexp(value, shift)), -shift));
        }
    }
}

void change_unhide(const batch *data, double amount) {
    (void)amount;
    change_special(data, -INFINITY);
    for (term_id term = TERM_MASK; term <= TERM_LENGTHS; term++) {
        if (stage_takes(&data->kind, term)) {
            change_plain(data, data->kind.op->stage + term);
        }
    }
}

void change_redraw(const batch *data, tensor_id input, size_t seed) {
    const tensor_spec *spec = &data->kind.op->tensors[input];
    const array values = batch_array(data, input);
    for (size_t i = 0; i < values.count; i++) {
        const double noise = draw((double)(seed * MOST_TENSORS + input), i),
                     share = (1 + noise) / 2;
        double value = 2 * noise;
        if (dtype_is_integer(values.format)) { /* a mask, a length or a column */
            value = floor(share * (values.format == FORMAT_BOOL ? 2 : (double)data->columns));
        } else if (isnormal(spec->plain)) {
            value = (spec->plain == MILD_SOFTCAP ? 2 : spec->plain) * exp2(noise);
        } else if (spec->axes == 0) {
            value = 0.1 + share / 4;
        }
        array_set(values, i, value);
    }
}

void change_tame(const batch *data, double amount) {
    FOR_INPUTS(tensor, data) {
        if (tensor == lab_carrier(data) || tensor == LEADING_INPUT ||
            tensor_has_axis(data->kind.op, tensor, AXIS_DIM)) {
            change_redraw(data, tensor, 1);
        } else if (!data->kind.op->tensors[tensor].is_column) {
            change_plain(data, tensor);
        }
    }
    if (lab_carries_logits(data)) {
        change_level(data, amount);
    }
}

void change_spread(const batch *data, double amount) {
    const array values = batch_array(data, lab_carrier(data));
    change_tame(data, 0.75);
    for (size_t i = 0; i < values.count; i++) {
        set_finite(values, i, array_value(values, i) * amount);
    }
}
