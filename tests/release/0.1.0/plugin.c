/* A plugin written for release 0.1.0. Between them, its kernels use every field of rowcert_call.
 * It is built against that release's headers. Do not update it. */
#include <rowcert/plugin.h>

#include <math.h>

static double greatest(const float *x, int64_t count, double from) {
    for (int64_t i = 0; i < count; i++) {
        from = x[i] > from ? x[i] : from;
    }
    return from;
}

static size_t row_of_doubles(const rowcert_call *call) {
    return (size_t)call->columns * sizeof(double);
}

/* Its context is what the sum starts from. */
static const char *softmax(const rowcert_call *call) {
    double *terms = call->scratch;
    for (int64_t row = 0; row < call->rows; row++) {
        const float *x = (const float *)call->x + row * call->stride;
        float *y = (float *)call->y + row * call->y_stride;
        const double max = greatest(x, call->columns, -INFINITY);
        double sum = *(const double *)call->context;
        for (int64_t i = 0; i < call->columns; i++) {
            sum += terms[i] = exp(x[i] - max);
        }
        for (int64_t i = 0; i < call->columns; i++) {
            y[i] = (float)(terms[i] / sum);
        }
    }
    return NULL;
}

static const char *argmax(const rowcert_call *call) {
    for (int64_t row = 0; row < call->rows; row++) {
        const float *x = (const float *)call->x + row * call->stride;
        int64_t best = 0;
        for (int64_t i = 1; i < call->columns && !isnan(x[best]); i++) {
            best = x[i] > x[best] || isnan(x[i]) ? i : best;
        }
        ((int64_t *)call->y)[row * call->y_stride] = best;
    }
    return NULL;
}

static double weight(double x, double max) {
    return x == -INFINITY ? 0 : exp(x - max);
}

static const char *flash_update(const rowcert_call *call) {
    for (int64_t row = 0; row < call->rows; row++) {
        const float *x = (const float *)call->x + row * call->stride;
        float *y = (float *)call->y + row * call->y_stride;
        const double old_sum = call->sum_in != NULL ? ((const float *)call->sum_in)[row] : 0;
        const double old_max = old_sum != 0 ? ((const float *)call->max_in)[row] : -INFINITY;
        const double tile_max = greatest(x, call->columns, -INFINITY);
        const double max = fmax(old_max, tile_max);
        double sum = old_sum * weight(old_max, max);
        for (int64_t i = 0; i < call->padded_columns; i++) {
            const double term = i < call->columns ? weight(x[i], max) : 0;
            y[i] = (float)term;
            sum += term;
        }
        ((float *)call->max)[row] = (float)max;
        ((float *)call->sum)[row] = (float)sum;
        ((float *)call->rescale)[row] = (float)weight(old_max, max);
        ((float *)call->tile_max)[row] = (float)tile_max;
    }
    return NULL;
}

static const char *merge_attention(const rowcert_call *call) {
    for (int64_t row = 0; row < call->rows; row++) {
        const float *x = (const float *)call->x + row * call->stride;
        const float *lse = (const float *)call->lse_in + row * call->parts;
        const double max = greatest(lse, call->parts, -INFINITY);
        double sum = 0;
        for (int64_t part = 0; part < call->parts; part++) {
            sum += weight(lse[part], max);
        }
        for (int64_t i = 0; i < call->columns; i++) {
            double mean = 0;
            for (int64_t part = 0; part < call->parts; part++) {
                if (lse[part] != -INFINITY) {
                    mean += weight(lse[part], max) / sum * x[part * call->columns + i];
                }
            }
            ((float *)call->y)[row * call->y_stride + i] = (float)mean;
        }
        ((float *)call->lse)[row] = (float)(max + log(sum));
    }
    return NULL;
}

static const double zero = 0, one = 1;

static const rowcert_kernel kernels[] = {
    {"sound.softmax", "softmax", "f32", "strided in-place", softmax, row_of_doubles, &zero},
    {"sound.argmax", "argmax", "f32", "strided", argmax, NULL, NULL},
    {"sound.flash", "flash_update", "f32", "strided in-place padded tile-max", flash_update, NULL,
     NULL},
    {"sound.attention", "merge_attention", "f32", "strided", merge_attention, NULL, NULL},
    {"offset", "softmax", "f32", "columns=1-64", softmax, row_of_doubles, &one},
};

const rowcert_plugin *rowcert_plugin_entry(void) {
    static const rowcert_plugin plugin = {ROWCERT_PLUGIN_VERSION,           "host", kernels,
                                          sizeof kernels / sizeof *kernels, NULL,   NULL};
    return &plugin;
}
