#include "vectors/golden.h"

#include "reference/logsumexp.h"

#include <math.h>
#include <mpfr.h>
#include <stdlib.h>

/* The log-sum-exp of (1, 2, 3) in each base, to 62 bits, which takes every transcendental function
 * that the reference uses. */
static bool gives_known_answers(void) {
    static const uint32_t x[] = {0x3f800000, 0x40000000, 0x40400000};
    static const uint64_t known[] = {[BASE_E] = 0x36858dd4ef1726c7, [BASE_2] = 0x3ceaecfea80859b3};
    bool right = true;
    for (log_base base = BASE_E; base <= BASE_2; base++) {
        answer y;
        right = right && logsumexp_of_finite(&y, base, FORMAT_F32, x, NULL, 3, KIND_NAN) &&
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
        if (!dtype_is_integer(input.format)) {
            asked->words[tensor] = reallocarray(NULL, input.count + 1, sizeof(uint32_t));
            if (asked->words[tensor] == NULL) {
                return false;
            }
            array_to_words(asked->words[tensor], input);
        }
    }
    return !operation_has(op, OP_PLAIN_SUM) ||
           (distinct_find(&asked->x, asked->words[op->logits], asked->row.columns) &&
            (asked->for_each = calloc(asked->x.count + 1, sizeof(answer))) != NULL);
}

const char *golden_find(golden_row *found, const batch *data, size_t row) {
    const operation *op = data->kind.op;
    *found = (golden_row){0};
    if (data->kind.format >= FORMAT_COUNT) {
        return "the reference does not know the kernel's format";
    }
    if (golden_check() != NULL) {
        return golden_check();
    }
    golden_question asked = {.row = batch_rows(data, row, 1), .answers = found->of};
    const char *error = allocate(&asked, found) ? op->golden(&asked)
                                                : "out of memory for the golden values of a row";
    if (error == NULL && operation_has(op, OP_PLAIN_SUM | OP_ELEMENTS)) {
        for (size_t i = 0; i < data->columns; i++) {
            found->of[op->first_output][i] = asked.for_each[asked.x.which[i]];
        }
    }
    FOR_INPUTS(tensor, data) {
        free(asked.words[tensor]);
    }
    free(asked.for_each);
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
            array_set_bits(output, i, found->of[tensor][i].bits);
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

double golden_value(const answer *result, format_id format) {
    if (!result->is_real) {
        return dtype_decode(format, result->bits);
    }
    const double magnitude = ldexp((double)result->significand, result->exponent);
    return result->negative ? -magnitude : magnitude;
}
