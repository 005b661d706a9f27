#include "harness/run/loader.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { ALIGNMENT = 256 };

static const char *host_open(int index, rowcert_device_info *info) {
    struct utsname system;
    const long pages = sysconf(_SC_PHYS_PAGES);
    const long cache = sysconf(_SC_LEVEL3_CACHE_SIZE);
    if (index != 0) {
        return "the host is device 0, and there is no other";
    }
    if (uname(&system) != 0 || pages < 0) {
        return "the host cannot describe itself";
    }
    snprintf(info->name, sizeof info->name, "host CPU (%.64s)", system.machine);
    snprintf(info->driver, sizeof info->driver, "%.32s %.64s", system.sysname, system.release);
    info->memory_bytes = (uint64_t)pages * (uint64_t)getpagesize() / 4;
    info->cache_bytes = cache > 0 ? (uint64_t)cache : 0;
    info->is_cpu = 1;
    return NULL;
}

static const char *host_allocate(void **pointer, size_t bytes) {
    return posix_memalign(pointer, ALIGNMENT, bytes) == 0 ? NULL : "out of memory";
}

static const char *host_release(void *pointer) {
    free(pointer);
    return NULL;
}

static const char *host_copy(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
    return NULL;
}

static const char *host_wait(void) {
    return NULL;
}

static const char *host_stream(void *to, const void *from, size_t bytes) {
    if (to != NULL) {
        return host_copy(to, from, bytes);
    }
    const uint64_t *words = from;
    uint64_t mixed = 0;
    for (size_t i = 0; i < bytes / sizeof *words; i++) {
        mixed ^= words[i];
    }
    __asm__ volatile("" : : "r"(mixed)); /* keeps the reads */
    return NULL;
}

const rowcert_device host_device = {.open = host_open,
                                    .allocate = host_allocate,
                                    .release = host_release,
                                    .upload = host_copy,
                                    .download = host_copy,
                                    .wait = host_wait,
                                    .stream = host_stream};
