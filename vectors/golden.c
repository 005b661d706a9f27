#include "vectors/golden.h"

#include "reference/reference.h"
#include "vectors/distinct.h"

#include <math.h>
#include <stdlib.h>

static const char no_memory[] = "out of memory for the golden values of a row";

/* One row, as an operation's function below sees it. */
typedef struct {
    answer *const *answers;
    batch row;
    state_formats state;
    distinct x;       /* if the operation sums over x */
    answer *for_each; /* a result for each distinct value of x */
} question;

static const char *settled(bool by_reference) {
    return by_reference ? NULL : "the reference reached its precision cap";
}

static bool masked_is_zero(const question *asked) {
    return asked->row.kind.convention[CONVENTION_MASKED_ROW] == MASKED_GIVES_ZERO;
}

static const char *answer_softmax(const question *asked) {
    return settled(reference_softmax(asked->for_each, asked->row.kind.format, asked->x.values,
                                     asked->x.counts, asked->x.count, masked_is_zero(asked)));
}

static const char *answer_log_softmax(const question *asked) {
    return settled(reference_log_softmax(asked->for_each, asked->row.kind.format, asked->x.values,
                                         asked->x.counts, asked->x.count, masked_is_zero(asked)));
}

static const char *answer_logsumexp(const question *asked) {
    return settled(reference_logsumexp(asked->answers[SLOT_Y], asked->row.kind.format,
                                       asked->x.values, asked->x.counts, asked->x.count));
}

static const char *answer_normalizer(const question *asked) {
    return settled(reference_normalizer(asked->answers[SLOT_MAX], asked->answers[SLOT_SUM],
                                        asked->state, asked->row.kind.format, asked->x.values,
                                        asked->x.counts, asked->x.count));
}

static const char *answer_merge(const question *asked) {
    const batch *row = &asked->row;
    return settled(reference_merge(asked->answers[SLOT_MAX], asked->answers[SLOT_SUM], asked->state,
                                   row->bits[SLOT_MAX_IN], row->bits[SLOT_SUM_IN], row->columns));
}

static const char *answer_flash_update(const question *asked) {
    const batch *row = &asked->row;
    flash_answers state;
    if (!reference_flash_update(asked->for_each, &state, asked->state,
                                row->first_tile ? 0 : *row->bits[SLOT_MAX_IN],
                                row->first_tile ? 0 : *row->bits[SLOT_SUM_IN], row->kind.format,
                                asked->x.values, asked->x.counts, asked->x.count)) {
        return settled(false);
    }
    *asked->answers[SLOT_MAX] = state.max;
    *asked->answers[SLOT_SUM] = state.sum;
    *asked->answers[SLOT_RESCALE] = state.rescale;
    if (row->kind.tile_max) {
        *asked->answers[SLOT_TILE_MAX] = state.tile_max;
    }
    return NULL;
}

static const char *answer_merge_attention(const question *asked) {
    const batch *row = &asked->row;
    if (row->parts > ATTENTION_MOST_PARTS) {
        return "the reference merges at most 65,535 parts";
    }
    const empty_marker markers[] = {[EMPTY_IS_MINUS_INFINITY] = MARKER_MINUS_INFINITY,
                                    [EMPTY_IS_PLUS_INFINITY] = MARKER_PLUS_INFINITY,
                                    [EMPTY_IS_EITHER] = MARKER_EITHER};
    const attention_rules rules = {
        .base = row->kind.convention[CONVENTION_LSE_BASE] == LSE_IN_BASE_2 ? BASE_2 : BASE_E,
        .marker = markers[row->kind.convention[CONVENTION_EMPTY_LSE]]};
    const uint32_t *lse = row->bits[SLOT_LSE_IN];
    uint16_t *groups = calloc(row->parts + 1, sizeof *groups);
    uint32_t *outputs = calloc(row->parts + 1, sizeof *outputs);
    const char *error = no_memory;
    if (groups != NULL && outputs != NULL) {
        reference_attention_groups(groups, lse, row->parts, rules.base);
        error = settled(reference_attention_lse(asked->answers[SLOT_LSE], lse, row->parts, rules));
    }
    for (size_t column = 0; error == NULL && column < row->columns; column++) {
        for (size_t part = 0; part < row->parts; part++) {
            outputs[part] = row->bits[SLOT_X][part * row->columns + column];
        }
        error =
            settled(reference_attention_output(&asked->answers[SLOT_Y][column], row->kind.format,
                                               outputs, lse, groups, row->parts, rules));
    }
    free(groups);
    free(outputs);
    return error;
}

static const char *answer_argmax(const question *asked) {
    const batch *row = &asked->row;
    if (row->columns == 0 || row->columns > INT32_MAX) {
        return "argmax needs from 1 to 2^31 - 1 columns";
    }
    const int *chosen = row->kind.convention;
    const argmax_rules rules = {.last_tie_wins = chosen[CONVENTION_TIES] == TIES_TO_LAST,
                                .skips_nan = chosen[CONVENTION_NAN] == NAN_IS_SKIPPED,
                                .flushes_subnormals =
                                    chosen[CONVENTION_SUBNORMALS] == SUBNORMALS_FLUSH};
    const size_t index = reference_argmax(row->kind.format, row->bits[SLOT_X], row->columns, rules);
    *asked->answers[SLOT_Y] =
        (answer){.bits = (uint32_t)index, .is_real = true, .significand = index};
    return NULL;
}

static const struct {
    const char *(*answer)(const question *asked);
    bool sums_over_x;
} methods[OP_COUNT] = {
    [OP_SOFTMAX] = {answer_softmax, true},
    [OP_LOG_SOFTMAX] = {answer_log_softmax, true},
    [OP_LOGSUMEXP] = {answer_logsumexp, true},
    [OP_NORMALIZER] = {answer_normalizer, true},
    [OP_MERGE] = {answer_merge, false},
    [OP_FLASH_UPDATE] = {answer_flash_update, true},
    [OP_MERGE_ATTENTION] = {answer_merge_attention, false},
    [OP_ARGMAX] = {answer_argmax, false},
};

const char *golden_row(answer *const answers[SLOT_COUNT], const batch *data, size_t row) {
    const op_id op = data->kind.op;
    question asked = {.answers = answers,
                      .row = batch_rows(data, row, 1),
                      .state = {signature_format(&data->kind, SLOT_MAX),
                                signature_format(&data->kind, SLOT_SUM)}};
    if (!methods[op].sums_over_x) {
        return methods[op].answer(&asked);
    }
    if (distinct_find(&asked.x, asked.row.bits[SLOT_X], data->columns)) {
        asked.for_each = calloc(asked.x.count + 1, sizeof *asked.for_each);
    }
    const char *error = asked.for_each == NULL ? no_memory : methods[op].answer(&asked);
    if (error == NULL && operations[op].extents[SLOT_Y] == EXTENT_COLUMNS) {
        for (size_t i = 0; i < data->columns; i++) {
            answers[SLOT_Y][i] = asked.for_each[asked.x.which[i]];
        }
    }
    free(asked.for_each);
    distinct_free(&asked.x);
    return error;
}

double golden_value(const answer *result, format_id format) {
    if (!result->is_real) {
        return dtype_decode(format, result->bits);
    }
    const double magnitude = ldexp((double)result->significand, result->exponent);
    return result->negative ? -magnitude : magnitude;
}
