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
sim_times sim_time;
uint64_t sim_lanes;
sim_absence sim_absent;
sim_parcel *sim_parcels;
const sim_parcel *sim_received;
int sim_wave_stop;

namespace {

/* CUDA's limits. */
constexpr int MAX_THREADS = 1024;
constexpr unsigned MAX_BLOCK_Z = 64;
constexpr unsigned MAX_GRID_X = 0x7fffffff;
constexpr unsigned MAX_GRID_YZ = 65535;

constexpr int MAX_LANES = 64;

struct wave {
    sim_thread *lanes;           /* by their numbers */
    int order[MAX_LANES], count; /* of the lanes, as they run */
    uint64_t present, live;      /* live lanes have not returned */
    uint64_t linked;             /* the lanes that are chained from `first` */
    sim_thread *first;
};

sim_thread host;
sim_thread threads[MAX_THREADS];
int threads_prepared;
uint32_t schedule;
char fault[512];

struct {
    void (*body)(void *);
    void *closure;
    sim_rules rules;
    wave waves[MAX_THREADS / 32]; /* in running order */
    int wave_count;
    bool refused;
} grid_state;

struct {
    size_t shared_bytes;
    wave *running;
    bool is_uniform;            /* all live lanes of the wave have stopped at one place */
    const sim_thread *waiting;  /* the first to come to the block's barrier */
    const sim_thread *returned; /* the first to return */
    /* A lane may reach its next shuffle before the others have read this one's values. */
    sim_parcel parcels[2][MAX_LANES];
} block_state;

uint64_t bit_of(int lane) {
    return uint64_t{1} << lane;
}

void arrange(int *items, int count, std::minstd_rand &random) {
    std::iota(items, items + count, 0);
    if (schedule == 1) {
        std::reverse(items, items + count);
    } else if (schedule > 1) {
        std::shuffle(items, items + count, random);
    }
}

void arrange_waves(int thread_count) {
    std::minstd_rand random(schedule);
    grid_state.wave_count = (thread_count + sim_wave_size - 1) / sim_wave_size;
    int numbers[MAX_THREADS / 32];
    arrange(numbers, grid_state.wave_count, random);
    for (int i = 0; i < grid_state.wave_count; i++) {
        wave &each = grid_state.waves[i];
        const int first = numbers[i] * sim_wave_size;
        each.lanes = &threads[first];
        each.count = std::min(sim_wave_size, thread_count - first);
        each.present = SIM_WHOLE_WAVE >> (MAX_LANES - each.count);
        each.linked = 0;
        arrange(each.order, each.count, random);
        for (int lane = 0; lane < each.count; lane++) {
            const unsigned flat = first + lane;
            threads[flat].index = {flat % blockDim.x, flat / blockDim.x % blockDim.y,
                                   flat / blockDim.x / blockDim.y};
            threads[flat].wave = numbers[i];
            threads[flat].lane = lane;
        }
    }
}

sim_thread *run(sim_thread *thread) {
    sim_running = thread;
    threadIdx = thread->index;
    return thread;
}

sim_thread *start_round(wave &turn, uint64_t lanes) {
    if (lanes != turn.linked) {
        turn.linked = lanes;
        turn.first = nullptr;
        for (int i = turn.count - 1; i >= 0; i--) {
            if (lanes & bit_of(turn.order[i])) {
                turn.lanes[turn.order[i]].next = turn.first;
                turn.first = &turn.lanes[turn.order[i]];
            }
        }
    }
    block_state.running = &turn;
    block_state.is_uniform = lanes == turn.live;
    sim_lanes = lanes;
    sim_wave_stop = 0;
    sim_time.round++;
    return run(turn.first);
}

/* The first wave from `turn` on that has live lanes; NULL if there is none. */
sim_thread *start_wave(wave *turn) {
    for (; turn < grid_state.waves + grid_state.wave_count; turn++) {
        if (turn->live != 0) {
            return start_round(*turn, turn->live);
        }
    }
    return nullptr;
}

sim_thread *start_all_waves() {
    block_state.waiting = nullptr;
    sim_time.barrier = sim_time.round + 1;
    return start_wave(grid_state.waves);
}

void describe(char (&text)[200], const sim_thread *thread) {
    const int used = snprintf(text, sizeof text, "thread %d ", int(thread - threads));
    char mask[40] = "";
    if (!sim_takes_any_lane(thread->mask)) {
        snprintf(mask, sizeof mask, " with the mask 0x%llx", (unsigned long long)thread->mask);
    }
    if (thread->kind == SIM_END) {
        snprintf(text + used, sizeof text - used, "has returned");
    } else {
        snprintf(text + used, sizeof text - used, "is at the %s at %s:%d%s",
                 thread->kind == SIM_BARRIER ? "barrier" : "shuffle", sim_file_name(thread->site),
                 thread->site.line, mask);
    }
}

[[noreturn]] void report_divergence(const sim_thread *first, const sim_thread *other) {
    char one[200], two[200];
    describe(one, first);
    describe(two, other);
    const bool in_shuffle = first->kind == SIM_SHUFFLE || other->kind == SIM_SHUFFLE;
    sim_fault("only some threads reach a %s: %s, but %s", in_shuffle ? "shuffle" : "barrier", one,
              two);
}

bool are_together(const sim_thread *one, const sim_thread *other) {
    return sim_stop_code(one->kind, one->site) == sim_stop_code(other->kind, other->site);
}

/* The live lanes that wait at the same shuffle as `lead`. Lanes with a mask may meet from
 * different lines. */
uint64_t lanes_with(const wave &turn, const sim_thread *lead) {
    uint64_t found = 0;
    for (int lane = 0; lane < turn.count; lane++) {
        const sim_thread *other = &turn.lanes[lane];
        if (other->kind == SIM_SHUFFLE && other->mask == lead->mask &&
            (lead->mask != SIM_ACTIVE_LANES || are_together(lead, other))) {
            found |= bit_of(lane);
        }
    }
    return found;
}

/* Of a wave that has diverged: the lanes to go on next, or 0 if none is at a shuffle. A complete
 * mask goes first. Otherwise the earliest line does, since lanes in a branch or a loop come before
 * those that have left it. */
uint64_t choose_lanes(const wave &turn) {
    const sim_thread *earliest = nullptr, *blocked = nullptr;
    for (int i = 0; i < turn.count; i++) {
        const sim_thread *lead = &turn.lanes[turn.order[i]];
        if (lead->kind != SIM_SHUFFLE) {
            continue;
        }
        if (lead->mask == SIM_ACTIVE_LANES) {
            earliest = earliest && earliest->site.line <= lead->site.line ? earliest : lead;
        } else if (lanes_with(turn, lead) == (lead->mask & turn.live)) {
            return lead->mask & turn.live;
        } else {
            blocked = lead;
        }
    }
    if (earliest == nullptr && blocked != nullptr) {
        const uint64_t missing = blocked->mask & turn.live & ~lanes_with(turn, blocked);
        report_divergence(blocked, &turn.lanes[__builtin_ctzll(missing)]);
    }
    return earliest != nullptr ? lanes_with(turn, earliest) : 0;
}

/* The parcels of lanes that still wait are kept. Reading one of theirs gives poison. */
sim_thread *deliver(wave &turn, uint64_t lanes) {
    sim_parcel *sent = sim_parcels;
    sim_received = sent;
    sim_parcels = block_state.parcels[sent == block_state.parcels[0]];
    const uint64_t all = SIM_WHOLE_WAVE >> (MAX_LANES - sim_wave_size);
    for (uint64_t others = all & ~lanes; others != 0; others &= others - 1) {
        const int lane = __builtin_ctzll(others);
        sim_parcels[lane] = sent[lane];
        memset(&sent[lane], sim_poison(), sizeof *sent);
    }
    return start_round(turn, lanes);
}

/* The thread is at a barrier, or has returned. */
void arrive(const sim_thread *thread) {
    const sim_thread *&first = thread->kind == SIM_END ? block_state.returned : block_state.waiting;
    first = first != nullptr ? first : thread;
    if (!are_together(first, thread)) {
        report_divergence(first, thread);
    }
}

sim_thread *end_round(wave &turn) {
    const sim_thread *lead = turn.first;
    if (block_state.is_uniform && lead->kind == SIM_SHUFFLE) {
        return deliver(turn, turn.live);
    }
    if (block_state.is_uniform) {
        arrive(lead);
        turn.live = lead->kind == SIM_END ? 0 : turn.live;
    } else {
        for (const sim_thread *thread = lead; thread != nullptr; thread = thread->next) {
            if (!grid_state.rules.lets_threads_return && !are_together(lead, thread)) {
                report_divergence(lead, thread);
            }
            turn.live &= thread->kind == SIM_END ? ~bit_of(thread->lane) : SIM_WHOLE_WAVE;
        }
        if (const uint64_t lanes = choose_lanes(turn)) {
            return deliver(turn, lanes);
        }
        for (int i = 0; i < turn.count; i++) {
            arrive(&turn.lanes[turn.order[i]]);
        }
    }
    if (sim_thread *thread = start_wave(&turn + 1)) {
        return thread;
    }
    if (block_state.waiting != nullptr && block_state.returned != nullptr) {
        if (!grid_state.rules.lets_threads_return) {
            report_divergence(block_state.waiting, block_state.returned);
        }
        if (sim_absent.thread < 0) {
            sim_absent = {int(block_state.returned - threads), block_state.waiting->site};
        }
    }
    return block_state.waiting != nullptr ? start_all_waves() : &host;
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
        for (int i = 0; i < grid_state.wave_count; i++) {
            grid_state.waves[i].live = grid_state.waves[i].present;
        }
        block_state.shared_bytes = 0;
        block_state.returned = nullptr;
        sim_absent.thread = -1;
        sim_time.block = sim_time.round + 1;
        sim_parcels = block_state.parcels[0];
        fiber_switch(&host.context, &start_all_waves()->context);
        flat = (flat + step) % count;
    }
}

} // namespace

