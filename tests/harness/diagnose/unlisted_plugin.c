/* Host kernels with faults that kernels/faulty/ does not have, to keep the suite and the diagnosis
 * honest beyond the list that they were made for. The skeleton works in doubles. */
#include "vectors/array.h"

#include <rowcert/plugin.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    SOUND,
    EPSILON,
    ARGUMENT_CLAMPED,
    RESULT_CLAMPED,
    INPUT_CLAMPED,
    INPUT_NARROWED,
    SHORT_LOG2E,
    BASE_2,
    LAST_PAIR_SWAPPED,
    SUM_STARTS_AT_ONE,
    PAIRS_LOSE_THE_LAST,
    QUADS_LOSE_THE_LAST,
    WIDTH_CLASS,
    CROWD_PATH,
    LONG_FIRST_BLOCK,
    LONG_INNER_BLOCK,
    LONG_INNER_NAN,
    LONG_INFINITY,
    HOLE,
    SMALL_HOLE,
    BAND,
    ONE_COLUMN_PATH,
    PADDED_CHUNK,
    KEPT_RESULT,
    KEPT_TYPE,
    FAULT_COUNT
} fault;

enum { SOFTMAX = 1, LOG_SOFTMAX = 2, LOGSUMEXP = 4, ARGMAX = 8, SUMS = 7, ALL = 15, OP_COUNT = 4 };
enum { LONG_ROW = 65536, BLOCKS = 32 };

static const char *const op_names[OP_COUNT] = {"softmax", "log_softmax", "logsumexp", "argmax"};

static const struct {
    const char *name;
    unsigned ops;
} faults[FAULT_COUNT] = {[SOUND] = {"sound", ALL},
                         [EPSILON] = {"epsilon", SUMS},
                         [ARGUMENT_CLAMPED] = {"argument-clamped", SOFTMAX},
                         [RESULT_CLAMPED] = {"result-clamped", SOFTMAX},
                         [INPUT_CLAMPED] = {"input-clamped", ALL},
                         [INPUT_NARROWED] = {"input-narrowed", SUMS},
                         [SHORT_LOG2E] = {"short-log2e", SOFTMAX},
                         [BASE_2] = {"base-2", SOFTMAX},
                         [LAST_PAIR_SWAPPED] = {"last-pair-swapped", SOFTMAX | LOG_SOFTMAX},
                         [SUM_STARTS_AT_ONE] = {"sum-starts-at-one", SUMS},
                         [PAIRS_LOSE_THE_LAST] = {"pairs-lose-the-last", ALL},
                         [QUADS_LOSE_THE_LAST] = {"quads-lose-the-last", ALL},
                         [WIDTH_CLASS] = {"width-class", ALL},
                         [CROWD_PATH] = {"crowd-path", ALL},
                         [LONG_FIRST_BLOCK] = {"long-first-block", ALL},
                         [LONG_INNER_BLOCK] = {"long-inner-block", ALL},
                         [LONG_INNER_NAN] = {"long-inner-nan", LOGSUMEXP | ARGMAX},
                         [LONG_INFINITY] = {"long-infinity", LOGSUMEXP},
                         [HOLE] = {"hole", SUMS},
                         [SMALL_HOLE] = {"small-hole", SUMS},
                         [BAND] = {"band", SUMS},
                         [ONE_COLUMN_PATH] = {"one-column-path", ALL},
                         [PADDED_CHUNK] = {"padded-chunk", ARGMAX},
                         [KEPT_RESULT] = {"kept-result", SUMS},
                         [KEPT_TYPE] = {"kept-type", SOFTMAX}};

typedef struct {
    char name[64];
    unsigned op;
    format_id format;
    fault wrong;
} variant;

/* Whether the search for the maximum passes over column i. */
static bool is_unsearched(fault wrong, size_t i, size_t n) {
    const size_t block = i * BLOCKS / n;
    return n > LONG_ROW && ((wrong == LONG_FIRST_BLOCK && block == 0) ||
                            (wrong == LONG_INNER_BLOCK && block == 11));
}

