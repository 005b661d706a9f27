/* m = max(old m, tile)    p = e^(x - m)    r = e^(old m - m)    s = r * old s + sum of p
 *
 * s is made from the true r and p, not from their roundings. */
#include "reference/flash_update.h"

#include "reference/fold.h"

#ifdef __FRAMAC__
#include "proofs/logic/factor.h"
#endif

/* e^(x - peak), or 0 for what is not present. */
/*@ requires \valid(y) && exact(to.scale) > 0;
    assigns FIELDS(y);
    ensures \result != 0 ==>
      answers(y, to.format,
        present != 0 ? times(power(BASE_E, exact(x) - exact(peak)), exact(to.scale)) : 0);
*/
static bool settle_power(answer *y, scaled_format to, bool present, dyadic x, dyadic peak) {
    if (!present) {
        rounding_special(y, to.format, KIND_FINITE);
        return true;
    }
    /*@ loop invariant PRECISION_FIRST <= precision;
        loop assigns precision, FIELDS(y);
        loop variant PRECISION_CAP - precision;
    */
    for (int32_t precision = PRECISION_FIRST; precision <= PRECISION_CAP; precision *= 2) {
        interval power;
        terms_init_power(&power, precision, BASE_E, x, peak);
        interval_scale(&power, to.scale);
        const bool settled = rounding_settle(y, to.format, &power);
        interval_clear(&power);
        if (settled) {
            return true;
        }
    }
    return false;
}

/*@ requires readable(tile) && \valid(p + (0 .. tile.length - 1)) && exact(to.scale) > 0;
    requires \separated(p + (0 .. tile.length - 1), tile.x + (0 .. tile.length - 1));
    assigns p[0 .. tile.length - 1];
    ensures \result != 0 ==>
      are_powers{Pre, Post}(p, to, tile.format, tile.x, tile.length, exact(peak));
*/
static bool settle_powers(answer *p, scaled_format to, terms tile, dyadic peak) {
    /*@ loop invariant 0 <= i <= tile.length;
        loop invariant are_powers{Pre, Here}(p, to, tile.format, tile.x, i, exact(peak));
        loop assigns i, p[0 .. tile.length - 1];
        loop variant tile.length - i;
    */
    for (size_t i = 0; i < tile.length; i++) {
        const bool finite = encoding_classify(tile.format, tile.x[i]) == KIND_FINITE;
        if (!settle_power(p + i, to, finite, encoding_decode(tile.format, tile.x[i]), peak)) {
            return false;
        }
    }
    return true;
}

/* Everything but the tile's maximum, when the result is neither broken nor empty. */
/*@ requires readable(tile) && are_flash_outputs(p, out, tile.x, tile.length);
    requires exact(to.p.scale) > 0;
    assigns p[0 .. tile.length - 1], UPDATED(out);
    ensures \result != 0 ==>
      is_update{Pre, Post}(p, out, to, ROW_OF(tile), tile.length, exact(peak), has_old != 0,
                           exact(old_max), exact(old_sum));
*/
static bool update(answer *p, flash_answers *out, flash_formats to, terms tile, dyadic peak,
                   bool has_old, dyadic old_max, dyadic old_sum) {
    const dyadic zero = {0, 0};
    return fold_state(&out->max, &out->sum, to.state, tile, peak, has_old ? old_max : peak,
                      has_old ? old_sum : zero) &&
           settle_powers(p, to.p, tile, peak) &&
           settle_power(&out->rescale, (scaled_format){to.rescale, {1, 0}}, has_old, old_max, peak);
}

/*@ requires are_flash_outputs(p, out, tile.x, tile.length);
    assigns p[0 .. tile.length - 1], UPDATED(out);
    ensures is_special_update(p, out, to, tile.length, broken != 0);
*/
static void update_special(answer *p, flash_answers *out, flash_formats to, terms tile,
                           bool broken) {
    fold_special(&out->max, &out->sum, to.state, broken);
    rounding_special(&out->rescale, to.rescale, broken ? KIND_NAN : KIND_FINITE);
    rounding_fill(p, tile.length, to.p.format, broken ? KIND_NAN : KIND_FINITE);
}

typedef struct {
    bool is_found;
    dyadic value;
} found_peak;

/*@ requires readable(tile) && (has_old != 0 || has_entry(ROW_OF(tile), tile.length));
    assigns \nothing;
    ensures \result.is_found != 0 ==>
      exact(\result.value) == new_maximum(ROW_OF(tile), tile.length, has_old != 0, exact(old_max));
*/
static found_peak find_peak(terms tile, bool has_old, dyadic old_max) {
    const size_t top = terms_top(tile);
    if (top == tile.length) {
        return (found_peak){true, old_max};
    }
    const dyadic tile_max = encoding_decode(tile.format, tile.x[top]);
    if (has_old && dyadic_is_below(tile_max, old_max, true)) {
        return (found_peak){true, old_max};
    }
    return (found_peak){!has_old || dyadic_is_below(old_max, tile_max, true), tile_max};
}

