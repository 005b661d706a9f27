#include "harness/judge/measure.h"

/* A bin's upper edge belongs to it. Doubles order as their bits, so the bins are bit fields. */
static inline size_t histogram_bin(double error_ulp) {
    _Static_assert(HISTOGRAM_BINS_AN_OCTAVE == 1 << 4, "four bits of the fraction");
    const uint64_t width = (uint64_t)1 << (52 - 4);
    const uint64_t above = bits_of_double(larger(error_ulp, HISTOGRAM_FIRST_EDGE)) -
                           bits_of_double(HISTOGRAM_FIRST_EDGE);
    const uint64_t bin = (above + width - 1) / width;
    return bin < HISTOGRAM_BINS ? bin : HISTOGRAM_BINS - 1;
}

static inline double reciprocal_of_power(double power_of_two) {
    return double_of_bits(2 * bits_of_double(1) - bits_of_double(power_of_two));
}

/* The errors of a chunk's elements. Those that are not counted have none, in no bin. */
typedef struct {
    int64_t correct[CHUNK_SIZE];
    int64_t counted[CHUNK_SIZE];
    double error_ulp[CHUNK_SIZE];
    double bound_ulp[CHUNK_SIZE];
    uint64_t bin[CHUNK_SIZE];
} errors;

VECTORIZED static bool find_correct(errors *each, const chunk *part, const output_view *view,
                                    size_t first) {
    const size_t count = part->count;
    int64_t all_correct = 1;
    if (view->truth->rounded.data == NULL) {
        for (size_t i = 0; i < count; i++) {
            each->correct[i] = (part->low[i] <= part->value[i]) & (part->value[i] <= part->high[i]);
        }
    } else {
        double golden[CHUNK_SIZE];
        array_decode(golden, array_slice(view->truth->rounded, first, count));
        for (size_t i = 0; i < count; i++) {
            each->correct[i] = !part->live[i] | (view->got[first + i] == golden[i]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        all_correct &= each->correct[i];
    }
    return all_correct != 0;
}

/* Gives all the chunk's figures but the sum. */
VECTORIZED static figures find_errors(errors *each, const chunk *part, const double *got,
                                      const bound *limit, const format_limits values) {
    const double ulps_at_one = 0.5 / values.half_ulp;
    const double least = limit->expect == EXPECT_LOGARITHM ? 1 : F32_LEAST_NORMAL;
    const double common_growth = expm1(smaller(limit->common, 1));
    const size_t count = part->count;
    int64_t elements = 0, correct = 0, elements_apart = 0;
    double worst = 0, worst_apart = 0;
#pragma omp simd reduction(+ : elements, correct, elements_apart) reduction(max : worst, worst_apart)
    for (size_t i = 0; i < count; i++) {
        const double value = part->value[i];
        const double per_ulp = ulps_at_one * reciprocal_of_power(binade_of(&values, value));
        const double growth = part->growth[i] + (1 + part->growth[i]) * common_growth;
        const double error_ulp = fabs(got[i] - value) * per_ulp;
        const double bound_ulp = 0.5 + (part->scale[i] * growth + part->absolute[i]) * per_ulp;
        const int64_t measured = part->live[i] & (error_ulp < INFINITY);
        const int64_t apart = measured & (fabs(value) < larger(least, part->scale[i] / 8));
        const int64_t counted = measured - apart;
        const double own = counted != 0 ? error_ulp : 0;
        each->counted[i] = counted;
        each->error_ulp[i] = own;
        each->bound_ulp[i] = counted != 0 ? bound_ulp : 0;
        each->bin[i] = histogram_bin(own);
        elements += counted;
        correct += counted & each->correct[i];
        elements_apart += apart;
        worst = larger(own, worst);
        worst_apart = larger(apart != 0 ? error_ulp : 0, worst_apart);
    }
    return (figures){.elements = (uint64_t)elements,
                     .correctly_rounded = (uint64_t)correct,
                     .max_ulp = worst,
                     .elements_apart = (uint64_t)elements_apart,
                     .max_ulp_apart = worst_apart};
}

/* A probability that is well inside f32's subnormals shows whether the kernel keeps them. */
VECTORIZED static void note_subnormals(profile *seen, const chunk *part, const double *got,
                                       format_id format) {
    const double least = 16 * dtype_ulp(format, 0);
    int64_t kept = 0, flushed = 0;
    for (size_t i = 0; i < part->count; i++) {
        const int64_t shows = (part->value[i] < F32_LEAST_NORMAL / 4) & (part->value[i] > least) &
                              (fabs(got[i]) < F32_LEAST_NORMAL);
        kept |= shows & (got[i] != 0);
        flushed |= shows & (got[i] == 0);
    }
    for (int keeps = 0; keeps < 2; keeps++) {
        if (keeps ? kept : flushed) {
            profile_note(seen, CONVENTION_SUBNORMALS, SUBNORMALS_EITHER, true);
            profile_note(seen, CONVENTION_SUBNORMALS, SUBNORMALS_KEEP, keeps);
            profile_note(seen, CONVENTION_SUBNORMALS, SUBNORMALS_FLUSH, !keeps);
        }
    }
}

/* Returns the sum of the errors, taken in order so that it is the same on every CPU. */
static double tally(profile *seen, const chunk *part, const errors *each, bool plotted) {
    const size_t count = part->count;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        const double error_ulp = each->error_ulp[i];
        sum += error_ulp;
        seen->histogram[each->bin[i]] += (uint64_t)each->counted[i];
        const int bin = (int)smaller(part->distance[i], DISTANCE_BINS - 1);
        /* Records are rare, so a test costs less than a store. */
        if (plotted && (error_ulp > seen->distance[bin].error_ulp ||
                        each->bound_ulp[i] > seen->distance[bin].bound_ulp)) {
            seen->distance[bin].error_ulp = larger(error_ulp, seen->distance[bin].error_ulp);
            seen->distance[bin].bound_ulp =
                larger(each->bound_ulp[i], seen->distance[bin].bound_ulp);
        }
    }
    return sum;
}

bool measure_errors(judgement *found, const output_view *view) {
    const format_limits values = limits_of(view->format, false);
    const size_t count = view->limit.expect < EXPECT_COPY ? view->truth->count : 0;
    const bool plotted = view->tensor == view->op->first_output && view->truth->distance != NULL &&
                         bound_is_conclusive(&view->limit);
    bool all_correct = true;
    chunk part;
    errors each;
    for (size_t first = 0; first < count; first += CHUNK_SIZE) {
        if (!chunk_load(&part, view, &values, first)) {
            continue;
        }
        all_correct &= find_correct(&each, &part, view, first);
        figures sum = find_errors(&each, &part, view->got + first, &view->limit, values);
        if (sum.elements > 0) {
            sum.sum_ulp = tally(&found->profile, &part, &each, plotted);
        }
        if (sum.elements_apart > 0 && view->limit.expect == EXPECT_NONNEGATIVE) {
            note_subnormals(&found->profile, &part, view->got + first, view->format);
        }
        figures_add(&found->figures, &sum);
    }
    return all_correct;
}

VECTORIZED static outcome_id outcome_of(const output_view *view) {
    const size_t count = view->truth->count;
    size_t nans = 0;
    size_t like_first = 0;
    for (size_t i = 0; i < count; i++) {
        nans += isnan(view->got[i]) != 0;
        like_first += view->got[i] == view->got[0];
    }
    if (nans > 0) {
        return nans == count ? OUTCOME_ALL_NAN : OUTCOME_SOME_NAN;
    }
    if (like_first == count && isinf(view->got[0])) {
        return view->got[0] < 0 ? OUTCOME_MINUS_INFINITY : OUTCOME_PLUS_INFINITY;
    }
    return like_first == count && view->got[0] == 0 ? OUTCOME_ALL_ZERO : OUTCOME_NUMBERS;
}

void measure_special(profile *seen, const output_view *main, const row_facts *facts, bool wrong) {
    if (main->truth->count == 0 || !(facts->has_masked || row_is_broken(facts))) {
        return;
    }
    special_id kind = row_is_masked(facts) ? SPECIAL_MASKED_ROW : SPECIAL_MASKED_ENTRIES;
    if (row_is_broken(facts)) {
        kind = facts->has_nan ? SPECIAL_NAN : SPECIAL_PLUS_INFINITY;
    }
    const outcome_id outcome = outcome_of(main);
    profile_count_special(seen, kind, outcome, wrong);
    if (kind == SPECIAL_MASKED_ROW && operation_has_convention(main->op, CONVENTION_MASKED_ROW)) {
        const bool logarithms = main->limit.expect == EXPECT_LOGARITHM;
        profile_note(seen, CONVENTION_MASKED_ROW, MASKED_GIVES_NAN, outcome == OUTCOME_ALL_NAN);
        profile_note(seen, CONVENTION_MASKED_ROW, MASKED_GIVES_ZERO,
                     outcome == (logarithms ? OUTCOME_MINUS_INFINITY : OUTCOME_ALL_ZERO));
    }
}
