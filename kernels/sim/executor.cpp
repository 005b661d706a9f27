#include "kernels/sim/executor.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

dim3 threadIdx, blockIdx, blockDim, gridDim;
sim_thread *sim_running;
sim_parcel *sim_parcels;
int sim_wave_stop;

namespace {

/* CUDA's limits. */
constexpr int MAX_THREADS = 1024;
constexpr unsigned MAX_BLOCK_Z = 64;
constexpr unsigned MAX_GRID_X = 0x7fffffff;
constexpr unsigned MAX_GRID_YZ = 65535;
constexpr size_t MAX_SHARED_BYTES = size_t{48} << 10;

constexpr int MAX_LANES = 64;

struct stop {
    sim_stop_kind kind;
    sim_site site;
    int thread;
};

sim_thread host;
sim_thread threads[MAX_THREADS];
int threads_prepared;
uint32_t schedule;
char fault[512];

struct {
    void (*body)(void *);
    void *closure;
    int thread_count;
    sim_thread *queue[MAX_THREADS]; /* in running order; each wave's lanes are together */
    bool refused;
} grid_state;

struct {
    uint64_t serial;
    size_t shared_bytes;
    int wave_begin, wave_end;   /* in the queue */
    stop wave_stop, block_stop; /* where the first to arrive stopped */
    /* A lane may reach its next shuffle before the others have read this one's values. */
    sim_parcel parcels[2][MAX_LANES];
} block_state;

/* A huge number survives fmax, which drops a NaN; a NaN survives a product with 0. */
int poison_byte() {
    return schedule / 2 % 2 == 0 ? 0x7f : 0xff;
}

void arrange(int *items, int count, std::minstd_rand &random) {
    std::iota(items, items + count, 0);
    if (schedule == 1) {
        std::reverse(items, items + count);
    } else if (schedule > 1) {
        std::shuffle(items, items + count, random);
    }
}

void fill_queue() {
    std::minstd_rand random(schedule);
    const int wave_count = (grid_state.thread_count + sim_wave_size - 1) / sim_wave_size;
    int waves[MAX_THREADS / 32], lanes[MAX_LANES], queued = 0;
    arrange(waves, wave_count, random);
    for (int i = 0; i < wave_count; i++) {
        const int first = waves[i] * sim_wave_size;
        const int lane_count = std::min(sim_wave_size, grid_state.thread_count - first);
        arrange(lanes, lane_count, random);
        for (int j = 0; j < lane_count; j++) {
            const unsigned flat = first + lanes[j];
            sim_thread *thread = grid_state.queue[queued++] = &threads[flat];
            thread->index = {flat % blockDim.x, flat / blockDim.x % blockDim.y,
                             flat / blockDim.x / blockDim.y};
            thread->wave = waves[i];
            thread->lane = lanes[j];
            thread->next = j + 1 < lane_count ? &threads[first + lanes[j + 1]] : nullptr;
        }
    }
}

sim_thread *run(sim_thread *thread) {
    sim_running = thread;
    threadIdx = thread->index;
    return thread;
}

sim_thread *run_wave_again() {
    sim_wave_stop = -1;
    return run(grid_state.queue[block_state.wave_begin]);
}

sim_thread *run_wave_at(int position) {
    const int first = grid_state.queue[position]->wave * sim_wave_size;
    const int lane_count = std::min(sim_wave_size, grid_state.thread_count - first);
    block_state.wave_begin = position;
    block_state.wave_end = position + lane_count;
    if (lane_count < sim_wave_size) { /* what a shuffle reads from a lane that is not there */
        memset(block_state.parcels, poison_byte(), sizeof block_state.parcels);
    }
    return run_wave_again();
}

void describe(char (&text)[160], const stop &where) {
    if (where.kind == SIM_END) {
        snprintf(text, sizeof text, "has returned");
        return;
    }
    const char *slash = strrchr(where.site.file, '/');
    snprintf(text, sizeof text, "is at the %s at %s:%d",
             where.kind == SIM_BARRIER ? "barrier" : "shuffle",
             slash != nullptr ? slash + 1 : where.site.file, where.site.line);
}

[[noreturn]] void report_divergence(const stop &first, const stop &other) {
    char one[160], two[160];
    describe(one, first);
    describe(two, other);
    const bool in_shuffle = first.kind == SIM_SHUFFLE || other.kind == SIM_SHUFFLE;
    sim_fault("only some threads reach a %s: thread %d %s, but thread %d %s",
              in_shuffle ? "shuffle" : "barrier", first.thread, one, other.thread, two);
}

/* The first thread of a group sets where all of it must stop. */
inline void agree(stop &agreed, bool is_first, sim_stop_kind kind, sim_site site) {
    if (is_first) {
        agreed = {kind, site, int(sim_running - threads)};
    } else if (kind != agreed.kind || site.line != agreed.site.line) {
        report_divergence(agreed, {kind, site, int(sim_running - threads)});
    }
}

void thread_main(fiber_arrival arrival) {
    fiber_arrive(arrival, nullptr);
    for (;;) {
        grid_state.body(grid_state.closure);
        sim_stop(SIM_END, {"", 0});
    }
}

const char *check_limits(dim3 grid, dim3 block) {
    if (std::min({grid.x, grid.y, grid.z, block.x, block.y, block.z}) == 0) {
        return "invalid launch: a grid or block of size 0";
    }
    if (grid.x > MAX_GRID_X || grid.y > MAX_GRID_YZ || grid.z > MAX_GRID_YZ) {
        return "invalid launch: a grid ends at 2,147,483,647 by 65,535 by 65,535 blocks";
    }
    if (uint64_t{block.x} * block.y > MAX_THREADS || block.z > MAX_BLOCK_Z ||
        block.x * block.y * block.z > MAX_THREADS) {
        return "invalid launch: a block ends at 1,024 threads, and at 64 along z";
    }
    return nullptr;
}

/* Steps of a size coprime to the count visit every block once, and need no table. */
void run_blocks() {
    const uint64_t count = uint64_t{gridDim.x} * gridDim.y * gridDim.z;
    uint64_t flat = 0, step = 1;
    if (schedule == 1) {
        flat = step = count - 1;
    } else if (schedule > 1) {
        std::minstd_rand random(schedule);
        flat = random() % count;
        for (step = random() % count; std::gcd(step, count) != 1;) {
            step++;
        }
    }
    for (uint64_t done = 0; done < count && fault[0] == '\0'; done++) {
        blockIdx = {unsigned(flat % gridDim.x), unsigned(flat / gridDim.x % gridDim.y),
                    unsigned(flat / gridDim.x / gridDim.y)};
        block_state.serial++;
        block_state.shared_bytes = 0;
        sim_parcels = block_state.parcels[0];
        fiber_switch(&host.context, &run_wave_at(0)->context);
        flat = (flat + step) % count;
    }
}

} // namespace

