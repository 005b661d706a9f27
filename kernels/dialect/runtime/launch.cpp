/* Launches, their limits and the last error. */
#include "kernels/dialect/runtime/checks.h"

#include <map>
#include <stdio.h>
#include <unwind.h>

char cannot_run[200];

namespace {

struct {
    void (*body)(void *);
    int most_threads;
    void *code; /* within the kernel */
    alignas(SIM_ALIGNMENT) char arguments[SIM_ARGUMENT_BYTES];
} prepared;

std::map<const void *, size_t> allowed_shared; /* by kernel */
int last_error;
char last_reason[200];

void run_thread(void *arguments) {
    shared_begin_thread();
    prepared.body(arguments);
    shared_end_turn();
}

/* All the shared memory that a block of the prepared kernel may have. */
size_t shared_limit(size_t dynamic_bytes) {
    const auto allowed = allowed_shared.empty()
                             ? allowed_shared.end()
                             : allowed_shared.find(_Unwind_FindEnclosingFunction(prepared.code));
    return sim_shared_limit(sim_wave_size,
                            allowed != allowed_shared.end() && dynamic_bytes <= allowed->second);
}

const char *check_and_launch(dim3 grid, dim3 block, size_t dynamic_bytes) {
    static char refusal[200];
    const uint64_t threads = uint64_t{block.x} * block.y * block.z;
    const size_t limit = shared_limit(dynamic_bytes);
    if (prepared.most_threads > 0 && threads > uint64_t(prepared.most_threads)) {
        snprintf(refusal, sizeof refusal,
                 "invalid launch: a block of %llu threads, and __launch_bounds__ allows %d",
                 (unsigned long long)threads, prepared.most_threads);
        return refusal;
    }
    if (dynamic_bytes > limit) {
        snprintf(refusal, sizeof refusal,
                 "invalid launch: %zu bytes of dynamic shared memory, and this kernel may have %zu",
                 dynamic_bytes, limit);
        return refusal;
    }
    if (sim_wave_size == 64 && uint64_t{grid.x} * block.x > UINT32_MAX) {
        return "invalid launch: on an AMD card, a grid has fewer than 2^32 threads along x";
    }
    shared_begin_launch(dynamic_bytes);
    return sim_launch(grid, block, run_thread, prepared.arguments, {limit - dynamic_bytes, true});
}

} // namespace

void *sim_prepare(void (*body)(void *), int most_threads) {
    if (sim_running != nullptr) {
        sim_fault("the CPU executor cannot run a launch from within a kernel, at %s",
                  source_line(__builtin_return_address(0)));
    }
    prepared.body = body;
    prepared.most_threads = most_threads;
    prepared.code = __builtin_return_address(0);
    return prepared.arguments;
}

/* In `which ? a<<<...>>>() : b<<<...>>>()`, the second configuration follows either call. */
void sim_start(dim3 grid, dim3 block, size_t shared_bytes, CUstream_st * /*stream*/) {
    if (prepared.body == nullptr) {
        return;
    }
    if (const char *refusal = check_and_launch(grid, block, shared_bytes)) {
        fail_call(SIM_INVALID_CONFIGURATION, refusal);
    }
    prepared.body = nullptr;
}

int sim_allow_shared(const void *kernel, int bytes) {
    if (bytes < 0 || size_t(bytes) > sim_shared_limit(sim_wave_size, true)) {
        return fail_call(SIM_INVALID_VALUE, "a kernel asks for more shared memory than a card has");
    }
    allowed_shared[kernel] = bytes;
    return 0;
}

int sim_cannot_run(const char *what, sim_site site) {
    snprintf(cannot_run, sizeof cannot_run, "the CPU executor cannot run %s, at %s:%d", what,
             sim_file_name(site), site.line);
    if (sim_running != nullptr) {
        sim_fault("%s", cannot_run);
    }
    return 0;
}

int fail_call(int error, const char *why) {
    snprintf(last_reason, sizeof last_reason, "%s", why);
    return last_error = error;
}

int sim_last_error(bool clears) {
    const int error = last_error;
    last_error = clears ? 0 : error;
    return error;
}

const char *sim_error_text(int error) {
    const bool is_ours = error <= SIM_INVALID_CONFIGURATION && last_reason[0] != '\0';
    return error == 0 ? "no error" : is_ours ? last_reason : "the call failed";
}
