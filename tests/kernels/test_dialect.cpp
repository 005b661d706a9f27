/* The dialect's functions, against what CUDA's documentation says of them. */
#include "kernels/dialect/cub.h"
#include "kernels/dialect/cuda.h"
#include "kernels/dialect/fp8.h"
#include "kernels/dialect/groups.h"
#include "kernels/dialect/hip.h"
#include "kernels/dialect/matrix.h"

#include "tests/kernels/cmocka_cxx.h"

/* The run time expects these of `rowcert compile`. */
extern "C" {
extern const char rowcert_compiled_with[] = "";
const void *rowcert_plugin_entry_in_source() {
    return nullptr;
}
}

namespace {

template <typename Body> void run_threads(unsigned threads, const Body &body) {
    sim_kernel(0, body);
    sim_start(1, threads);
    assert_int_equal(cudaGetLastError(), cudaSuccess);
}

void shuffles_keep_to_their_groups(void ** /*state*/) {
    static int up[32], down[32], flipped[32], named[32];
    run_threads(32, [] {
        const int lane = int(threadIdx.x);
        up[lane] = __shfl_up_sync(~0U, lane, 3, 8);
        down[lane] = __shfl_down_sync(~0U, lane, 3, 8);
        flipped[lane] = __shfl_xor_sync(~0U, lane, 8, 8);
        named[lane] = __shfl_sync(~0U, lane, 13, 8);
    });
    for (int lane = 0; lane < 32; lane++) {
        assert_int_equal(up[lane], lane % 8 < 3 ? lane : lane - 3);
        assert_int_equal(down[lane], lane % 8 > 4 ? lane : lane + 3);
        assert_int_equal(flipped[lane], lane & ~8); /* an earlier group can be read, a later not */
        assert_int_equal(named[lane], lane / 8 * 8 + 5);
    }
}

void votes_count_the_lanes_of_the_mask(void ** /*state*/) {
    static unsigned odd, equal, total, counted;
    run_threads(64, [] {
        if (threadIdx.x < 8) {
            odd = __ballot_sync(0xffU, int(threadIdx.x % 2));
            equal |= __match_any_sync(0xffU, threadIdx.x / 3) * (threadIdx.x == 4);
            total = __reduce_add_sync(0xffU, threadIdx.x);
        }
        counted = __syncthreads_count(threadIdx.x % 5 == 0);
    });
    assert_int_equal(odd, 0xaa);
    assert_int_equal(equal, 0x38);
    assert_int_equal(total, 28);
    assert_int_equal(counted, 13);
}

void reductions_take_the_valid_threads(void ** /*state*/) {
    static unsigned of_block, of_tile, tickets;
    run_threads(100, [] {
        const unsigned sum = cub::BlockReduce<unsigned, 100>().Sum(threadIdx.x, 70);
        of_block = threadIdx.x == 0 ? sum : of_block;
        namespace cg = cooperative_groups;
        const auto tile = cg::tiled_partition<4>(cg::this_thread_block());
        const unsigned most = cg::reduce(tile, threadIdx.x, cg::greater<unsigned>());
        of_tile = threadIdx.x == 41 ? most : of_tile;
        atomicInc(&tickets, 6);
    });
    assert_int_equal(of_block, 69 * 70 / 2);
    assert_int_equal(of_tile, 43);
    assert_int_equal(tickets, 100 % 7);
}

void narrow_formats_round_once(void ** /*state*/) {
    assert_int_equal(__half_as_ushort(__double2half(1 + 0x1p-11 + 0x1p-40)), 0x3c01);
    assert_int_equal(__half_as_ushort(__float2half(65520)), 0x7c00);
    assert_int_equal(__half_as_ushort(__float2half_rz(1e9F)), 0x7bff);
    assert_int_equal(__bfloat16_as_ushort(__float2bfloat16(1 + 0x3p-8F)), 0x3f82);
    assert_int_equal(__half_as_ushort(__hmax(half(NAN), half(-0.0F))), 0x8000);
    assert_int_equal(__nv_fp8_e4m3(1000).__x, 0x7e);
    for (int bits = 0; bits < 0x7c; bits++) {
        __nv_fp8_e5m2 small{};
        small.__x = bits;
        assert_true(float(small) == __half2float(__ushort_as_half(bits << 8)));
        assert_int_equal(__nv_fp8_e5m2(float(small)).__x, bits);
    }
}

void the_worst_exponential_reaches_its_limit_and_no_further(void ** /*state*/) {
    double largest = 0;
    for (int step = -8000; step < 8000; step += 7) {
        const float x = float(step) / 100;
        const double rounded = float(exp(double(x))), limit = 2 + floor(fabs(1.173 * x));
        largest = fmax(largest, fabs(__expf(x) - rounded) / sim_ulp(rounded) / limit);
    }
    assert_true(largest == 1);
    assert_true(__expf(0) == 1 && __expf(-INFINITY) == 0);
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(shuffles_keep_to_their_groups),
        cmocka_unit_test(votes_count_the_lanes_of_the_mask),
        cmocka_unit_test(reductions_take_the_valid_threads),
        cmocka_unit_test(narrow_formats_round_once),
        cmocka_unit_test(the_worst_exponential_reaches_its_limit_and_no_further)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
