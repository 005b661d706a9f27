#include "harness/judge/oracle.h"

#include "harness/judge/consult.h"
#include "harness/judge/rules.h"
#include "harness/judge/terms.h"
#include "vectors/simd.h"
#include "vectors/stage.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    unsigned key; /* of the conventions that `estimate` holds for; 0 if there is none */
    row_truth estimate;
    size_t distinct, counted_to;    /* logits, if there are no more than that */
    row_truth *reference, *rounded; /* NULL until they are asked for */
} known_row;

struct oracle {
    batch inputs;
    known_row *rows;
    double *arrays;
    double *work;
    void *notes;
    confirmation confirmed;
};

/* Of the inputs' own signature, only these may vary between kernels. */
static unsigned key_of(const signature *kind, const row_facts *facts) {
    const int masked_row =
        row_is_masked(facts) || kind->stage.fill != 0 ? kind->convention[CONVENTION_MASKED_ROW] : 0;
    return 1U | (unsigned)kind->stage.zeroes_hidden << 1 | (unsigned)masked_row << 2 |
           (unsigned)kind->convention[CONVENTION_LSE_BASE] << 4 |
           (unsigned)kind->convention[CONVENTION_EMPTY_LSE] << 6;
}

/* So that one answer serves kernels with and without an output that they can declare. */
static batch with_every_output(batch data) {
    data.kind.declared |= ~0U << data.kind.op->first_output;
    return data;
}

static double *take(double *arrays, size_t *used, size_t count) {
    double *taken = arrays != NULL ? arrays + *used : NULL;
    *used += vector_padded(count);
    return taken;
}

/* Gives a row's tensors their arrays, or with `arrays` NULL only counts the doubles they need. */
static size_t lay_out(row_truth *truth, double *arrays, const batch *inputs) {
    const batch widest = with_every_output(*inputs);
    size_t used = 0;
    memset(truth->of, 0, sizeof truth->of);
    FOR_OUTPUTS(tensor, &widest) {
        const unsigned wanted = rules_of(inputs->kind.op)->arrays[tensor];
        const size_t count = batch_width(&widest, tensor);
        const bool has_logits =
            stage_terms(&inputs->kind) != 0 && tensor_is_elementwise(inputs->kind.op, tensor);
        const size_t room = count + has_logits; /* for the sink */
        output_truth *output = &truth->of[tensor];
        *output = (output_truth){.count = count, .value = take(arrays, &used, room)};
        output->rest = truth_is_fine(&inputs->kind) ? take(arrays, &used, room) : NULL;
        output->distance = wanted & WITH_DISTANCE ? take(arrays, &used, room) : NULL;
        output->magnitude = wanted & WITH_MAGNITUDE ? take(arrays, &used, room) : NULL;
        output->mass = wanted & WITH_MASS ? take(arrays, &used, room) : NULL;
        const bool has_errors = has_logits || wanted & WITH_ERRORS;
        output->full_error = has_errors ? take(arrays, &used, room) : NULL;
        output->half_error = has_errors ? take(arrays, &used, room) : NULL;
    }
    return used;
}

/* Memory is taken at the first question, so an oracle that is never asked costs nothing. */
static bool prepare(oracle *truth) {
    if (truth->rows != NULL) {
        return true;
    }
    const batch *inputs = &truth->inputs;
    row_truth counted;
    const size_t doubles = lay_out(&counted, NULL, inputs);
    size_t longest = 0;
    for (axis_id axis = AXIS_ROWS + 1; axis < AXIS_COUNT; axis++) {
        longest = inputs->size[axis] > longest ? inputs->size[axis] : longest;
    }
    truth->arrays = truth->arrays != NULL ? truth->arrays : vector_allocate(inputs->rows, doubles);
    truth->work = truth->work != NULL ? truth->work : vector_allocate(WORK_ARRAYS, longest + 1);
    if (truth->arrays == NULL || truth->work == NULL) {
        return false;
    }
    truth->rows = calloc(inputs->rows, sizeof *truth->rows);
    for (size_t row = 0; truth->rows != NULL && row < inputs->rows; row++) {
        lay_out(&truth->rows[row].estimate, truth->arrays + row * doubles, inputs);
    }
    return truth->rows != NULL;
}

oracle *oracle_create(const batch *inputs) {
    oracle *truth = calloc(1, sizeof *truth);
    if (truth != NULL) {
        truth->inputs = *inputs;
    }
    return truth;
}

static void forget(known_row *known) {
    known->key = 0;
    known->counted_to = 0;
    free(known->reference);
    free(known->rounded);
    known->reference = known->rounded = NULL;
}

