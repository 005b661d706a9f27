/* Takes rows one by one. An estimate in doubles settles the clear ones, and confirm.h holds it to
 * the reference, which has the last word on the rest. */
#include "harness/judge/judge.h"

#include "harness/judge/confirm.h"
#include "harness/judge/evidence.h"
#include "harness/judge/measure.h"
#include "harness/judge/view.h"
#include "vectors/golden.h"
#include "vectors/stage.h"

#include <stdlib.h>

/* Beyond so many terms, the reference answers a whole row only if the verdict depends on it. */
enum { COSTLY_TERMS = 1 << 14 };

typedef struct {
    viewed_row seen;
    oracle *truth;
    size_t row; /* in the oracle */
    rebased_truth *rebased;
    reason *why;
} row_context;

typedef struct {
    const row_truth *truth; /* NULL if there is none */
    output_verdict verdict; /* of the first output that fails; figures are of all */
    tensor_id tensor;
    bool conclusive;
    double normalizer; /* of the bounds */
    bool is_in_part;   /* confirmed */
} row_verdict;

static row_verdict check_row(const row_context *row, const row_truth *truth, accuracy_id accuracy,
                             margin_use use) {
    truth = view_rebase(row->rebased, &row->seen, truth);
    row_verdict result = {.truth = truth, .conclusive = true};
    if (truth == NULL) {
        return result;
    }
    FOR_OUTPUTS(tensor, &row->seen.data) {
        const output_view view = view_of(&row->seen, truth, accuracy, tensor);
        output_verdict verdict = check_output(&view, use);
        verdict.near_midpoint |= result.verdict.near_midpoint;
        verdict.bound_used = fmax(verdict.bound_used, result.verdict.bound_used);
        /* A wrong maximum explains whatever else is wrong. */
        if (verdict.fails && (!result.verdict.fails || tensor == view.op->maximum)) {
            result.verdict = verdict;
            result.tensor = tensor;
        }
        result.verdict.near_midpoint = verdict.near_midpoint;
        result.verdict.bound_used = verdict.bound_used;
        result.verdict.column = !result.verdict.fails && tensor == view.op->first_output
                                    ? verdict.column
                                    : result.verdict.column;
        result.normalizer = fmax(result.normalizer, view.limit.normalizer);
        result.conclusive = result.conclusive && bound_is_conclusive(&view.limit);
    }
    return result;
}

static row_verdict ask_reference(const row_context *row, accuracy_id accuracy) {
    const row_truth *truth =
        oracle_reference(row->truth, &row->seen.claim->kind, row->row, row->why);
    return check_row(row, truth, accuracy, MARGIN_LOOSENS);
}

/* A row passes only if the proved decision says so. */
static row_verdict decide_by_proof(const row_context *row) {
    row_verdict result = ask_reference(row, row->seen.claim->accuracy);
    FOR_OUTPUTS(tensor, &row->seen.data) {
        if (result.truth != NULL && !result.verdict.fails && result.conclusive) {
            const output_view view =
                view_of(&row->seen, result.truth, row->seen.claim->accuracy, tensor);
            if (!check_by_proof(&view, check_output(&view, MARGIN_LOOSENS).factor)) {
                reason_write(row->why, INTERNAL_ERROR
                             "the judge passes a row that its proved decision does not");
                result.truth = NULL;
            }
        }
    }
    return result;
}

/* What a verdict is for. A figure is not worth the reference's time on a costly row. */
typedef enum { FOR_FIGURE, FOR_COUNT, FOR_RECORD } purpose;

/* Where results cancel, the margin is many times their size, and figures come from the estimate. */
static bool cancels(const signature *kind) {
    return operation_has(kind->op, OP_QUERIES) || operation_has(kind->op, OP_GRADIENT);
}

/* With a wider margin, so many results are near a midpoint that every row would need the reference
 * for the sake of a figure. */
static bool is_worth_rounding(const row_truth *truth, const signature *kind) {
    return !truth_is_fine(kind) && !row_doubts_its_logits(&truth->facts) &&
           truth->rebased_by == 0 && !cancels(kind);
}

