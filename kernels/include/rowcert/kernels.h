/* rowcert's tuned kernels, for use without the rest of rowcert. Link rowcert-kernels-cuda or
 * rowcert-kernels-hip. They meet the `precise` class with subnormals=either, and need no scratch
 * memory. docs/speed.md has their rates.
 *
 * Each function queues one launch on the current device. It returns NULL, or why it failed. A call
 * that it does not serve gives `rowcert_not_served`, and does nothing. Any stride and alignment are
 * served if, row by row, all tensors of [rows, columns] lie alike against boundaries of 16 bytes.
 * Dense tensors from cudaMalloc or hipMalloc do. There may be 0 to 2^30 rows, and 1 to 2^30
 * columns. An output may be the very tensor of an input, but may not overlap one otherwise.
 */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { ROWCERT_BF16, ROWCERT_F16, ROWCERT_F32 } rowcert_element;

/* The conventions of docs/conventions.md that are not the default. */
enum {
    ROWCERT_MASKED_ROW_ZERO = 1 << 0,
    ROWCERT_TIES_LAST = 1 << 1,
    ROWCERT_NAN_SKIPPED = 1 << 2,
    ROWCERT_LSE_BASE_2 = 1 << 3,
    ROWCERT_EMPTY_LSE_PLUS = 1 << 4,
    ROWCERT_EMPTY_LSE_EITHER = 1 << 5,
    ROWCERT_WEIGHTS_RENORMALIZED = 1 << 6,
    ROWCERT_WEIGHTS_LOGITS = 1 << 7,
    ROWCERT_INDEX_I32 = 1 << 8 /* for topk */
};

typedef struct {
    rowcert_element element; /* T below */
    int64_t rows, columns;
    unsigned rules; /* any of the conventions above, joined by | */
    void *stream;   /* a cudaStream_t or hipStream_t */
} rowcert_work;

/* Device memory, T[rows, columns] unless a function says otherwise. The stride counts the elements
 * from one row to the next. An input's may be 0. */
typedef struct {
    const void *data;
    int64_t stride;
} rowcert_input;

typedef struct {
    void *data;
    int64_t stride;
} rowcert_output;

extern const char rowcert_not_served[];

const char *rowcert_launch_softmax(rowcert_work work, rowcert_output y, rowcert_input x);
const char *rowcert_launch_log_softmax(rowcert_work work, rowcert_output y, rowcert_input x);

/* The softmax of scale·x + bias. The scale is positive, and a bias of -inf hides a finite x. */
const char *rowcert_launch_biased_softmax(rowcert_work work, rowcert_output y, rowcert_input x,
                                          float scale, rowcert_input bias);

/* dx = scale·y·(dy − Σ y·dy). */
const char *rowcert_launch_softmax_backward(rowcert_work work, rowcert_output dx, rowcert_input y,
                                            rowcert_input dy, float scale);

/* Each row's loss, and its gradient. Both are 0 where the target is `ignore_index`. Any other
 * target that is no column gives a loss of NaN. */
const char *rowcert_launch_cross_entropy(rowcert_work work, float *loss, rowcert_output dx,
                                         rowcert_input x, const int64_t *target,
                                         int64_t ignore_index);

const char *rowcert_launch_argmax(rowcert_work work, int64_t *index, rowcert_input x);

/* index is int64_t[rows, k] and weight float[rows, k], the best first. It serves k up to 32, and up
 * to 1,024 columns where each row is aligned and a multiple of 16 bytes. */
const char *rowcert_launch_topk(rowcert_work work, rowcert_output index, rowcert_output weight,
                                rowcert_input x, int k);

/* One value a row in each. The maxima are T. For a first tile, max_in and sum_in are NULL. */
typedef struct {
    const void *max_in;
    const float *sum_in;
    void *max;
    float *sum, *rescale;
} rowcert_flash_state;

const char *rowcert_launch_flash_update(rowcert_work work, rowcert_output p, rowcert_input x,
                                        rowcert_flash_state state);

/* x is T[rows, parts, columns] and lse_in float[rows, parts]. It serves parts that are aligned and
 * a multiple of 16 bytes, and does not work in place. */
const char *rowcert_launch_merge_attention(rowcert_work work, rowcert_output y, float *lse,
                                           rowcert_input x, const float *lse_in, int64_t parts);

#ifdef __cplusplus
}
#endif
