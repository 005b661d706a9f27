/* Entries that the kernel's sum has and the row does not. Those of a fixed value weigh more as the
 * row is moved down, while a constant that is added to the sum stays the same. */
#include "harness/diagnose/study/sum_probe.h"

#include "vectors/stage.h"

#include <math.h>

enum { FAR = 40, WIDEST_TILE = 1 << 16 };

typedef struct {
    size_t width;
    bool hides; /* all columns but the first are -inf; otherwise they are like it */
} low_row;

static size_t width_of(const lab *on) {
    return on->row.size[operation_axis(on->row.kind.op)];
}

static format_id format_of(const lab *on) {
    return signature_format(&on->row.kind, on->row.kind.op->logits);
}

bool phantoms_tell_padding(lab *on, double count, double doubt, double value, cause_id cause) {
    const size_t width = width_of(on);
    for (size_t tile = 2; tile <= WIDEST_TILE; tile *= 2) {
        const size_t added = (tile - width % tile) % tile;
        if (added > 0 && fabs((double)added - count) <= doubt + 0.01) {
            lab_measure(on, cause, "The sum has %s extra %s of %g: the row of %s is padded to %s.",
                        lab_number(added).text, added > 1 ? "entries" : "entry", value,
                        lab_number(width).text, lab_number(width + added).text);
            return true;
        }
    }
    return false;
}

static void tell_entries(lab *on, double count, double doubt, double value) {
    /* One extra entry is padding only if a row that is one wider has none. */
    const size_t padded = width_of(on) + 1;
    const bool is_always = count < 1.5 && lab_serves(on, padded) &&
                           sum_probe(on, padded, 0, value, value).sum > (double)padded + 0.5;
    if (is_always || !phantoms_tell_padding(on, count, doubt, value, CAUSE_FINITE_PADDING)) {
        lab_measure(on, CAUSE_UNKNOWN, "The sum has an extra term, as of one entry of %.4g.",
                    value + log(count));
    }
}

/* A factor, or a column that counts twice, would add more to a sum of several terms. */
static bool is_added_once(lab *on, double extra) {
    const size_t width = width_of(on) < 4 && lab_serves(on, 4) ? 4 : width_of(on);
    const reading flat = sum_probe(on, width, 0, 0, 0);
    return width > 2 &&
           fabs(flat.sum - (double)width - extra) <
               extra / 3 + fmin(flat.sum * flat.doubt, extra / 3) &&
           fabs(sum_probe(on, width, width / 2, 0, -FAR).sum - 1 - extra) < extra / 3;
}

static bool find_near_zero(lab *on) {
    const size_t width = width_of(on);
    const reading high = sum_probe(on, width, 0, 0, -FAR);
    if (high.result != FAILS || !(high.sum > 1 && high.sum < INFINITY)) {
        return false;
    }
    const reading low = sum_probe(on, width, width - 1, -2, -2 - FAR);
    const double extra = high.sum - 1, growth = (low.sum - 1) / extra;
    if (fabs(growth / exp(2) - 1) < 0.2) {
        tell_entries(on, extra, high.sum * high.doubt, 0);
    } else if (fabs(growth - 1) < 0.2 && is_added_once(on, extra)) {
        lab_measure(on, CAUSE_SUM_OFFSET, "The sum is %.2g too large, whatever its terms.", extra);
    } else {
        return false;
    }
    return true;
}

/* By how many terms the sum is too large; 0 if it is not. */
static double excess_at(lab *on, const low_row *row, double level, outcome *result) {
    const reading read = sum_probe(on, row->width, 0, level, row->hides ? -INFINITY : level);
    const double excess = read.sum - (row->hides ? 1 : (double)row->width);
    *result = read.result == FAILS && !(excess > 0.25) ? PASSES : read.result;
    return *result == FAILS ? excess : 0;
}

static double level_at(const lab *on, int64_t bits) {
    return -dtype_decode(format_of(on), (uint64_t)bits);
}

static outcome try_level(lab *on, int64_t bits, void *row) {
    outcome result;
    excess_at(on, row, level_at(on, bits), &result);
    return result;
}

/* The highest level at which the sum is too large, or NaN. */
static double find_level(lab *on, low_row *row) {
    int64_t passing = (int64_t)dtype_encode(format_of(on), 1);
    int64_t failing = (int64_t)dtypes[format_of(on)].infinity - 1;
    const bool is_found = try_level(on, failing, row) == FAILS &&
                          try_level(on, passing, row) == PASSES &&
                          lab_bisect(on, &passing, &failing, try_level, row);
    return is_found ? level_at(on, failing) : NAN;
}

static bool find_stand_in(lab *on) {
    low_row row = {width_of(on) > 1 ? width_of(on) : 2, true};
    const double level = lab_serves(on, row.width) ? find_level(on, &row) : NAN;
    if (isnan(level) || sum_probe(on, row.width, 0, level, level).result != PASSES) {
        return false;
    }
    outcome result;
    const double each = excess_at(on, &row, level, &result) / (double)(row.width - 1);
    lab_measure(on, CAUSE_FINITE_FILL, "An entry of -inf counts as one of about %.5g.",
                isfinite(each) ? level + log(each) : level);
    return true;
}

static bool find_far_below(lab *on) {
    low_row row = {width_of(on), false};
    double level = find_level(on, &row);
    outcome result;
    if (isnan(level) || !isfinite(excess_at(on, &row, level, &result))) {
        return false;
    }
    /* People choose round numbers. */
    const double unit = pow(10, floor(log10(-level)) - 1);
    const double round_level = dtype_round(format_of(on), -unit * ceil(-level / unit));
    const double there = excess_at(on, &row, round_level, &result);
    level = there > 0 && there < WIDEST_TILE ? round_level : level;
    const double count = excess_at(on, &row, level, &result);
    tell_entries(on, count, (count + (double)row.width) / 128, level);
    return true;
}

bool phantoms_measure(lab *on) {
    const array x = batch_array(&on->row, on->row.kind.op->logits);
    double top = -INFINITY;
    bool hides = false;
    for (size_t i = 0; i < x.count; i++) {
        top = fmax(top, array_value(x, i));
        hides |= array_value(x, i) == -INFINITY;
    }
    /* What lies far below cannot be why a higher row fails, and a cap would move it. */
    return find_near_zero(on) || (top < -4 && !stage_takes(&on->row.kind, TERM_SOFTCAP) &&
                                  ((hides && find_stand_in(on)) || find_far_below(on)));
}
