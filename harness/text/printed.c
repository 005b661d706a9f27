#include "harness/text/printed.h"

#include <math.h>

enum { NUMPY_DECIMALS = 8, PRINTF_DIGITS = 6, TORCH_DECIMALS = 4, FEWEST_DIGITS = 3 };

static int larger(int left, int right) {
    return left > right ? left : right;
}

printed_number printed_from(const typed_number *number) {
    return (printed_number){.value = number->value,
                            .nearest = number->nearest,
                            .is_double = number->is_double,
                            .last_place = number->style.last_place,
                            .digits = (int16_t)number->style.digits,
                            .is_decimal = number->style.is_decimal,
                            .is_padded = number->style.is_padded};
}

static bool is_exact(format_id format, double value) {
    return dtype_round(format, value) == value;
}

void precision_add(print_precision *precision, const typed_number *number) {
    const number_style *style = &number->style;
    if (!style->is_decimal) {
        return;
    }
    for (format_id format = 0; format < DTYPE_COUNT; format++) {
        precision->has_inexact[format] |= !number->is_double || !is_exact(format, number->value);
    }
    precision->has_exponent |= style->has_exponent;
    precision->is_padded |= style->is_padded;
    /* A whole number's digits are all printed, whatever the precision. */
    if (!style->is_integer) {
        precision->most_digits = larger(precision->most_digits, style->digits);
    }
    if (-style->last_place > precision->most_decimals) {
        precision->most_decimals = -style->last_place;
        precision->at_most_decimals = 0;
    }
    if (style->digits > 0 && style->last_place < 0 &&
        (style->is_padded || number->value != floor(number->value))) {
        precision->fractions++;
        precision->at_most_decimals += -style->last_place == precision->most_decimals;
    }
}

static bool looks_typed(const print_precision *precision) {
    const int digits = precision->most_digits;
    const bool is_short =
        precision->most_decimals < TORCH_DECIMALS &&
        (precision->has_exponent ? digits <= FEWEST_DIGITS : digits < PRINTF_DIGITS);
    return !precision->is_padded && (is_short || digits < FEWEST_DIGITS);
}

void precision_doubt_results(print_precision *results) {
    results->is_rounded = true;
    if (!results->has_inexact[FORMAT_F32] && !results->is_padded) {
        results->most_digits = larger(results->most_digits, FEWEST_DIGITS);
        results->most_decimals = larger(results->most_decimals, TORCH_DECIMALS);
    }
}

void precision_allow_typing(print_precision *inputs, const print_precision *results) {
    if (!looks_typed(inputs)) {
        return;
    }
    if (results == NULL || results->most_digits > TORCH_DECIMALS ||
        !(results->has_inexact[FORMAT_F32] || results->is_padded)) {
        inputs->as_written = true;
        return;
    }
    inputs->most_digits = larger(larger(inputs->most_digits, results->most_digits), FEWEST_DIGITS);
    inputs->most_decimals =
        larger(larger(inputs->most_decimals, results->most_decimals), FEWEST_DIGITS - 1);
    /* A printer that drops zeros can make 100 of 100.5. One that pads would have padded these. */
    inputs->is_rounded = !results->is_padded;
}

/* A printer that counts significant digits never shows a small value as zero. */
static bool zero_may_be_rounded(const printed_number *zero, const print_precision *precision) {
    if (precision->most_decimals > NUMPY_DECIMALS && precision->fractions > 0 &&
        2 * precision->at_most_decimals <= precision->fractions) {
        return false;
    }
    return !(zero->is_padded && precision->has_exponent);
}

static double half_unit(int place) {
    return 0.5000001 * pow(10, place); /* a tie may have gone either way */
}

/* Half a unit of the place at which the number was rounded. */
static double radius(const printed_number *number, const print_precision *precision,
                     format_id format) {
    /* Every value of 8 bits is a bf16. */
    const bool all_exact = !precision->has_inexact[format < DTYPE_COUNT ? format : FORMAT_BF16] &&
                           !precision->is_padded && !precision->is_rounded;
    if (!number->is_decimal || all_exact ||
        (number->digits == 0 && !zero_may_be_rounded(number, precision))) {
        return 0;
    }
    int place = -precision->most_decimals;
    if (number->digits > 0) {
        place = larger(place, number->last_place + number->digits - precision->most_digits);
    }
    place = place < number->last_place ? place : number->last_place;
    return half_unit(place);
}

static uint64_t pattern_of(format_id format, double value) {
    return dtype_widen(format, dtype_encode(format, value));
}

/* The magnitudes, as patterns, within `reach` of `size`. False if there are none. */
static bool magnitudes(uint64_t *least, uint64_t *most, format_id format, double size,
                       double reach) {
    const double slack = reach > 0 ? reach + size * 0x1p-51 : 0;
    const double low = fmax(size - slack, 0);
    *least = pattern_of(format, low);
    *least += dtype_value(format, *least) < low;
    *most = pattern_of(format, fmin(size + slack, dtype_largest(format)));
    *most -= dtype_value(format, *most) > size + slack;
    return *least <= *most;
}

uint64_t printed_read(const printed_number *number, const print_precision *precision,
                      format_id format, reading_id reading) {
    const uint64_t nearest =
        dtype_encode(format, format == FORMAT_F64 ? number->nearest : number->value);
    const uint64_t sign = signbit(number->value) ? dtypes[format].sign : 0;
    const bool is_narrow = reading == READING_LOW || reading == READING_HIGH;
    if (reading == READING_NEAREST || precision->as_written ||
        !isfinite(dtype_decode(format, nearest)) ||
        (is_narrow && !number->is_padded && number->is_double && is_exact(format, number->value))) {
        return nearest;
    }
    const bool is_low = reading == READING_LOW || reading == READING_WIDE_LOW;
    const double reach = radius(number, precision, format);
    if (format == FORMAT_F64 && 2 * reach < dtype_ulp(format, number->value)) {
        return nearest;
    }
    uint64_t least;
    uint64_t most;
    if (magnitudes(&least, &most, format, fabs(number->value), reach)) {
        return dtype_narrow(format, sign | (is_low == (sign == 0) ? least : most));
    }
    /* It was printed from a wider format, and the lost digits may decide how it rounds. */
    return is_narrow ? nearest : dtype_encode(format, number->value + (is_low ? -reach : reach));
}

bool printed_fits(const printed_number *number, format_id format) {
    const double reach = number->is_decimal ? half_unit(number->last_place) : 0;
    uint64_t least;
    uint64_t most;
    return !isfinite(number->value) ||
           magnitudes(&least, &most, format, fabs(number->value), reach);
}

int printed_digits_needed(format_id format) {
    return 1 + (int)ceil(dtypes[format].precision * log10(2));
}
