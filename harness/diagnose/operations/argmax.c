#include "vectors/operations/argmax.h"
#include "harness/diagnose/hypotheses.h"
#include "harness/diagnose/study/fresh.h"

#include <inttypes.h>

/* Counted from the highest, so that doubles tell the best of f64 values apart. */
static void read_ranks(failed_row *seen) {
    const array x = batch_array(seen->row, ARGMAX_X);
    const argmax_rules declared = argmax_rules_of(seen->claim->kind.convention);
    long double highest = -INFINITY;
    for (size_t i = 0; i < seen->count; i++) {
        const long double rank = argmax_rank(x.format, array_bits(x, i), declared);
        highest = rank > highest ? rank : highest;
    }
    for (size_t i = seen->count; i-- > 0;) {
        seen->first_nan = isnan(seen->x[i]) ? i : seen->first_nan;
        seen->x[i] =
            (double)((long double)argmax_rank(x.format, array_bits(x, i), declared) - highest);
    }
}

static int64_t index_given(const failed_row *seen) {
    const array y = batch_array(seen->row, ARGMAX_Y);
    return dtype_integer(y.format, array_bits(y, 0));
}

static bool is_in_range(const failed_row *seen) {
    return index_given(seen) >= 0 && (uint64_t)index_given(seen) < seen->count;
}

static fit weigh_without(const failed_row *seen, term_pattern left_out, partial rest) {
    (void)left_out;
    if (rest.max == -INFINITY || (int64_t)rest.at != index_given(seen)) {
        return RULED_OUT;
    }
    /* Among ties and NaNs, any pick looks like a partial search. */
    return fits_if(rest.max < seen->whole.max && seen->first_nan == seen->count);
}

/* A comparison such as !(x <= best) lets a NaN take the lead, and the next value take it back. */
static void consider_reset(ranking *list, const failed_row *seen) {
    const double *x = seen->value[ARGMAX_X];
    const size_t given = (size_t)index_given(seen);
    double before = -INFINITY, after = -INFINITY;
    size_t last_nan = seen->count;
    for (size_t i = 0; i < seen->count; i++) {
        before = isnan(x[i]) ? fmax(before, after) : before;
        after = isnan(x[i]) ? -INFINITY : fmax(after, x[i]);
        last_nan = isnan(x[i]) ? i : last_nan;
    }
    if (is_in_range(seen) && given > last_nan && x[given] == after && before > after) {
        ranking_add(list, CAUSE_ARGMAX_NAN, FITS,
                    "The NaN in column %zu resets the maximum: column %zu is the best of those "
                    "after it.",
                    last_nan, given);
    }
}

static void consider_ranking(ranking *list, const failed_row *seen) {
    try_convention(list, seen, CONVENTION_NAN, NAN_IS_SKIPPED, CAUSE_ARGMAX_NAN,
                   "NaN is stepped over");
    try_convention(list, seen, CONVENTION_NAN, NAN_IS_MAXIMUM, CAUSE_ARGMAX_NAN, "NaN wins");
    try_convention(list, seen, CONVENTION_SUBNORMALS, SUBNORMALS_FLUSH, CAUSE_SUBNORMALS,
                   "Subnormals are compared as zero");
}

static void consider_index(ranking *list, const failed_row *seen) {
    const format_id storage = seen->format;
    const format_id formats[] = {storage, FORMAT_F32, FORMAT_F16, FORMAT_BF16};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        const double carried = dtype_round(formats[i], (double)seen->whole.at);
        const bool overflows = isinf(carried) && formats[i] == storage && !is_in_range(seen) &&
                               seen->first_nan == seen->count;
        if (carried == (double)index_given(seen) || overflows) {
            /* A neighbour that ties with the maximum may have been picked for itself. */
            const bool ties = is_in_range(seen) && seen->x[index_given(seen)] == seen->whole.max;
            ranking_add(list, CAUSE_INDEX_THROUGH_FLOAT, fits_if(!ties),
                        "The index given is %zu rounded to %s: it passes through a float.",
                        seen->whole.at, dtypes[formats[i]].name);
        }
    }
}

