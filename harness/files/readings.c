#include "harness/files/readings.h"

#include "vectors/golden.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One row under each reading, and room to try others. */
typedef struct {
    const contract *claim;
    batch read[READING_COUNT];
    batch trial; /* the nearest inputs, borrowed, and outputs of its own */
    oracle *truth;
    answer *golden[SLOT_COUNT];
    bool broken; /* the judge gave no verdict, and `why` is set */
    reason *why;
} row_trials;

/* The first of some slots in which a reading and the one after it differ; SLOT_COUNT if none. */
static slot_id first_range(const batch read[READING_COUNT], reading_id low, slot_id first,
                           slot_id end) {
    for (slot_id slot = first; slot < end; slot++) {
        const size_t bytes = batch_width(&read[low], slot) * sizeof(uint32_t);
        if (bytes > 0 && memcmp(read[low].bits[slot], read[low + 1].bits[slot], bytes) != 0) {
            return slot;
        }
    }
    return SLOT_COUNT;
}

static bool fails(row_trials *row, const batch *data, accuracy_id *strictest) {
    judgement found = {0};
    const bool has_nearest_inputs = data == &row->trial || data == &row->read[READING_NEAREST];
    oracle *truth = has_nearest_inputs ? row->truth : NULL;
    row->broken = row->broken || !judge_batch(&found, row->claim, data, truth, row->why);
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
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        for (size_t i = 0; i < batch_width(&row->trial, slot); i++) {
            const uint32_t low = row->read[READING_LOW].bits[slot][i];
            const uint32_t high = row->read[READING_HIGH].bits[slot][i];
            row->trial.bits[slot][i] = low != high && (ranges++ & mask) == match ? high : low;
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

static double log_sum_exp(const batch *data) {
    const uint32_t *x = data->bits[SLOT_X];
    double most = -INFINITY;
    for (size_t i = 0; i < data->columns; i++) {
        most = fmax(most, dtype_decode(data->kind.format, x[i]));
    }
    double sum = 0;
    for (size_t i = 0; i < data->columns; i++) {
        sum += exp(dtype_decode(data->kind.format, x[i]) - most);
    }
    return most + log(sum);
}

static double distance(double left, double right) {
    return isfinite(left - right) ? fabs(left - right) : 0; /* special values are exact */
}

/* Moves a finite end of a range by `shift` in the exponent, and two roundings further. */
static uint32_t move_end(const signature *kind, uint32_t bits, double shift) {
    const double end = dtype_decode(kind->format, bits);
    if (!isfinite(end)) {
        return bits;
    }
    const double ulp = copysign(dtype_ulp(kind->format, end), shift);
    const double moved =
        kind->op == OP_SOFTMAX ? (end + ulp) * exp(fmin(shift, 200)) : end + ulp + shift;
    return dtype_encode(kind->format, moved + copysign(dtype_ulp(kind->format, moved), shift));
}

/* Other inputs move the logarithm of a softmax result by at most their own change and that of the
 * row's log-sum-exp. That doubt is added to the results' ranges. False for other operations. */
static bool allow_for_inputs(row_trials *row) {
    const batch *read = row->read;
    const signature *kind = &row->claim->kind;
    if (kind->op != OP_SOFTMAX && kind->op != OP_LOG_SOFTMAX && kind->op != OP_LOGSUMEXP) {
        return false;
    }
    const double nearest = log_sum_exp(&read[READING_NEAREST]);
    const double common = fmax(distance(log_sum_exp(&read[READING_WIDE_LOW]), nearest),
                               distance(log_sum_exp(&read[READING_WIDE_HIGH]), nearest));
    uint32_t *low = read[READING_WIDE_LOW].bits[SLOT_Y];
    uint32_t *high = read[READING_WIDE_HIGH].bits[SLOT_Y];
    for (size_t i = 0; i < batch_width(read, SLOT_Y); i++) {
        const double own =
            kind->op == OP_LOGSUMEXP
                ? 0
                : distance(dtype_decode(kind->format, read[READING_WIDE_LOW].bits[SLOT_X][i]),
                           dtype_decode(kind->format, read[READING_WIDE_HIGH].bits[SLOT_X][i]));
        low[i] = move_end(kind, low[i], -(common + own));
        high[i] = move_end(kind, high[i], common + own);
    }
    return true;
}

typedef enum { UNCLAMPED, ABOVE_LOW, BELOW_HIGH } clamp_id;

/* Tries the true results times `factor`, each moved into its range from one side. */
static bool scaled_fails(row_trials *row, double factor, clamp_id clamp) {
    const batch *ends = &row->read[clamp == ABOVE_LOW ? READING_WIDE_LOW : READING_WIDE_HIGH];
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        const format_id format = signature_format(&row->claim->kind, slot);
        for (size_t i = 0; i < batch_width(ends, slot); i++) {
            const answer *truth = &row->golden[slot][i];
            const uint32_t scaled =
                factor == 1 ? truth->bits
                            : dtype_encode(format, factor * golden_value(truth, format));
            const double value = dtype_decode(format, scaled);
            const double end = dtype_decode(format, ends->bits[slot][i]);
            const bool fits =
                clamp == UNCLAMPED || (clamp == ABOVE_LOW ? value >= end : value <= end);
            row->trial.bits[slot][i] = fits ? scaled : ends->bits[slot][i];
        }
    }
    return fails(row, &row->trial, NULL);
}

static bool find_golden(row_trials *row) {
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        row->golden[slot] = calloc(batch_width(&row->trial, slot) + 1, sizeof(answer));
        row->broken = row->broken || (row->golden[slot] == NULL && !reason_no_memory(row->why));
    }
    const char *error = row->broken ? NULL : golden_row(row->golden, &row->trial, 0);
    row->broken = row->broken || (error != NULL && !reason_set(row->why, "%s", error));
    return !row->broken;
}

