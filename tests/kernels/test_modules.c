/* The modules as plugins: what they offer, what they refuse, and how they tell of no device. */
#include "harness/judge/contract.h"

#include <dlfcn.h>
#include <rowcert/plugin.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

/* Skips the test if the back end was left out of the build. */
static const rowcert_plugin *load(const char *backend) {
    char path[4096];
    snprintf(path, sizeof path, BUILD_DIR "/modules/rowcert-%s.so", backend);
    if (access(path, F_OK) != 0) {
        skip();
    }
    void *module = dlopen(path, RTLD_NOW);
    if (module == NULL) {
        fail_msg("%s", dlerror());
    }
    const rowcert_plugin *(*entry)(void) = NULL;
    *(void **)&entry = dlsym(module, "rowcert_plugin_entry");
    assert_non_null(entry);
    const rowcert_plugin *plugin = entry();
    assert_string_equal(plugin->backend, backend);
    return plugin;
}

static contract claim_of(const rowcert_kernel *kernel) {
    const operation *op = operation_find(kernel->op);
    format_id format = FORMAT_F32;
    reason why;
    assert_non_null(op);
    assert_true(dtype_find(&format, kernel->dtype));
    contract claim = contract_default(op, format);
    if (!contract_parse(&claim, kernel->declares, &why)) {
        fail_msg("%s: %s", kernel->name, why.text);
    }
    return claim;
}

static void assert_offers(const rowcert_plugin *plugin, const char *start, const char *end) {
    char name[128];
    snprintf(name, sizeof name, "%s.%s", start, end);
    size_t found = 0;
    for (size_t i = 0; i < plugin->kernel_count; i++) {
        found += strcmp(plugin->kernels[i].name, name) == 0;
    }
    if (found != 1) {
        fail_msg("%s has %zu kernels named %s", plugin->backend, found, name);
    }
}

static void every_design_comes_in_every_variant(void **backend) {
    static const char *const designs[] = {"softmax.wave",   "softmax.tree",  "softmax.single_row",
                                          "softmax.looped", "softmax.split", "softmax.auto"};
    static const char *const variants[] = {"bf16.native", "bf16.precise", "bf16.precise.zero",
                                           "f16.native",  "f16.precise",  "f16.precise.zero",
                                           "f32.wide",    "f32.precise",  "f32.precise.zero"};
    const rowcert_plugin *plugin = load(*backend);
    for (size_t i = 0; i < sizeof designs / sizeof *designs; i++) {
        for (size_t j = 0; j < sizeof variants / sizeof *variants; j++) {
            assert_offers(plugin, designs[i], variants[j]);
        }
    }
    for (size_t i = 0; i < operation_count * DTYPE_COUNT; i++) {
        bool served = false;
        for (size_t j = 0; !served && j < plugin->kernel_count; j++) {
            const signature kind = claim_of(&plugin->kernels[j]).kind;
            served = kind.op == operations[i / DTYPE_COUNT] && kind.format == i % DTYPE_COUNT;
        }
        assert_true(served);
    }
}

/* No tensor is there, so a kernel that started would crash. */
static const char *launch_without_tensors(const rowcert_kernel *kernel, size_t rows, size_t columns,
                                          size_t parts) {
    const rowcert_call call = {.rows = (int64_t)rows,
                               .columns = (int64_t)columns,
                               .parts = (int64_t)parts,
                               .context = kernel->context};
    return kernel->launch(&call);
}

static size_t count_refusal(const char *message, const char *names) {
    assert_true(message != NULL && strstr(message, names) != NULL);
    return 1;
}

static void shapes_outside_the_claim_are_refused(void **backend) {
    const rowcert_plugin *plugin = load(*backend);
    size_t narrow = 0, wide = 0, parts = 0;
    for (size_t i = 0; i < plugin->kernel_count; i++) {
        const rowcert_kernel *kernel = &plugin->kernels[i];
        const contract claim = claim_of(kernel);
        const size_t first = claim.columns.ranges[0].first, last = claim.columns.ranges[0].last;
        assert_null(launch_without_tensors(kernel, 0, 8, 1));
        if (first > 0) {
            narrow += count_refusal(launch_without_tensors(kernel, 1, first - 1, 1), "columns=");
        }
        if (last < INT64_MAX) {
            wide += count_refusal(launch_without_tensors(kernel, 1, last + 1, 1), "columns=");
        }
        if (claim.kind.op == &merge_attention_operation) {
            parts +=
                count_refusal(launch_without_tensors(kernel, 1, 8, claim.parts.last + 1), "parts=");
        }
    }
    assert_true(narrow > 0 && wide > 0 && parts > 0);
}

static void an_absent_device_is_named(void **backend) {
    const rowcert_plugin *plugin = load(*backend);
    rowcert_device_info info = {0};
    count_refusal(plugin->device->open(1000, &info), "no device");
    const char *absent = plugin->device->open(0, &info);
    if (absent != NULL) {
        count_refusal(absent, "no device");
    } else {
        assert_true(info.wave_size == 32 || info.wave_size == 64);
    }
    assert_non_null(strstr(plugin->compiler, "."));
}

static void the_executor_describes_itself(void **backend) {
    const rowcert_device *device = load(*backend)->device;
    rowcert_device_info info = {0};
    assert_null(device->open(0, &info));
    assert_int_equal(info.wave_size, strcmp(*backend, "sim64") == 0 ? 64 : 32);
    assert_int_equal(info.is_cpu, 1);
    assert_int_equal(info.memory_bytes, 1 << 30);

    void *memory = NULL;
    char back[4] = "";
    assert_null(device->allocate(&memory, sizeof back));
    assert_int_equal((uintptr_t)memory % 256, 0);
    assert_null(device->upload(memory, "abc", sizeof back));
    assert_null(device->stream(back, memory, sizeof back));
    assert_string_equal(back, "abc");
    assert_null(device->release(memory));
}

#define ON(backend, test)                                                                          \
    { #test " on " backend, test, NULL, NULL, backend }
#define ON_ALL(test) ON("sim32", test), ON("sim64", test), ON("cuda", test), ON("hip", test)

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_ALL(every_design_comes_in_every_variant), ON_ALL(shapes_outside_the_claim_are_refused),
        ON_ALL(an_absent_device_is_named),           ON("sim32", the_executor_describes_itself),
        ON("sim64", the_executor_describes_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
