#include "harness/diagnose/failed_row.h"

#include "harness/base/text.h"
#include "reference/argmax.h"

#include <stdlib.h>

static double *decode(const batch *row, slot_id slot) {
    const size_t count = batch_width(row, slot);
    double *values = calloc(count + 1, sizeof *values);
    if (values != NULL) {
        dtype_decode_row(values, signature_format(&row->kind, slot), row->bits[slot], count);
    }
    return values;
}

static double decode_one(const batch *row, slot_id slot) {
    return dtype_decode(signature_format(&row->kind, slot), row->bits[slot][0]);
}

/* A state's maximum as a logit: -inf if it is empty, and NaN if it makes no sense. */
static double state_logit(double max, double sum) {
    if (!(sum >= 0 && sum < INFINITY)) {
        return NAN;
    }
    return sum == 0 && max < INFINITY ? -INFINITY : max;
}

static partial term_state(double x, double weight, size_t at) {
    if (isnan(x)) {
        return (partial){-INFINITY, NAN, at};
    }
    return (partial){x, x == INFINITY ? NAN : (x == -INFINITY ? 0 : weight), at};
}

partial partial_merge(const failed_row *seen, partial left, partial right) {
    const bool to_last = seen->claim->kind.convention[CONVENTION_TIES] == TIES_TO_LAST;
    if (left.max == right.max) {
        const size_t at = (left.at < right.at) == to_last ? right.at : left.at;
        return (partial){left.max, left.sum + right.sum, at};
    }
    partial high = left.max > right.max ? left : right;
    const partial low = left.max > right.max ? right : left;
    const double gap = high.max - low.max;
    if (seen->op != OP_ARGMAX) {
        high.sum += low.sum * (gap < 200 ? exp(-gap) : 0);
    }
    return high;
}

static partial add_term(const failed_row *seen, partial state, size_t i) {
    const double weight = seen->weight != NULL ? seen->weight[i] : 1;
    return partial_merge(seen, state, term_state(seen->x[i], weight, i));
}

partial partial_of(const failed_row *seen, size_t first, size_t end) {
    partial state = PARTIAL_EMPTY;
    end = end < seen->count ? end : seen->count;
    while (first < end) {
        if (first % PARTIAL_TERMS == 0 && end - first >= PARTIAL_TERMS) {
            state = partial_merge(seen, state, seen->blocks[first / PARTIAL_TERMS]);
            first += PARTIAL_TERMS;
        } else {
            state = add_term(seen, state, first++);
        }
    }
    return state;
}

static double logarithm_unit(const failed_row *seen) {
    return seen->claim->kind.convention[CONVENTION_LSE_BASE] == LSE_IN_BASE_2 ? M_LN2 : 1;
}

static bool read_terms(failed_row *seen) {
    const batch *row = seen->row;
    const int *declared = seen->claim->kind.convention;
    const bool has_states = seen->op == OP_MERGE;
    const bool has_parts = seen->op == OP_MERGE_ATTENTION;
    const slot_id slot = has_states ? SLOT_MAX_IN : (has_parts ? SLOT_LSE_IN : SLOT_X);
    const argmax_rules ranking = {.skips_nan = declared[CONVENTION_NAN] == NAN_IS_SKIPPED,
                                  .flushes_subnormals =
                                      declared[CONVENTION_SUBNORMALS] == SUBNORMALS_FLUSH};
    seen->noun = has_states ? "state" : (has_parts ? "part" : "column");
    seen->first_nan = seen->count = batch_width(row, slot);
    seen->x = decode(row, slot);
    seen->weight = has_states ? decode(row, SLOT_SUM_IN) : NULL;
    if (seen->x == NULL || (has_states && seen->weight == NULL)) {
        return false;
    }
    for (size_t i = seen->count; i-- > 0;) {
        double x = has_states ? state_logit(seen->x[i], seen->weight[i]) : seen->x[i];
        if (has_parts) {
            const bool is_marker =
                x == INFINITY && declared[CONVENTION_EMPTY_LSE] != EMPTY_IS_MINUS_INFINITY;
            x = is_marker ? -INFINITY : x * logarithm_unit(seen);
        }
        seen->first_nan = isnan(x) ? i : seen->first_nan;
        seen->masked += x == -INFINITY;
        seen->least = x > -INFINITY ? smaller(x, seen->least) : seen->least;
        seen->x[i] =
            seen->op == OP_ARGMAX ? argmax_rank(row->kind.format, row->bits[slot][i], ranking) : x;
    }
    return true;
}

