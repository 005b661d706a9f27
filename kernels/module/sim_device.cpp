/* The CPU executor as a rowcert device. Built once for each wave size. */
#include "kernels/module/backend.h"
#include "kernels/portable/device.h"

#include <chrono>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const int sim_wave_size = ROWCERT_WAVE_SIZE;

int device_wave_size() {
    return sim_wave_size;
}

namespace {

std::chrono::steady_clock::time_point timer_started;

const char *open_device(int index, rowcert_device_info *info) {
    if (index != 0) {
        return "no device with that index: the CPU executor is device 0";
    }
    snprintf(info->name, sizeof info->name, "CPU executor, %d lanes a wave", sim_wave_size);
    snprintf(info->driver, sizeof info->driver, "rowcert %s", ROWCERT_VERSION);
    const long cache_bytes = sysconf(_SC_LEVEL3_CACHE_SIZE);
    info->memory_bytes = uint64_t{1} << 30;
    info->cache_bytes = cache_bytes > 0 ? cache_bytes : 0;
    info->wave_size = sim_wave_size;
    info->is_cpu = 1;
    return nullptr;
}

const char *allocate(void **pointer, size_t bytes) {
    return posix_memalign(pointer, 256, bytes) == 0 ? nullptr : "out of memory";
}

const char *release(void *pointer) {
    free(pointer);
    return nullptr;
}

const char *copy(void *to, const void *from, size_t bytes) {
    if (bytes > 0) {
        memcpy(to, from, bytes);
    }
    return nullptr;
}

const char *timer_start() {
    timer_started = std::chrono::steady_clock::now();
    return nullptr;
}

const char *timer_stop(double *seconds) {
    const std::chrono::duration<double> passed = std::chrono::steady_clock::now() - timer_started;
    *seconds = passed.count();
    return sim_wait();
}

const char *stream(void *to, const void *from, size_t bytes) {
    if (to != nullptr) {
        return copy(to, from, bytes);
    }
    unsigned char seen = 0;
    for (size_t i = 0; i < bytes; i++) {
        seen |= static_cast<const unsigned char *>(from)[i];
    }
    [[maybe_unused]] static volatile unsigned char sink; /* keeps the reads */
    sink = seen;
    return nullptr;
}

const rowcert_device device = {open_device,  allocate,    release,    copy,   copy,    sim_wait,
                               sim_schedule, timer_start, timer_stop, stream, nullptr, nullptr};

} // namespace

rowcert_plugin backend_describe() {
    return {ROWCERT_PLUGIN_VERSION, ROWCERT_BACKEND, nullptr, 0, &device, ROWCERT_COMPILER};
}
