/* Takes rows one by one. An estimate in doubles settles the clear ones; the reference has the last
 * word on the rest, and on the failure that a verdict rests on. */
#include "harness/judge/judge.h"

#include "harness/judge/argmax.h"
#include "harness/judge/evidence.h"
#include "harness/judge/measure.h"

#include <stdlib.h>

typedef struct {
    const contract *claim;
    size_t chain_steps;
    batch data; /* one row */
    oracle *truth;
    size_t row; /* in the oracle */
    double *got[SLOT_COUNT];
    reason *why;
} row_context;

typedef struct {
    const row_truth *truth; /* NULL if there is none */
    slot_verdict verdict;   /* of the first output that fails; figures are of all */
    slot_id slot;
    bool conclusive;
} row_verdict;

static slot_view view_of(const row_context *row, const row_truth *truth, accuracy_id accuracy,
                         slot_id slot) {
    const signature *kind = &row->claim->kind;
    /* Even correct rounding adds up over a chain. */
    if (row->chain_steps > 0 && accuracy == ACCURACY_EXACT) {
        accuracy = ACCURACY_WIDE;
    }
    const arithmetic steps = arithmetic_of(accuracy, row->claim, row->chain_steps);
    const bool can_flush = operations[kind->op].conventions >> CONVENTION_SUBNORMALS & 1U;
    return (slot_view){.slot = slot,
                       .format = signature_format(kind, slot),
                       .storage = kind->format,
                       .truth = &truth->slot[slot],
                       .margin = truth->margin,
                       .bits = row->data.bits[slot],
                       .got = row->got[slot],
                       .limit = rules_of(kind->op)->bound(slot, &steps, &truth->facts),
                       .is_exact = accuracy == ACCURACY_EXACT,
                       .subnormals =
                           can_flush ? kind->convention[CONVENTION_SUBNORMALS] : SUBNORMALS_KEEP};
}

static row_verdict check_row(const row_context *row, const row_truth *truth, accuracy_id accuracy,
                             margin_use use) {
    row_verdict result = {.truth = truth, .conclusive = true};
    for (slot_id slot = SLOT_FIRST_OUTPUT; truth != NULL && slot < SLOT_COUNT; slot++) {
        if (!batch_has(&row->data, slot)) {
            continue;
        }
        const slot_view view = view_of(row, truth, accuracy, slot);
        slot_verdict verdict = check_slot(&view, use);
        verdict.near_midpoint |= result.verdict.near_midpoint;
        verdict.bound_used = fmax(verdict.bound_used, result.verdict.bound_used);
        /* A wrong maximum explains whatever else is wrong. */
        if (verdict.fails && (!result.verdict.fails || slot == SLOT_MAX)) {
            result.verdict = verdict;
            result.slot = slot;
        }
        result.verdict.near_midpoint = verdict.near_midpoint;
        result.verdict.bound_used = verdict.bound_used;
        result.conclusive = result.conclusive && bound_is_conclusive(&view.limit);
    }
    return result;
}

/* With `for_record`, a failure always goes to the reference, and so does a doubtful rounding. */
static row_verdict decide(const row_context *row, accuracy_id accuracy, bool for_record) {
    const signature *kind = &row->claim->kind;
    const row_truth *estimate = oracle_estimate(row->truth, kind, row->row, row->why);
    row_verdict result = check_row(row, estimate, accuracy, MARGIN_TIGHTENS);
    if (!result.verdict.fails) {
        if (for_record && result.verdict.near_midpoint) {
            result.truth = oracle_rounded(row->truth, kind, row->row, row->why);
            result.verdict.near_midpoint = false;
        }
        return result;
    }
    if (!for_record) {
        result = check_row(row, estimate, accuracy, MARGIN_LOOSENS);
        if (result.verdict.fails) {
            return result;
        }
    }
    return check_row(row, oracle_reference(row->truth, kind, row->row, row->why), accuracy,
                     MARGIN_LOOSENS);
}