static void consider_ties(ranking *list, const failed_row *seen) {
    if (!is_in_range(seen) || seen->x[index_given(seen)] != seen->whole.max) {
        return;
    }
    const size_t given = (size_t)index_given(seen);
    const bool to_last = seen->claim->kind.convention[CONVENTION_TIES] == TIES_TO_LAST;
    const partial beyond =
        to_last ? partial_of(seen, 0, given) : partial_of(seen, given + 1, seen->count);
    const char *end = to_last ? "first" : "last";
    if (beyond.max < seen->whole.max) {
        ranking_add(list, CAUSE_TIE_RULE, FITS, "Ties go to the %s index." ADVISING "ties=%s", end,
                    end);
    }
    ranking_add(list, CAUSE_TIES_BY_REDUCTION, FITS,
                "Of equal maxima, column %zu is given, which is neither the first nor the last: "
                "the order of the reduction decides." ADVISING "ties=any",
                given);
}

static void consider_search(ranking *list, const failed_row *seen) {
    const double max = seen->value[ARGMAX_X][seen->whole.at];
    const long long given = index_given(seen);
    if (seen->first_nan < seen->count && !is_in_range(seen)) {
        ranking_add(list, CAUSE_ARGMAX_NAN, FITS,
                    "A row with a NaN, in column %zu, gives the sentinel %lld for an index.",
                    seen->first_nan, given);
    } else if (isnan(max) && is_in_range(seen)) {
        const bool other_nan = isnan(seen->value[ARGMAX_X][(size_t)given]);
        const array x = batch_array(seen->row, ARGMAX_X);
        ranking_add(
            list, CAUSE_ARGMAX_NAN,
            fits_if(!other_nan || array_bits(x, given) != array_bits(x, seen->whole.at)),
            "The NaN in column %zu, 0x%" PRIx64 ", is stepped over for the %s in column %lld.",
            seen->whole.at, array_bits(x, seen->whole.at), other_nan ? "NaN" : "number", given);
    }
    if (max <= 0 && (given == 0 || !is_in_range(seen))) {
        const format_id format = seen->format;
        const bool is_lowest = max <= dtype_decode(format, dtype_lowest(format));
        /* Finite padding would win too. */
        ranking_add(list, CAUSE_ARGMAX_START, fits_if(!index_may_be_padding(given, seen->count)),
                    "The maximum is %.9g, and index %lld is given: the search starts from %s, and "
                    "keeps its first index when nothing beats that.",
                    max, given, is_lowest ? "a value that is not lower" : "a value such as 0");
    }
}

/* What a faulty kernel compares in place of a value. */
typedef double sort_key(format_id format, uint64_t bits);

static double as_signed(format_id format, uint64_t bits) {
    return bits & dtypes[format].sign ? (double)bits - 2 * (double)dtypes[format].sign
                                      : (double)bits;
}

static double as_unsigned(format_id format, uint64_t bits) {
    (void)format;
    return (double)bits;
}

static double zeros_apart(format_id format, uint64_t bits) {
    return bits & dtypes[format].sign ? (double)dtypes[format].sign - (double)bits - 1
                                      : (double)bits;
}

static double bits_as_float(format_id format, uint64_t bits) {
    return (float)(bits & dtypes[format].sign ? (double)dtypes[format].sign - (double)bits
                                              : (double)bits);
}

static double bits_in_format(format_id format, uint64_t bits) {
    return dtype_round(format, (double)bits);
}

static double in_bf16(format_id format, uint64_t bits) {
    return dtype_round(FORMAT_BF16, dtype_decode(format, bits));
}

static double in_f16(format_id format, uint64_t bits) {
    return dtype_round(FORMAT_F16, dtype_decode(format, bits));
}

static double flushed(format_id format, uint64_t bits) {
    const double value = dtype_decode(format, bits);
    return fabs(value) < ldexp(1, dtypes[format].min_exponent) ? 0 : value;
}

static const struct {
    sort_key *key;
    cause_id cause;
    const char *words;
} keys[] = {
    {flushed, CAUSE_SUBNORMALS, "subnormals count as zero"},
    {zeros_apart, CAUSE_COMPARES_BITS, "bit patterns are ordered, so that +0 beats -0"},
    {as_signed, CAUSE_COMPARES_BITS, "bit patterns are compared as signed integers"},
    {as_unsigned, CAUSE_COMPARES_BITS, "bit patterns are compared as unsigned integers"},
    {bits_as_float, CAUSE_COMPARES_BITS, "bit patterns are converted to f32 as numbers"},
    {bits_in_format, CAUSE_COMPARES_BITS, "bit patterns are converted to the format as numbers"},
    {in_f16, CAUSE_COMPARES_ROUNDED, "values are rounded to f16 before they are compared"},
    {in_bf16, CAUSE_COMPARES_ROUNDED, "values are rounded to bf16 before they are compared"}};

