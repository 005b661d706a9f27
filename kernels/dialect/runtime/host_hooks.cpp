/* The other calls that -fsanitize=thread makes. They come from host code, and check nothing. */
#include <stdint.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the compiler's names. */
#define FETCH(bits, name)                                                                          \
    uint##bits##_t __tsan_atomic##bits##_fetch_##name(uint##bits##_t *at, uint##bits##_t value) {  \
        return __atomic_fetch_##name(at, value, __ATOMIC_SEQ_CST);                                 \
    }
#define COMPARE(bits, name)                                                                        \
    int __tsan_atomic##bits##_compare_exchange_##name(uint##bits##_t *at, uint##bits##_t *old,     \
                                                      uint##bits##_t value) {                      \
        return __atomic_compare_exchange_n(at, old, value, false, __ATOMIC_SEQ_CST,                \
                                           __ATOMIC_SEQ_CST);                                      \
    }
#define ATOMICS(bits, T)                                                                           \
    T __tsan_atomic##bits##_load(const T *at) {                                                    \
        return __atomic_load_n(at, __ATOMIC_SEQ_CST);                                              \
    }                                                                                              \
    void __tsan_atomic##bits##_store(T *at, T value) {                                             \
        __atomic_store_n(at, value, __ATOMIC_SEQ_CST);                                             \
    }                                                                                              \
    T __tsan_atomic##bits##_exchange(T *at, T value) {                                             \
        return __atomic_exchange_n(at, value, __ATOMIC_SEQ_CST);                                   \
    }                                                                                              \
    T __tsan_atomic##bits##_compare_exchange_val(T *at, T old, T value) {                          \
        return __sync_val_compare_and_swap(at, old, value);                                        \
    }                                                                                              \
    COMPARE(bits, strong)                                                                          \
    COMPARE(bits, weak)                                                                            \
    FETCH(bits, add)                                                                               \
    FETCH(bits, sub)                                                                               \
    FETCH(bits, and)                                                                               \
    FETCH(bits, or)                                                                                \
    FETCH(bits, xor)

extern "C" {

ATOMICS(8, uint8_t)
ATOMICS(16, uint16_t)
ATOMICS(32, uint32_t)
ATOMICS(64, uint64_t)

void __tsan_atomic_thread_fence() {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

void __tsan_atomic_signal_fence() {}
void __tsan_init() {}
void __tsan_func_entry() {}
void __tsan_func_exit() {}
void __tsan_vptr_read() {}
void __tsan_vptr_update() {}
void __ubsan_handle_alignment_assumption() {}
}
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */
