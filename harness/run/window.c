#include "harness/run/window.h"

#include <sys/mman.h>
#include <unistd.h>

bool window_create(window *shared) {
    *shared = (window){.file = memfd_create("rowcert", MFD_CLOEXEC)};
    return shared->file >= 0;
}

bool window_map(window *shared, size_t bytes) {
    if (bytes == shared->bytes) {
        return true;
    }
    if (shared->memory != NULL && munmap(shared->memory, shared->bytes) != 0) {
        return false;
    }
    void *memory =
        bytes > 0 ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, shared->file, 0) : NULL;
    shared->memory = memory != MAP_FAILED ? memory : NULL;
    shared->bytes = memory != MAP_FAILED ? bytes : 0;
    return memory != MAP_FAILED;
}

bool window_resize(window *shared, size_t bytes) {
    return ftruncate(shared->file, (off_t)bytes) == 0 && window_map(shared, bytes);
}

void window_destroy(window *shared) {
    window_map(shared, 0);
    if (shared->file >= 0) {
        close(shared->file);
    }
    shared->file = -1;
}
