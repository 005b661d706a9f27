/* What the dialect's headers call in its run time. `rowcert compile` links the two. */
#pragma once

#include "kernels/sim/grid.h"

#include <stddef.h>

struct CUstream_st;

/* The limits of an H100 at 32 lanes, and of an MI300X at 64. */
constexpr size_t sim_shared_limit(int lanes, bool is_raised) {
    return size_t(lanes == 64 ? 64 : is_raised ? 227 : 48) << 10;
}

constexpr size_t SIM_ARGUMENT_BYTES = 32764;
constexpr size_t SIM_ALIGNMENT = 256;

/* The numbers that both run times give these errors. */
enum { SIM_INVALID_VALUE = 1, SIM_NO_MEMORY = 2, SIM_INVALID_CONFIGURATION = 9 };

/* ---- Host code ---- */

/* A call of a kernel leaves its arguments in the room that this returns, for sim_start(). */
void *sim_prepare(void (*body)(void *arguments), int most_threads);
void sim_start(dim3 grid, dim3 block, size_t shared_bytes = 0, CUstream_st *stream = nullptr);

/* These return 0 or an error, which also becomes the last one. */
int sim_allow_shared(const void *kernel, int bytes);
int sim_allocate(void **pointer, size_t bytes);
int sim_release(void *pointer);

/* Ends the call of the plugin without a verdict, from host code or a kernel thread. Returns 0. */
int sim_cannot_run(const char *what, sim_site site);

int sim_last_error(bool clears);
const char *sim_error_text(int error);

/* ---- Kernel threads ---- */

int sim_lane();
void sim_barrier(sim_site site);

/* A barrier that returns for how many threads `holds` is true. */
int sim_count(bool holds, sim_site site);

sim_parcel sim_shuffle(sim_parcel value, int source, uint64_t mask, sim_site site);
uint64_t sim_ballot(bool holds, uint64_t mask, sim_site site);

/* The values of all the lanes that take part, until the caller's next stop. */
struct sim_gathered {
    const sim_parcel *parcels;
    uint64_t lanes;
};
sim_gathered sim_gather(sim_parcel value, uint64_t mask, sim_site site);

/* Checks an address that the caller goes on to update atomically. */
void sim_note_atomic(const volatile void *address, size_t bytes);

/* The place of a __shared__ variable, and that of all `extern` ones. */
void *sim_shared_place(const char *name, size_t bytes);
void *sim_dynamic_place();
