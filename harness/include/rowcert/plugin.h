/* The rowcert plugin interface: how kernels are handed over to be judged.
 *
 * A plugin is a shared library that defines rowcert_plugin_entry(). rowcert's own back ends are
 * plugins too. Within one ROWCERT_PLUGIN_VERSION, only rowcert_call and rowcert_device_info, which
 * rowcert allocates, gain fields, at their ends. rowcert loads every version it has released.
 *
 * Every function that can fail returns NULL on success, or a message that stays valid until the
 * next call. rowcert calls a plugin from one thread.
 */
#ifndef ROWCERT_PLUGIN_H
#define ROWCERT_PLUGIN_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ROWCERT_PLUGIN_VERSION 1

#define ROWCERT_MAX_RANK 6

/* A tensor of a launch. Its shape includes any padding, and its strides count elements. */
typedef struct rowcert_tensor {
    const char *name;
    const char *dtype; /* as in rowcert_kernel, an `out-dtype`, "bool", "i32" or "i64" */
    void *data;        /* on the device */
    int64_t rank;
    int64_t shape[ROWCERT_MAX_RANK];
    int64_t strides[ROWCERT_MAX_RANK];
} rowcert_tensor;

typedef struct rowcert_parameter {
    const char *name;
    double value;
} rowcert_parameter;

/* One launch. Pointers are device pointers, NULL where the operation has no such tensor. Strides
 * count elements. T is the kernel's dtype; a state's M is T and its S is f32, unless `state` is
 * declared.
 *
 *   softmax, log_softmax  x T[rows, columns]                  -> y T[rows, columns]
 *   logsumexp             x                                   -> y T[rows]
 *   argmax                x                                   -> y int64_t[rows]
 *   normalizer            x                                   -> max M[rows], sum S[rows]
 *   merge                 max_in M, sum_in S [rows, columns]  -> max, sum
 *   flash_update          x, max_in M[rows], sum_in S[rows] (both NULL for a first tile)
 *                         -> y T[rows, columns], max, sum, rescale S[rows], tile_max M[rows]
 *   merge_attention       x T[rows, parts, columns], lse_in f32[rows, parts]
 *                         -> y T[rows, columns], lse f32[rows]
 *   merge_partials        x T[rows, parts, columns], max_in, sum_in f32[rows, parts] -> y
 *   attention             q T[rows, heads, queries, dim], k and v T[rows, key_heads, columns, dim]
 *                         -> o like q, and under `lse` lse f32[rows, heads, queries]. All are found
 *                         by name. Its bias and mask are [rows, heads, queries, columns], and its
 *                         slope and sink [heads]. It always gets the parameter scale.
 *
 * These find their tensors by name too:
 *
 *   softmax_backward, log_softmax_backward   y, dy T[rows, columns] -> dx like them
 *   cross_entropy         x, target int64_t[rows] -> loss f32[rows], and under `gradient` dx like x
 *   topk                  x, and the parameter k  -> index int64_t[rows, k], weight f32[rows, k]
 *
 * Where T is f64, so is each f32 above. `out-dtype` declares another format for y, and
 * `index-dtype=i32` one for the indices of argmax and topk. The terms that `takes` lists are found
 * by name: the parameters scale, softcap, smoothing and z_loss, and the tensors bias T[rows,
 * columns], mask bool[rows, columns], slope and sink f32[rows], and lengths i32[rows].
 *
 * In place, y is x; for flash_update, max is max_in and sum is sum_in as well.
 */
typedef struct rowcert_call {
    int64_t rows;
    int64_t columns;
    int64_t parts;          /* 1 unless the operation merges parts */
    int64_t stride;         /* between rows of x (for merge, of max_in and sum_in) */
    int64_t y_stride;       /* between rows of y; 1 where y has one value a row */
    int64_t padded_columns; /* from `columns` up to here, x holds garbage and y may be written */
    const void *x;
    const void *max_in;
    const void *sum_in;
    const void *lse_in;
    void *y;
    void *max;
    void *sum;
    void *rescale;
    void *tile_max; /* only if `tile-max` is declared */
    void *lse;
    void *scratch;       /* scratch_bytes(call) bytes of garbage, aligned to 256 */
    const void *context; /* the kernel's own `context` */
    /* All of the launch's tensors, those above too, and its scalars. They last until it returns. */
    const rowcert_tensor *tensors;
    size_t tensor_count;
    const rowcert_parameter *parameters;
    size_t parameter_count;
} rowcert_call;

