#include "kernels/sim/fiber.h"

#include <sys/mman.h>

#if defined(ROWCERT_SANITIZE)
#include <sanitizer/asan_interface.h>
#endif

namespace {

constexpr size_t GUARD_BYTES = size_t{64} << 10; /* a whole page on every system */
constexpr size_t STACK_BYTES = size_t{128} << 10;

bool map_stack(fiber *self) {
    void *mapping = mmap(nullptr, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED) {
        return false;
    }
    if (mprotect(mapping, GUARD_BYTES, PROT_NONE) != 0) {
        munmap(mapping, GUARD_BYTES + STACK_BYTES);
        return false;
    }
    /* Stacks whose tops all fell in one cache set would evict each other at every switch. */
    static size_t mapped;
    self->stack_bytes = STACK_BYTES - mapped++ % 64 * 320;
    self->stack = static_cast<char *>(mapping) + GUARD_BYTES;
    self->mapping = mapping;
    return true;
}

} // namespace

bool fiber_prepare(fiber *self, void (*entry)(fiber_arrival)) {
    if (self->mapping == nullptr && !map_stack(self)) {
        return false;
    }
    char *bottom = static_cast<char *>(self->mapping) + GUARD_BYTES;
#if defined(ROWCERT_SANITIZE)
    /* A fiber that was abandoned in a fault leaves the red zones of its frames behind. */
    __asan_unpoison_memory_region(bottom, self->stack_bytes);
#endif
    self->resume_at =
        boost::context::detail::make_fcontext(bottom + self->stack_bytes, self->stack_bytes, entry);
    return true;
}
