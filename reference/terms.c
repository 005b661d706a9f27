#include "reference/terms.h"

bool terms_contain(format_id format, const uint32_t *x, size_t length, value_kind kind) {
    for (size_t i = 0; i < length; i++) {
        if (encoding_classify(format, x[i]) == kind) {
            return true;
        }
    }
    return false;
}

bool terms_are_poisoned(format_id format, const uint32_t *x, size_t length) {
    return terms_contain(format, x, length, KIND_NAN) ||
           terms_contain(format, x, length, KIND_PLUS_INFINITY);
}

static dyadic weight_at(terms row, size_t i) {
    if (row.weights == NULL) {
        return (dyadic){1, 0};
    }
    if (row.weight_format == WEIGHTS_ARE_COUNTS) {
        return (dyadic){row.weights[i], 0};
    }
    return encoding_decode(row.weight_format, row.weights[i]);
}

static bool is_present(terms row, size_t i) {
    return encoding_classify(row.format, row.x[i]) == KIND_FINITE &&
           weight_at(row, i).significand > 0;
}

size_t terms_top(terms row) {
    size_t top = row.length;
    for (size_t i = 0; i < row.length; i++) {
        if (is_present(row, i) && (top == row.length || encoding_key(row.format, row.x[i]) >
                                                            encoding_key(row.format, row.x[top]))) {
            top = i;
        }
    }
    return top;
}

void terms_init_gap(interval *gap, int32_t precision, dyadic x, dyadic anchor) {
    interval subtrahend;
    interval_init(&subtrahend, precision, anchor);
    interval_init(gap, precision, x);
    interval_subtract(gap, &subtrahend);
    interval_clear(&subtrahend);
}

void terms_init_power(interval *power, int32_t precision, log_base base, dyadic x, dyadic anchor) {
    terms_init_gap(power, precision, x, anchor);
    interval_power(power, base);
}

void terms_add(interval *sum, int32_t precision, log_base base, dyadic weight, dyadic x,
               dyadic anchor) {
    interval power;
    interval term;
    terms_init_power(&power, precision, base, x, anchor);
    interval_init(&term, precision, weight);
    interval_multiply(&term, &power);
    interval_add(sum, &term);
    interval_clear(&term);
    interval_clear(&power);
}

void terms_init_sum(interval *sum, int32_t precision, log_base base, terms row, dyadic anchor) {
    interval_init(sum, precision, (dyadic){0, 0});
    for (size_t i = 0; i < row.length; i++) {
        if (is_present(row, i)) {
            terms_add(sum, precision, base, weight_at(row, i),
                      encoding_decode(row.format, row.x[i]), anchor);
        }
    }
}
