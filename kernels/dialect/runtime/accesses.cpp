/* Every load and store of a kernel's source comes here first. The compiler makes the calls for
 * -fsanitize=thread,alignment,object-size, and these functions stand in for the sanitizers' own. */
#include "kernels/dialect/runtime/checks.h"

#include <algorithm>
#include <stdlib.h>
#include <string.h>
#include <vector>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's and the compiler's names. */
extern "C" __attribute__((visibility("hidden"))) const char __ehdr_start[], _end[];

namespace {

struct region {
    uintptr_t start;
    size_t bytes;

    bool holds(const memory_access &now) const {
        return now.address - start < bytes && now.bytes <= bytes - (now.address - start);
    }
};

std::vector<region> allocations;
region last_used; /* one of them, or empty */
const rowcert_call *judged_call;
region scratch;

region region_of(const void *start, size_t bytes) {
    return {reinterpret_cast<uintptr_t>(start), bytes};
}

size_t element_bytes(const rowcert_tensor &tensor) {
    const long bits = strtol(tensor.dtype + strcspn(tensor.dtype, "123456789"), nullptr, 10);
    return bits >= 8 ? bits / 8 : 1; /* bool, e4m3 and e5m2 have one */
}

/* The gaps between rows belong to no tensor. */
bool is_element(const rowcert_tensor &tensor, uintptr_t address) {
    uint64_t left = (address - reinterpret_cast<uintptr_t>(tensor.data)) / element_bytes(tensor);
    std::vector<std::pair<int64_t, int64_t>> axes;
    for (int64_t axis = 0; axis < tensor.rank; axis++) {
        axes.emplace_back(tensor.strides[axis], tensor.shape[axis]);
    }
    std::sort(axes.rbegin(), axes.rend());
    for (const auto &[stride, size] : axes) {
        if (size == 0) {
            return false;
        }
        left -= stride > 0 ? std::min<uint64_t>(left / stride, size - 1) * stride : 0;
    }
    return left == 0;
}

void check_tensors(const memory_access &now) {
    const rowcert_tensor *first = judged_call->tensors, *end = first + judged_call->tensor_count;
    const rowcert_tensor *nearest = first;
    const auto distance = [&](const rowcert_tensor *tensor) {
        return now.address + SIM_ALIGNMENT - reinterpret_cast<uintptr_t>(tensor->data);
    };
    for (const rowcert_tensor *tensor = first; tensor < end; tensor++) {
        if (is_element(*tensor, now.address) && is_element(*tensor, now.address + now.bytes - 1)) {
            return;
        }
        nearest = distance(tensor) < distance(nearest) ? tensor : nearest;
    }
    if (!scratch.holds(now)) {
        sim_fault(
            "thread %d %s %zu bytes from byte %td of %s, which are not all its elements, at %s",
            running_thread(), ACCESS_VERBS[now.kind], now.bytes,
            ptrdiff_t(distance(nearest) - SIM_ALIGNMENT), nearest->name, source_line(now.code));
    }
}

__attribute__((noinline)) void check_device_memory(const memory_access &now) {
    const auto found = std::find_if(allocations.begin(), allocations.end(),
                                    [&](const region &each) { return each.holds(now); });
    if (found == allocations.end()) {
        sim_fault(
            "an access out of bounds: thread %d %s %zu bytes that are not the device's, at %s",
            running_thread(), ACCESS_VERBS[now.kind], now.bytes, source_line(now.code));
    }
    const uint32_t check = now.kind == READ ? ROWCERT_CHECK_READS : ROWCERT_CHECK_WRITES;
    const auto is_in_it = [&](const rowcert_tensor &tensor) {
        return reinterpret_cast<uintptr_t>(tensor.data) - found->start < found->bytes;
    };
    if (asked_checks == 0) {
        last_used = *found;
    } else if ((asked_checks & check) &&
               std::any_of(judged_call->tensors, judged_call->tensors + judged_call->tensor_count,
                           is_in_it)) {
        check_tensors(now);
    }
}

SIM_INLINE void check(const volatile void *address, size_t bytes, access_kind kind,
                      const void *code) {
    const memory_access now = {reinterpret_cast<uintptr_t>(address), bytes, kind, code};
    if (last_used.holds(now) || sim_running == nullptr) {
        return;
    }
    if (now.address - shared_range < SHARED_RANGE_BYTES) {
        shared_check(now);
    } else if (!region_of(sim_running->context.stack, sim_running->context.stack_bytes)
                    .holds(now) &&
               !region_of(__ehdr_start, _end - __ehdr_start).holds(now) && bytes > 0) {
        check_device_memory(now);
    }
}

/* The lanes of an AMD card go in step, and code may rely on that through volatile shared memory.
 * Such a stop counts as earlier than any line, and in the order of the code. */
void keep_step(const volatile void *address, const void *code) {
    if (sim_wave_size == 64 && sim_running != nullptr &&
        reinterpret_cast<uintptr_t>(address) - shared_range < SHARED_RANGE_BYTES) {
        sim_gather({}, SIM_ACTIVE_LANES, {"", int(static_cast<const char *>(code) - _end)});
    }
}

} // namespace

