#include "vectors/golden.h"

#include "reference/merge_attention.h"
#include "vectors/stage.h"

#include <math.h>
#include <mpfr.h>
#include <stdlib.h>

/* The log-sum-exp of (1, 2, 3) in each base, to 62 bits, which takes every transcendental function
 * that the reference uses. */
static bool gives_known_answers(void) {
    static const uint64_t x[] = {0x3f800000, 0x40000000, 0x40400000};
    static const uint64_t known[] = {[BASE_E] = 0x36858dd4ef1726c7, [BASE_2] = 0x3ceaecfea80859b3};
    bool right = true;
    for (log_base base = BASE_E; base <= BASE_2; base++) {
        answer y;
        right = right &&
                reference_attention_lse(&y, (terms){FORMAT_F32, x, WEIGHTS_ARE_COUNTS, NULL, 3},
                                        base, MARKER_EITHER) &&
                y.exponent == -60 && y.significand == known[base];
    }
    return right;
}

const char *golden_check(void) {
    static _Thread_local bool is_checked;
    if (mpfr_get_emin() > MPFR_EMIN_DEFAULT || mpfr_get_emax() < MPFR_EMAX_DEFAULT) {
        return INTERNAL_ERROR "this process has narrowed MPFR's exponent range";
    }
    is_checked = is_checked || gives_known_answers();
    return is_checked ? NULL : INTERNAL_ERROR "MPFR gives a wrong answer to a known question";
}

static bool allocate(golden_question *asked, golden_row *found) {
    const operation *op = asked->row.kind.op;
    FOR_OUTPUTS(tensor, &asked->row) {
        found->of[tensor] = calloc(batch_width(&asked->row, tensor) + 1, sizeof(answer));
        if (found->of[tensor] == NULL) {
            return false;
        }
    }
    FOR_INPUTS(tensor, &asked->row) {
        const array input = batch_array(&asked->row, tensor);
        if (!dtype_is_integer(input.format) && !tensor_is_term(op, tensor) && op->query == NULL) {
            asked->words[tensor] = reallocarray(NULL, input.count + 1, sizeof(uint64_t));
            if (asked->words[tensor] == NULL) {
                return false;
            }
            array_to_words(asked->words[tensor], input);
        }
    }
    if (!operation_has(op, OP_PLAIN_SUM)) {
        return true;
    }
    uint64_t *x = asked->words[op->logits];
    if (op->stage != 0 ? !entries_find(&asked->logits, &asked->x, &asked->row, x)
                       : !distinct_find(&asked->x, x, asked->row.columns)) {
        return false;
    }
    asked->top = op->stage != 0 ? logits_top(asked->logits) : 0;
    return (asked->for_each = calloc(asked->x.count + 1, sizeof(answer))) != NULL;
}

static void zero_hidden(answer *y, const batch *row) {
    const stage_row stage = stage_of(row);
    const format_id format = signature_format(&row->kind, row->kind.op->first_output);
    const answer nothing = operation_has(row->kind.op, OP_LOGARITHM)
                               ? (answer){.bits = dtypes[format].sign | dtypes[format].infinity}
                               : (answer){.is_real = true};
    for (size_t i = 0; i < row->columns; i++) {
        y[i] = stage_removes(&stage, i) ? nothing : y[i];
    }
}

const char *golden_find(golden_row *found, const batch *data, size_t row) {
    const operation *op = data->kind.op;
    *found = (golden_row){0};
    if (data->kind.format >= DTYPE_COUNT) {
        return "the reference does not know the kernel's format";
    }
    if (golden_check() != NULL) {
        return golden_check();
    }
    golden_question asked = {.row = batch_rows(data, row, 1), .answers = found->of};
    if (batch_refusal(&asked.row) != NULL) {
        return batch_refusal(&asked.row);
    }
    const char *error = allocate(&asked, found) ? op->golden(&asked) : GOLDEN_NO_MEMORY;
    if (error == NULL && operation_has(op, OP_PLAIN_SUM | OP_ELEMENTS)) {
        for (size_t i = 0; i < data->columns; i++) {
            found->of[op->first_output][i] = asked.for_each[asked.x.which[i]];
        }
        if (data->kind.stage.zeroes_hidden) {
            zero_hidden(found->of[op->first_output], &asked.row);
        }
    }
    FOR_INPUTS(tensor, data) {
        free(asked.words[tensor]);
    }
    free(asked.for_each);
    free((void *)asked.logits.entries);
    distinct_free(&asked.x);
    return error;
}

void golden_free(golden_row *found) {
    for (tensor_id tensor = 0; tensor < MOST_TENSORS; tensor++) {
        free(found->of[tensor]);
    }
    *found = (golden_row){0};
}

void golden_store(const batch *data, size_t row, const golden_row *found) {
    const batch one = batch_rows(data, row, 1);
    FOR_OUTPUTS(tensor, data) {
        const array output = batch_array(&one, tensor);
        for (size_t i = 0; output.data != NULL && i < output.count; i++) {
            array_set_bits(output, i, golden_bits(&found->of[tensor][i], &data->kind, tensor));
        }
    }
}

const char *golden_fill(const batch *data) {
    const char *error = NULL;
    for (size_t row = 0; error == NULL && row < data->rows; row++) {
        golden_row found;
        error = golden_find(&found, data, row);
        if (error == NULL) {
            golden_store(data, row, &found);
        }
        golden_free(&found);
    }
    return error;
}

long double golden_value(const answer *result, format_id format) {
    if (!result->is_real) {
        return dtype_value(format, result->bits);
    }
    const long double magnitude = ldexpl((long double)result->significand, result->exponent);
    return result->negative ? -magnitude : magnitude;
}

uint64_t golden_bits(const answer *result, const signature *kind, tensor_id tensor) {
    const format_id format = signature_format(kind, tensor);
    const bool saturates = signature_saturates(kind, tensor) &&
                           (result->bits & ~dtypes[format].sign) == dtypes[format].infinity;
    return dtype_narrow(format, result->bits - saturates);
}