/*@ assigns \nothing;
    ensures \result != 0 <==> is_filled_state(state, max, sum);
*/
static bool is_filled(state_formats state, uint64_t max, uint64_t sum) {
    return encoding_classify(state.max, max) == KIND_FINITE && encoding_key(state.sum, sum) > 0;
}

/* `tile_kind` is the kind of the tile's maximum. */
/*@ requires readable(tile) && are_flash_outputs(p, out, tile.x, tile.length);
    requires exact(to.p.scale) > 0;
    requires is_kind_of_tile(tile_kind, tile.format, tile.x, tile.length);
    requires tile_kind == KIND_FINITE ==> has_entry(ROW_OF(tile), tile.length);
    assigns p[0 .. tile.length - 1], UPDATED(out);
    ensures \result != 0 ==>
      is_flash_update{Pre, Post}(p, out, to, old_max, old_sum, ROW_OF(tile), tile.length);
*/
static bool update_any(answer *p, flash_answers *out, flash_formats to, uint64_t old_max,
                       uint64_t old_sum, terms tile, value_kind tile_kind) {
    if (tile_kind == KIND_NAN || fold_is_broken(to.state, old_max, old_sum)) {
        update_special(p, out, to, tile, true);
        return true;
    }
    const bool has_old = is_filled(to.state, old_max, old_sum);
    if (!has_old && tile_kind != KIND_FINITE) {
        update_special(p, out, to, tile, false);
        return true;
    }
    const dyadic old_peak = encoding_decode(to.state.max, old_max);
    const found_peak peak = find_peak(tile, has_old, old_peak);
    return peak.is_found && update(p, out, to, tile, peak.value, has_old, old_peak,
                                   encoding_decode(to.state.sum, old_sum));
}

/* The tile's maximum as a pattern: NaN if it is poisoned, and -inf if it is masked. */
/*@ requires is_row(tile.x, tile.weights, tile.length) && tile.weight_format == FORMAT_COUNT;
    assigns \nothing;
    ensures kind: is_kind_of_tile(kind_of(tile.format, \result), tile.format, tile.x, tile.length);
    ensures value: is_finite(tile.format, \result) ==> has_entry(ROW_OF(tile), tile.length) &&
      value_of(tile.format, \result) == maximum(ROW_OF(tile), tile.length);
*/
static uint64_t find_tile_max(terms tile) {
    if (terms_are_poisoned(tile.format, tile.x, tile.length)) {
        return encoding_of_kind(tile.format, KIND_NAN);
    }
    const size_t top = terms_top(tile);
    return top < tile.length ? tile.x[top] : encoding_of_kind(tile.format, KIND_MINUS_INFINITY);
}

/*@ requires \valid(y);
    assigns FIELDS(y);
    ensures \result != 0 ==> (is_finite(from, bits) ? answers(y, to, value_of(from, bits))
                                                    : gives(y, to, kind_of(from, bits)));
*/
static bool convert(answer *y, format_id to, format_id from, uint64_t bits) {
    const value_kind kind = encoding_classify(from, bits);
    if (kind != KIND_FINITE) {
        rounding_special(y, to, kind);
        return true;
    }
    return rounding_exact(y, to, encoding_decode(from, bits));
}

bool reference_flash_update(answer *p, flash_answers *out, flash_formats to, uint64_t old_max,
                            uint64_t old_sum, format_id format, const uint64_t *x,
                            const uint64_t *counts, size_t length) {
    const terms tile = {format, x, WEIGHTS_ARE_COUNTS, counts, length};
    const uint64_t tile_max = find_tile_max(tile);
    if (!update_any(p, out, to, old_max, old_sum, tile, encoding_classify(format, tile_max))) {
        return false;
    }
    /*@ ghost Updated: ; */
    const bool settled = convert(&out->tile_max, to.state.max, format, tile_max);
    /*@ assert powers_stay: \forall real m; are_powers{Pre, Updated}(p, to.p, format, x, length, m) ==>
          are_powers{Pre, Here}(p, to.p, format, x, length, m); */
    /*@ assert specials_stay: \forall integer kind;
          all_give{Updated}(p, length, to.p.format, kind) ==>
            all_give(p, length, to.p.format, kind); */
    return settled;
}
