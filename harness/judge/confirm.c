#include "harness/judge/confirm.h"

#include "harness/judge/consult.h"
#include "harness/judge/rules.h"
#include "vectors/random.h"
#include "vectors/stage.h"

#include <math.h>

enum { MOST_PIECE_TERMS = 512, ESTIMATED_PIECE_COLUMNS = 4096 };
enum { COLUMNS_A_TERM = 64 }; /* handing so many to the reference costs as much as an exponential */
/* Far above the roundings in joining pieces, and far below any bound on f32 arithmetic. */
static const double JOINING_MARGIN = 0x1p-38;
static const double JOINING_TINY = 0x1p-200;

/* Pieces are joined in doubles, whatever they were worked out in. */
static double margin_of(const row_truth *truth) {
    return truth->margin * (truth->tiny == DBL_TRUE_MIN ? 0x1p11 : 1);
}

/* Whether the row's results from column `first` on follow from those of a piece of it. */
static bool follows(const row_truth *whole, const row_truth *piece, const operation *op,
                    size_t first) {
    const output_truth *own = &piece->of[op->first_output], *all = &whole->of[op->first_output];
    const double gap = piece->facts.maximum - whole->facts.maximum;
    const bool shifts = operation_has(op, OP_LOGARITHM);
    const double ratio =
        shifts || operation_has(op, OP_PROBABILITIES) ? piece->facts.sum / whole->facts.sum : 1;
    bool agree = true;
    for (size_t i = 0; agree && i < own->count; i++) {
        const double joined =
            shifts ? own->value[i] + (gap + log(ratio)) : own->value[i] * exp(gap) * ratio;
        const double scale = own->magnitude != NULL ? own->magnitude[i] : fabs(joined) + shifts;
        agree = consult_agrees(all->value[first + i], joined,
                               (JOINING_MARGIN + 2 * margin_of(whole)) * scale + JOINING_TINY);
    }
    return agree;
}

static void cut_stage(const batch *piece, size_t first) {
    stage_cut(piece, 0, first);
    stage_cut(piece, piece->columns, INT32_MAX);
    if (first > 0 && stage_takes(&piece->kind, TERM_SINK)) {
        array_set(stage_array(piece, TERM_SINK), 0, -INFINITY);
    }
}

/* What the pieces add up to: exponentials, or the sizes and the addends of a backward pass. */
typedef struct {
    double size, total;
} sums;

static sums sums_of(const row_facts *facts, const operation *op, double maximum) {
    if (operation_has(op, OP_GRADIENT | OP_ELEMENTS)) {
        return (sums){facts->backward.size, facts->backward.total};
    }
    const double sum = facts->sum * exp(facts->maximum - maximum);
    return (sums){sum, sum};
}

/* Adds the piece's part to the row's sum. An earlier state or a sink goes with the first piece. */
static bool join_piece(sums *sum, const row_truth *whole, const batch *row, size_t first,
                       size_t count, bool is_asked, reason *why) {
    const operation *op = row->kind.op;
    batch piece = batch_sizes(row);
    piece.columns = count;
    /* A row that is hidden throughout has no pieces, so no piece is that row. */
    piece.kind.convention[CONVENTION_MASKED_ROW] = MASKED_GIVES_NAN;
    piece.kind.ignored.is_declared = false;
    piece.omits_optional = row->omits_optional || first > 0;
    oracle *own = batch_allocate_inputs(&piece) ? oracle_create(&piece) : NULL;
    const row_truth *truth = NULL;
    if (own != NULL || reason_no_memory(why)) {
        batch_copy(&piece, 0, row, first, AXIS_COLUMNS, count);
        cut_stage(&piece, first);
        truth = (is_asked ? oracle_reference : oracle_estimate)(own, &piece.kind, 0, why);
    }
    bool joined = truth != NULL;
    if (joined && !row_is_masked(&truth->facts)) {
        const sums part = sums_of(&truth->facts, op, whole->facts.maximum);
        *sum = (sums){sum->size + part.size, sum->total + part.total};
        joined = !is_asked || !operation_has(op, OP_ELEMENTS) || operation_has(op, OP_GRADIENT) ||
                 truth->margin == INFINITY || follows(whole, truth, op, first) ||
                 reason_set(why, CONSULT_DISAGREES);
    }
    oracle_destroy(own);
    batch_free(&piece);
    return joined;
}

