/* The part of the CPU executor that a kernel's own source sees: it needs no other header. */
#pragma once

#include <stdint.h>

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned along_x = 1, unsigned along_y = 1, unsigned along_z = 1)
        : x(along_x), y(along_y), z(along_z) {}
};

struct sim_site {
    const char *file;
    int line;
};

inline sim_site sim_here(const char *file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
}

inline const char *sim_file_name(sim_site site) {
    const char *slash = __builtin_strrchr(site.file, '/');
    return slash != nullptr ? slash + 1 : site.file;
}

/* What one lane hands to the others of its wave. */
struct sim_parcel {
    unsigned char bytes[16];
};

/* A shuffle waits for the lanes of its mask, or for one of these. */
constexpr uint64_t SIM_WHOLE_WAVE = ~uint64_t{0};
constexpr uint64_t SIM_ACTIVE_LANES = 0; /* those that come to the same line */

/* Ends the launch with an error. For kernel threads. */
[[noreturn]] __attribute__((format(printf, 1, 2))) void sim_fault(const char *format, ...);
