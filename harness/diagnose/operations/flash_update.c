#include "vectors/operations/flash_update.h"
#include "harness/diagnose/hypotheses.h"

static void read_earlier_state(failed_row *seen) {
    if (!seen->row->omits_optional) {
        const double sum = seen->value[FLASH_SUM_IN][0];
        seen->earlier =
            partial_term(state_logit(seen->value[FLASH_MAX_IN][0], sum), sum, seen->count);
    }
}

static span element(const failed_row *seen, const normalizer *by, size_t i) {
    return model_exponential(seen, by->state, seen->x[i]);
}

static bool rescale_fits(const failed_row *seen, partial state) {
    const double got = seen->value[FLASH_RESCALE][0];
    return (seen->earlier.max == -INFINITY && got >= 0 && got <= 1) ||
           model_rounds_to(seen, FLASH_RESCALE, 0,
                           model_exponential(seen, state, seen->earlier.max));
}

static void consider_empty_rescale(ranking *list, const failed_row *seen) {
    if (!isnan(seen->whole.sum) && seen->earlier.max == -INFINITY &&
        isnan(seen->value[FLASH_RESCALE][0])) {
        ranking_add(list, CAUSE_EMPTY_STATE, FITS,
                    "The rescale of an empty earlier state is NaN, where it must be from 0 to 1.");
    }
}

static void list_quantities(quantities *list, const failed_row *seen, tensor_id output, size_t i) {
    const partial tile = partial_of(seen, 0, seen->count);
    const double maximum = seen->whole.max, earlier = seen->earlier.max;
    quantities_add(list, "the tile's maximum", tile.max);
    quantities_add(list, "e^(max_in - maximum)", exp(earlier - maximum));
    quantities_add(list, "e^(maximum - max_in)", exp(maximum - earlier));
    quantities_add(list, "e^(max_in - the tile's maximum)", exp(earlier - tile.max));
    quantities_add(list, "2^(max_in - maximum)", exp2(earlier - maximum));
    quantities_add(list, "sum(e^(x - maximum))", tile.sum * exp(tile.max - maximum));
    quantities_add(list, "sum(e^(x - the tile's maximum))", tile.sum);
    if (output == FLASH_Y) {
        quantities_add(list, "e^(x - max_in)", exp(seen->x[i] - earlier));
        quantities_add(list, "e^(x - the tile's maximum)", exp(seen->x[i] - tile.max));
    }
}

static hypothesis *const hypotheses[] = {consider_conventions,     consider_narrow_output,
                                         consider_overflow,        consider_padding,
                                         consider_rounding,        consider_omissions,
                                         consider_repeats,         consider_shift,
                                         consider_partial_maximum, consider_masks,
                                         consider_empty_rescale,   consider_laundering,
                                         consider_rescaling,       consider_offset,
                                         consider_floor,           consider_misplacing,
                                         consider_narrow_input,    consider_scale,
                                         consider_slack,           consider_f32_steps,
                                         consider_prescaling,      consider_depth,
                                         consider_narrow_sum,      consider_exponential,
                                         consider_class,           NULL};

const fault_model flash_update_faults = {.hypotheses = hypotheses,
                                         .read = read_earlier_state,
                                         .element = element,
                                         .rest_fits = rescale_fits,
                                         .list_quantities = list_quantities};
