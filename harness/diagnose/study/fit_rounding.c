/* One more rounding, of a result or on the way to it, that gives some measured results. */
#include "harness/diagnose/study/fit.h"

#include "harness/base/text.h"
#include "vectors/dtype.h"

#include <math.h>

/* The values of a narrower format are those of a wider one too. */
static const format_id formats[] = {FORMAT_E5M2, FORMAT_E4M3, FORMAT_BF16, FORMAT_F16, FORMAT_F32};

/* Whether the results lie on the format's grid once a quantity is added with that sign. */
static bool is_on_grid(const sample *samples, size_t count, format_id format, size_t quantity,
                       double sign) {
    size_t clear = 0;
    for (const sample *one = samples; one < samples + count; one++) {
        const double held = one->got + (sign == 0 ? 0 : sign * one->of.values[quantity]);
        const double ulp = dtype_ulp(format, held);
        if (!(fabs(held - dtype_round(format, held)) <= (sign == 0 ? 0 : one->doubt) &&
              fabs(one->got - one->right) <= ulp + one->doubt)) {
            return false;
        }
        /* A result that vanishes beside what is added would pass for any rounding. */
        clear += ulp > (sign == 0 ? 4 : CLEARLY) * one->doubt &&
                 fmin(fabs(one->got), fabs(held)) > ulp / 2 && (sign == 0 || fabs(held) > 2 * ulp);
    }
    return clear >= FEWEST_SAMPLES;
}

/* How a result depends on a quantity. In the last way, what it multiplies is rounded. */
typedef enum { TIMES, OVER, PLUS, MINUS, EXPONENT, NEGATED_EXPONENT, OTHER_FACTOR, WAYS } way;

static double predict(double right, double quantity, format_id format, way how) {
    const double rounded = dtype_round(format, quantity), step = rounded - quantity;
    switch (how) {
    case TIMES:
        return right * rounded / quantity;
    case OVER:
        return right * quantity / rounded;
    case PLUS:
    case MINUS:
        return how == PLUS ? right + step : right - step;
    case EXPONENT:
    case NEGATED_EXPONENT:
        return right * exp(how == EXPONENT ? step : -step);
    default:
        return dtype_round(format, right / quantity) * quantity;
    }
}

/* An error of the right size and sign fits one sample by chance, but not those of a dozen rows. */
static bool explains(const sample *samples, size_t count, format_id format, size_t quantity,
                     way how) {
    enum { FEWEST_VALUES = 14 };
    size_t fitting = 0, values = 0;
    double last = NAN;
    for (const sample *one = samples; one < samples + count; one++) {
        const double value = one->of.values[quantity], error = fabs(one->got - one->unrounded);
        const double left = fabs(one->got - predict(one->unrounded, value, format, how));
        fitting += left <= one->doubt && left < error && one->got != 0;
        /* A result is wrong where it was near a midpoint, and so is a quantity with its digits. */
        const double octaves = log2(fabs(value / one->unrounded));
        values += value != last && (format == FORMAT_F32 || fabs(octaves - round(octaves)) > 0.02);
        last = value;
    }
    return values >= FEWEST_VALUES && 16 * fitting >= 15 * count;
}

static void try_quantity(fitted *found, const sample *samples, size_t count, format_id format,
                         size_t quantity, const char *result) {
    const char *name = samples->of.names[quantity];
    for (way how = 0; how < WAYS && *found->text == '\0'; how++) {
        if (explains(samples, count, format, quantity, how)) {
            text_append(found->text, sizeof found->text, "%s%s%s",
                        how == OTHER_FACTOR ? result : "", how == OTHER_FACTOR ? " / " : "", name);
        }
    }
    for (int sign = 1; sign >= -1 && *found->text == '\0'; sign -= 2) {
        if (is_on_grid(samples, count, format, quantity, sign)) {
            text_append(found->text, sizeof found->text, "%s %c %s", result, sign > 0 ? '+' : '-',
                        name);
        }
    }
}

fitted fit_rounding(const sample *samples, size_t count, bool are_alike, const char *result) {
    fitted found = {0};
    for (size_t turn = 0;
         count > 0 && turn <= (are_alike ? 0 : samples->of.count - samples->of.foreign); turn++) {
        for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
            if (turn > 0) {
                try_quantity(&found, samples, count, formats[i], turn - 1, result);
            } else if (is_on_grid(samples, count, formats[i], 0, 0)) {
                text_append(found.text, sizeof found.text, "%s", result);
            }
            if (*found.text != '\0') {
                text_append(found.text, sizeof found.text, " is rounded to %s",
                            dtypes[formats[i]].name);
                found.is_slight = dtypes[formats[i]].bytes > 1;
                return found;
            }
        }
    }
    return found;
}
