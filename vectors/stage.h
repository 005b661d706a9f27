/* The logit stage, which makes the logits z that an operation works on:
 *
 *     z = softcap * tanh(scale * x / softcap) + slope * bias
 *
 * A mask and a length hide entries, and a sink is one more logit. A kernel declares the terms that
 * it takes. reference/stage.h has the definition. */
#pragma once

#include "reference/stage.h"
#include "vectors/batch.h"

#include <math.h>

typedef enum {
    TERM_SCALE,
    TERM_SOFTCAP,
    TERM_BIAS,
    TERM_SLOPE,
    TERM_MASK,
    TERM_LENGTHS,
    TERM_SINK,
    TERM_COUNT
} term_id;

/* No cap is neutral. This one leaves ordinary logits nearly alone, and puts -inf out of reach. */
#define MILD_SOFTCAP 1024

/* clang-format off */
#define TERM(name, ...) {name, .is_declared = true, .is_term = true, __VA_ARGS__}
#define STAGE_TENSORS STAGE_TENSORS_ALONG(ROWS | COLUMNS, ROWS)
#define STAGE_TENSORS_ALONG(entries, heads)                                                        \
    TERM("scale", .format = AS_F32, .plain = 1),                                                   \
    TERM("softcap", .format = AS_F32, .plain = MILD_SOFTCAP),                                      \
    TERM("bias", .axes = (entries), .format = AS_BIAS),                                            \
    TERM("slope", .axes = (heads), .format = FIXED + FORMAT_F32, .plain = 1),                      \
    TERM("mask", .axes = (entries), .format = FIXED + FORMAT_BOOL),                                \
    TERM("lengths", .axes = ROWS, .format = FIXED + FORMAT_I32, .plain = INFINITY),                \
    TERM("sink", .axes = (heads), .format = FIXED + FORMAT_F32, .plain = -INFINITY)
/* clang-format on */

/* The tensors of an operation that has x and the stage for its inputs. */
enum { STAGED_X, STAGED_TERMS, STAGED_OUTPUT = STAGED_TERMS + TERM_COUNT };

extern const char *const term_names[TERM_COUNT + 1]; /* ends with NULL */

/* Bit t: term t is taken. */
static inline unsigned stage_terms(const signature *kind) {
    return kind->op->stage == 0 ? 0 : kind->declared >> kind->op->stage & ((1U << TERM_COUNT) - 1);
}

/* That of a kernel which declares nothing. Attention always takes a scale. */
static inline signature signature_plain(const operation *op, format_id format) {
    return (signature){.op = op,
                       .format = format,
                       .declared =
                           operation_has(op, OP_QUERIES) ? 1U << (op->stage + TERM_SCALE) : 0};
}

static inline bool stage_takes(const signature *kind, term_id term) {
    return stage_terms(kind) >> term & 1U;
}

static inline array stage_array(const batch *data, term_id term) {
    return batch_array(data, data->kind.op->stage + term);
}

/* The terms of one row. Those that are not taken are neutral, or have no data. */
typedef struct {
    array x, bias, mask;
    double scale, softcap, slope, sink;
    size_t length;
    bool mask_hides;
    cap_place cap;
    fill_rule fill;
    double fill_value;
} stage_row;

stage_row stage_of(const batch *row);

/* A parameter's value, or `neutral` if it is not taken or not at hand. */
static inline double batch_parameter(const batch *data, tensor_id tensor, double neutral) {
    return batch_has(data, tensor) && data->tensors[tensor] != NULL ? batch_value(data, tensor, 0)
                                                                    : neutral;
}

static inline bool stage_masks(const stage_row *stage, size_t i) {
    return stage->mask.data != NULL &&
           (((const uint8_t *)stage->mask.data)[i] != 0) == stage->mask_hides;
}

/* Whether the length, or a mask that leaves no finite logit, takes the entry out of the row. */
static inline bool stage_removes(const stage_row *stage, size_t i) {
    return i >= stage->length ||
           (stage_masks(stage, i) && stage->fill == FILL_NONE && stage->cap != CAP_AFTER_MASK);
}

/* NULL if the inputs that are at hand are within their definition; otherwise what is wrong. */
const char *batch_refusal(const batch *data);

/* Whether the bias is declared to be shared, and the rows have different ones. */
bool stage_breaks_sharing(const batch *data);

/* Shortens any lengths, as `count` columns from `first` on are cut out. A target moves with its
 * column, or to the one before if that goes. */
void stage_cut(const batch *data, size_t first, size_t count);
