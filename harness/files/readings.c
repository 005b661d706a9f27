#include "harness/files/readings.h"

#include "vectors/golden.h"

#include <math.h>

/* One row under each reading, and room to try others. */
typedef struct {
    const contract *claim;
    batch read[READING_COUNT];
    batch trial; /* the nearest inputs, borrowed, and outputs of its own */
    oracle *truth;
    golden_row golden;
    bool fails_by_index; /* in the last try */
    bool broken;         /* the judge gave no verdict, and `why` is set */
    reason *why;
} row_trials;

/* The first tensor from `first` on in which the wide readings differ, or NO_TENSOR. */
static tensor_id first_range(const batch read[READING_COUNT], tensor_id first) {
    FOR_TENSORS_IN(tensor, read, first, NO_TENSOR) {
        if (!array_equals(batch_array(&read[READING_WIDE_LOW], tensor),
                          batch_array(&read[READING_WIDE_HIGH], tensor))) {
            return tensor;
        }
    }
    return NO_TENSOR;
}

static bool fails(row_trials *row, const batch *data, accuracy_id *strictest) {
    judgement found = {0};
    const bool has_nearest_inputs = data == &row->trial || data == &row->read[READING_NEAREST];
    oracle *truth = has_nearest_inputs ? row->truth : NULL;
    row->broken = row->broken || !judge_batch(&found, row->claim, data, truth, row->why);
    row->fails_by_index = found.failed_rows > 0 && found.first_failure.kind == FAILURE_INDEX;
    if (strictest != NULL && found.strictest > *strictest) {
        *strictest = found.strictest;
    }
    return row->broken || found.failed_rows > 0;
}

/* ---- Every choice passes ---- */

/* Sets the k-th result that has a range to its high end if (k & mask) is `match`, else to its low
 * end. Returns how many have a range. */
static size_t choose_corner(row_trials *row, size_t mask, size_t match) {
    size_t ranges = 0;
    FOR_OUTPUTS(tensor, &row->trial) {
        const array lows = batch_array(&row->read[READING_LOW], tensor);
        const array highs = batch_array(&row->read[READING_HIGH], tensor);
        const array tried = batch_array(&row->trial, tensor);
        for (size_t i = 0; i < tried.count; i++) {
            const uint64_t low = array_bits(lows, i), high = array_bits(highs, i);
            array_set_bits(tried, i, low != high && (ranges++ & mask) == match ? high : low);
        }
    }
    return ranges;
}

/* Each result allows an interval of common factors, and intervals on a line all meet if every two
 * of them do. So it is enough that each pair of results is seen at each pair of its ends. Two
 * numbers differ in some bit, so 2 + 2 log2(n) corners show them all. */
static bool all_pass(row_trials *row, accuracy_id *strictest) {
    const size_t ranges = choose_corner(row, 0, 0);
    if (fails(row, &row->trial, strictest)) {
        return false;
    }
    for (size_t bit = 0; bit < ranges; bit = bit == 0 ? 1 : 2 * bit) {
        (void)choose_corner(row, bit, bit == 0 ? 1 : 0);
        if (fails(row, &row->trial, strictest)) {
            return false;
        }
        (void)choose_corner(row, bit, bit);
        if (bit > 0 && fails(row, &row->trial, strictest)) {
            return false;
        }
    }
    return true;
}

/* ---- Every choice fails ---- */

static long double log_sum_exp(const batch *data) {
    const array x = batch_array(data, data->kind.op->logits);
    double most = -INFINITY;
    for (size_t i = 0; i < x.count; i++) {
        most = fmax(most, array_value(x, i));
    }
    long double sum = 0;
    for (size_t i = 0; i < x.count; i++) {
        sum += expl((long double)array_value(x, i) - most);
    }
    return most + logl(sum);
}

static double distance(long double left, long double right) {
    return isfinite(left - right) ? (double)fabsl(left - right) : 0; /* special values are exact */
}

