/* Golden values: the reference's answers, for any operation. */
#pragma once

#include "reference/state.h"
#include "vectors/entries.h"

/* The answers to one row, for each output that it has. An index is an answer's `bits`; where a
 * convention leaves it open (`any`, `unspecified`, `either`), the answer is the default's. */
typedef struct {
    answer *of[MOST_TENSORS];
} golden_row;

/* These return NULL, or why there is no answer. They are safe to call from several threads. */

/* Begins a message that blames neither the kernel nor the user's input. */
#define INTERNAL_ERROR "internal error: "

#define GOLDEN_NO_MEMORY "out of memory for the golden values of a row"

/* Whether the MPFR in this thread is fit for the reference: its exponent range, and its answers to
 * pinned questions. */
const char *golden_check(void);

/* Answers one row of `data` from its inputs. golden_free() it in either case. */
const char *golden_find(golden_row *found, const batch *data, size_t row);
void golden_free(golden_row *found);

/* Writes the correctly rounded results of one row into those outputs that `data` holds. */
void golden_store(const batch *data, size_t row, const golden_row *found);

/* Both, for every row. */
const char *golden_fill(const batch *data);

/* The true result; NaN or an infinity if it is one. */
long double golden_value(const answer *result, format_id format);

/* What an output stores for it. */
uint64_t golden_bits(const answer *result, const signature *kind, tensor_id tensor);

/* What an operation's `golden` is given. */
typedef struct golden_question {
    batch row;
    answer *const *answers;        /* to be filled, for each output */
    uint64_t *words[MOST_TENSORS]; /* the floating-point inputs, as the reference takes them */
    /* Under OP_PLAIN_SUM: the distinct logits, and room for a result for each. Those are then
     * spread over an elementwise first output. */
    distinct x;
    logits logits; /* with `top`, under OP_STAGE */
    size_t top;
    answer *for_each;
} golden_question;

static inline state_formats golden_state(const golden_question *asked) {
    const signature *kind = &asked->row.kind;
    return (state_formats){signature_format(kind, kind->op->maximum),
                           signature_format(kind, kind->op->main)};
}

static inline scaled_format golden_format(const golden_question *asked, tensor_id tensor) {
    const signature *kind = &asked->row.kind;
    return (scaled_format){signature_format(kind, tensor),
                           dyadic_of(signature_out_scale(kind, tensor))};
}

static inline bool golden_masks_to_zero(const golden_question *asked) {
    return asked->row.kind.convention[CONVENTION_MASKED_ROW] == MASKED_GIVES_ZERO;
}

static inline answer golden_index(size_t index) {
    return (answer){.bits = index, .is_real = true, .significand = index};
}

/* What `golden` returns for what a function of the reference did. */
static inline const char *golden_outcome(bool is_settled) {
    return is_settled ? NULL : "the reference reached its precision cap";
}