sim_thread *sim_advance(sim_stop_kind kind, sim_site site) {
    agree(block_state.wave_stop, sim_wave_stop < 0, kind, site);
    sim_wave_stop = sim_stop_code(kind, site);
    if (sim_running->next != nullptr) {
        return run(sim_running->next);
    }
    if (kind == SIM_SHUFFLE) {
        sim_parcels = block_state.parcels[sim_parcels == block_state.parcels[0]];
        return run_wave_again();
    }
    agree(block_state.block_stop, block_state.wave_begin == 0, kind, site);
    if (block_state.wave_end < grid_state.thread_count) {
        return run_wave_at(block_state.wave_end);
    }
    return kind == SIM_BARRIER ? run_wave_at(0) : &host;
}

void sim_use_shared(uint64_t &owner, void *array, size_t bytes) {
    if (owner == block_state.serial) {
        return;
    }
    owner = block_state.serial;
    memset(array, poison_byte(), bytes);
    block_state.shared_bytes += bytes;
    if (block_state.shared_bytes > MAX_SHARED_BYTES) {
        grid_state.refused = true;
        sim_fault("too much shared memory");
    }
}

void sim_fault(const char *format, ...) {
    const int used = snprintf(fault, sizeof fault, "in block (%u, %u, %u), ", blockIdx.x,
                              blockIdx.y, blockIdx.z);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault + used, sizeof fault - used, format, arguments);
    va_end(arguments);
    threads_prepared = 0; /* they are in the middle of the kernel */
    fiber_switch(&sim_running->context, &host.context);
    abort();
}

const char *sim_launch(dim3 grid, dim3 block, void (*body)(void *), void *closure) {
    if (const char *refusal = check_limits(grid, block)) {
        return refusal;
    }
    gridDim = grid;
    blockDim = block;
    grid_state.body = body;
    grid_state.closure = closure;
    grid_state.thread_count = int(block.x * block.y * block.z);
    grid_state.refused = false;
    for (; threads_prepared < grid_state.thread_count; threads_prepared++) {
        if (!fiber_prepare(&threads[threads_prepared].context, thread_main)) {
            return "out of memory for the threads' stacks";
        }
    }
    fill_queue();
    run_blocks();
    if (grid_state.refused) {
        fault[0] = '\0';
        return "invalid launch: a block ends at 48 KiB of shared memory";
    }
    return nullptr;
}

const char *sim_wait() {
    static char reported[sizeof fault];
    if (fault[0] == '\0') {
        return nullptr;
    }
    memcpy(reported, fault, sizeof fault);
    fault[0] = '\0';
    return reported;
}

void sim_schedule(uint32_t order) {
    schedule = order;
}
