/* Each result is linear in the row's sum, so the results tell which sum the kernel had. */
#include "harness/diagnose/operations/softmax_backward.h"

#include "harness/diagnose/experiment.h"
#include "vectors/operations/softmax_backward.h"

#include <stdlib.h>

static double addend_at(const batch *row, size_t i) {
    return batch_value(row, BACKWARD_DY, i) *
           (backward_is_logarithmic(&row->kind) ? 1 : batch_value(row, BACKWARD_Y, i));
}

/* The sums that explain every result. There are none if low is above high. */
static span sums_that_fit(const contract *claim, const batch *row) {
    const accuracy_id least =
        claim->accuracy > ACCURACY_PRECISE ? claim->accuracy : ACCURACY_PRECISE;
    const arithmetic steps = arithmetic_of(least, claim, 0);
    const bool logarithmic = backward_is_logarithmic(&row->kind);
    const double scale = batch_parameter(row, BACKWARD_SCALE, 1);
    const array dx = batch_array(row, BACKWARD_DX);
    span sums = {-INFINITY, INFINITY};
    for (size_t i = 0; i < row->columns && sums.low <= sums.high; i++) {
        const double y = batch_value(row, BACKWARD_Y, i), got = array_value(dx, i);
        const double weight = logarithmic ? exp(y) : y, first = addend_at(row, i);
        const double second = first - got / scale;
        const double error =
            4 * steps.rounding + 2 * steps.staging +
            (logarithmic ? steps.exponential + steps.per_distance * fmin(-y, 750) : 0);
        const double room = (dtype_ulp(dx.format, got) / 2 + 2 * steps.flushing) / fabs(scale) +
                            error * (fabs(first) + fabs(second));
        if (!isfinite(got) || (weight == 0 && fabs(second) > room)) {
            return (span){INFINITY, -INFINITY};
        }
        if (fabs(weight) > flushed_below(row->kind.format)) {
            sums.low = fmax(second / weight - room / fabs(weight), sums.low);
            sums.high = fmin(second / weight + room / fabs(weight), sums.high);
        }
    }
    return sums;
}

static bool holds(span range, double value) {
    return range.low <= value && value <= range.high;
}

static void consider_zeros(ranking *list, const batch *row, const failure *wrong) {
    const double nothing = backward_is_logarithmic(&row->kind) ? -INFINITY : 0;
    bool has_zero = false, is_finite = true;
    for (size_t i = 0; i < row->columns; i++) {
        has_zero |= batch_value(row, BACKWARD_Y, i) == nothing;
        is_finite &= isfinite(addend_at(row, i)) && !isnan(batch_value(row, BACKWARD_Y, i));
    }
    const bool gives_nan = isnan(batch_value(row, BACKWARD_DX, wrong->column));
    if (is_finite && has_zero && gives_nan) {
        ranking_add(list, CAUSE_ZERO_PROBABILITY,
                    batch_value(row, BACKWARD_Y, wrong->column) == nothing ? FITS : LAST_RESORT,
                    "The row has a y of %g, and gives NaN: a step divides by a probability, or "
                    "multiplies 0 by its logarithm.",
                    nothing);
    } else if (!is_finite && wrong->kind == FAILURE_SPECIAL && !gives_nan) {
        ranking_add(list, CAUSE_NAN_LAUNDERED, FITS,
                    "The sum has a NaN or an infinity in it, and results are finite all the same.");
    }
}

static void consider_scale_faults(ranking *list, const contract *claim, const batch *row) {
    const double scale = batch_parameter(row, BACKWARD_SCALE, 1);
    const struct {
        double scale;
        cause_id cause;
        const char *words;
    } faults[] = {{1, CAUSE_TERM_IGNORED, "without the scale"},
                  {scale * scale, CAUSE_TERM_REPEATED, "with the scale applied twice"},
                  {dtype_round(FORMAT_F16, scale), CAUSE_NARROW_TERM, "with the scale in f16"},
                  {dtype_round(FORMAT_BF16, scale), CAUSE_NARROW_TERM, "with the scale in bf16"}};
    for (size_t i = 0; scale != 1 && i < sizeof faults / sizeof *faults; i++) {
        uint64_t bits = dtype_encode(signature_format(&row->kind, BACKWARD_SCALE), faults[i].scale);
        batch other = *row;
        other.tensors[BACKWARD_SCALE] = &bits;
        if (judge_passes(claim, &other, NULL)) {
            ranking_add(list, faults[i].cause, FITS, "The results are those %s.", faults[i].words);
        }
    }
}

/* ---- The sum ---- */

static void name_columns(ranking *list, const batch *row, size_t first, size_t end, bool is_short,
                         fit how) {
    const failed_row names = {.noun = "column"};
    ranking_add(list, is_short ? CAUSE_DROPPED : CAUSE_COUNTED_TWICE, how,
                "The sum %s %s of %zu%s.", is_short ? "leaves out" : "counts",
                name_terms(&names, first, end).text, row->columns, is_short ? "" : " twice");
}

/* Tries each aligned run, and all that follows a first tile. `before` holds the partial sums. */
static void consider_runs(ranking *list, const batch *row, const double *before, span error) {
    const size_t count = row->columns;
    const double size = fmin(fabs(error.low), fabs(error.high));
    for (size_t run = 1; run < 2 * count; run *= 2) {
        /* Of so many runs, one may fit by chance. */
        const fit how =
            fits_if((error.high - error.low) * ((double)count / (double)run + 8) * 4 < size);
        for (size_t first = 0; first < count; first += run) {
            const size_t ends[] = {first + run < count ? first + run : count, count};
            for (size_t i = 0; i < 1U + (first == run); i++) {
                const double part = before[ends[i]] - before[first];
                if (holds(error, -part) || holds(error, part)) {
                    name_columns(list, row, first, ends[i], holds(error, -part), how);
                }
            }
        }
    }
}