/* Moves a finite end of a range by `shift` in the exponent, and two roundings further. */
static void move_end(array ends, size_t i, double shift, bool is_probability) {
    const double end = array_value(ends, i);
    if (isfinite(end)) {
        const double ulp = copysign(dtype_ulp(ends.format, end), shift);
        const double moved =
            is_probability ? (end + ulp) * exp(fmin(shift, 200)) : end + ulp + shift;
        array_set(ends, i, moved + copysign(dtype_ulp(ends.format, moved), shift));
    }
}

/* Other logits move the logarithm of a probability by at most their own change and that of the
 * row's log-sum-exp. That doubt is added to the results' ranges. False for other kinds of result,
 * and where there are other inputs. */
static bool allow_for_inputs(row_trials *row) {
    const batch *low = &row->read[READING_WIDE_LOW], *high = &row->read[READING_WIDE_HIGH];
    const operation *op = low->kind.op;
    const bool is_logarithm = operation_has(op, OP_PLAIN_SUM | OP_LOGARITHM);
    if (batch_next(low, LEADING_INPUT + 1) < op->first_output ||
        !(is_logarithm || operation_has(op, OP_PLAIN_SUM | OP_PROBABILITIES))) {
        return false;
    }
    const long double nearest = log_sum_exp(&row->read[READING_NEAREST]);
    const double common =
        fmax(distance(log_sum_exp(low), nearest), distance(log_sum_exp(high), nearest));
    for (size_t i = 0; i < batch_width(low, op->main); i++) {
        const double own =
            tensor_is_elementwise(op, op->main)
                ? distance(batch_value(low, op->logits, i), batch_value(high, op->logits, i))
                : 0;
        move_end(batch_array(low, op->main), i, -(common + own), !is_logarithm);
        move_end(batch_array(high, op->main), i, common + own, !is_logarithm);
    }
    return true;
}

typedef enum { UNCLAMPED, ABOVE_LOW, BELOW_HIGH } clamp_id;

/* Tries the true results times `factor`, each moved into its range from one side. */
static bool scaled_fails(row_trials *row, double factor, clamp_id clamp) {
    const batch *side = &row->read[clamp == ABOVE_LOW ? READING_WIDE_LOW : READING_WIDE_HIGH];
    FOR_OUTPUTS(tensor, side) {
        if (row->golden.of[tensor] == NULL) {
            continue;
        }
        const array ends = batch_array(side, tensor), tried = batch_array(&row->trial, tensor);
        for (size_t i = 0; i < ends.count; i++) {
            const answer *truth = &row->golden.of[tensor][i];
            const uint64_t scaled =
                factor == 1 ? golden_bits(truth, &side->kind, tensor)
                            : dtype_encode(ends.format,
                                           (double)(factor * golden_value(truth, ends.format)));
            const double value = dtype_decode(ends.format, scaled), end = array_value(ends, i);
            const bool fits =
                clamp == UNCLAMPED || (clamp == ABOVE_LOW ? value >= end : value <= end);
            array_set_bits(tried, i, fits ? scaled : array_bits(ends, i));
        }
    }
    return fails(row, &row->trial, NULL);
}

static bool find_golden(row_trials *row) {
    batch numbers = row->trial; /* any index is the kernel's own */
    numbers.is_selected = true;
    batch_copy(&row->trial, 0, &row->read[READING_NEAREST], 0, AXIS_ROWS, 1);
    const char *error = row->broken ? NULL : golden_find(&row->golden, &numbers, 0);
    row->broken = row->broken || (error != NULL && !reason_set(row->why, "%s", error));
    return !row->broken;
}

/* Let some choice pass with the common factor c. For any allowed factor f >= c, the true results
 * times f, raised to their ranges' low ends, pass too; likewise for f <= c and the high ends. So
 * each try tells on which side of f that c lies, or that there is none. Only probabilities
 * have a factor. */
