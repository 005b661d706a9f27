/* Atomic updates, and loads and stores with a hint for the cache. */
#pragma once

#include "kernels/dialect/language.h"

/* The operand takes the type of the address. */
template <typename T> using sim_operand = std::remove_volatile_t<T>;

/* Not instrumented, since it would count as a plain read and a plain write. */
__attribute__((no_sanitize_thread, noinline)) inline void
sim_copy_unseen(volatile void *to, const volatile void *from, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) {
        static_cast<volatile char *>(to)[i] = static_cast<const volatile char *>(from)[i];
    }
}

template <typename T, typename Change>
SIM_FOR_CALLER sim_operand<T> sim_update(T *address, Change change) {
    sim_operand<T> old;
    sim_note_atomic(address, sizeof old);
    sim_copy_unseen(&old, address, sizeof old);
    const sim_operand<T> fresh = change(old);
    sim_copy_unseen(address, &fresh, sizeof old);
    return old;
}

#define SIM_ATOMIC(name, fresh)                                                                    \
    template <typename T> SIM_FOR_CALLER auto name(T *address, sim_operand<T> given) {             \
        return sim_update(address, [&]([[maybe_unused]] sim_operand<T> old) { return fresh; });    \
    }                                                                                              \
    template <typename T> SIM_FOR_CALLER auto name##_block(T *address, sim_operand<T> given) {     \
        return name(address, given);                                                               \
    }
SIM_ATOMIC(atomicAdd, (old + given))
SIM_ATOMIC(unsafeAtomicAdd, (old + given))
SIM_ATOMIC(atomicSub, (old - given))
SIM_ATOMIC(atomicExch, given)
SIM_ATOMIC(atomicMin, (given < old ? given : old))
SIM_ATOMIC(atomicMax, (given > old ? given : old))
SIM_ATOMIC(atomicInc, (old >= given ? 0 : old + 1))
SIM_ATOMIC(atomicDec, (old == 0 || old > given ? given : old - 1))
SIM_ATOMIC(atomicAnd, (old & given))
SIM_ATOMIC(atomicOr, (old | given))
SIM_ATOMIC(atomicXor, (old ^ given))
#undef SIM_ATOMIC

template <typename T>
SIM_FOR_CALLER auto atomicCAS(T *address, sim_operand<T> expected, sim_operand<T> given) {
    return sim_update(address, [&](sim_operand<T> old) {
        return __builtin_memcmp(&old, &expected, sizeof old) == 0 ? given : old;
    });
}

/* NOLINTBEGIN(bugprone-reserved-identifier): these are the dialect's names. */
template <typename T> SIM_FOR_CALLER T __ldg(const T *address) {
    return *address;
}

template <typename T> SIM_FOR_CALLER void __stwb(T *address, sim_operand<T> value) {
    *address = value;
}

#define __ldca __ldg
#define __ldcg __ldg
#define __ldcs __ldg
#define __ldcv __ldg
#define __ldlu __ldg
#define __stcg __stwb
#define __stcs __stwb
#define __stwt __stwb
/* NOLINTEND(bugprone-reserved-identifier) */