/* Both are NULL if the launch has none of that name. */
static inline const rowcert_tensor *rowcert_find_tensor(const rowcert_call *call,
                                                        const char *name) {
    for (size_t i = 0; i < call->tensor_count; i++) {
        if (strcmp(call->tensors[i].name, name) == 0) {
            return &call->tensors[i];
        }
    }
    return NULL;
}

static inline const double *rowcert_find_parameter(const rowcert_call *call, const char *name) {
    for (size_t i = 0; i < call->parameter_count; i++) {
        if (strcmp(call->parameters[i].name, name) == 0) {
            return &call->parameters[i].value;
        }
    }
    return NULL;
}

typedef struct rowcert_kernel {
    const char *name;  /* unique in the plugin */
    const char *op;    /* "softmax", "argmax", ... */
    const char *dtype; /* "bf16", "f16", "f32" or "f64" */
    /* What the kernel claims, as the flags of `rowcert run` without their dashes, such as
     * "accuracy=precise masked-row=zero columns=1-4096 strided". NULL takes every default. */
    const char *declares;
    /* Starts the kernel. It need not wait for it. */
    const char *(*launch)(const rowcert_call *call);
    /* Optional. Sees the call's sizes and context; its tensors have no data yet. */
    size_t (*scratch_bytes)(const rowcert_call *call);
    const void *context;
} rowcert_kernel;

typedef struct rowcert_device_info {
    char name[128];
    char driver[128];
    uint64_t memory_bytes; /* how much rowcert may allocate */
    uint64_t cache_bytes;  /* the last-level cache, which benchmarks stay out of */
    int32_t wave_size;     /* 0 if the device has no waves */
    int32_t is_cpu;        /* nonzero lets rowcert open the device once for each core */
    int32_t takes_checks;  /* nonzero lets rowcert add the bits below to an order of waves */
} rowcert_device_info;

/* To explain a failure, rowcert launches again with one of these. The device then ends the launch
 * with a message that says where the kernel first did the following. */
#define ROWCERT_CHECK_READS 0x01000000U    /* read outside the call's tensors and scratch */
#define ROWCERT_CHECK_WRITES 0x02000000U   /* wrote there */
#define ROWCERT_CHECK_LAUNCHES 0x04000000U /* ignored the error of a launch */
#define ROWCERT_CHECK_SHARED 0x08000000U   /* read shared memory that no thread had written */
#define ROWCERT_CHECK_LANES 0x10000000U    /* read a lane that took no part in a shuffle */
#define ROWCERT_CHECK_BY_ZEROS 0x80000000U /* with the last two: such a read gives 0 instead */
#define ROWCERT_CHECKS 0xff000000U

/* Memory and waiting, for a device that rowcert does not know. Copies return when they are done. */
typedef struct rowcert_device {
    const char *(*open)(int index, rowcert_device_info *info);
    const char *(*allocate)(void **pointer, size_t bytes); /* aligned to 256 */
    const char *(*release)(void *pointer);
    const char *(*upload)(void *device, const void *host, size_t bytes);
    const char *(*download)(void *host, const void *device, size_t bytes);
    const char *(*wait)(void); /* until launches end; returns their error */
    /* The rest is optional. */
    void (*schedule)(uint32_t order); /* picks an order of waves and blocks; 0 is the plain one */
    /* For `rowcert bench`: the device's own time for the launches between the two calls. */
    const char *(*timer_start)(void);
    const char *(*timer_stop)(double *seconds);
    /* The yardsticks of a benchmark: launches a plain copy, or with `to` NULL a plain read. */
    const char *(*stream)(void *to, const void *from, size_t bytes);
    /* Prepares host memory that many copies will use, and undoes that. */
    const char *(*pin)(void *host, size_t bytes);
    const char *(*unpin)(void *host);
} rowcert_device;

typedef struct rowcert_plugin {
    uint32_t version;    /* ROWCERT_PLUGIN_VERSION */
    const char *backend; /* "cuda", "hip" or "host"; any name if `device` is given */
    const rowcert_kernel *kernels;
    size_t kernel_count;
    const rowcert_device *device; /* NULL: rowcert supplies the back end's memory */
    const char *compiler;         /* optional: compiler and flags, for the report */
} rowcert_plugin;

__attribute__((visibility("default"))) const rowcert_plugin *rowcert_plugin_entry(void);

#ifdef __cplusplus
}
#endif

#endif
