/* Hypotheses about -inf, empty states, NaN and +inf. */
#include "harness/diagnose/hypotheses.h"

#include <float.h>

static void blame_longest_run(ranking *list, const failed_row *seen) {
    size_t longest = 0;
    size_t end = 0;
    for (size_t i = 0, run = 0; i < seen->count; i++) {
        run = seen->x[i] == -INFINITY ? run + 1 : 0;
        if (run > longest) {
            longest = run;
            end = i;
        }
    }
    ranking_add(list, CAUSE_MASKED_GROUP, FITS,
                "NaN comes of a row with no NaN, but with -inf in %s: a lane, wave or tile that "
                "holds only -inf computes (-inf) - (-inf).",
                name_terms(seen, end + 1 - longest, end + 1).text);
}

void consider_masks(ranking *list, const failed_row *seen) {
    if (!isnan(seen->whole.sum) && seen->masked > 0 && main_output_is(seen, NAN)) {
        blame_longest_run(list, seen);
    }
}

void blame_empty_states(ranking *list, const failed_row *seen) {
    ranking_add(list, CAUSE_EMPTY_STATE, FITS,
                "NaN comes of %zu %ss of which %zu are empty and none is NaN: merging empty "
                "ones computes (-inf) - (-inf), or 0 / 0.",
                seen->count, seen->noun, seen->masked);
}

void consider_empty_states(ranking *list, const failed_row *seen) {
    if (!isnan(seen->whole.sum) && seen->masked > 0 && main_output_is(seen, NAN)) {
        blame_empty_states(list, seen);
    }
}

/* True if y is NaN in just the columns where an empty part's output is not finite. */
static bool empty_outputs_spread(const failed_row *seen) {
    const batch *row = seen->row;
    for (size_t column = 0; column < row->columns; column++) {
        bool from_empty = false;
        bool from_live = false;
        for (size_t part = 0; part < row->parts; part++) {
            if (!isfinite(seen->value[LEADING_INPUT][part * row->columns + column])) {
                *(seen->x[part] == -INFINITY ? &from_empty : &from_live) = true;
            }
        }
        const bool is_culprit = column == seen->wrong->column;
        const bool is_nan = isnan(seen->y[column]);
        if (((is_culprit || !from_live) && is_nan != from_empty) || (is_culprit && !is_nan)) {
            return false;
        }
    }
    return true;
}

void try_empty_outputs(ranking *list, const failed_row *seen) {
    if (seen->wrong->tensor == seen->op->first_output && empty_outputs_spread(seen)) {
        ranking_add(list, CAUSE_EMPTY_PART_OUTPUT, FITS,
                    "y is NaN in exactly the columns where an empty part's output is not finite: "
                    "it is multiplied by its weight of 0 instead of being left out.");
    }
}

static void try_padding(ranking *list, const failed_row *seen, double value) {
    for (size_t tile = 2; tile <= 1 << 16; tile *= 2) {
        const size_t added = (tile - seen->count % tile) % tile;
        const partial padded = partial_merge(seen, seen->whole, (partial){value, (double)added, 0});
        if (added > 0 && seen->truth_fits) {
            ranking_keep(list, CAUSE_FINITE_PADDING);
        } else if (added > 0 && model_fits(seen, padded)) {
            ranking_add(list, CAUSE_FINITE_PADDING, value == 0 ? model_weigh(seen, padded) : FITS,
                        "The result is that of the row padded to a multiple of %zu with %.9g: "
                        "the padding counts as data.",
                        tile, value);
            return;
        }
    }
}

void consider_padding(ranking *list, const failed_row *seen) {
    const format_id format = seen->format;
    const double lowest[] = {dtype_decode(format, dtype_lowest(format)), -FLT_MAX};
    for (size_t i = 0; i < 2; i++) {
        if (seen->whole.max < lowest[i] + 100 || seen->whole.max == lowest[i]) {
            try_padding(list, seen, lowest[i]);
        }
    }
    if (!isnan(seen->whole.sum)) {
        try_padding(list, seen, 0);
    }
}

void consider_laundering(ranking *list, const failed_row *seen) {
    if (!isnan(seen->whole.sum) || main_output_is(seen, NAN)) {
        return;
    }
    partial rest = isnan(seen->earlier.sum) ? PARTIAL_EMPTY : seen->earlier;
    double infinities = 0;
    for (size_t i = 0; i < seen->count; i++) {
        infinities += seen->x[i] == INFINITY;
        rest = isfinite(seen->x[i]) ? partial_merge(seen, rest, partial_of(seen, i, i + 1)) : rest;
    }
    /* The result at a NaN or +inf itself depends on how it was replaced, so one other is tried. */
    const bool has_others = !tensor_has_axis(seen->op, seen->main, AXIS_COLUMNS);
    const bool as_if_absent =
        has_others ? model_fits(seen, rest)
                   : rest.max > -INFINITY && model_rounds_to(seen, seen->op->first_output, rest.at,
                                                             model_element(seen, rest, rest.at));
    const bool by_nan = seen->first_nan < seen->count;
    const size_t at = by_nan ? seen->first_nan : seen->whole.at;
    const char *manner = as_if_absent ? "left out" : "replaced or swallowed by a comparison";
    if (by_nan || infinities > 0) {
        ranking_add(list, CAUSE_NAN_LAUNDERED, FITS,
                    "The %s in %s %zu is %s, and numbers come out where NaN belongs.",
                    by_nan ? "NaN" : "+inf", seen->noun, at, manner);
    } else {
        ranking_add(list, CAUSE_NAN_LAUNDERED, FITS,
                    "The earlier state's NaN is %s, and numbers come out where NaN belongs.",
                    manner);
    }
}
