/* m = max(old m, tile)    p = e^(x - m)    r = e^(old m - m)    s = r * old s + sum of p
 *
 * s is made from the true r and p, not from their roundings. */
#include "reference/flash_update.h"

#include "reference/fold.h"

/* e^(x - peak), or 0 for what is not present. */
static bool settle_power(answer *y, format_id format, bool present, dyadic x, dyadic peak) {
    if (!present) {
        rounding_special(y, format, KIND_FINITE);
        return true;
    }
    for (int32_t precision = PRECISION_FIRST; precision <= PRECISION_CAP; precision *= 2) {
        interval power;
        terms_init_power(&power, precision, BASE_E, x, peak);
        const bool settled = rounding_settle(y, format, &power);
        interval_clear(&power);
        if (settled) {
            return true;
        }
    }
    return false;
}

static bool settle_powers(answer *p, terms tile, dyadic peak) {
    for (size_t i = 0; i < tile.length; i++) {
        const bool finite = encoding_classify(tile.format, tile.x[i]) == KIND_FINITE;
        if (!settle_power(p + i, tile.format, finite, encoding_decode(tile.format, tile.x[i]),
                          peak)) {
            return false;
        }
    }
    return true;
}

/* Everything but the tile's maximum, when the result is neither broken nor empty. */
static bool update(answer *p, flash_answers *out, state_formats state, terms tile, dyadic peak,
                   bool has_old, dyadic old_max, dyadic old_sum) {
    const dyadic zero = {0, 0};
    return fold_state(&out->max, &out->sum, state, tile, peak, has_old ? old_max : peak,
                      has_old ? old_sum : zero) &&
           settle_powers(p, tile, peak) &&
           settle_power(&out->rescale, state.sum, has_old, old_max, peak);
}

static void update_special(answer *p, flash_answers *out, state_formats state, terms tile,
                           bool broken) {
    fold_special(&out->max, &out->sum, state, broken);
    rounding_special(&out->rescale, state.sum, broken ? KIND_NAN : KIND_FINITE);
    rounding_fill(p, tile.length, tile.format, broken ? KIND_NAN : KIND_FINITE);
}

bool reference_flash_update(answer *p, flash_answers *out, state_formats state, uint32_t old_max,
                            uint32_t old_sum, format_id format, const uint32_t *x,
                            const uint32_t *counts, size_t length) {
    const terms tile = {format, x, WEIGHTS_ARE_COUNTS, counts, length};
    const bool poisoned = terms_are_poisoned(format, x, length);
    const bool broken = poisoned || fold_is_broken(state, old_max, old_sum);
    const bool has_old = encoding_classify(state.max, old_max) == KIND_FINITE &&
                         encoding_key(state.sum, old_sum) > 0;
    const dyadic old_peak = encoding_decode(state.max, old_max);
    const size_t top = terms_top(tile);
    const bool has_new = top < length;
    const dyadic new_peak = has_new ? encoding_decode(format, x[top]) : old_peak;

    if (broken || (!has_old && !has_new)) {
        update_special(p, out, state, tile, broken);
    } else {
        const dyadic peak = has_old && dyadic_is_less(new_peak, old_peak) ? old_peak : new_peak;
        if (!update(p, out, state, tile, peak, has_old, old_peak,
                    encoding_decode(state.sum, old_sum))) {
            return false;
        }
    }
    if (poisoned || !has_new) {
        rounding_special(&out->tile_max, state.max, poisoned ? KIND_NAN : KIND_MINUS_INFINITY);
        return true;
    }
    return rounding_exact(&out->tile_max, state.max, new_peak);
}