/* Let some choice pass with the common factor c. For any allowed factor f >= c, the true results
 * times f, raised to their ranges' low ends, pass too; likewise for f <= c and the high ends. So
 * each try tells on which side of f that c lies, or that there is none. Only softmax has a factor.
 */
static bool all_fail(row_trials *row) {
    if (first_range(row->read, READING_WIDE_LOW, 0, SLOT_FIRST_OUTPUT) < SLOT_COUNT &&
        !allow_for_inputs(row)) {
        return false;
    }
    if (!find_golden(row) || scaled_fails(row, 1, UNCLAMPED)) {
        return false;
    }
    double least = 0;
    double most = 2;
    while (most - least > 0x1p-36 && !row->broken) {
        const double factor = (least + most) / 2;
        bool lies_above = factor < 1;
        if (factor == 1 || !scaled_fails(row, factor, UNCLAMPED)) {
            lies_above = scaled_fails(row, factor, ABOVE_LOW);
            const bool lies_below = scaled_fails(row, factor, BELOW_HIGH);
            if (lies_above == lies_below || row->claim->kind.op != OP_SOFTMAX) {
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
    const uint32_t index = row->read[READING_NEAREST].bits[SLOT_Y][0];
    if (index < row->trial.columns) {
        row->read[others].bits[SLOT_X][index] = row->read[own].bits[SLOT_X][index];
    }
    return fails(row, &row->read[others], NULL);
}

/* ---- A row ---- */

static bool is_settled(row_trials *row, accuracy_id *strictest, bool pass_matters) {
    const bool nearest_fails = fails(row, &row->read[READING_NEAREST], NULL);
    if (operations[row->claim->kind.op].y_is_index) {
        return nearest_fails ? index_fails(row, READING_WIDE_HIGH, READING_WIDE_LOW)
                             : !index_fails(row, READING_LOW, READING_HIGH);
    }
    return nearest_fails ? all_fail(row) : !pass_matters || all_pass(row, strictest);
}

static bool judge_ranges(problem_verdict *verdict, row_trials *row) {
    slot_id lacking = first_range(row->read, READING_WIDE_LOW, SLOT_FIRST_OUTPUT, SLOT_COUNT);
    lacking =
        lacking < SLOT_COUNT ? lacking : first_range(row->read, READING_WIDE_LOW, 0, SLOT_COUNT);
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
        verdict->unclear_slot = lacking;
    }
    found->rows++;
    found->inconclusive_rows++;
    return true;
}

static bool judge_row(problem_verdict *verdict, row_trials *row) {
    if (first_range(row->read, READING_WIDE_LOW, 0, SLOT_COUNT) == SLOT_COUNT) {
        return judge_batch(&verdict->found, row->claim, &row->read[READING_NEAREST], NULL,
                           row->why);
    }
    row->trial = row->read[READING_NEAREST];
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        row->trial.bits[slot] = NULL;
    }
    row->truth = oracle_create(&row->read[READING_NEAREST]);
    const bool done = row->truth != NULL && batch_allocate_outputs(&row->trial)
                          ? judge_ranges(verdict, row)
                          : reason_no_memory(row->why);
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        free(row->golden[slot]);
    }
    batch_free_outputs(&row->trial);
    if (row->truth != NULL) {
        oracle_destroy(row->truth);
    }
    return done;
}

bool readings_judge(problem_verdict *verdict, const contract *claim,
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
