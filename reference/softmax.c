/* With m the row's maximum and s the sum of e^(x - m):
 *
 *     softmax = e^(x - m) / s        log_softmax = (x - m) - log s
 *
 * A rational result comes out exact, since e^0 and log 1 do. A tail too far down to change an end
 * of s still makes that end strict, which decides a result that is a hair from a midpoint. */
#include "reference/softmax.h"

#include "reference/rounding.h"
#include "reference/terms.h"

/* `normalizer` holds s, or log s. */
static bool settle_entry(answer *y, format_id format, uint32_t x, dyadic max,
                         const interval *normalizer, int32_t precision, bool logarithmic) {
    if (encoding_classify(format, x) != KIND_FINITE) {
        rounding_special(y, format, logarithmic ? KIND_MINUS_INFINITY : KIND_FINITE);
        return true;
    }
    interval result;
    terms_init_gap(&result, precision, encoding_decode(format, x), max);
    if (logarithmic) {
        interval_subtract(&result, normalizer);
    } else {
        interval_power(&result, BASE_E);
        interval_divide(&result, normalizer);
    }
    const bool settled = rounding_settle(y, format, &result);
    interval_clear(&result);
    return settled;
}

/* Answers entries from `first` on, and returns the first that needs more precision. */
static size_t settle_entries(answer *y, terms row, dyadic max, size_t first, int32_t precision,
                             bool logarithmic) {
    interval normalizer;
    terms_init_sum(&normalizer, precision, BASE_E, row, max);
    if (logarithmic) {
        interval_logarithm(&normalizer, BASE_E);
    }
    size_t i = first;
    while (i < row.length &&
           settle_entry(y + i, row.format, row.x[i], max, &normalizer, precision, logarithmic)) {
        i++;
    }
    interval_clear(&normalizer);
    return i;
}

static bool settle_row(answer *y, terms row, dyadic max, bool logarithmic) {
    size_t done = 0;
    for (int32_t precision = PRECISION_FIRST; precision <= PRECISION_CAP; precision *= 2) {
        done = settle_entries(y, row, max, done, precision, logarithmic);
        if (done == row.length) {
            return true;
        }
    }
    return false;
}

static bool normalize(answer *y, terms row, bool masked_is_zero, bool logarithmic) {
    if (terms_are_poisoned(row.format, row.x, row.length)) {
        rounding_fill(y, row.length, row.format, KIND_NAN);
        return true;
    }
    const size_t top = terms_top(row);
    if (top == row.length) {
        const value_kind zero = logarithmic ? KIND_MINUS_INFINITY : KIND_FINITE;
        rounding_fill(y, row.length, row.format, masked_is_zero ? zero : KIND_NAN);
        return true;
    }
    return settle_row(y, row, encoding_decode(row.format, row.x[top]), logarithmic);
}

bool reference_softmax(answer *y, format_id format, const uint32_t *x, const uint32_t *counts,
                       size_t length, bool masked_is_zero) {
    const terms row = {format, x, WEIGHTS_ARE_COUNTS, counts, length};
    return normalize(y, row, masked_is_zero, false);
}

bool reference_log_softmax(answer *y, format_id format, const uint32_t *x, const uint32_t *counts,
                           size_t length, bool masked_is_zero) {
    const terms row = {format, x, WEIGHTS_ARE_COUNTS, counts, length};
    return normalize(y, row, masked_is_zero, true);
}
