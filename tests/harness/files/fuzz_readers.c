/* A libFuzzer target for every reader. docs/files.md shows how to run it. */
#include "tests/harness/files/read_any.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    (void)read_any(bytes, size);
    return 0;
}