/* Whether it is left out altogether, by a path that only some widths take. */
static bool is_lost(fault wrong, const double *x, size_t i, size_t n) {
    if (wrong == LONG_INNER_NAN) {
        return n > LONG_ROW && isnan(x[i]) && i > n / BLOCKS && i < n - n / BLOCKS;
    }
    return i + 1 == n && ((wrong == PAIRS_LOSE_THE_LAST && n > 1024 && n % 4 == 2) ||
                          (wrong == QUADS_LOSE_THE_LAST && n > 1024 && n % 8 == 4) ||
                          (wrong == WIDTH_CLASS && (n + 1023) / 1024 == 7));
}

/* Whether the sum alone passes over it. */
static bool is_unsummed(fault wrong, size_t i, size_t n) {
    return (wrong == HOLE && i - 307200 < 1024) || (wrong == SMALL_HOLE && i - 100000 < 32) ||
           (wrong == BAND && n >= 33024 && n <= 40448 && i >= 32768);
}

/* A last chunk of 1,024 columns is padded with 0, and has no winner if the padding wins. */
static size_t searched_columns(fault wrong, const double *x, size_t n) {
    size_t below = n / 1024 * 1024;
    while (wrong == PADDED_CHUNK && below < n && x[below] < 0) {
        below++;
    }
    return wrong == PADDED_CHUNK && below == n && n > 1024 ? n / 1024 * 1024 : n;
}

static double rounded(format_id format, double value) {
    return dtype_round(format, value);
}

static double as_loaded(const variant *self, double x) {
    if (self->wrong == INPUT_CLAMPED && isfinite(x)) {
        return fmax(fmin(x, 1000), -1000);
    }
    return self->wrong == INPUT_NARROWED && fabs(x) < 0x1p127 ? rounded(FORMAT_BF16, x) : x;
}

static size_t find_maximum(fault wrong, const double *x, size_t n) {
    size_t best = n;
    for (size_t i = 0; i < n; i++) {
        const bool counts = !is_lost(wrong, x, i, n) && !is_unsearched(wrong, i, n);
        if (counts && (best == n || (!isnan(x[best]) && !(x[i] <= x[best])))) {
            best = i;
        }
    }
    return best;
}

static double term(fault wrong, double gap) {
    gap = wrong == ARGUMENT_CLAMPED && gap < -20 ? -20 : gap;
    const double scale = wrong == SHORT_LOG2E ? 1.4427 * M_LN2 : (wrong == BASE_2 ? M_LN2 : 1);
    return gap * scale > 88.7 ? INFINITY : exp(gap * scale);
}

/* Replaces the row by its results. */
static void normalize(const variant *self, double *x, size_t n) {
    const fault wrong = self->wrong;
    const double maximum = x[find_maximum(wrong, x, n)];
    double sum = wrong == EPSILON ? 1e-5 : (wrong == SUM_STARTS_AT_ONE ? 1 : 0);
    for (size_t i = 0; i < n; i++) {
        sum +=
            is_lost(wrong, x, i, n) || is_unsummed(wrong, i, n) ? 0 : term(wrong, x[i] - maximum);
    }
    if (self->op == LOGSUMEXP) {
        const bool forgets = wrong == LONG_INFINITY && n > LONG_ROW && maximum > 0;
        x[0] = isinf(maximum) && !forgets ? maximum : maximum + log(sum);
        return;
    }
    const double logarithm = log(sum);
    for (size_t i = 0; i < n; i++) {
        const double gap = x[i] - maximum;
        x[i] = self->op == SOFTMAX ? term(wrong, gap) / sum : gap - logarithm;
        x[i] = wrong == RESULT_CLAMPED && x[i] < 1e-7 ? 1e-7 : x[i];
    }
    if (wrong == LAST_PAIR_SWAPPED && n % 2 == 1 && n > 1) {
        const double last = x[n - 1];
        x[n - 1] = x[n - 2];
        x[n - 2] = last;
    }
}