void accesses_belong_to(const rowcert_call *call, size_t scratch_bytes) {
    judged_call = call;
    scratch = region_of(call->scratch, scratch_bytes);
    last_used = {};
}

int sim_allocate(void **pointer, size_t bytes) {
    if (posix_memalign(pointer, SIM_ALIGNMENT, bytes) != 0) {
        return fail_call(SIM_NO_MEMORY, "out of memory");
    }
    allocations.push_back(region_of(*pointer, bytes));
    return 0;
}

int sim_release(void *pointer) {
    const auto found =
        std::find_if(allocations.begin(), allocations.end(), [&](const region &each) {
            return each.start == reinterpret_cast<uintptr_t>(pointer);
        });
    if (found == allocations.end()) {
        return pointer == nullptr ? 0
                                  : fail_call(SIM_INVALID_VALUE, "freeing what was not allocated");
    }
    allocations.erase(found);
    last_used = {};
    free(pointer);
    return 0;
}

#define CALLER __builtin_return_address(0)

void sim_note_atomic(const volatile void *address, size_t bytes) {
    if (sim_running != nullptr && reinterpret_cast<uintptr_t>(address) % bytes != 0) {
        sim_fault("misaligned address in an atomic update at %s", source_line(CALLER));
    }
    check(address, bytes, ATOMIC, CALLER);
}

#define HOOKS_OF(name, kind, bytes)                                                                \
    void __tsan_##name##bytes(void *address) {                                                     \
        check(address, bytes, kind, CALLER);                                                       \
    }                                                                                              \
    void __tsan_unaligned_##name##bytes(void *address) {                                           \
        check(address, bytes, kind, CALLER);                                                       \
    }                                                                                              \
    void __tsan_volatile_##name##bytes(void *address) {                                            \
        keep_step(address, CALLER);                                                                \
        check(address, bytes, kind, CALLER);                                                       \
    }
#define HOOKS(name, kind)                                                                          \
    HOOKS_OF(name, kind, 1)                                                                        \
    HOOKS_OF(name, kind, 2)                                                                        \
    HOOKS_OF(name, kind, 4)                                                                        \
    HOOKS_OF(name, kind, 8)                                                                        \
    HOOKS_OF(name, kind, 16)                                                                       \
    void __tsan_##name##_range(void *address, size_t bytes) {                                      \
        check(address, bytes, kind, CALLER);                                                       \
    }

extern "C" {

HOOKS(read, READ)
HOOKS(write, WRITE)

void *__tsan_memmove(void *to, const void *from, size_t bytes) {
    check(from, bytes, READ, CALLER);
    check(to, bytes, WRITE, CALLER);
    return memmove(to, from, bytes);
}

__attribute__((alias("__tsan_memmove"))) void *__tsan_memcpy(void *, const void *, size_t);

void *__tsan_memset(void *to, int byte, size_t bytes) {
    check(to, bytes, WRITE, CALLER);
    return memset(to, byte, bytes);
}

struct type_mismatch {
    const char *file;
    uint32_t line, column;
    const void *type;
    unsigned char log_alignment;
};

void __ubsan_handle_type_mismatch_v1(const type_mismatch *what, void *address) {
    const uintptr_t place = reinterpret_cast<uintptr_t>(address);
    if (sim_running != nullptr && place % (uintptr_t{1} << what->log_alignment) == 0) {
        sim_fault("an access out of bounds: thread %d goes beyond an array of its own, at %s",
                  running_thread(), source_line(CALLER));
    }
    if (sim_running != nullptr) {
        sim_fault(
            "misaligned address: thread %d uses one that ends in 0x%02x for a wider type, at %s",
            running_thread(), unsigned(place % 256), source_line(CALLER));
    }
}
}
/* NOLINTEND(bugprone-reserved-identifier) */
