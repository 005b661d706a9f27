/* The CPU executor: runs a GPU kernel with one fiber for each thread of a block.
 *
 * A thread runs until it stops at a shuffle, a barrier or its end. A wave goes on through its
 * shuffles to the next barrier before another wave starts, which is the most lopsided schedule
 * that a GPU may choose. A round is one turn for each of the lanes that go on together. rowcert's
 * kernels reach this through portable/device.h, and others through dialect/.
 */
#pragma once

#include "kernels/sim/fiber.h"
#include "kernels/sim/grid.h"

#include <stddef.h>

extern dim3 threadIdx, blockIdx, blockDim, gridDim;

enum sim_stop_kind { SIM_SHUFFLE, SIM_BARRIER, SIM_END };

struct sim_thread {
    fiber context;
    sim_thread *next; /* in this round; NULL for the last */
    dim3 index;
    int lane, wave;
    /* Where it last stopped. */
    sim_stop_kind kind;
    sim_site site;
    uint64_t mask;
};

/* Each module defines it, so one build of the kernels serves both widths. */
extern const int sim_wave_size;
extern sim_thread *sim_running; /* NULL between launches */

struct sim_rules {
    size_t shared_bytes = size_t{48} << 10; /* that a block may count */
    /* A card does not wait for a thread that has returned. rowcert's kernels do not rely on it. */
    bool lets_threads_return = false;
};

/* Runs the whole grid. Returns why the launch was refused; faults are left for sim_wait(). */
const char *sim_launch(dim3 grid, dim3 block, void (*body)(void *), void *closure,
                       sim_rules rules = {});

/* Returns the first fault since the last call, or NULL. Launches after a fault do nothing. */
const char *sim_wait();

/* The order of blocks, waves and lanes: 0 ascending, 1 descending, the rest shuffled. */
void sim_schedule(uint32_t order);

/* The byte that fills what a kernel must not rely on. It depends on the order. */
int sim_poison();

/* The rest is for kernel threads. */

/* Rounds are counted, and so what two threads did can be put in order. */
struct sim_times {
    uint64_t round;
    uint64_t barrier; /* the first round since the block's last barrier */
    uint64_t block;   /* the block's first round */
};
extern sim_times sim_time;

/* The lanes of this round. */
extern uint64_t sim_lanes;

/* A thread that returned while others of this block went on to a barrier, and that barrier. */
struct sim_absence {
    int thread; /* -1 for none */
    sim_site site;
};
extern sim_absence sim_absent;

/* Refuses the launch if the block now uses too much shared memory. */
void sim_count_shared(size_t bytes);

/* Counts and poisons `array` if `owner` says that this block has not used it yet. */
void sim_use_shared(uint64_t &owner, void *array, size_t bytes);

/* Where lanes leave their values for the next shuffle, and find those of the last. */
extern sim_parcel *sim_parcels;
extern const sim_parcel *sim_received;

/* The sim_stop_code() of the round's first lane, or 0 until it stops. */
extern int sim_wave_stop;

/* Returns the thread to go on with, now that the running one has stopped. */
sim_thread *sim_advance();

inline int sim_stop_code(sim_stop_kind kind, sim_site site) {
    return site.line * (SIM_END + 2) + kind + 1;
}

inline bool sim_takes_any_lane(uint64_t mask) {
    return mask == SIM_WHOLE_WAVE || mask == SIM_ACTIVE_LANES;
}

SIM_INLINE void sim_stop(sim_stop_kind kind, sim_site site, uint64_t mask = SIM_WHOLE_WAVE) {
    sim_thread *self = sim_running, *next = self->next;
    self->kind = kind;
    self->site = site;
    self->mask = mask;
    /* Most lanes stop where the one before them did, and hand on to the next. */
    if (next != nullptr && sim_wave_stop == sim_stop_code(kind, site) && sim_takes_any_lane(mask)) {
        sim_running = next;
        threadIdx = next->index;
    } else {
        next = sim_advance();
    }
    fiber_switch(&self->context, &next->context);
}