enum { KEY_COUNT = sizeof keys / sizeof *keys };

/* The search begins at `likely`, which ends most at once. */
static bool wins_by(const batch *row, sort_key *key, size_t likely) {
    const array x = batch_array(row, ARGMAX_X);
    const bool to_last = row->kind.convention[CONVENTION_TIES] == TIES_TO_LAST;
    const bool to_any = row->kind.convention[CONVENTION_TIES] == TIES_TO_ANY;
    const uint64_t given = array_bits(batch_array(row, ARGMAX_Y), 0);
    if (given >= x.count) {
        return false;
    }
    const bool ranks_nan = key == as_signed || key == as_unsigned || key == bits_in_format;
    const double best = key(x.format, array_bits(x, given));
    for (size_t turn = 0; turn < x.count; turn++) {
        const size_t i = (likely + turn) % x.count;
        const double other = key(x.format, array_bits(x, i));
        const bool is_unranked = dtype_is_nan(x.format, array_bits(x, i)) && !ranks_nan;
        if (is_unranked || other > best ||
            (other == best && !to_any && (to_last ? i > given : i < given))) {
            return false;
        }
    }
    return true;
}

static void consider_comparison(ranking *list, const failed_row *seen) {
    for (size_t i = 0; i < KEY_COUNT; i++) {
        if (wins_by(seen->row, keys[i].key, seen->whole.at)) {
            ranking_add(list, keys[i].cause, FITS, "Column %lld is what wins if %s.",
                        (long long)index_given(seen), keys[i].words);
        }
    }
}

/* Values near 1 or near 512, which are the closer the higher the seed. */
static observation observe_close_values(lab *on, size_t seed) {
    batch row;
    observation seen = {0};
    if (fresh_draw(&row, on, PLAIN_NOISE, seed)) {
        const array x = batch_array(&row, ARGMAX_X);
        for (size_t i = 0; i < x.count; i++) {
            array_set(x, i,
                      (seed % 4 == 0 ? 1 : 512) *
                          (1 + ldexp(array_value(x, i), -2 - (int)seed / 2)));
        }
        seen = lab_observe(on, &row);
    }
    batch_free(&row);
    return seen;
}

/* A key must give the kernel's index where that is right, too. */
static void measure(lab *on) {
    enum { ROWS_TRIED = 32 };
    bool agrees[KEY_COUNT];
    size_t wrong = 0;
    for (size_t i = 0; i < KEY_COUNT; i++) {
        agrees[i] = wins_by(&on->row, keys[i].key, 0);
    }
    for (size_t seed = 0; seed < ROWS_TRIED; seed++) {
        observation seen =
            seed % 2 == 0 ? observe_close_values(on, seed)
                          : fresh_observe(on, seed % 4 == 1 ? PLAIN_NOISE : NEARBY, seed, NULL);
        for (size_t i = 0; seen.has_outputs && i < KEY_COUNT; i++) {
            agrees[i] = agrees[i] && wins_by(&seen.row, keys[i].key, 0);
        }
        wrong += seen.has_outputs && !seen.passes;
        batch_free(&seen.row);
    }
    on->is_refuted[CAUSE_COMPARES_BITS] = on->is_refuted[CAUSE_COMPARES_ROUNDED] = true;
    const char *words = NULL;
    for (size_t i = KEY_COUNT; i-- > 0;) {
        on->is_refuted[keys[i].cause] &= !agrees[i];
        words = agrees[i] ? keys[i].words : words;
    }
    if (words != NULL && wrong > 2) {
        lab_note(on, "computes", "In every row tried, the index is what wins if %s.", words);
    }
    weights_measure(on);
}

static hypothesis *const hypotheses[] = {
    consider_index,       consider_reset,     consider_ranking,
    consider_conventions, consider_search,    consider_comparison,
    consider_ties,        consider_omissions, NULL};

const fault_model argmax_faults = {.hypotheses = hypotheses,
                                   .read = read_ranks,
                                   .weigh_without = weigh_without,
                                   .measure = measure};