static bool confirm_in_pieces(const row_truth *whole, const batch *row, size_t column, size_t terms,
                              reason *why) {
    const operation *op = row->kind.op;
    /* Separate columns share one sum, so each piece has all of it. */
    const bool is_separate = rules_of(op)->has_separate_columns;
    const size_t width = is_separate ? terms / row->parts + 1 : terms;
    if (column == ANY_COLUMN || !operation_has(op, OP_ELEMENTS)) {
        const array x = batch_array(row, op->logits);
        const bool is_staged = stage_terms(&row->kind) != 0;
        column = is_separate ? 0 : is_staged ? whole->facts.top : row->columns - 1;
        while (column > 0 && !is_staged && array_value(x, column) != whole->facts.maximum) {
            column--;
        }
    }
    sums sum = {0};
    bool joined = true;
    const size_t asked = column / width * width;
    for (size_t first = 0, count; joined && first < row->columns; first += count) {
        const size_t left = (first < asked ? asked : row->columns) - first;
        const size_t most = first == asked ? width : ESTIMATED_PIECE_COLUMNS;
        count = left < most ? left : most;
        joined = (is_separate && first != asked) ||
                 join_piece(&sum, whole, row, first, count, first == asked, why);
    }
    const double margin =
        (JOINING_MARGIN + (double)row->columns / ESTIMATED_PIECE_COLUMNS * 0x1p-52 +
         2 * margin_of(whole)) *
        sum.size;
    const double total = sums_of(&whole->facts, op, whole->facts.maximum).total;
    return joined && (consult_agrees(total, sum.total, margin + JOINING_TINY) ||
                      reason_set(why, CONSULT_DISAGREES));
}

bool confirm_row(confirmation *done, const batch *row, oracle *truth, size_t number, size_t column,
                 size_t most_terms, reason *why) {
    const row_truth *estimate = oracle_estimate(truth, &row->kind, number, why);
    if (estimate == NULL || estimate->margin == INFINITY) { /* which is no estimate to confirm */
        return estimate != NULL;
    }
    const bool is_wide =
        row->columns > most_terms * COLUMNS_A_TERM && !row_is_special(&estimate->facts);
    if (!is_wide && !oracle_is_costly(truth, number, most_terms)) {
        done->whole++;
        return oracle_reference(truth, &row->kind, number, why) != NULL;
    }
    done->in_part++;
    return confirm_in_pieces(estimate, row, column,
                             most_terms < MOST_PIECE_TERMS ? most_terms : MOST_PIECE_TERMS, why);
}

/* One query that the seed picks, or the next that is not special. */
static bool confirm_query(confirmation *done, const batch *row, size_t first, reason *why) {
    const size_t queries = batch_queries(row);
    bool agree = true;
    for (size_t i = 0; agree && i < queries && done->whole + done->in_part == 0; i++) {
        const batch query = row->kind.op->query(row, (first + i) % queries);
        oracle *truth = oracle_create(&query);
        const row_truth *estimate = truth != NULL || reason_no_memory(why)
                                        ? oracle_estimate(truth, &query.kind, 0, why)
                                        : NULL;
        agree = estimate != NULL &&
                ((i + 1 < queries && row_is_special(&estimate->facts)) ||
                 confirm_row(done, &query, truth, 0, ANY_COLUMN, CONFIRM_CASE_TERMS, why));
        oracle_destroy(truth);
    }
    return agree;
}

bool confirm_is_due(const judgement *found, const operation *op) {
    return !found->is_by_reference && rules_of(op)->judge == NULL;
}

bool confirm_case(judgement *found, const batch *inputs, oracle *truth, uint64_t seed,
                  reason *why) {
    confirmation *done = oracle_confirmation(truth);
    if (!confirm_is_due(found, inputs->kind.op) || found->failed_rows > 0 || inputs->rows == 0) {
        return true;
    }
    random_stream draw =
        random_branch(random_branch((random_stream){seed}, inputs->rows), inputs->columns);
    size_t number = random_below(&draw, inputs->rows);
    if (batch_queries(inputs) > 0) {
        const batch row = batch_rows(inputs, number, 1);
        const bool agree =
            confirm_query(done, &row, random_below(&draw, batch_queries(inputs)), why);
        found->confirmed = *done = agree ? *done : (confirmation){0};
        return agree;
    }
    /* A special row takes no arithmetic, and so is the last choice. */
    for (size_t left = inputs->rows; left > 0 && done->whole + done->in_part == 0; left--) {
        const row_truth *estimate = oracle_estimate(truth, &inputs->kind, number, why);
        const batch row = batch_rows(inputs, number, 1);
        if (estimate == NULL ||
            ((left == 1 || !row_is_special(&estimate->facts)) &&
             !confirm_row(done, &row, truth, number, ANY_COLUMN, CONFIRM_CASE_TERMS, why))) {
            *done = (confirmation){0};
            return false;
        }
        number = (number + 1) % inputs->rows;
    }
    found->confirmed = *done;
    return true;
}
