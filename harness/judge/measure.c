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

/* Unlike the reciprocal, this is a normal double for every normal power of two. */
static inline double two_over(double power_of_two) {
    return double_of_bits(bits_of_double(1) + bits_of_double(2) - bits_of_double(power_of_two));
}

/* The errors of a chunk's elements. Those that are not counted have none. */
typedef struct {
    _Alignas(VECTOR_BYTES) double error_ulp[CHUNK_SIZE];
    double bound_ulp[CHUNK_SIZE];
    int64_t bin[CHUNK_SIZE];
    bool all_correct;
} errors;

/* Gives all the chunk's figures but the sum. `golden` is NULL, or the correctly rounded results. */
ALWAYS_INLINE figures find_errors_with(errors *restrict each, const chunk *part,
                                       const double *golden, bool is_plain) {
    const format_limits values = part->values;
    const double ulps_at_two = 0.25 / values.half_ulp;
    const double least = part->limit.expect == EXPECT_LOGARITHM
                             ? 1
                             : flushed_below(values.largest == DBL_MAX ? FORMAT_F64 : FORMAT_F32);
    const double common_growth = expm1(smaller(part->limit.common, 1));
    const size_t count = part->count;
    const bool adds_mass = part->adds_mass;
    int64_t elements = 0, correct = 0, elements_apart = 0, all_correct = 1;
    uint64_t worst = 0, worst_apart = 0; /* errors order as their bits */
    for (size_t i = 0; i < count; i++) {
        const chunk_element one = chunk_read(part, i, is_plain);
        const double binade = binade_of(&values, one.value);
        const double to_two = two_over(binade);
        const double growth = one.growth + (1 + one.growth) * common_growth;
        const double error_ulp = fabs(one.deviation) * to_two * ulps_at_two;
        const double bound_ulp = 0.5 + (one.scale * growth + one.absolute) * to_two * ulps_at_two;
        /* Half an ULP below a power of two lies another value. */
        const int64_t is_nearest =
            (error_ulp <= 0.5) & ((fabs(one.value) != binade) | (one.got == one.value));
        const int64_t is_correct =
            (one.live == 0) | (golden != NULL ? one.got == golden[i] : is_nearest);
        const int64_t measured =
            one.live & (error_ulp < INFINITY) & (fabs(one.value) <= values.open_from);
        const double summed = one.scale + (!is_plain && adds_mass ? part->mass[i] : 0);
        const int64_t apart = measured & (fabs(one.value) < larger(least, summed / 8));
        const int64_t counted = measured - apart;
        const double own = blend(counted, error_ulp, 0);
        each->error_ulp[i] = own;
        each->bound_ulp[i] = blend(counted, bound_ulp, 0);
        each->bin[i] = (int64_t)histogram_bin(own);
        elements += counted;
        correct += counted & is_correct;
        all_correct &= is_correct;
        elements_apart += apart;
        const uint64_t bits = bits_of_double(own),
                       bits_apart = bits_of_double(blend(apart, error_ulp, 0));
        worst = bits > worst ? bits : worst;
        worst_apart = bits_apart > worst_apart ? bits_apart : worst_apart;
    }
    each->all_correct = all_correct != 0;
    return (figures){.elements = (uint64_t)elements,
                     .correctly_rounded = (uint64_t)correct,
                     .max_ulp = double_of_bits(worst),
                     .elements_apart = (uint64_t)elements_apart,
                     .max_ulp_apart = double_of_bits(worst_apart)};
}

VECTORIZED static figures find_errors(errors *each, const chunk *part, const double *golden) {
    if (golden != NULL) {
        return find_errors_with(each, part, golden, false);
    }
    return part->is_plain ? find_errors_with(each, part, NULL, true)
                          : find_errors_with(each, part, NULL, false);
}

/* A probability that is well inside the subnormals of f32 or f64 shows whether the kernel keeps
 * them. */
