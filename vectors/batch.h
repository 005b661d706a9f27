/* An operation's tensors in memory: what is asked of a kernel, and what it gave back. */
#pragma once

#include "vectors/array.h"
#include "vectors/operation.h"

/* The formats of a state (m, s): the dtype and f32, both f32, or both the dtype. */
typedef enum { STATE_MIXED, STATE_F32, STATE_STORAGE } state_id;

/* A tanh is within 2 ULPs, or is the hardware's, or is made from an exponential. */
typedef enum { TANH_FULL, TANH_APPROX, TANH_BY_EXP } tanh_id;

/* Where libraries differ on the logit stage. All zero by default. */
typedef struct {
    bool is_prescaled; /* log2(e) may be folded into each term, so that no step is exact */
    bool takes_any_scale, shares_bias, mask_hides, adds_fill;
    bool zeroes_hidden; /* a hidden entry has probability 0 even where its row has no answer */
    int tanh;           /* a tanh_id */
    int cap;            /* a cap_place */
    double fill;        /* what a mask puts in place of -inf; 0 for nothing */
} stage_conventions;

typedef enum { CAUSAL_NO, CAUSAL_TOP_LEFT, CAUSAL_BOTTOM_RIGHT } causal_id;

typedef enum { WEIGHTS_SOFTMAX, WEIGHTS_RENORMALIZED, WEIGHTS_LOGITS } weights_id;

/* Everything but the sizes that decides what the inputs and the right answer are. */
typedef struct {
    const operation *op;
    format_id format; /* the kernel's dtype */
    state_id state;
    int convention[CONVENTION_COUNT];
    unsigned declared;  /* bit t: the kernel declares tensor t */
    int formats[FIXED]; /* of each AS_ rule: one more than a format, or 0 for the default */
    bool saturates;     /* an AS_OUTPUT tensor has its largest value in place of an infinity */
    double out_scale;   /* multiplies that tensor; 0 for none */
    double magnitude;   /* of the finite logits that are claimed; 0 for any */
    bool hides_garbage; /* hidden entries, and empty parts, may hold anything */
    bool has_normalized_parts;
    stage_conventions stage;
    int causal;         /* a causal_id */
    size_t window_keys; /* one more than the window, or 0 for none */
    struct {
        bool is_declared;
        int target;
    } ignored;   /* a target whose row has no loss */
    int weights; /* a weights_id */
} signature;

/* Bit t: tensor t is a term, and is taken. */
unsigned signature_terms(const signature *kind);

static inline bool signature_ignores(const signature *kind, double target) {
    return kind->ignored.is_declared && target == kind->ignored.target;
}

format_id signature_format(const signature *kind, tensor_id tensor);
format_id signature_format_by(const signature *kind, unsigned rule);

static inline double signature_out_scale(const signature *kind, tensor_id tensor) {
    return kind->out_scale > 0 && kind->op->tensors[tensor].format == AS_OUTPUT ? kind->out_scale
                                                                                : 1;
}

static inline bool signature_saturates(const signature *kind, tensor_id tensor) {
    return kind->saturates && kind->op->tensors[tensor].format == AS_OUTPUT;
}

/* Whether the two get the same inputs from a case, and can share an oracle. */
bool signature_asks_the_same(const signature *left, const signature *right);

/* Whether the main result is a place in the row, which is right or wrong and has no error. */
static inline bool signature_gives_index(const signature *kind) {
    return dtype_is_integer(signature_format(kind, kind->op->main));
}

/* Dense, row-major tensors. */
typedef struct batch {
    signature kind;
    AXIS_SIZES;
    bool omits_optional;         /* inputs, as a first tile does its earlier state */
    bool is_one_query;           /* it is a view that the operation's `query` gave */
    bool is_selected;            /* a view in which the index is settled, and is no result */
    void *tensors[MOST_TENSORS]; /* NULL where there is none, or none yet */
} batch;

bool batch_has(const batch *data, tensor_id tensor);

/* The first tensor from `from` on that the batch has, or NO_TENSOR. */
tensor_id batch_next(const batch *data, tensor_id from);

/* Loops over the tensors that a batch has. */
#define FOR_TENSORS_IN(tensor, data, first, end)                                                   \
    for (tensor_id tensor = batch_next(data, first); (tensor) < (end);                             \
         (tensor) = batch_next(data, (tensor) + 1))
#define FOR_TENSORS(tensor, data) FOR_TENSORS_IN(tensor, data, 0, NO_TENSOR)
#define FOR_INPUTS(tensor, data) FOR_TENSORS_IN(tensor, data, 0, (data)->kind.op->first_output)
#define FOR_OUTPUTS(tensor, data)                                                                  \
    FOR_TENSORS_IN(tensor, data, (data)->kind.op->first_output, NO_TENSOR)

/* Values a row of a tensor that the batch has, and of all its outputs together. */
size_t batch_width(const batch *data, tensor_id tensor);
size_t batch_output_width(const batch *data);
size_t batch_input_width(const batch *data); /* of its widest input */

/* The queries of a row that are still to be taken apart, over all heads. */
static inline size_t batch_queries(const batch *data) {
    return data->kind.op->query != NULL && !data->is_one_query ? data->heads * data->queries : 0;
}

/* All of a tensor that the batch has. */
array batch_array(const batch *data, tensor_id tensor);

static inline double batch_value(const batch *data, tensor_id tensor, size_t i) {
    return array_value(batch_array(data, tensor), i);
}

/* An input's simplest value: a mask keeps, and a length is that of the row. */
double batch_plain(const batch *data, tensor_id tensor);

/* Allocate tensors for the sizes that are set: zeros, but a parameter or a declared input has its
 * plain value. False if the sizes overflow or memory is short. */
bool batch_allocate_inputs(batch *data);
bool batch_allocate_outputs(batch *data);
void batch_free_outputs(batch *data);
void batch_free(batch *data);

/* Views, which own nothing: of `count` rows from `first`, of the inputs, and of no tensor. */
batch batch_rows(const batch *data, size_t first, size_t count);
batch batch_inputs(const batch *data);
batch batch_sizes(const batch *data);

/* Copies `count` places along `axis`, from `first` in `from` to `at` in `to`, in each tensor that
 * both hold. They are alike on the other axes, and a tensor without that axis is copied whole. */
void batch_copy(const batch *to, size_t at, const batch *from, size_t first, axis_id axis,
                size_t count);

/* A copy with `rows` rows, row i being row i % data->rows; batch_free() it in either case. */
bool batch_repeat(batch *copy, const batch *data, size_t rows);