sim_thread *sim_advance() {
    const sim_thread *self = sim_running;
    const int code = sim_stop_code(self->kind, self->site);
    sim_wave_stop = sim_wave_stop == 0 ? code : sim_wave_stop;
    block_state.is_uniform &= code == sim_wave_stop && sim_takes_any_lane(self->mask);
    return self->next != nullptr ? run(self->next) : end_round(*block_state.running);
}

/* A huge number survives fmax, which drops a NaN; a NaN survives a product with 0. */
int sim_poison() {
    return schedule / 2 % 2 == 0 ? 0x7f : 0xff;
}

void sim_count_shared(size_t bytes) {
    block_state.shared_bytes += bytes;
    if (block_state.shared_bytes > grid_state.rules.shared_bytes) {
        grid_state.refused = true;
        sim_fault("too much shared memory");
    }
}

void sim_use_shared(uint64_t &owner, void *array, size_t bytes) {
    if (owner != sim_time.block) {
        owner = sim_time.block;
        memset(array, sim_poison(), bytes);
        sim_count_shared(bytes);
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

const char *sim_launch(dim3 grid, dim3 block, void (*body)(void *), void *closure,
                       sim_rules rules) {
    if (const char *refusal = check_limits(grid, block)) {
        return refusal;
    }
    gridDim = grid;
    blockDim = block;
    grid_state.body = body;
    grid_state.closure = closure;
    grid_state.rules = rules;
    const int thread_count = int(block.x * block.y * block.z);
    grid_state.refused = false;
    for (; threads_prepared < thread_count; threads_prepared++) {
        if (!fiber_prepare(&threads[threads_prepared].context, thread_main)) {
            return "out of memory for the threads' stacks";
        }
    }
    arrange_waves(thread_count);
    run_blocks();
    sim_running = nullptr;
    if (grid_state.refused) {
        fault[0] = '\0';
        static char refusal[100];
        snprintf(refusal, sizeof refusal,
                 "invalid launch: a block ends at %.4g KiB of shared memory",
                 double(rules.shared_bytes) / 1024);
        return refusal;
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
