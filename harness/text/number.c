#include "harness/text/number.h"

#include "vectors/simd.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <mpfr.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define HEX_DIGITS "0123456789abcdefABCDEF"

enum { FARTHEST_EXPONENT = 100000 };

static bool skip(const char **text, const char *prefix) {
    const size_t length = strlen(prefix);
    if (strncasecmp(*text, prefix, length) != 0) {
        return false;
    }
    *text += length;
    return true;
}

/* True for a minus. Word processors turn a hyphen into U+2212 or an en dash. */
static bool skip_sign(const char **text) {
    return !skip(text, "+") && (skip(text, "-") || skip(text, "\u2212") || skip(text, "\u2013"));
}

static bool read_special(double *value, const char *text) {
    static const char *const owners[] = {"np.", "numpy.", "math.", "torch.", "jnp.", "."};
    static const struct {
        const char *name;
        double value;
    } names[] = {{"inf", INFINITY},    {"infinity", INFINITY}, {"\u221e", INFINITY},
                 {"1.#inf", INFINITY}, {"nan", NAN},           {"qnan", NAN},
                 {"snan", NAN},        {"nan(ind)", NAN},      {"nan(snan)", NAN},
                 {"1.#qnan", NAN},     {"1.#snan", NAN},       {"1.#ind", NAN}};
    for (size_t i = 0; i < sizeof owners / sizeof *owners && !skip(&text, owners[i]); i++) {
    }
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *rest = text;
        /* Older Windows run times pad their spellings to the width: 1.#INF00. */
        if (skip(&rest, names[i].name) && rest[text[0] == '1' ? strspn(rest, "0") : 0] == '\0') {
            *value = names[i].value;
            return true;
        }
    }
    return false;
}

/* Skips an exponent that starts with one of `letters`. False if there is none. */
static bool skip_exponent(int *exponent, const char **text, const char *letters) {
    if (**text == '\0' || strchr(letters, **text) == NULL) {
        return false;
    }
    const char *digits = *text + 1;
    const bool negative = skip_sign(&digits);
    if (!isdigit((unsigned char)*digits)) {
        return false;
    }
    char *end;
    const long size = strtol(digits, &end, 10);
    *exponent = (size > FARTHEST_EXPONENT ? FARTHEST_EXPONENT : (int)size) * (negative ? -1 : 1);
    *text = end;
    return true;
}

/* A finite number without its sign. */
typedef struct {
    const char *mantissa;
    int length;
    int exponent;
    bool is_hex;
    number_style style;
} numeral;

static bool read_numeral(numeral *parts, const char *text) {
    *parts = (numeral){.is_hex = skip(&text, "0x")};
    parts->mantissa = text;
    const char *alphabet = parts->is_hex ? HEX_DIGITS : DIGITS;
    const size_t whole = strspn(text, alphabet);
    const bool has_point = text[whole] == '.';
    const size_t fraction = has_point ? strspn(text + whole + 1, alphabet) : 0;
    if (whole + fraction == 0 || whole + fraction >= NUMBER_TEXT_SIZE) {
        return false;
    }
    parts->length = (int)(whole + has_point + fraction);
    const char *rest = text + parts->length;
    const bool has_exponent = skip_exponent(&parts->exponent, &rest, parts->is_hex ? "pP" : "eEdD");
    const bool is_integer = !has_point && !has_exponent;
    if (!is_integer) {
        (void)skip(&rest, "f"); /* C's suffix */
    }
    if (parts->is_hex) {
        /* 0x3f80 is far more likely a bit pattern than 16256. */
        return *rest == '\0' && !(is_integer && (whole == 4 || whole == 8));
    }
    const size_t zeros = strspn(text, "0.");
    parts->style = (number_style){
        .is_decimal = true,
        .is_integer = is_integer,
        .has_exponent = has_exponent,
        .is_padded = fraction > 1 && text[parts->length - 1] == '0',
        .digits = parts->length - (int)zeros - (has_point && zeros < whole),
        .last_place = parts->exponent - (int)fraction,
    };
    return *rest == '\0';
}

static bool read_truth(double *value, const char *text) {
    *value = strcasecmp(text, "true") == 0;
    return *value == 1 || strcasecmp(text, "false") == 0;
}

/* Rounds towards zero, and sets the last bit if anything was lost. Such a value lies on the same
 * side of every midpoint of a narrower format as the number itself. */
static void round_to_odd(typed_number *number, const numeral *parts) {
    char text[NUMBER_TEXT_SIZE + 16];
    (void)snprintf(text, sizeof text, "%.*s%c%d", parts->length, parts->mantissa,
                   parts->is_hex ? 'p' : 'e', parts->exponent);
    MPFR_DECL_INIT(wide, DBL_MANT_DIG + 2);
    const int lost = mpfr_strtofr(wide, text, NULL, parts->is_hex ? 16 : 10, MPFR_RNDZ);
    if (lost != 0 && mpfr_min_prec(wide) < mpfr_get_prec(wide)) {
        mpfr_nextabove(wide);
    }
    number->nearest = mpfr_get_d(wide, MPFR_RNDN);
    number->is_double = mpfr_cmp_d(wide, number->nearest) == 0;
    number->value =
        double_of_bits(bits_of_double(mpfr_get_d(wide, MPFR_RNDZ)) | !number->is_double);
}

static bool encode(typed_number *number, const char *text, format_id format, reason *why) {
    const bool is_whole = number->value == floor(number->value) && fabs(number->value) < 0x1p31;
    if (format == FORMAT_BOOL && number->value != 0 && number->value != 1) {
        return reason_set(why, "'%.40s' is neither true (1) nor false (0)", text);
    }
    if ((number->is_truth && format != FORMAT_BOOL) || (dtype_is_integer(format) && !is_whole)) {
        return reason_set(why, "'%.40s' is not a %snumber", text,
                          dtype_is_integer(format) ? "whole " : "");
    }
    number->bits = dtype_encode(format, format == FORMAT_F64 ? number->nearest : number->value);
    number->exact = isnan(number->value) ||
                    (number->is_double && dtype_decode(format, number->bits) == number->value);
    return true;
}

bool number_recognize(number_style *style, const char *text) {
    (void)skip_sign(&text);
    numeral parts;
    double special;
    const bool finite = read_numeral(&parts, text);
    *style = finite ? parts.style : (number_style){0};
    return finite || read_special(&special, text) || read_truth(&special, text);
}

bool number_parse(typed_number *number, const char *text, format_id format, reason *why) {
    const char *rest = text;
    const bool negative = skip_sign(&rest);
    numeral parts;
    *number = (typed_number){.is_double = true};
    number->is_truth = read_truth(&number->value, text);
    if (read_numeral(&parts, rest)) {
        round_to_odd(number, &parts);
        number->style = parts.style;
    } else if (number->is_truth || read_special(&number->value, rest)) {
        number->nearest = number->value;
    } else {
        if (parts.is_hex && parts.length > 0 &&
            parts.mantissa[strspn(parts.mantissa, HEX_DIGITS)] == '\0') {
            return reason_set(why,
                              "'%.40s' could be a bit pattern or a whole number: write its "
                              "value as a decimal, or as a hex float such as 0x1.8p3",
                              text);
        }
        return reason_set(why, "'%.40s' is not a number", text);
    }
    number->value = negative ? -number->value : number->value;
    number->nearest = negative ? -number->nearest : number->nearest;
    return format == FORMAT_END || encode(number, text, format, why);
}
