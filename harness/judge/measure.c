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

/* A probability that is well inside f32's subnormals shows whether the kernel keeps them. */
static void note_subnormal(profile *seen, const slot_view *view, size_t i) {
    const double value = view->truth->value[i];
    if (view->limit.expect == EXPECT_NONNEGATIVE && value < F32_LEAST_NORMAL / 4 &&
        value > 16 * dtype_ulp(view->format, 0) && view->got[i] < F32_LEAST_NORMAL) {
        profile_note(seen, CONVENTION_SUBNORMALS, SUBNORMALS_EITHER, true);
        profile_note(seen, CONVENTION_SUBNORMALS, SUBNORMALS_KEEP, view->got[i] != 0);
        profile_note(seen, CONVENTION_SUBNORMALS, SUBNORMALS_FLUSH, view->got[i] == 0);
    }
}

enum { NOT_MEASURED, COUNTED, APART };

typedef struct {
    double error_ulp[BLOCK_SIZE];
    double bound_ulp[BLOCK_SIZE];
    int64_t group[BLOCK_SIZE];
    int64_t correct[BLOCK_SIZE];
} errors;

VECTORIZED static void find_errors(errors *found, const block *part, const double *got,
                                   const bound *limit, const grid values) {
    const double ulps_at_one = 0.5 / values.half_ulp;
    const double least = limit->expect == EXPECT_LOGARITHM ? 1 : F32_LEAST_NORMAL;
    const double common_growth = expm1(smaller(limit->common, 1));
    const size_t count = part->count;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        const double value = part->value[i];
        const double per_ulp = ulps_at_one / grid_binade(&values, value);
        const double growth = part->growth[i] + (1 + part->growth[i]) * common_growth;
        const double error_ulp = fabs(got[i] - value) * per_ulp;
        const int64_t apart = fabs(value) < larger(least, part->scale[i] / 8);
        found->error_ulp[i] = error_ulp;
        found->bound_ulp[i] = 0.5 + (part->scale[i] * growth + part->absolute[i]) * per_ulp;
        found->group[i] = -(part->live[i] & (error_ulp < INFINITY)) & (COUNTED + apart);
        found->correct[i] = (part->low[i] <= value) & (value <= part->high[i]);
    }
}

static void add_errors(judgement *found, const slot_view *view, const block *part, size_t first,
                       const errors *each) {
    const bool plotted =
        view->slot == SLOT_Y && view->truth->distance != NULL && bound_is_conclusive(&view->limit);
    profile *seen = &found->profile;
    figures sum = {0};
    for (size_t i = 0; i < part->count; i++) {
        const double error_ulp = each->error_ulp[i];
        if (each->group[i] == APART) {
            sum.elements_apart++;
            sum.max_ulp_apart = larger(error_ulp, sum.max_ulp_apart);
            if (part->value[i] > 0x1p-149) {
                note_subnormal(seen, view, first + i);
            }
        } else if (each->group[i] == COUNTED) {
            sum.elements++;
            sum.correctly_rounded += (uint64_t)each->correct[i];
            sum.max_ulp = larger(error_ulp, sum.max_ulp);
            sum.sum_ulp += error_ulp;
            seen->histogram[histogram_bin(error_ulp)]++;
            const int bin = (int)smaller(part->distance[i], DISTANCE_BINS - 1);
            /* Records are rare, so a test costs less than a store. */
            if (plotted && (error_ulp > seen->distance[bin].error_ulp ||
                            each->bound_ulp[i] > seen->distance[bin].bound_ulp)) {
                seen->distance[bin].error_ulp = larger(error_ulp, seen->distance[bin].error_ulp);
                seen->distance[bin].bound_ulp =
                    larger(each->bound_ulp[i], seen->distance[bin].bound_ulp);
            }
        }
    }
    figures_add(&found->figures, &sum);
}

bool measure_errors(judgement *found, const slot_view *view) {
    const grid values = grid_of(view->format, false);
    const size_t count = view->limit.expect < EXPECT_COPY ? view->truth->count : 0;
    const uint32_t *golden = view->truth->bits;
    int64_t all_correct = 1;
    block part;
    errors each;
    for (size_t first = 0; first < count; first += BLOCK_SIZE) {
        block_load(&part, view, &values, first, BLOCK_SIZE);
        find_errors(&each, &part, view->got + first, &view->limit, values);
        for (size_t i = 0; golden != NULL && i < part.count; i++) {
            each.correct[i] = !part.live[i] ||
                              view->got[first + i] == dtype_decode(view->format, golden[first + i]);
        }
        for (size_t i = 0; i < part.count; i++) {
            all_correct &= each.correct[i];
        }
        add_errors(found, view, &part, first, &each);
    }
    return all_correct != 0;
}

static outcome_id outcome_of(const slot_view *view) {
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

void measure_special(profile *seen, const slot_view *main, const row_facts *facts, op_id op,
                     bool wrong) {
    /* flash_update counts its earlier state as a term, also when there is none. */
    const bool has_masked =
        op == OP_FLASH_UPDATE ? facts->tile_live + 1 < facts->length : facts->live < facts->length;
    if (main->truth->count == 0 || !(has_masked || row_is_broken(facts))) {
        return;
    }
    special_id kind = row_is_masked(facts) ? SPECIAL_MASKED_ROW : SPECIAL_MASKED_ENTRIES;
    if (row_is_broken(facts)) {
        kind = facts->has_nan ? SPECIAL_NAN : SPECIAL_PLUS_INFINITY;
    }
    const outcome_id outcome = outcome_of(main);
    profile_count_special(seen, kind, outcome, wrong);
    if (kind == SPECIAL_MASKED_ROW && (operations[op].conventions >> CONVENTION_MASKED_ROW & 1U)) {
        const bool logarithms = main->limit.expect == EXPECT_LOGARITHM;
        profile_note(seen, CONVENTION_MASKED_ROW, MASKED_GIVES_NAN, outcome == OUTCOME_ALL_NAN);
        profile_note(seen, CONVENTION_MASKED_ROW, MASKED_GIVES_ZERO,
                     outcome == (logarithms ? OUTCOME_MINUS_INFINITY : OUTCOME_ALL_ZERO));
    }
}
