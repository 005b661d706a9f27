/* A host plugin for the runner's tests: one sound f32 softmax, and the ways it can misbehave.
 * The variable UNRULY makes the plugin itself malformed. */
#include <rowcert/plugin.h>

#include <fenv.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BAD_WIDTH = 33 };

static const char *device_error;

static int is(const rowcert_call *call, const char *habit) {
    return strcmp(call->context, habit) == 0;
}

static void softmax_row(float *y, const float *x, int64_t columns) {
    double maximum = -INFINITY;
    double sum = 0;
    for (int64_t i = 0; i < columns; i++) {
        maximum = fmax(maximum, x[i]);
    }
    for (int64_t i = 0; i < columns; i++) {
        sum += exp(x[i] - maximum);
    }
    for (int64_t i = 0; i < columns; i++) {
        y[i] = (float)(exp(x[i] - maximum) / sum);
    }
}

/* What keeps the kernel from giving any result. */
static const char *break_down(const rowcert_call *call) {
    const int has_second_poison = *(const unsigned char *)call->y == 0x7b;
    if (is(call, "crash") || (is(call, "late-crash") && has_second_poison)) {
        kill(getpid(), SIGKILL);
    }
    if (is(call, "exit")) {
        _exit(0);
    }
    if (is(call, "hang")) {
        fprintf(stderr, "hanging in %d\n", (int)getpid());
        for (;;) {
            pause();
        }
    }
    if (is(call, "sticky")) {
        device_error = "illegal address";
    }
    if (is(call, "diverge")) { /* in the CPU executor's words */
        device_error = "only some threads reach a barrier";
    }
    return is(call, "refuse") ? "too <wide> & \xff" : NULL;
}

static void spoil(const rowcert_call *call) {
    static unsigned launches;
    float *y = call->y;
    const int64_t last = (call->rows - 1) * call->y_stride + call->columns - 1;
    if (is(call, "overrun")) {
        y[last + 1] = 0;
    } else if (is(call, "underrun")) {
        y[-1] = 0;
    } else if (is(call, "gap") && call->y_stride > call->columns) {
        y[call->columns] = 0;
    } else if (is(call, "scribble")) {
        *(unsigned char *)call->x ^= 1;
    } else if (is(call, "scratch")) {
        ((char *)call->scratch)[call->columns] = 0;
    } else if ((is(call, "jitter") || is(call, "jitter-declared")) && launches++ % 2 == 1) {
        y[last] = y[last] > 0 ? nextafterf(y[last], 1) : y[last];
    }
}

static const char *launch(const rowcert_call *call) {
    const int misbehaves = call->columns == BAD_WIDTH && call->rows > 0;
    const char *problem = misbehaves ? break_down(call) : NULL;
    if (is(call, "narrow") && (call->columns != 1000 || call->rows < 2 || call->rows > 4 ||
                               (uintptr_t)call->x % 16 != 0 || call->stride != call->columns)) {
        problem = "outside its claim";
    }
    if (is(call, "chatty")) {
        printf("chatter\n");
        fesetround(FE_UPWARD); /* which must not reach the judge */
    }
    int64_t rows = call->rows - (misbehaves && is(call, "lazy"));
    rows = is(call, "short-grid") && rows > 65535 ? 65535 : rows;
    for (int64_t row = 0; problem == NULL && row < rows; row++) {
        softmax_row((float *)call->y + row * call->y_stride,
                    (const float *)call->x + row * call->stride, call->columns);
    }
    if (is(call, "one-row") && rows > 40000) {
        ((float *)call->y)[40000 * call->y_stride] = -1;
    }
    if (misbehaves) {
        spoil(call);
    }
    return problem;
}

static size_t one_byte_a_column(const rowcert_call *call) {
    return (size_t)call->columns;
}

static const char *open_device(int index, rowcert_device_info *info) {
    *info = (rowcert_device_info){.name = "test device", .memory_bytes = 1 << 28};
    return index == 0 ? NULL : "no such card";
}

static const char *allocate(void **pointer, size_t bytes) {
    return posix_memalign(pointer, 256, bytes) == 0 ? NULL : "no memory";
}

static const char *release(void *pointer) {
    free(pointer);
    return NULL;
}

static const char *copy(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
    return device_error;
}

static const char *wait_for_device(void) {
    return device_error;
}

#define KERNEL(habit, declares)                                                                    \
    { habit, "softmax", "f32", declares, launch, NULL, habit }

static rowcert_kernel kernels[] = {
    KERNEL("sound", "strided in-place"),
    KERNEL("crash", NULL),
    KERNEL("late-crash", NULL),
    KERNEL("exit", NULL),
    KERNEL("hang", NULL),
    KERNEL("sticky", NULL),
    KERNEL("diverge", NULL),
    KERNEL("refuse", NULL),
    KERNEL("overrun", NULL),
    KERNEL("underrun", NULL),
    KERNEL("gap", "strided"),
    KERNEL("scribble", NULL),
    KERNEL("lazy", NULL),
    KERNEL("jitter", NULL),
    KERNEL("jitter-declared", "nondeterministic"),
    KERNEL("chatty", NULL),
    KERNEL("short-grid", NULL),
    KERNEL("one-row", NULL),
    KERNEL("narrow", "columns=1000 rows=2-4 alignment=16"),
    {"scratch", "softmax", "f32", NULL, launch, one_byte_a_column, "scratch"},
};

const rowcert_plugin *rowcert_plugin_entry(void) {
    /* It is no CPU to rowcert, so all threads share its one worker, as they would a GPU's. */
    static rowcert_device device = {.open = open_device,
                                    .allocate = allocate,
                                    .release = release,
                                    .upload = copy,
                                    .download = copy,
                                    .wait = wait_for_device};
    static rowcert_plugin plugin = {.version = ROWCERT_PLUGIN_VERSION,
                                    .backend = "test",
                                    .kernels = kernels,
                                    .kernel_count = sizeof kernels / sizeof *kernels,
                                    .device = &device};
    const char *given = getenv("UNRULY");
    const char *flaw = given != NULL ? given : "";
    if (strcmp(flaw, "crash") == 0) {
        kill(getpid(), SIGKILL);
    }
    plugin.version += strcmp(flaw, "version") == 0;
    plugin.kernel_count *= strcmp(flaw, "empty") != 0;
    plugin.backend = strcmp(flaw, "host") == 0 ? "host" : plugin.backend;
    plugin.device = strcmp(flaw, "host") == 0 || strcmp(flaw, "backend") == 0 ? NULL : &device;
    device.wait = strcmp(flaw, "device") == 0 ? NULL : device.wait;
    kernels[1].name = strcmp(flaw, "twins") == 0 ? kernels[0].name : kernels[1].name;
    kernels[1].name = strcmp(flaw, "escapes") == 0 ? "\033[2J" : kernels[1].name;
    kernels[1].op = strcmp(flaw, "op") == 0 ? "softmin" : kernels[1].op;
    kernels[1].dtype = strcmp(flaw, "dtype") == 0 ? "fp8" : kernels[1].dtype;
    kernels[1].declares = strcmp(flaw, "declares") == 0 ? "lanes=many" : NULL;
    kernels[1].launch = strcmp(flaw, "launch") == 0 ? NULL : launch;
    return strcmp(flaw, "null") == 0 ? NULL : &plugin;
}
