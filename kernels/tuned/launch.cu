#include "kernels/tuned/launch.cuh"

const char rowcert_not_served[] = "the tuned kernels do not serve these sizes or this alignment";

namespace tuned {

#if TUNED_KNOWS_CLUSTERS
/* Shows which of the build's code the device gets. Code for older cards reaches it as PTX. */
static __global__ void sample() {}

int most_blocks() {
    cudaFuncAttributes built;
    if (cudaFuncGetAttributes(&built, sample) != cudaSuccess) {
        (void)cudaGetLastError(); /* the launch will fail, and say why */
        return 1;
    }
    return built.ptxVersion == 90 && built.binaryVersion == 90 ? MOST_BLOCKS : 1;
}
#else
int most_blocks() {
    return 1;
}
#endif

} // namespace tuned
