/* The CPU executor behaves as a GPU may, and refuses what a GPU would. */
#include "kernels/parts/reduce.h"

#include <algorithm>
#include <numeric>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

#include "tests/kernels/cmocka_cxx.h"

namespace {

constexpr uint32_t ORDERS = 4; /* what rowcert tries */

template <typename Body> __global__ void call_kernel(Body body) {
    body();
}

/* Returns the launch's refusal or its fault. */
template <typename Body> const char *run(dim3 grid, dim3 block, Body body) {
    const char *refusal = launch(call_kernel<Body>, grid, block, body);
    return refusal != nullptr ? refusal : sim_wait();
}

void assert_says(const char *message, const char *part) {
    if (message == nullptr || strstr(message, part) == nullptr) {
        fail_msg("'%s' lacks '%s'", message != nullptr ? message : "(success)", part);
    }
}

int plain_order(void ** /*state*/) {
    sim_schedule(0);
    return 0;
}

std::vector<unsigned> visits(uint32_t order) {
    std::vector<unsigned> seen;
    sim_schedule(order);
    assert_null(run(dim3(3, 2, 2), dim3(25, 3, 2), [&] {
        const unsigned block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
        const unsigned thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
        assert_int_equal(thread, wave_index() * wave_size() + lane_index());
        seen.push_back(block * 150 + thread);
    }));
    return seen;
}

void every_order_runs_each_thread_once(void ** /*state*/) {
    std::vector<unsigned> ascending(size_t{12} * 150);
    std::iota(ascending.begin(), ascending.end(), 0);
    assert_true(visits(0) == ascending);
    assert_true(visits(1) == std::vector<unsigned>(ascending.rbegin(), ascending.rend()));
    for (uint32_t order = 2; order < 20; order++) {
        std::vector<unsigned> seen = visits(order);
        assert_true(seen == visits(order));
        assert_true(seen != visits(order + 1));
        std::sort(seen.begin(), seen.end());
        assert_true(seen == ascending);
    }
}

void shuffles_stay_within_the_wave(void ** /*state*/) {
    for (uint32_t order = 0; order < ORDERS; order++) {
        sim_schedule(order);
        assert_null(run(2, 256, [] {
            const int me = int(threadIdx.x), lanes = device_wave_size(), first = me / lanes * lanes;
            assert_int_equal(shuffle(me, 5), first + 5);
            assert_int_equal(shuffle(me, lanes + 1), first + 1);
            assert_int_equal(shuffle_xor(me, lanes / 2), me ^ lanes / 2);
            assert_int_equal(shuffle_down(me, 3), me + 3 < first + lanes ? me + 3 : me);
            assert_true(shuffle_xor(me + 0x1p-40, 1) == (me ^ 1) + 0x1p-40);
        }));
    }
}

void a_lane_that_is_not_there_gives_poison(void ** /*state*/) {
    assert_null(run(1, wave_size() + 2,
                    [] { assert_int_equal(shuffle(7, 2), wave_index() == 0 ? 7 : 0x7f7f7f7f); }));
}

void block_reductions_hold_in_every_order(void ** /*state*/) {
    for (uint32_t order = 0; order < ORDERS; order++) {
        sim_schedule(order);
        for (int threads = wave_size(); threads <= MAX_THREADS; threads += wave_size()) {
            assert_null(run(1, threads, [&] {
                assert_int_equal(block_sum(int(threadIdx.x)), threads * (threads - 1) / 2);
                assert_int_equal(block_sum(1), threads);
            }));
        }
    }
}

/* How many of the orders let `reader` see something other than what `writer` stored. */
int orders_that_misread(unsigned writer, unsigned reader, bool before_read, bool after_read) {
    int misread = 0;
    for (uint32_t order = 0; order < ORDERS; order++) {
        sim_schedule(order);
        assert_null(run(1, 256, [&] {
            SHARED(int, cell, 1);
            if (threadIdx.x == writer) {
                cell[0] = 1;
            }
            if (before_read) {
                __syncthreads();
            }
            misread += threadIdx.x == reader && cell[0] != 1;
            if (after_read) {
                __syncthreads();
            }
            if (threadIdx.x == writer) {
                cell[0] = before_read ? 2 : 1;
            }
        }));
    }
    return misread;
}

void a_missing_barrier_shows_between_any_two_threads(void ** /*state*/) {
    for (unsigned writer = 0; writer < 256; writer += 17) {
        for (unsigned reader = 1; reader < 256; reader += 34) {
            assert_int_equal(orders_that_misread(writer, reader, true, true), 0);
            assert_true(orders_that_misread(writer, reader, false, true) > 0);
            assert_true(orders_that_misread(writer, reader, true, false) > 0);
        }
    }
}

void a_shuffle_is_no_barrier_between_waves(void ** /*state*/) {
    assert_null(run(1, 2 * wave_size(), [] {
        SHARED(int, arrived, 2);
        arrived[wave_index()] = 1;
        shuffle(0, 0);
        assert_int_equal(arrived[1] == 1, wave_index() == 1);
    }));
}

void shared_memory_is_poisoned_for_each_block(void ** /*state*/) {
    for (uint32_t order = 0; order < ORDERS; order++) {
        sim_schedule(order);
        assert_null(run(3, 64, [&] {
            SHARED(float, cells, 64);
            assert_true(order < 2 ? cells[threadIdx.x] > 1e38F : is_nan(cells[threadIdx.x]));
            cells[threadIdx.x] = 0;
        }));
    }
}

void divergence_is_reported_and_survived(void ** /*state*/) {
    for (uint32_t order = 0; order < ORDERS; order++) {
        sim_schedule(order);
        for (const unsigned reaching : {1U, 64U, 127U}) {
            const char *fault = run(2, 128, [&] {
                if (threadIdx.x < reaching) {
                    __syncthreads();
                }
            });
            assert_says(fault, "only some threads reach a barrier");
            assert_says(fault, "test_executor.cpp:");
        }
        assert_says(run(1, 128,
                        [] {
                            if (wave_index() == 0) {
                                __syncthreads();
                                return;
                            }
                            __syncthreads();
                        }),
                    "only some threads reach a barrier");
        assert_says(run(1, 128,
                        [] {
                            if (threadIdx.x != 70) {
                                shuffle(0, 0);
                            }
                        }),
                    "only some threads reach a shuffle");
        assert_null(run(1, 128, [] { assert_int_equal(block_sum(1), 128); }));
    }
}

void a_fault_stops_later_launches_until_it_is_collected(void ** /*state*/) {
    alignas(PACKED_BYTES) static float values[8];
    const auto misaligned = [] { load_packed(values + 1); };
    int ran = 0;
    const auto count = [&] { ran += int(load_packed(values + 4).at[0] == 0); };
    assert_null(launch(call_kernel<decltype(misaligned)>, 1, 1, misaligned));
    assert_says(run(1, 1, count), "misaligned address");
    assert_int_equal(ran, 0);
    assert_null(run(1, 1, count));
    assert_int_equal(ran, 1);
}

void launch_limits_are_those_of_cuda(void ** /*state*/) {
    int ran = 0;
    const auto count = [&] { ran++; };
    for (const dim3 grid : {dim3(0), dim3(1, 65536), dim3(1, 1, 65536), dim3(0x80000000U)}) {
        assert_says(run(grid, 1, count), "invalid launch");
    }
    for (const dim3 block :
         {dim3(0), dim3(1025), dim3(32, 33), dim3(1, 1, 65), dim3(65536, 65536)}) {
        assert_says(run(1, block, count), "invalid launch");
    }
    assert_int_equal(ran, 0);
    assert_null(run(dim3(1, 65535), 1, count));
    assert_null(run(65536, 1, count));
    assert_null(run(1, 1024, count));
    assert_int_equal(ran, 65535 + 65536 + 1024);

    assert_null(run(2, 2, [] { SHARED(char, all, 48 << 10); }));
    assert_says(run(2, 2,
                    [] {
                        SHARED(char, all, 48 << 10);
                        SHARED(char, more, 1);
                    }),
                "48 KiB of shared memory");
    assert_null(sim_wait());
}

#if defined(ROWCERT_SANITIZE)
template <typename T> void write_shared(int index) {
    SHARED(T, cells, 8);
    *static_cast<volatile T *>(&cells[0] + index) = 0;
}

void sanitizers_see_an_overrun_of_shared_memory(void ** /*state*/) {
    for (const int index : {7, 8}) {
        const pid_t child = fork();
        if (child == 0) {
            close(STDERR_FILENO);
            run(1, 2, [&] { write_shared<float>(index); });
            _exit(0);
        }
        int status = 0;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status != 0, index == 8);
    }
}
#endif

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test_setup(every_order_runs_each_thread_once, plain_order),
        cmocka_unit_test_setup(shuffles_stay_within_the_wave, plain_order),
        cmocka_unit_test_setup(a_lane_that_is_not_there_gives_poison, plain_order),
        cmocka_unit_test_setup(block_reductions_hold_in_every_order, plain_order),
        cmocka_unit_test_setup(a_missing_barrier_shows_between_any_two_threads, plain_order),
        cmocka_unit_test_setup(a_shuffle_is_no_barrier_between_waves, plain_order),
        cmocka_unit_test_setup(shared_memory_is_poisoned_for_each_block, plain_order),
        cmocka_unit_test_setup(divergence_is_reported_and_survived, plain_order),
        cmocka_unit_test_setup(a_fault_stops_later_launches_until_it_is_collected, plain_order),
        cmocka_unit_test_setup(launch_limits_are_those_of_cuda, plain_order),
#if defined(ROWCERT_SANITIZE)
        cmocka_unit_test_setup(sanitizers_see_an_overrun_of_shared_memory, plain_order),
#endif
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