/* Launches the row with dy set to 0 outside some columns. */
static observation launch_part(experiments *setup, const batch *row, size_t first, size_t end) {
    const batch inputs = batch_inputs(row);
    batch part;
    observation seen = {.passes = true};
    if (batch_repeat(&part, &inputs, 1)) {
        const array dy = batch_array(&part, BACKWARD_DY);
        array_fill(array_slice(dy, 0, first), 0);
        array_fill(array_slice(dy, end, dy.count - end), 0);
        seen = experiment_run_alone(setup, &part, 0, (launch_style){.poison = POISON_LARGE});
    }
    batch_free(&part);
    return seen;
}

/* Halves the columns while they still fail. One addend is summed exactly in any format. */
static void find_column(ranking *list, experiments *setup, const batch *row) {
    size_t first = 0, end = row->columns;
    while (end - first > 1 && !setup->is_void) {
        const size_t middle = first + (end - first) / 2;
        *(observation_passes(launch_part(setup, row, first, middle)) ? &first : &end) = middle;
    }
    observation alone = launch_part(setup, row, first, end);
    if (alone.has_outputs && !alone.passes && !setup->is_void) {
        const span sums = sums_that_fit(setup->claim, &alone.row);
        const double addend = addend_at(row, first);
        if (!holds(sums, addend) && (holds(sums, 0) || holds(sums, 2 * addend))) {
            name_columns(list, row, first, end, holds(sums, 0), CONFIRMED);
        }
    }
    batch_free(&alone.row);
}

static bool consider_sum(ranking *list, const contract *claim, const batch *row,
                         experiments *setup) {
    const span sums = sums_that_fit(claim, row);
    double *before = calloc(row->columns + 1, sizeof *before), size = 0;
    if (before == NULL) {
        return false;
    }
    for (size_t i = 0; i < row->columns; i++) {
        before[i + 1] = before[i] + addend_at(row, i);
        size += fabs(addend_at(row, i));
    }
    const double total = before[row->columns], middle = (sums.low + sums.high) / 2;
    if (sums.low <= sums.high && isfinite(middle) && isfinite(total) && !holds(sums, total)) {
        const double adding = (row->kind.format == FORMAT_F64 ? 0x1p-50 : 0x1p-21) * size;
        if (setup != NULL) {
            find_column(list, setup, row);
        } else {
            consider_runs(list, row, before,
                          (span){sums.low - total - adding, sums.high - total + adding});
        }
        const bool is_narrow = holds(sums, dtype_round(FORMAT_BF16, middle)) ||
                               holds(sums, dtype_round(FORMAT_F16, middle));
        if (is_narrow && fabs(middle - total) < size / 16) {
            ranking_add(list, CAUSE_NARROW_SUM, FITS,
                        "The results follow from a sum of %.6g, a number of 16 bits, where the "
                        "true sum is %.9g. Keep the sum in f32.",
                        middle, total);
        }
    }
    free(before);
    return true;
}

bool backward_diagnose(ranking *list, const contract *claim, const batch *row, const failure *wrong,
                       experiments *setup) {
    consider_zeros(list, row, wrong);
    consider_scale_faults(list, claim, row);
    const bool is_done = list->fits[list->leader] >= FITS || consider_sum(list, claim, row, setup);
    try_looser_claims(list, claim, row, wrong);
    return is_done;
}

void backward_list_quantities(quantities *list, const failed_row *seen, tensor_id output,
                              size_t i) {
    (void)output;
    const double *y = seen->value[BACKWARD_Y], *dy = seen->value[BACKWARD_DY];
    double of_y = 0, of_dy = 0, of_both = 0, of_exponentials = 0;
    for (size_t j = 0; j < seen->count; j++) {
        of_y += y[j];
        of_dy += dy[j];
        of_both += y[j] * dy[j];
        of_exponentials += exp(y[j]) * dy[j];
    }
    quantities_add(list, "e^y", exp(y[i]));
    quantities_add(list, "(1 - y)", 1 - y[i]);
    quantities_add(list, "1/y", 1 / y[i]);
    quantities_add(list, "y * dy", y[i] * dy[i]);
    quantities_add(list, "sum(y)", of_y);
    quantities_add(list, "sum(dy)", of_dy);
    quantities_add(list, "mean(dy)", of_dy / (double)seen->count);
    quantities_add(list, "sum(y * dy)", of_both);
    quantities_add(list, "sum(e^y * dy)", of_exponentials);
    if (batch_has(seen->row, BACKWARD_SCALE)) {
        const bool is_logarithmic = backward_is_logarithmic(&seen->row->kind);
        quantities_add(list, is_logarithmic ? "e^y * sum(dy)" : "y * sum(y * dy)",
                       is_logarithmic ? exp(y[i]) * of_dy : y[i] * of_both);
        quantities_add(list, "1/scale", 1 / seen->value[BACKWARD_SCALE][0]);
    }
}

const fault_model softmax_backward_faults = {.diagnose = backward_diagnose,
                                             .list_quantities = backward_list_quantities};