static bool all_fail(row_trials *row) {
    const operation *op = row->claim->kind.op;
    const bool has_factor = operation_has(op, OP_PROBABILITIES) && !operation_has(op, OP_LOGARITHM);
    if (first_range(row->read, 0) < op->first_output && !allow_for_inputs(row)) {
        return false;
    }
    if (row->fails_by_index) {
        return true;
    }
    if (!find_golden(row) || scaled_fails(row, 1, UNCLAMPED)) {
        return false;
    }
    double least = 0;
    double most = 2;
    const double finest = row->claim->kind.format == FORMAT_F64 ? 0x1p-52 : 0x1p-36;
    while (most - least > finest && !row->broken) {
        const double factor = (least + most) / 2;
        bool lies_above = factor < 1;
        if (factor == 1 || !scaled_fails(row, factor, UNCLAMPED)) {
            lies_above = scaled_fails(row, factor, ABOVE_LOW);
            const bool lies_below = scaled_fails(row, factor, BELOW_HIGH);
            if (lies_above == lies_below || !has_factor) {
                return lies_above || lies_below;
            }
        }
        *(lies_above ? &least : &most) = factor;
    }
    return true;
}

/* ---- Indices ---- */

/* An index is likeliest to be right when its own input is high and all the others are low. This
 * overwrites the reading `others`. */
static bool index_fails(row_trials *row, reading_id own, reading_id others) {
    const operation *op = row->claim->kind.op;
    const uint64_t index = array_bits(batch_array(&row->read[READING_NEAREST], op->main), 0);
    if (index < row->trial.columns) {
        array_set_bits(batch_array(&row->read[others], op->logits), index,
                       array_bits(batch_array(&row->read[own], op->logits), index));
    }
    return fails(row, &row->read[others], NULL);
}

/* ---- A row ---- */

static bool is_settled(row_trials *row, accuracy_id *strictest, bool pass_matters) {
    const bool nearest_fails = fails(row, &row->read[READING_NEAREST], NULL);
    if (signature_gives_index(&row->claim->kind)) {
        return nearest_fails ? index_fails(row, READING_WIDE_HIGH, READING_WIDE_LOW)
                             : !index_fails(row, READING_LOW, READING_HIGH);
    }
    return nearest_fails ? all_fail(row) : !pass_matters || all_pass(row, strictest);
}

static bool judge_ranges(readings_verdict *verdict, row_trials *row) {
    tensor_id lacking = first_range(row->read, row->claim->kind.op->first_output);
    lacking = lacking != NO_TENSOR ? lacking : first_range(row->read, 0);
    judgement *found = &verdict->found;
    accuracy_id strictest = found->strictest;
    const bool settled = is_settled(row, &strictest, verdict->unclear_rows == 0);
    if (row->broken) {
        return false;
    }
    if (settled) {
        found->strictest = strictest;
        return judge_batch(found, row->claim, &row->read[READING_NEAREST], row->truth, row->why);
    }
    if (verdict->unclear_rows++ == 0) {
        verdict->first_unclear_row = found->rows;
        verdict->unclear_tensor = lacking;
    }
    found->rows++;
    found->inconclusive_rows++;
    return true;
}

static bool judge_row(readings_verdict *verdict, row_trials *row) {
    if (first_range(row->read, 0) == NO_TENSOR) {
        return judge_batch(&verdict->found, row->claim, &row->read[READING_NEAREST], NULL,
                           row->why);
    }
    row->trial = batch_inputs(&row->read[READING_NEAREST]);
    row->truth = oracle_create(&row->read[READING_NEAREST]);
    const bool done = row->truth != NULL && batch_allocate_outputs(&row->trial)
                          ? judge_ranges(verdict, row)
                          : reason_no_memory(row->why);
    golden_free(&row->golden);
    batch_free_outputs(&row->trial);
    if (row->truth != NULL) {
        oracle_destroy(row->truth);
    }
    return done;
}

bool readings_judge(readings_verdict *verdict, const contract *claim,
                    const batch pieces[READING_COUNT], reason *why) {
    for (size_t i = 0; i < pieces[READING_NEAREST].rows; i++) {
        row_trials row = {.claim = claim, .why = why};
        for (reading_id each = 0; each < READING_COUNT; each++) {
            row.read[each] = batch_rows(&pieces[each], i, 1);
        }
        if (!judge_row(verdict, &row)) {
            return false;
        }
    }
    return true;
}