/* FOR_RECORD, the reference confirms a failure, and settles a doubtful rounding. */
static row_verdict decide(const row_context *row, accuracy_id accuracy, purpose use) {
    const signature *kind = &row->seen.claim->kind;
    if (row->seen.claim->by_reference) {
        return use == FOR_FIGURE ? ask_reference(row, accuracy) : decide_by_proof(row);
    }
    /* The margin of a gradient leaves out what its bound has room for, and `exact` has none. */
    if (accuracy == ACCURACY_EXACT && use != FOR_FIGURE && operation_has(kind->op, OP_GRADIENT)) {
        return ask_reference(row, accuracy);
    }
    const row_truth *estimate = oracle_estimate(row->truth, kind, row->row, row->why);
    row_verdict tight = check_row(row, estimate, accuracy, MARGIN_TIGHTENS);
    if (estimate == NULL || !tight.verdict.fails) {
        if (use == FOR_RECORD && tight.verdict.near_midpoint &&
            is_worth_rounding(tight.truth, kind) &&
            !oracle_is_costly(row->truth, row->row, COSTLY_TERMS)) {
            tight.truth = oracle_rounded(row->truth, kind, row->row, row->why);
            tight.verdict.near_midpoint = false;
        }
        return tight;
    }
    row_verdict loose = check_row(row, estimate, accuracy, MARGIN_LOOSENS);
    if (loose.verdict.fails && use != FOR_RECORD) {
        return loose;
    }
    const bool is_costly = oracle_is_costly(row->truth, row->row, COSTLY_TERMS);
    if (use == FOR_FIGURE && (is_costly || cancels(kind))) {
        return tight;
    }
    if (!loose.verdict.fails || !is_costly) {
        return ask_reference(row, accuracy);
    }
    loose.is_in_part = true;
    const bool is_confirmed = confirm_row(&(confirmation){0}, &row->seen.data, row->truth, row->row,
                                          loose.verdict.column, COSTLY_TERMS, row->why);
    loose.truth = is_confirmed ? loose.truth : NULL;
    return loose;
}

/* Loosens found->strictest until this row meets it. */
static bool update_strictest(judgement *found, const row_context *row, bool fails) {
    const accuracy_id declared = row->seen.claim->accuracy;
    if (fails && found->strictest <= declared) {
        found->strictest = declared + 1;
    }
    row_context brief = *row;
    brief.seen.is_brief = true;
    while (found->strictest < (fails ? ACCURACY_COUNT : declared)) {
        const row_verdict result = decide(&brief, found->strictest, FOR_FIGURE);
        if (result.truth == NULL || !result.verdict.fails) {
            return result.truth != NULL;
        }
        found->strictest++;
    }
    return true;
}

/* Adds the row's figures. True if every result is correctly rounded. */
static bool measure(judgement *found, const row_context *row, const row_verdict *result) {
    const operation *op = row->seen.claim->kind.op;
    bool all_correct = true;
    FOR_OUTPUTS(tensor, &row->seen.data) {
        const output_view view =
            view_of(&row->seen, result->truth, row->seen.claim->accuracy, tensor);
        all_correct &= measure_errors(found, &view);
        /* Under zeroes-hidden, a row without an answer shows no one outcome. */
        if (tensor == op->main &&
            !(row->seen.claim->kind.stage.zeroes_hidden && row_is_special(&result->truth->facts))) {
            measure_special(&found->profile, &view, &result->truth->facts, result->verdict.fails);
        }
    }
    if (rules_of(op)->note_conventions != NULL) {
        rules_of(op)->note_conventions(&found->profile, &row->seen.data, &result->truth->facts,
                                       result->conclusive, result->verdict.fails);
    }
    if (isfinite(result->verdict.bound_used)) {
        found->figures.bound_used = fmax(found->figures.bound_used, result->verdict.bound_used);
    }
    return all_correct;
}

static void note_inconclusive(judgement *found, const row_context *row, const row_truth *truth) {
    contract unscaled = *row->seen.claim;
    unscaled.prescaled = false;
    viewed_row otherwise = row->seen;
    otherwise.claim = &unscaled;
    row_truth unstaged = *truth;
    unstaged.facts.stage = (stage_facts){0};
    unstaged.margin = 0;
    bool too_long = false;
    FOR_OUTPUTS(tensor, &row->seen.data) {
        const output_view view = view_of(&otherwise, &unstaged, unscaled.accuracy, tensor);
        too_long = too_long || !bound_is_conclusive(&view.limit);
    }
    inconclusive_from *least = &found->unjudged;
    const size_t length = batch_width(&row->seen.data, row->seen.data.kind.op->logits);
    const stage_facts *stage = &truth->facts.stage;
    /* Terms of the stage that cancel, or overflow, are what is too large. */
    const double maximum =
        smaller(fmax(fabs(truth->facts.maximum),
                     fabs(truth->facts.maximum) < 16 ? fmax(stage->highest, -stage->lowest) : 0),
                DBL_MAX);
    if (too_long && (least->length == 0 || length < least->length)) {
        least->length = length;
    } else if (!too_long && (least->maximum == 0 || maximum < least->maximum)) {
        least->maximum = fmax(maximum, FLT_MIN);
    }
    found->inconclusive_rows++;
}