VECTORIZED static void note_subnormals(profile *seen, const chunk *part, format_id format) {
    const double *got = part->got;
    const double least = 16 * dtype_ulp(format, 0), normal = flushed_below(format);
    int64_t kept = 0, flushed = 0;
    for (size_t i = 0; i < part->count; i++) {
        const int64_t shows = is_live(part->value[i], part->distance[i]) &
                              (part->value[i] < normal / 4) & (part->value[i] > least) &
                              (fabs(got[i]) < normal);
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

/* Returns the sum of the errors, taken in an order that is the same on every CPU. */
VECTORIZED static double tally(profile *seen, const errors *each, size_t count, size_t counted) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        seen->histogram[each->bin[i]]++;
    }
    seen->histogram[0] -= count - counted;
    double sums[VECTOR_DOUBLES] = {0}, sum = 0;
    size_t i = 0;
    for (; i + VECTOR_DOUBLES <= count; i += VECTOR_DOUBLES) {
        for (size_t lane = 0; lane < VECTOR_DOUBLES; lane++) {
            sums[lane] += each->error_ulp[i + lane];
        }
    }
    for (size_t lane = 0; lane < VECTOR_DOUBLES; lane++) {
        sum += sums[lane] + (i + lane < count ? each->error_ulp[i + lane] : 0);
    }
    return sum;
}

VECTORIZED static void plot(profile *seen, const chunk *part, const errors *each) {
    typedef double pair __attribute__((vector_size(sizeof *seen->distance)));
    const size_t count = part->count;
    unsigned bins[CHUNK_SIZE];
    pair own[CHUNK_SIZE];
    for (size_t i = 0; i < count; i++) {
        bins[i] = (unsigned)(int)smaller(part->distance[i], DISTANCE_BINS - 1);
        ((double *)own)[2 * i] = each->error_ulp[i];
        ((double *)own)[2 * i + 1] = each->bound_ulp[i];
    }
    /* Records are rare, so a test costs less than a store. */
    int64_t rises __attribute__((vector_size(sizeof(pair)))) = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        rises |=
            own[i] > (pair){seen->distance[bins[i]].error_ulp, seen->distance[bins[i]].bound_ulp};
    }
    for (size_t i = 0; (rises[0] | rises[1]) != 0 && i < count; i++) {
        seen->distance[bins[i]].error_ulp = larger(own[i][0], seen->distance[bins[i]].error_ulp);
        seen->distance[bins[i]].bound_ulp = larger(own[i][1], seen->distance[bins[i]].bound_ulp);
    }
}

bool measure_errors(judgement *found, const output_view *view) {
    const format_limits values = view_limits(view, false);
    const size_t count = view->limit.expect < EXPECT_COPY ? view->truth->count : 0;
    const bool plotted = !found->omits_plot && view->tensor == view->op->first_output &&
                         view->truth->distance != NULL && bound_is_conclusive(&view->limit);
    bool all_correct = true;
    chunk part;
    errors each;
    for (size_t first = 0; first < count; first += CHUNK_SIZE) {
        if (!chunk_load(&part, view, &values, first, CHUNK_SIZE)) {
            continue;
        }
        double golden[CHUNK_SIZE];
        const bool by_bits = view->truth->rounded.data != NULL;
        if (by_bits) {
            array_decode(golden, array_slice(view->truth->rounded, first, part.count));
        }
        figures sum = find_errors(&each, &part, by_bits ? golden : NULL);
        all_correct &= each.all_correct;
        sum.sum_ulp = tally(&found->profile, &each, part.count, sum.elements);
        if (plotted) {
            plot(&found->profile, &part, &each);
        }
        if (sum.elements_apart > 0 && view->limit.expect == EXPECT_NONNEGATIVE) {
            note_subnormals(&found->profile, &part, view->format);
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

void measure_allowance(figures *sum, const output_view *view) {
    const format_limits values = view_limits(view, false);
    double widest = 0, magnitude = 0, largest = 0;
    chunk part;
    for (size_t first = 0; first < view->truth->count; first += CHUNK_SIZE) {
        (void)chunk_load(&part, view, &values, first, CHUNK_SIZE);
        for (size_t i = 0; i < part.count; i++) {
            const chunk_element one = chunk_at(&part, i);
            const double size = one.live ? fabs(one.value) : 0;
            widest = larger(element_above(one, one.growth) + one.absolute + size * values.half_ulp,
                            widest);
            magnitude = larger(one.scale, magnitude);
            largest = larger(size, largest);
        }
    }
    sum->weight_allowed = fmax(sum->weight_allowed, magnitude > 0 ? widest / magnitude : 0);
    sum->output_allowed =
        fmax(sum->output_allowed, largest > 0 ? fmin(widest / largest, DBL_MAX) : 0);
}
