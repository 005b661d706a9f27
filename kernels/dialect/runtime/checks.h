/* What the files of the run time share. The compiler calls accesses.cpp before each load and store
 * of a kernel's source, and that hands those of shared memory to shared.cpp. */
#pragma once

#include "kernels/dialect/calls.h"
#include "kernels/sim/executor.h"

#include <rowcert/plugin.h>

enum access_kind : uint8_t { READ, WRITE, ATOMIC };

struct memory_access {
    uintptr_t address;
    size_t bytes;
    access_kind kind;
    const void *code; /* the return address of the call that told of it */
};

constexpr const char *ACCESS_VERBS[] = {"reads", "writes", "atomically updates"};

/* The ROWCERT_CHECK_ bits that came with the order. */
extern uint32_t asked_checks;

inline int running_thread() {
    return sim_running->wave * sim_wave_size + sim_running->lane;
}

/* "FILE:LINE" of the user's source. It lasts as long as the process. */
const char *source_line(const void *code);

/* The launch whose tensors ROWCERT_CHECK_TENSORS holds accesses to. */
void accesses_belong_to(const rowcert_call *call, size_t scratch_bytes);

/* Shared variables lie far apart in one range of addresses. */
constexpr size_t SHARED_RANGE_BYTES = size_t{1} << 31;
extern uintptr_t shared_range;

void shared_begin_launch(size_t dynamic_bytes);
void shared_begin_thread();
void shared_check(const memory_access &now);

/* Before a thread stops. */
void shared_end_turn();

/* What sim_cannot_run() last said; empty for nothing. */
extern char cannot_run[200];

/* Makes `error` the last one, and returns it. */
int fail_call(int error, const char *why);