/* Loosens found->strictest until this row meets it. */
static bool update_strictest(judgement *found, const row_context *row, bool fails) {
    const accuracy_id declared = row->claim->accuracy;
    if (fails && found->strictest <= declared) {
        found->strictest = declared + 1;
    }
    while (found->strictest < (fails ? ACCURACY_COUNT : declared)) {
        const row_verdict result = decide(row, found->strictest, false);
        if (result.truth == NULL || !result.verdict.fails) {
            return result.truth != NULL;
        }
        found->strictest++;
    }
    return true;
}

/* A row that passes shows the declared base or marker, if the other would give something else. */
static void note_lse_conventions(profile *seen, const row_context *row, const row_verdict *result) {
    const int *declared = row->claim->kind.convention;
    const row_facts *facts = &result->truth->facts;
    if (row_is_masked(facts)) {
        const double marker = row->got[SLOT_LSE][0];
        profile_note(seen, CONVENTION_EMPTY_LSE, EMPTY_IS_MINUS_INFINITY, marker == -INFINITY);
        profile_note(seen, CONVENTION_EMPTY_LSE, EMPTY_IS_PLUS_INFINITY, marker == INFINITY);
    } else if (!row_is_broken(facts) && facts->sum > 1.5 && fabs(facts->maximum) < 4 &&
               result->conclusive) {
        profile_note(seen, CONVENTION_LSE_BASE, declared[CONVENTION_LSE_BASE],
                     !result->verdict.fails);
    }
}

/* Adds the row's figures. True if every result is correctly rounded. */
static bool measure(judgement *found, const row_context *row, const row_verdict *result) {
    const op_id op = row->claim->kind.op;
    bool all_correct = true;
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        if (!batch_has(&row->data, slot)) {
            continue;
        }
        const slot_view view = view_of(row, result->truth, row->claim->accuracy, slot);
        all_correct &= measure_errors(found, &view);
        if (slot == rules_of(op)->main) {
            measure_special(&found->profile, &view, &result->truth->facts, op,
                            result->verdict.fails);
        }
    }
    if (batch_has(&row->data, SLOT_LSE)) {
        note_lse_conventions(&found->profile, row, result);
    }
    if (isfinite(result->verdict.bound_used)) {
        found->figures.bound_used = fmax(found->figures.bound_used, result->verdict.bound_used);
    }
    return all_correct;
}

static void note_inconclusive(judgement *found, const row_context *row, const row_truth *truth) {
    contract unscaled = *row->claim;
    unscaled.prescaled = false;
    row_context otherwise = *row;
    otherwise.claim = &unscaled;
    bool too_long = false;
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        const slot_view view = view_of(&otherwise, truth, unscaled.accuracy, slot);
        too_long = too_long || (batch_has(&row->data, slot) && !bound_is_conclusive(&view.limit));
    }
    inconclusive_from *least = &found->unjudged;
    const size_t length = batch_has(&row->data, SLOT_LSE_IN) ? row->data.parts : row->data.columns;
    const double maximum = fabs(truth->facts.maximum);
    if (too_long && (least->length == 0 || length < least->length)) {
        least->length = length;
    } else if (!too_long && (least->maximum == 0 || maximum < least->maximum)) {
        least->maximum = fmax(maximum, F32_LEAST_NORMAL);
    }
    found->inconclusive_rows++;
}

static bool judge_row(judgement *found, const row_context *row, uint64_t number) {
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        dtype_decode_row(row->got[slot], signature_format(&row->claim->kind, slot),
                         row->data.bits[slot], batch_width(&row->data, slot));
    }
    const row_verdict result = decide(row, row->claim->accuracy, found->failed_rows == 0);
    if (result.truth == NULL) {
        return false;
    }
    const bool fails = result.verdict.fails;
    if (fails && found->failed_rows++ == 0) {
        const slot_view view = view_of(row, result.truth, row->claim->accuracy, result.slot);
        found->first_failure = evidence_of(&result.verdict, &view, &row->data);
        found->first_failure.row = number;
    }
    if (!fails && !result.conclusive) {
        note_inconclusive(found, row, result.truth);
    }
    const bool all_correct = row->chain_steps == 0 && measure(found, row, &result);
    return (all_correct && !fails && !result.verdict.near_midpoint) ||
           update_strictest(found, row, fails);
}

