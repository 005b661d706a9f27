/* Hypotheses about argmax. */
#include "harness/diagnose/hypotheses.h"

static int64_t index_given(const failed_row *seen) {
    return (int32_t)seen->row->bits[SLOT_Y][0];
}

static bool is_in_range(const failed_row *seen) {
    return index_given(seen) >= 0 && (uint64_t)index_given(seen) < seen->count;
}

static double value_at(const failed_row *seen, size_t i) {
    return dtype_decode(seen->row->kind.format, seen->row->bits[SLOT_X][i]);
}

void consider_index(ranking *list, const inquiry *row) {
    const failed_row *seen = &row->seen;
    const format_id storage = seen->row->kind.format;
    const format_id formats[] = {storage, FORMAT_F32, FORMAT_F16, FORMAT_BF16};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        const double carried =
            dtype_decode(formats[i], dtype_encode(formats[i], (double)seen->whole.at));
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

void consider_ties(ranking *list, const inquiry *row) {
    const failed_row *seen = &row->seen;
    if (!is_in_range(seen) || seen->x[index_given(seen)] != seen->whole.max) {
        return;
    }
    const size_t given = (size_t)index_given(seen);
    const bool to_last = seen->claim->kind.convention[CONVENTION_TIES] == TIES_TO_LAST;
    const partial beyond =
        to_last ? partial_of(seen, 0, given) : partial_of(seen, given + 1, seen->count);
    const char *end = to_last ? "first" : "last";
    if (beyond.max < seen->whole.max) {
        ranking_add(list, CAUSE_TIE_RULE, FITS,
                    "Ties go to the %s index: the row passes with --ties %s.", end, end);
    }
    ranking_add(list, CAUSE_TIES_BY_REDUCTION, FITS,
                "Of equal maxima, column %zu is given, which is neither the first nor the last: "
                "the order of the reduction decides. The row passes with --ties any.",
                given);
}

void consider_search(ranking *list, const inquiry *row) {
    const failed_row *seen = &row->seen;
    const double max = value_at(seen, seen->whole.at);
    const long long given = index_given(seen);
    if (seen->first_nan < seen->count && !is_in_range(seen)) {
        ranking_add(list, CAUSE_ARGMAX_NAN, FITS,
                    "A row with a NaN, in column %zu, gives the sentinel %lld for an index.",
                    seen->first_nan, given);
    } else if (isnan(max) && is_in_range(seen)) {
        const bool other_nan = isnan(value_at(seen, (size_t)given));
        const uint32_t *x = seen->row->bits[SLOT_X];
        ranking_add(list, CAUSE_ARGMAX_NAN, fits_if(!other_nan || x[given] != x[seen->whole.at]),
                    "The NaN in column %zu, 0x%x, is stepped over for the %s in column %lld.",
                    seen->whole.at, x[seen->whole.at], other_nan ? "NaN" : "number", given);
    }
    if (max <= 0 && (given == 0 || !is_in_range(seen))) {
        const format_id format = seen->row->kind.format;
        const bool is_lowest = max <= dtype_decode(format, dtype_lowest(format));
        ranking_add(list, CAUSE_ARGMAX_START, FITS,
                    "The maximum is %.9g, and index %lld is given: the search starts from %s, and "
                    "keeps its first index when nothing beats that.",
                    max, given, is_lowest ? "a value that is not lower" : "a value such as 0");
    }
}

/* What a faulty kernel compares in place of a value that is not NaN. */
typedef double sort_key(format_id format, uint32_t bits);

static double as_signed(format_id format, uint32_t bits) {
    return bits & dtypes[format].sign ? (double)bits - 2.0 * dtypes[format].sign : bits;
}

static double as_unsigned(format_id format, uint32_t bits) {
    (void)format;
    return bits;
}

static double zeros_apart(format_id format, uint32_t bits) {
    return bits & dtypes[format].sign ? (double)dtypes[format].sign - bits - 1 : bits;
}

static double bits_as_float(format_id format, uint32_t bits) {
    return (float)(bits & dtypes[format].sign ? (double)dtypes[format].sign - bits : bits);
}

static double in_bf16(format_id format, uint32_t bits) {
    return dtype_decode(FORMAT_BF16, dtype_encode(FORMAT_BF16, dtype_decode(format, bits)));
}

static double in_f16(format_id format, uint32_t bits) {
    return dtype_decode(FORMAT_F16, dtype_encode(FORMAT_F16, dtype_decode(format, bits)));
}

static double flushed(format_id format, uint32_t bits) {
    const double value = dtype_decode(format, bits);
    return fabs(value) < ldexp(1, dtypes[format].min_exponent) ? 0 : value;
}

static bool wins_by(const failed_row *seen, sort_key *key) {
    const format_id format = seen->row->kind.format;
    const uint32_t *x = seen->row->bits[SLOT_X];
    const bool to_last = seen->claim->kind.convention[CONVENTION_TIES] == TIES_TO_LAST;
    const bool to_any = seen->claim->kind.convention[CONVENTION_TIES] == TIES_TO_ANY;
    const size_t given = (size_t)index_given(seen);
    const double best = key(format, x[given]);
    for (size_t step = 0; step < seen->count; step++) {
        const size_t i = (seen->whole.at + step) % seen->count;
        const double other = key(format, x[i]);
        if (other > best || (other == best && !to_any && (to_last ? i > given : i < given))) {
            return false;
        }
    }
    return true;
}

void consider_comparison(ranking *list, const inquiry *row) {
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
        {in_f16, CAUSE_COMPARES_ROUNDED, "values are rounded to f16 before they are compared"},
        {in_bf16, CAUSE_COMPARES_ROUNDED, "values are rounded to bf16 before they are compared"}};
    const failed_row *seen = &row->seen;
    if (!is_in_range(seen) || seen->first_nan < seen->count) {
        return;
    }
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        if (wins_by(seen, keys[i].key)) {
            ranking_add(list, keys[i].cause, FITS, "Column %lld is what wins if %s.",
                        (long long)index_given(seen), keys[i].words);
        }
    }
}