static void note_pass(judgement *found, const row_verdict *result, uint64_t number) {
    found->figures.normalizer_allowed =
        fmax(found->figures.normalizer_allowed, expm1(result->normalizer));
    if (!row_is_special(&result->truth->facts) &&
        (!found->nearest.is_found || result->verdict.bound_used > found->nearest.share)) {
        found->nearest.is_found = true;
        found->nearest.row = number;
        found->nearest.column = result->verdict.column;
        found->nearest.share = result->verdict.bound_used;
    }
}

static bool judge_row(judgement *found, const row_context *row, uint64_t number) {
    const signature *kind = &row->seen.claim->kind;
    const row_truth *estimate = oracle_estimate(row->truth, kind, row->row, row->why);
    if (estimate == NULL) {
        return false;
    }
    if (kind->magnitude > 0 &&
        (estimate->facts.size > kind->magnitude || estimate->facts.has_plus_infinity)) {
        found->unclaimed_rows++;
        return true;
    }
    view_decode(&row->seen, estimate);
    const row_verdict result =
        decide(row, row->seen.claim->accuracy, found->failed_rows == 0 ? FOR_RECORD : FOR_COUNT);
    if (result.truth == NULL) {
        return false;
    }
    const bool fails = result.verdict.fails;
    if (fails && found->failed_rows++ == 0) {
        const output_view view =
            view_of(&row->seen, result.truth, row->seen.claim->accuracy, result.tensor);
        found->first_failure = evidence_of(&result.verdict, &view, &row->seen.data);
        found->first_failure.row = number;
        found->confirmed = (confirmation){!result.is_in_part, result.is_in_part};
    }
    if (!fails && result.conclusive) {
        note_pass(found, &result, number);
        if (row->seen.data.is_one_query && !row_is_special(&result.truth->facts)) {
            const output_view view =
                view_of(&row->seen, result.truth, row->seen.claim->accuracy, kind->op->main);
            measure_allowance(&found->figures, &view);
        }
    }
    if (!fails && !result.conclusive) {
        note_inconclusive(found, row, result.truth);
    }
    const figures before = found->figures;
    const bool is_rebased = result.truth->rebased_by > 0 || row->seen.claim->max_slack > 0;
    const bool all_correct = row->seen.chain_steps == 0 && measure(found, row, &result);
    const bool is_judged = (all_correct && !fails && !result.verdict.near_midpoint) ||
                           update_strictest(found, row, fails);
    if (found->strictest == ACCURACY_EXACT && !is_rebased) { /* whatever the estimate made of it */
        figures *now = &found->figures;
        now->correctly_rounded = before.correctly_rounded + (now->elements - before.elements);
        now->max_ulp = fmin(now->max_ulp, fmax(before.max_ulp, 0.5));
    }
    return is_judged;
}

static bool judge_rows(judgement *found, row_context *row, const batch *data,
                       uint64_t first_number) {
    /* With no oracle to share, one that holds a single row keeps the memory small. */
    row->seen.data = batch_rows(data, 0, 1);
    oracle *own = row->truth == NULL ? oracle_create(&row->seen.data) : NULL;
    row->truth = row->truth == NULL ? own : row->truth;
    /* The outputs, and for a state room to rebase them. */
    double *got = vector_allocate(data->kind.op->maximum != 0 ? 3 : 1, batch_output_width(data));
    rebased_truth rebased = {.values = got != NULL ? got + batch_output_width(data) : NULL};
    row->rebased = &rebased;
    bool judged = (got != NULL && row->truth != NULL) || reason_no_memory(row->why);
    size_t used = 0;
    FOR_OUTPUTS(tensor, data) {
        row->seen.got[tensor] = judged ? got + used : NULL;
        used += batch_width(data, tensor);
    }
    for (size_t i = 0; judged && i < data->rows; i++) {
        row->seen.data = batch_rows(data, i, 1);
        row->row = own != NULL ? 0 : i;
        if (own != NULL) {
            oracle_reuse(own, &row->seen.data);
        }
        judged = judge_row(found, row, first_number + i);
    }
    row->rebased = NULL;
    oracle_destroy(own);
    free(got);
    return judged;
}

/* A place in a query's outputs becomes one in its row's. */
static bool judge_query(judgement *found, const row_context *row, const batch *whole, size_t index,
                        uint64_t number) {
    const batch query = whole->kind.op->query(whole, index);
    contract claim = *row->seen.claim;
    claim.kind = query.kind;
    const uint64_t failed = found->failed_rows;
    const double share = found->nearest.is_found ? found->nearest.share : -1;
    row_context alone = {.seen.claim = &claim, .why = row->why};
    const bool judged = judge_rows(found, &alone, &query, number);
    if (failed == 0 && found->failed_rows > 0) {
        found->first_failure.column += index * batch_width(&query, found->first_failure.tensor);
    }
    if (found->nearest.is_found && found->nearest.share > share) {
        found->nearest.column += index * query.dim;
    }
    return judged;
}