static bool sum_terms(failed_row *seen) {
    const size_t blocks = seen->count / PARTIAL_TERMS;
    seen->blocks = calloc(blocks + 1, sizeof *seen->blocks);
    if (seen->blocks == NULL) {
        return false;
    }
    for (size_t i = 0; i < blocks * PARTIAL_TERMS; i++) {
        partial *own = &seen->blocks[i / PARTIAL_TERMS];
        *own = add_term(seen, i % PARTIAL_TERMS == 0 ? PARTIAL_EMPTY : *own, i);
    }
    if (seen->op == OP_FLASH_UPDATE && !seen->row->first_tile) {
        const double sum = decode_one(seen->row, SLOT_SUM_IN);
        const double max = state_logit(decode_one(seen->row, SLOT_MAX_IN), sum);
        seen->earlier = term_state(max, sum, seen->count);
    }
    seen->whole = partial_merge(seen, partial_of(seen, 0, seen->count), seen->earlier);
    return true;
}

static bool read_outputs(failed_row *seen) {
    const batch *row = seen->row;
    seen->main = batch_has(row, SLOT_SUM) ? SLOT_SUM : SLOT_Y;
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        if (batch_has(row, slot) && (seen->got[slot] = decode(row, slot)) == NULL) {
            return false;
        }
        seen->limits[slot] = limits_of(signature_format(&row->kind, slot), false);
    }
    if (seen->got[SLOT_LSE] != NULL) {
        seen->main = SLOT_LSE;
        seen->got[SLOT_LSE][0] *= logarithm_unit(seen);
    }
    return true;
}

static void set_allowances(failed_row *seen) {
    const accuracy_id claimed = seen->claim->accuracy;
    const double max = isfinite(seen->whole.max) ? seen->whole.max : 0;
    const size_t live = seen->count - seen->masked + 1;
    const row_facts facts = {
        .length = seen->count, .live = live, .maximum = max, .weight = (double)live, .sum = 1};
    seen->steps =
        arithmetic_of(claimed > ACCURACY_PRECISE ? claimed : ACCURACY_PRECISE, seen->claim, 0);
    const error_bound term = arithmetic_term(&seen->steps, &facts);
    const double depth = arithmetic_depth(&seen->steps, &facts);
    seen->sum_error = arithmetic_sum(&seen->steps, &facts, depth).relative;
    seen->term_error = term.relative + seen->steps.division;
    seen->underflow = term.absolute + seen->steps.flushing;
}

bool failed_row_read(failed_row *seen, const contract *claim, const batch *row,
                     const failure *wrong) {
    *seen = (failed_row){.claim = claim,
                         .row = row,
                         .wrong = wrong,
                         .op = claim->kind.op,
                         .earlier = PARTIAL_EMPTY,
                         .least = INFINITY,
                         .truth = oracle_create(row)};
    if (seen->truth == NULL || !read_terms(seen) || !sum_terms(seen)) {
        return false;
    }
    set_allowances(seen);
    return read_outputs(seen);
}

void failed_row_free(failed_row *seen) {
    for (slot_id slot = 0; slot < SLOT_COUNT; slot++) {
        free(seen->got[slot]);
    }
    free(seen->x);
    free(seen->weight);
    free(seen->blocks);
    oracle_destroy(seen->truth);
}

phrase_of_terms name_terms(const failed_row *seen, size_t first, size_t end) {
    phrase_of_terms name = {""};
    if (end - first == 1) {
        text_append(name.text, sizeof name.text, "%s %zu", seen->noun, first);
    } else {
        text_append(name.text, sizeof name.text, "%ss %zu to %zu", seen->noun, first, end - 1);
    }
    return name;
}

bool main_output_is(const failed_row *seen, double value) {
    const double *got = seen->got[seen->main];
    const size_t count = batch_width(seen->row, seen->main);
    for (size_t i = 0; i < count; i++) {
        if (isnan(value) ? !isnan(got[i]) : got[i] != value) {
            return false;
        }
    }
    return count > 0;
}

size_t note_distinct(double *noted, size_t count, size_t most, double value) {
    bool is_new = count < most;
    for (size_t i = 0; is_new && i < count; i++) {
        is_new = noted[i] != value;
    }
    if (is_new) {
        noted[count++] = value;
    }
    return count;
}

bool judge_passes(const contract *claim, const batch *row, oracle *truth) {
    /* With a failure on record already, the judge spares the reference a clear second one. */
    judgement found = {.failed_rows = 1, .strictest = ACCURACY_COUNT};
    reason unasked;
    return judge_batch(&found, claim, row, truth, &unasked) && found.failed_rows == 1;
}
