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

static inline void note_distance(profile *seen, const slot_view *view, size_t i, double error_ulp,
                                 double per_ulp) {
    const bound *limit = &view->limit;
    const truth_slot *truth = view->truth;
    const double distance = truth->distance[i];
    const double relative = limit->common + limit->relative +
                            limit->relative_per_distance * smaller(distance, CHECK_FARTHEST);
    const double scale = truth->magnitude != NULL ? truth->magnitude[i] : fabs(truth->value[i]);
    const double allowed =
        scale * growth(relative) + limit->absolute + limit->absolute_per_distance * distance;
    const size_t bin = (size_t)(int)smaller(distance, DISTANCE_BINS - 1);
    seen->distance[bin].error_ulp = larger(error_ulp, seen->distance[bin].error_ulp);
    seen->distance[bin].bound_ulp = larger(0.5 + allowed * per_ulp, seen->distance[bin].bound_ulp);
}

static inline bool is_correctly_rounded(const slot_view *view, const grid *values, size_t i) {
    if (view->truth->bits != NULL) {
        return view->got[i] == dtype_decode(view->format, view->truth->bits[i]);
    }
    const interval rounds = grid_rounding_to(values, view->got[i]);
    return rounds.low <= view->truth->value[i] && view->truth->value[i] <= rounds.high;
}

bool measure_errors(judgement *found, const slot_view *view) {
    const expectation expect = view->limit.expect;
    if (expect >= EXPECT_COPY) {
        return true;
    }
    const truth_slot *truth = view->truth;
    const grid values = grid_of(view->format, false);
    const double ulps_at_one = 0.5 / values.half_ulp;
    const double least = expect == EXPECT_LOGARITHM ? 1 : F32_LEAST_NORMAL;
    const bool plotted =
        view->slot == SLOT_Y && truth->distance != NULL && bound_is_conclusive(&view->limit);
    figures sum = {0};
    bool all_correct = true;
    for (size_t i = 0; i < truth->count; i++) {
        const double value = truth->value[i];
        const double difference = fabs(view->got[i] - value);
        if (!isfinite(difference) || (truth->distance != NULL && isinf(truth->distance[i]))) {
            /* An infinity for a finite truth is left to the check. */
            all_correct = all_correct && !(isfinite(value) && isinf(difference));
            continue;
        }
        const double per_ulp = ulps_at_one / grid_binade(&values, value);
        const double error_ulp = difference * per_ulp;
        const bool correct = is_correctly_rounded(view, &values, i);
        all_correct &= correct;
        if (fabs(value) < least ||
            (truth->magnitude != NULL && 8 * fabs(value) < truth->magnitude[i])) {
            sum.elements_apart++;
            sum.max_ulp_apart = larger(error_ulp, sum.max_ulp_apart);
            if (value > 0x1p-149) {
                note_subnormal(&found->profile, view, i);
            }
            continue;
        }
        sum.elements++;
        sum.correctly_rounded += correct;
        sum.max_ulp = larger(error_ulp, sum.max_ulp);
        sum.sum_ulp += error_ulp;
        found->profile.histogram[histogram_bin(error_ulp)]++;
        if (plotted) {
            note_distance(&found->profile, view, i, error_ulp, per_ulp);
        }
    }
    figures_add(&found->figures, &sum);
    return all_correct;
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
