/* Cases for the logit stage. They grow with the number of terms, and not with their subsets: every
 * other case has all the terms too, with values that are exact. */
#include "vectors/plan.h"

static case_spec variant_of(const recipe *method, size_t variant, size_t rows, size_t columns) {
    return (case_spec){.recipe = method,
                       .rows = rows,
                       .parts = 1,
                       .columns = columns,
                       .first_row = variant % VARIANTS_OF_A_PARAMETER * VARIANT_ROWS};
}

void plan_terms(planner *plan) {
    static const size_t columns[VARIANTS_OF_A_PARAMETER] = {67, 1025, 3, 128, 33, 2, 515, 4099};
    const size_t variants = plan->level == SUITE_SMOKE ? 2 : VARIANTS_OF_A_PARAMETER;
    for (term_id term = 0; term < TERM_COUNT; term++) {
        for (size_t i = 0; stage_takes(&plan->kind, term) && i < variants; i++) {
            const size_t turn = plan->level == SUITE_FULL ? i + 3 : i;
            planner_add(plan, variant_of(&recipe_of_term[term], i, VARIANT_ROWS,
                                         columns[turn % COUNT(columns)]));
        }
    }
    /* The other formats hold no such logit, or round it too finely. A cap would flatten it,
     * and a prescaled kernel has no bound there. */
    const bool has_huge_peaks =
        !plan->kind.stage.is_prescaled && stage_takes(&plan->kind, TERM_SCALE) &&
        !stage_takes(&plan->kind, TERM_SOFTCAP) &&
        (plan->kind.format == FORMAT_BF16 || plan->kind.format == FORMAT_F32);
    for (size_t i = 0; has_huge_peaks && recipe_serves(&recipe_huge_peak, plan->op) && i < variants;
         i++) {
        planner_add(plan, variant_of(&recipe_huge_peak, i, VARIANT_ROWS, columns[i]));
    }
    if (stage_takes(&plan->kind, TERM_LENGTHS) && plan->level == SUITE_STANDARD) {
        /* Three laps of the tour, since some kinds of row are not cut short. */
        planner_add(plan, variant_of(&recipe_of_term[TERM_LENGTHS], 0, (size_t)3 * 259, 259));
    }
}

void plan_fused(planner *plan, size_t columns) {
    const size_t rows = columns <= 1025 ? 8 : columns <= MILLION / 4 + 3 ? 2 : 1;
    /* Beside a larger cap, capped padding is too light to show. */
    case_spec spec =
        variant_of(&recipe_fused, columns <= 1025 ? columns : columns % 2 * 2, rows, columns);
    spec.is_launched_once = true;
    if (stage_terms(&plan->kind) != 0 && columns > 0) {
        planner_add_here(plan, spec);
    }
}
