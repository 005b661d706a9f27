/* Fibers that switch straight to one another, over Boost.Context, and keep ASan informed.
 *
 * Boost's fiber class can be dropped only by unwinding it and does not tell ASan of its switches,
 * so this uses the two functions beneath it.
 */
#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <stddef.h>

#if defined(ROWCERT_SANITIZE)
#include <sanitizer/common_interface_defs.h>
#endif

/* The processor mispredicts each return after a switch, so a switch is made in its caller. */
#define SIM_INLINE __attribute__((always_inline)) inline

/* A zeroed fiber stands for the thread's own stack. */
struct fiber {
    boost::context::detail::fcontext_t resume_at;
    const void *stack;
    size_t stack_bytes;
    void *mapping;
};

using fiber_arrival = boost::context::detail::transfer_t;

/* Starts `self` afresh, on its earlier stack if it has one. `entry` begins with fiber_arrive() and
 * never returns. False if memory is short. */
bool fiber_prepare(fiber *self, void (*entry)(fiber_arrival));

SIM_INLINE void fiber_arrive(fiber_arrival arrival, [[maybe_unused]] void *asan_frames) {
    fiber *from = static_cast<fiber *>(arrival.data);
    from->resume_at = arrival.fctx;
#if defined(ROWCERT_SANITIZE)
    __sanitizer_finish_switch_fiber(asan_frames, &from->stack, &from->stack_bytes);
#endif
}

SIM_INLINE void fiber_switch(fiber *self, fiber *next) {
    if (next == self) {
        return;
    }
    void *asan_frames = nullptr;
#if defined(ROWCERT_SANITIZE)
    __sanitizer_start_switch_fiber(&asan_frames, next->stack, next->stack_bytes);
#endif
    const fiber_arrival arrival = boost::context::detail::jump_fcontext(next->resume_at, self);
    fiber_arrive(arrival, asan_frames);
}