void oracle_reuse(oracle *truth, const batch *inputs) {
    for (size_t row = 0; truth->rows != NULL && row < truth->inputs.rows; row++) {
        forget(&truth->rows[row]);
    }
    free(truth->notes);
    truth->notes = NULL;
    truth->confirmed = (confirmation){0};
    truth->inputs = *inputs;
}

size_t oracle_rows(const oracle *truth) {
    return truth->inputs.rows;
}

confirmation *oracle_confirmation(oracle *truth) {
    return &truth->confirmed;
}

bool oracle_is_costly(oracle *truth, size_t row, size_t most_terms) {
    const batch data = batch_rows(&truth->inputs, row, 1);
    known_row *known = &truth->rows[row];
    const row_facts *facts = &known->estimate.facts;
    if (data.is_one_query) { /* four dimensions of a key cost about as much as an exponential */
        return !row_is_special(facts) && facts->length * (data.dim / 4 + 1) > most_terms;
    }
    /* Under a cap or a fill, the reference works out entries that do not count as live. */
    const size_t entries = stage_takes(&data.kind, TERM_SOFTCAP) || data.kind.stage.fill != 0
                               ? facts->length
                               : facts->live;
    const size_t terms =
        entries * (rules_of(data.kind.op)->has_separate_columns ? data.columns : 1);
    if (row_is_special(facts) || terms <= most_terms) {
        return false;
    }
    if (!operation_has(data.kind.op, OP_PLAIN_SUM) || stage_takes(&data.kind, TERM_BIAS)) {
        return true;
    }
    if (known->counted_to < most_terms) {
        known->distinct = distinct_count(batch_array(&data, data.kind.op->logits), most_terms);
        known->counted_to = most_terms;
    }
    return known->distinct > most_terms;
}

void *oracle_notes(oracle *truth, size_t bytes) {
    if (truth->notes == NULL) {
        truth->notes = calloc(truth->inputs.rows + 1, bytes);
    }
    return truth->notes;
}

void oracle_destroy(oracle *truth) {
    if (truth != NULL) {
        oracle_reuse(truth, &truth->inputs);
        free(truth->rows);
        free(truth->arrays);
        free(truth->work);
        free(truth);
    }
}

static batch one_row(const oracle *truth, const signature *kind, size_t row) {
    batch data = batch_rows(&truth->inputs, row, 1);
    data.kind = *kind;
    data.kind.convention[CONVENTION_SUBNORMALS] = SUBNORMALS_KEEP; /* flushing is not the truth */
    return with_every_output(data);
}

static void estimate_row(row_truth *estimate, const batch *data, double *work) {
    FOR_OUTPUTS(tensor, data) {
        const output_truth *output = &estimate->of[tensor];
        terms_fill(output->rest, output->rest != NULL ? output->count : 0, 0);
    }
    rules_of(data->kind.op)->estimate(estimate, data, work);
    const output_truth *y = &estimate->of[data->kind.op->first_output];
    const double scale = signature_out_scale(&data->kind, data->kind.op->first_output);
    for (size_t i = 0; scale != 1 && i < y->count; i++) {
        y->value[i] *= scale;
        if (y->magnitude != NULL) {
            y->magnitude[i] *= scale;
        }
    }
}

const row_truth *oracle_estimate(oracle *truth, const signature *kind, size_t row, reason *why) {
    if (!prepare(truth)) {
        reason_write(why, "out of memory for rows of %zu columns", truth->inputs.columns);
        return NULL;
    }
    known_row *known = &truth->rows[row];
    if (known->key != key_of(kind, &known->estimate.facts)) {
        forget(known);
        const batch data = one_row(truth, kind, row);
        estimate_row(&known->estimate, &data, truth->work);
        known->key = key_of(kind, &known->estimate.facts);
    }
    return &known->estimate;
}

static const row_truth *consult(oracle *truth, const signature *kind, size_t row, bool in_full,
                                reason *why) {
    const row_truth *estimate = oracle_estimate(truth, kind, row, why);
    if (estimate == NULL) {
        return NULL;
    }
    row_truth **kept = in_full ? &truth->rows[row].reference : &truth->rows[row].rounded;
    if (*kept == NULL) {
        const batch data = one_row(truth, kind, row);
        const char *error = (in_full ? consult_row : consult_doubtful)(kept, estimate, &data);
        if (error != NULL) {
            free(*kept);
            *kept = NULL;
            reason_write(why, "%s", error);
        }
    }
    return *kept;
}

const row_truth *oracle_reference(oracle *truth, const signature *kind, size_t row, reason *why) {
    return consult(truth, kind, row, true, why);
}

const row_truth *oracle_rounded(oracle *truth, const signature *kind, size_t row, reason *why) {
    return consult(truth, kind, row,
                   !rules_of(kind->op)->has_separate_columns || truth_is_fine(kind), why);
}
