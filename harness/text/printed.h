/* What a printed number says about the value that it was printed from.
 *
 * 0.2447 is one bf16 value but some 6,700 f32 values. A printer rounds to some number of decimals
 * or of significant digits and may drop trailing zeros, so the longest numbers of a file show how
 * finely all of them were rounded. */
#pragma once

#include "harness/text/number.h"

typedef struct {
    double value, nearest; /* as in typed_number */
    int32_t last_place;
    int16_t digits;
    bool is_decimal, is_padded, is_double;
} printed_number;

printed_number printed_from(const typed_number *number);

/* How a file's numbers were printed. It starts zeroed. */
typedef struct {
    int most_digits, most_decimals;
    uint64_t fractions;        /* numbers with decimals, other than 0 and the like of 1.0 */
    uint64_t at_most_decimals; /* those of them that have the most */
    bool has_exponent, is_padded;
    bool has_inexact[DTYPE_COUNT];
    bool is_rounded; /* although every number may be exact */
    bool as_written; /* nothing was rounded */
} print_precision;

void precision_add(print_precision *precision, const typed_number *number);

/* Inputs that are short and unpadded, like 0.1, 2.35, -4, were typed, and lost nothing; unless the
 * results are as short, and one printer may have made both. `results` is NULL if they are no text.
 */
void precision_allow_typing(print_precision *inputs, const print_precision *results);

/* Results that are all exact, like 0.0 and 1.0, show no precision, yet a printer may have rounded
 * them. They are allowed the coarsest that is in common use. */
void precision_doubt_results(print_precision *results);

/* Ends of the range of values that a number may stand for. The two ranges differ for an exact
 * number without padding, such as 0 or 0.5: a pass may rest on its word, but a failure must not
 * come from a digit that a printer dropped. */
typedef enum {
    READING_NEAREST,
    READING_LOW,
    READING_HIGH,
    READING_WIDE_LOW,
    READING_WIDE_HIGH,
    READING_COUNT
} reading_id;

uint64_t printed_read(const printed_number *number, const print_precision *precision,
                      format_id format, reading_id reading);

/* False if no value of the format prints like this. */
bool printed_fits(const printed_number *number, format_id format);

/* The significant digits that tell any two values of the format apart. */
int printed_digits_needed(format_id format);