bool judge_batch(judgement *found, const contract *claim, const batch *data, oracle *truth,
                 reason *why) {
    batch declared = *data;
    declared.kind = claim->kind;
    found->is_by_reference = claim->by_reference;
    if (!reason_take(why, golden_check()) || !reason_take(why, batch_refusal(&declared))) {
        return false;
    }
    if (rules_of(claim->kind.op)->judge != NULL) {
        return rules_of(claim->kind.op)->judge(found, claim, &declared, truth, why);
    }
    row_context row = {.seen.claim = claim, .truth = truth, .why = why};
    const uint64_t first = found->rows;
    found->rows += data->rows;
    const size_t queries = batch_queries(&declared);
    bool judged = queries > 0 || judge_rows(found, &row, &declared, first);
    for (size_t i = 0; queries > 0 && i < data->rows; i++) {
        const batch whole = batch_rows(&declared, i, 1);
        const uint64_t failed = found->failed_rows;
        for (size_t query = 0; judged && query < queries; query++) {
            judged = judge_query(found, &row, &whole, query, first + i);
        }
        found->failed_rows = failed + (found->failed_rows > failed);
    }
    return judged;
}

bool judge_numbers(judgement *found, const contract *claim, const batch *row, reason *why) {
    return judge_rows(found, &(row_context){.seen.claim = claim, .why = why}, row, found->rows);
}

bool judge_passes(const contract *claim, const batch *row, oracle *truth) {
    /* With a failure on record already, the judge spares the reference a clear second one. */
    judgement found = {.failed_rows = 1, .strictest = ACCURACY_COUNT};
    contract quick = *claim;
    quick.by_reference = false;
    reason unasked;
    return judge_batch(&found, &quick, row, truth, &unasked) && found.failed_rows == 1;
}

bool judge_ignores(const batch *data, tensor_id tensor, size_t row) {
    const operation *op = data->kind.op;
    return op->maximum != 0 && tensor != op->main && isnan(batch_value(data, op->main, row));
}

bool judge_chain(judgement *found, const contract *claim, const batch *data, size_t steps,
                 reason *why) {
    contract whole = *claim;
    whole.kind = data->kind;
    row_context row = {.seen = {.claim = &whole, .chain_steps = steps}, .why = why};
    return judge_rows(found, &row, data, 0);
}

static double saturated(const output_view *view, double value) {
    const double rounded = dtype_round(view->format, value);
    return view->saturates && isinf(rounded) ? copysign(dtype_largest(view->format), rounded)
                                             : rounded;
}

bool judge_range(double *least, double *greatest, bool *conclusive, const contract *claim,
                 const batch *data, tensor_id tensor, reason *why) {
    batch numbers = *data;
    numbers.is_selected = true;
    const row_context row = {.seen = {.claim = claim, .data = numbers},
                             .truth = oracle_create(&numbers)};
    if (row.truth == NULL) {
        return reason_no_memory(why);
    }
    const row_truth *truth = oracle_reference(row.truth, &claim->kind, 0, why);
    if (truth != NULL) {
        const output_view view = view_of(&row.seen, truth, claim->accuracy, tensor);
        *conclusive = bound_is_conclusive(&view.limit);
        for (size_t i = 0; i < view.truth->count; i++) {
            const span allowed = check_allowed(&view, i, view.limit.common);
            const bool flushes = view.subnormals != SUBNORMALS_KEEP;
            /* Next to a midpoint, the ends as doubles may round the other way than the truth. */
            const double golden = array_value(view.truth->rounded, i);
            const bool is_bounded = view.limit.expect < EXPECT_SOME_SPECIAL;
            const double lowest =
                is_bounded ? (double)(truth_at(view.truth, i) + allowed.low) : -INFINITY;
            const double highest =
                is_bounded ? (double)(truth_at(view.truth, i) + allowed.high) : INFINITY;
            const double low = saturated(&view, lowest);
            const double high = saturated(&view, highest);
            least[i] = view.is_exact ? golden : fmin(low, golden);
            greatest[i] = view.is_exact ? golden : fmax(high, golden);
            if (flushes && least[i] > 0 && lowest < flushed_below(view.format)) {
                least[i] = 0;
            }
        }
    }
    oracle_destroy(row.truth);
    return truth != NULL;
}
