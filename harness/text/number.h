/* One number as people type or print it. */
#pragma once

#include "harness/base/reason.h"
#include "vectors/dtype.h"

/* Room for the exact decimal expansion of any double. */
enum { NUMBER_TEXT_SIZE = 1200 };

/* How a number is written. */
typedef struct {
    bool is_decimal;   /* not a hex float, an infinity or NaN; otherwise the rest is zero */
    bool is_integer;   /* neither point nor exponent */
    bool has_exponent; /* 1e-3 */
    bool is_padded;    /* a fraction of several digits ends in 0, as a fixed format leaves it */
    int digits;        /* from the first that is not 0 */
    int last_place;    /* the last digit counts units of 10^last_place */
} number_style;

typedef struct {
    uint64_t bits; /* rounded once, to nearest even; beyond the format, an infinity */
    bool exact;
    double value;   /* what was written, to within one unit of a double */
    double nearest; /* the nearest double, which would round twice into a narrower format */
    bool is_double; /* nothing was lost */
    bool is_truth;  /* true or false, as 1 or 0 */
    number_style style;
} typed_number;

/* Takes decimals, hex floats, and infinities and NaN as C, Python, JSON, YAML and Fortran spell
 * them, and for FORMAT_BOOL true and false. The whole of `text` must be the number. FORMAT_END
 * takes all of these, and sets no bits. */
bool number_parse(typed_number *number, const char *text, format_id format, reason *why);

/* The same test of spelling, without the cost of the value. */
bool number_recognize(number_style *style, const char *text);
