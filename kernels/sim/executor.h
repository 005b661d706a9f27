/* The CPU executor: runs a GPU kernel with one fiber for each thread of a block.
 *
 * A thread runs until it stops at a shuffle, a barrier or its end. A wave goes on through its
 * shuffles to the next barrier before another wave starts, which is the most lopsided schedule
 * that a GPU may choose. Kernels reach this through portable/device.h.
 */
#pragma once

#include "kernels/sim/fiber.h"

#include <stddef.h>
#include <stdint.h>

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned along_x = 1, unsigned along_y = 1, unsigned along_z = 1)
        : x(along_x), y(along_y), z(along_z) {}
};

extern dim3 threadIdx, blockIdx, blockDim, gridDim;

struct sim_thread {
    fiber context;
    dim3 index;
    int lane, wave;
    sim_thread *next; /* of its wave, in running order; NULL for the last */
};

struct sim_site {
    const char *file;
    int line;
};

struct sim_parcel {
    unsigned char bytes[16];
};

enum sim_stop_kind { SIM_SHUFFLE, SIM_BARRIER, SIM_END };

/* Each module defines it, so one build of the kernels serves both widths. */
extern const int sim_wave_size;
extern sim_thread *sim_running;

/* Runs the whole grid. Returns why the launch was refused; faults are left for sim_wait(). */
const char *sim_launch(dim3 grid, dim3 block, void (*body)(void *), void *closure);

/* Returns the first fault since the last call, or NULL. Launches after a fault do nothing. */
const char *sim_wait();

/* The order of blocks, waves and lanes: 0 ascending, 1 descending, the rest shuffled. */
void sim_schedule(uint32_t order);

/* The rest is for kernel threads. */

[[noreturn]] __attribute__((format(printf, 1, 2))) void sim_fault(const char *format, ...);

/* Poisons `array` if `owner` says that this block has not used it yet. */
void sim_use_shared(uint64_t &owner, void *array, size_t bytes);

/* Where the running wave's lanes leave their values for its next shuffle. */
extern sim_parcel *sim_parcels;

/* The sim_stop_code() of the running wave's first lane, or -1 until it stops. */
extern int sim_wave_stop;

/* Notes where the running thread has stopped, and returns the thread to go on with. */
sim_thread *sim_advance(sim_stop_kind kind, sim_site site);

inline sim_site sim_here(const char *file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
}

inline int sim_stop_code(sim_stop_kind kind, sim_site site) {
    return site.line * (SIM_END + 1) + kind;
}

SIM_INLINE void sim_stop(sim_stop_kind kind, sim_site site) {
    sim_thread *self = sim_running, *next = self->next;
    /* Most lanes stop where the one before them did, and hand on to the next. */
    if (next != nullptr && sim_wave_stop == sim_stop_code(kind, site)) {
        sim_running = next;
        threadIdx = next->index;
    } else {
        next = sim_advance(kind, site);
    }
    fiber_switch(&self->context, &next->context);
}