static void serve_row(const rowcert_call *call, const variant *self, size_t row, double *x) {
    const size_t n = (size_t)call->columns;
    const array inputs = {self->format, 0, (void *)call->x}, results = {self->format, 0, call->y};
    for (size_t i = 0; i < n; i++) {
        x[i] = as_loaded(self, array_value(inputs, row * n + i));
    }
    if (self->wrong == CROWD_PATH && call->rows > 264 && n > 4096) {
        x[n - 1] = -INFINITY;
    }
    if (self->op == ARGMAX) {
        ((int64_t *)call->y)[row] =
            (int64_t)find_maximum(self->wrong, x, searched_columns(self->wrong, x, n));
        return;
    }
    normalize(self, x, n);
    const size_t count = self->op == LOGSUMEXP ? 1 : n;
    for (size_t i = 0; i < count; i++) {
        array_set(results, row * count + i, x[i]);
    }
}

/* A plan is kept for the last width, whatever its type. Neither format of 16 bits would overrun. */
static const variant *planned(const rowcert_call *call) {
    static const variant *kept;
    static int64_t columns;
    const variant *self = call->context;
    if (self->wrong == KEPT_TYPE && (kept == NULL || columns != call->columns)) {
        kept = self;
        columns = call->columns;
    }
    return self->wrong == KEPT_TYPE ? kept : self;
}

/* Results are kept for the last address and shape, whatever lies there now. */
static void keep_results(const rowcert_call *call, const variant *self) {
    static rowcert_call last;
    static char kept[1 << 20];
    const size_t width = self->op == LOGSUMEXP ? 1 : (size_t)call->columns;
    const size_t bytes = (size_t)call->rows * width * dtypes[self->format].bytes;
    const bool is_known = last.x == call->x && last.context == call->context &&
                          last.rows == call->rows && last.columns == call->columns;
    if (bytes > 0 && bytes <= sizeof kept) {
        memcpy(is_known ? call->y : kept, is_known ? kept : call->y, bytes);
        last = *call;
    }
}

static const char *launch(const rowcert_call *call) {
    const variant *self = planned(call);
    const bool stops = self->wrong == ONE_COLUMN_PATH && call->columns == 1 && call->rows > 32767;
    double *x = calloc((size_t)call->columns + 1, sizeof *x);
    const bool has_memory = x != NULL;
    for (int64_t row = 0; has_memory && row < (stops ? 32767 : call->rows); row++) {
        serve_row(call, self, (size_t)row, x);
    }
    if (self->wrong == KEPT_RESULT) {
        keep_results(call, self);
    }
    free(x);
    return has_memory ? NULL : "out of memory";
}

const rowcert_plugin *rowcert_plugin_entry(void) {
    enum { MOST = FAULT_COUNT * OP_COUNT * DTYPE_COUNT };
    static variant variants[MOST];
    static rowcert_kernel kernels[MOST];
    static rowcert_plugin plugin = {
        .version = ROWCERT_PLUGIN_VERSION, .backend = "host", .kernels = kernels};
    plugin.kernel_count = 0;
    for (size_t i = 0; i < MOST; i++) {
        const size_t op = i / DTYPE_COUNT % OP_COUNT;
        variant *self = &variants[i];
        *self = (variant){"", 1U << op, i % DTYPE_COUNT, i / DTYPE_COUNT / OP_COUNT};
        const char *format = dtypes[self->format].name;
        const bool can_show = (self->wrong != INPUT_NARROWED || self->format != FORMAT_BF16) &&
                              (self->wrong != KEPT_TYPE || self->format != FORMAT_F32);
        if ((faults[self->wrong].ops & self->op) != 0 && can_show) {
            snprintf(self->name, sizeof self->name, "%s.%s.%s", op_names[op],
                     faults[self->wrong].name, format);
            kernels[plugin.kernel_count++] =
                (rowcert_kernel){self->name, op_names[op], format, NULL, launch, NULL, self};
        }
    }
    return &plugin;
}