static bool judge_rows(judgement *found, row_context *row, const batch *data,
                       uint64_t first_number) {
    size_t total = 0;
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        total += batch_width(data, slot);
    }
    /* With no oracle to share, one that holds a single row keeps the memory small. */
    row->data = batch_rows(data, 0, 1);
    oracle *own = row->truth == NULL ? oracle_create(&row->data) : NULL;
    row->truth = row->truth == NULL ? own : row->truth;
    double *got = reallocarray(NULL, total + 1, sizeof *got);
    bool judged = (got != NULL && row->truth != NULL) || reason_no_memory(row->why);
    size_t used = 0;
    for (slot_id slot = SLOT_FIRST_OUTPUT; judged && slot < SLOT_COUNT; slot++) {
        row->got[slot] = got + used;
        used += batch_width(data, slot);
    }
    for (size_t i = 0; judged && i < data->rows; i++) {
        row->data = batch_rows(data, i, 1);
        row->row = own != NULL ? 0 : i;
        if (own != NULL) {
            oracle_reuse(own, &row->data);
        }
        judged = judge_row(found, row, first_number + i);
    }
    oracle_destroy(own);
    free(got);
    return judged;
}

bool judge_batch(judgement *found, const contract *claim, const batch *data, oracle *truth,
                 reason *why) {
    const operation *op = &operations[claim->kind.op];
    if (data->rows > 0 && data->columns == 0 && !op->takes_empty_rows) {
        return reason_set(why, "%s has no answer for an empty row", op->name);
    }
    if (op->y_is_index) {
        return judge_argmax(found, claim, data, truth, why);
    }
    batch declared = *data;
    declared.kind = claim->kind;
    row_context row = {.claim = claim, .truth = truth, .why = why};
    found->rows += data->rows;
    return judge_rows(found, &row, &declared, found->rows - data->rows);
}

bool judge_chain(judgement *found, const contract *claim, const batch *data, size_t steps,
                 reason *why) {
    contract whole = *claim;
    whole.kind.op = data->kind.op;
    row_context row = {.claim = &whole, .chain_steps = steps, .why = why};
    return judge_rows(found, &row, data, 0);
}

bool judge_range(double *least, double *greatest, bool *conclusive, const contract *claim,
                 const batch *data, slot_id slot, reason *why) {
    const row_context row = {.claim = claim, .data = *data, .truth = oracle_create(data)};
    if (row.truth == NULL) {
        return reason_no_memory(why);
    }
    const row_truth *truth = oracle_reference(row.truth, &claim->kind, 0, why);
    if (truth != NULL) {
        const slot_view view = view_of(&row, truth, claim->accuracy, slot);
        *conclusive = bound_is_conclusive(&view.limit);
        for (size_t i = 0; i < view.truth->count; i++) {
            const interval allowed = check_allowed(&view, i, view.limit.common);
            const bool flushes = view.subnormals != SUBNORMALS_KEEP;
            /* The bits settle a hair's breadth that the ends, as doubles, may not. */
            const double golden = dtype_decode(view.format, view.truth->bits[i]);
            const double low = dtype_decode(view.format, dtype_encode(view.format, allowed.low));
            const double high = dtype_decode(view.format, dtype_encode(view.format, allowed.high));
            least[i] = view.is_exact ? golden : fmin(low, golden);
            greatest[i] = view.is_exact ? golden : fmax(high, golden);
            if (flushes && least[i] > 0 && allowed.low < F32_LEAST_NORMAL) {
                least[i] = 0;
            }
        }
    }
    oracle_destroy(row.truth);
    return truth != NULL;
}
