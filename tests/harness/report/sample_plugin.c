/* Softmax kernels for the tests of reports. SAMPLE_MODE, in the environment, picks what the second
 * does, so that one plugin can stand for several commits of a project. */
#include <math.h>
#include <rowcert/plugin.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define DECLARES "columns=1-300"
/* Markup of each kind, a terminal's escape, a line break, and bytes that are not UTF-8. */
#define ODD_TEXT                                                                                   \
    "../<b id=\"x\">&amp;]]> |*a* `c` [l](u) _e_ %s\\ "                                            \
    "\033[2J\n\xc3\xa9\xe6\xbc\xa2\xef\xbf\xbf\xff"

static bool mode_is(const char *name) {
    const char *mode = getenv("SAMPLE_MODE");
    return mode && strcmp(mode, name) == 0;
}

/* Sums the first `summed` terms, and scales each result by `gain`. */
static void softmax(const rowcert_call *call, int64_t summed, double gain) {
    for (int64_t row = 0; row < call->rows; row++) {
        const float *x = (const float *)call->x + row * call->stride;
        float *y = (float *)call->y + row * call->y_stride;
        double max = -INFINITY, sum = 0;
        for (int64_t i = 0; i < call->columns; i++) {
            max = fmax(max, x[i]);
        }
        for (int64_t i = 0; i < summed; i++) {
            sum += exp(x[i] - max);
        }
        for (int64_t i = 0; i < call->columns; i++) {
            y[i] = (float)(gain * exp(x[i] - max) / sum);
        }
    }
}

static const char *steady(const rowcert_call *call) {
    softmax(call, call->columns, 1);
    return NULL;
}

static const char *changing(const rowcert_call *call) {
    bool drops = mode_is("drops") && call->columns > 32;
    softmax(call, call->columns - drops, mode_is("coarse") ? 1 - 0x1p-23 : 1);
    return NULL;
}

static const char *refusing(const rowcert_call *call) {
    (void)call;
    return "message " ODD_TEXT;
}

const rowcert_plugin *rowcert_plugin_entry(void) {
    static const rowcert_kernel kernels[] = {{.name = "steady.f32",
                                              .op = "softmax",
                                              .dtype = "f32",
                                              .declares = DECLARES,
                                              .launch = steady},
                                             {.name = "changing.f32",
                                              .op = "softmax",
                                              .dtype = "f32",
                                              .declares = DECLARES,
                                              .launch = changing},
                                             {.name = "name " ODD_TEXT,
                                              .op = "softmax",
                                              .dtype = "f32",
                                              .declares = DECLARES,
                                              .launch = refusing}};
    static rowcert_plugin plugin = {
        .version = ROWCERT_PLUGIN_VERSION, .backend = "host", .kernels = kernels};
    plugin.kernel_count = mode_is("odd") ? 3 : 2;
    plugin.compiler = mode_is("odd") ? "compiler " ODD_TEXT : "cc -O2";
    return &plugin;
}
