/* Benchmarks on a made-up device whose clock counts launches, so that no real time is asserted. */
#include "harness/bench/measure.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { CACHE_BYTES = 1 << 16, MOST_REMEMBERED = 4096 };
static const double KERNEL_SECONDS = 3e-6, READ_SECONDS = 2e-6;

static struct {
    double clock;
    bool timing;
    size_t samples, slow_sample; /* that one takes a second longer */
    bool clock_stands, refuses_when_timed;
    int64_t wrong_row;
    size_t launches; /* while timed */
    const void *inputs[MOST_REMEMBERED];
    size_t blank_rows, read_bytes, allocations;
} world;

static const char *open_device(int index, rowcert_device_info *info) {
    (void)index;
    *info = (rowcert_device_info){.name = "made up", .cache_bytes = CACHE_BYTES};
    return NULL;
}

static const char *allocate(void **pointer, size_t bytes) {
    world.allocations++;
    if (posix_memalign(pointer, 256, bytes) != 0) {
        return "out of memory";
    }
    memset(*pointer, 0, bytes);
    return NULL;
}

static const char *release(void *pointer) {
    world.allocations--;
    free(pointer);
    return NULL;
}

static const char *copy(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
    return NULL;
}

static const char *wait_for_nothing(void) {
    return NULL;
}

static const char *timer_start(void) {
    world.clock = 0;
    world.timing = true;
    return NULL;
}

static const char *timer_stop(double *seconds) {
    *seconds = world.clock_stands ? 0 : world.clock + (++world.samples == world.slow_sample);
    world.timing = false;
    return NULL;
}

static const char *stream(void *to, const void *from, size_t bytes) {
    assert_null(to);
    assert_non_null(from);
    world.read_bytes = bytes;
    world.clock += READ_SECONDS;
    return NULL;
}

static const char *argmax(const rowcert_call *call) {
    if (world.timing && world.refuses_when_timed) {
        return "tired";
    }
    for (int64_t row = 0; row < call->rows; row++) {
        const float *x = (const float *)call->x + row * call->stride;
        int64_t best = 0;
        for (int64_t i = 1; i < call->columns; i++) {
            best = x[i] > x[best] ? i : best;
        }
        world.blank_rows += x[0] == 0 && x[call->columns - 1] == 0;
        ((int64_t *)call->y)[row] = row == world.wrong_row ? (best + 1) % call->columns : best;
    }
    if (world.timing) {
        world.inputs[world.launches++ % MOST_REMEMBERED] = call->x;
    }
    world.clock += KERNEL_SECONDS;
    return NULL;
}

static measurement measure(bench_shape shape, size_t samples, bool has_stream) {
    static const rowcert_kernel kernel = {.name = "k",
                                          .op = "argmax",
                                          .dtype = "f32",
                                          .declares = "columns=2-9999",
                                          .launch = argmax};
    const rowcert_device device = {.open = open_device,
                                   .allocate = allocate,
                                   .release = release,
                                   .upload = copy,
                                   .download = copy,
                                   .wait = wait_for_nothing,
                                   .timer_start = timer_start,
                                   .timer_stop = timer_stop,
                                   .stream = has_stream ? stream : NULL};
    const rowcert_plugin plugin = {ROWCERT_PLUGIN_VERSION, "made up", &kernel, 1, &device, NULL};
    target *opened;
    reason why;
    measurement made;
    assert_int_equal(target_adopt(&opened, &plugin, &why), TARGET_READY);
    const device_kernel subject = {.device.owner = opened};
    assert_true(bench_measure(&made, &subject, &target_describe(opened)->kernels[0].claim, shape,
                              samples, &why));
    target_close(opened);
    assert_int_equal(world.allocations, 0);
    return made;
}

static int reset(void **state) {
    (void)state;
    memset(&world, 0, sizeof world);
    world.wrong_row = -1;
    return 0;
}

static void the_median_is_of_one_launch_and_ignores_an_outlier(void **state) {
    (void)state;
    world.slow_sample = 7; /* four warm up; the kernel and the read then take turns */
    const measurement made = measure((bench_shape){5, 0, 100}, 5, true);
    assert_int_equal(made.verdict, VERDICT_PASS);
    assert_float_equal(made.timing.kernel.median / KERNEL_SECONDS, 1, 1e-6);
    assert_true(made.timing.kernel.most > 1000 * KERNEL_SECONDS);
    assert_float_equal(made.timing.plain.median / READ_SECONDS, 1, 1e-6);
    assert_int_equal(made.timing.yardstick, YARDSTICK_READ);
    assert_int_equal(made.timing.kernel.bytes, 5 * (100 * sizeof(float) + sizeof(int64_t)));
    assert_int_equal(made.timing.plain.bytes, sizeof(float) * 5 * 100);
    assert_int_equal(world.read_bytes, made.timing.plain.bytes);
}

static void inputs_rotate_past_the_cache(void **state) {
    (void)state;
    const size_t input_bytes = sizeof(float) * 2 * 1024;
    const measurement made = measure((bench_shape){2, 0, 1024}, 3, true);
    assert_false(made.timing.cached);
    size_t again = 2;
    while (again < world.launches && world.inputs[again] != world.inputs[1]) {
        again++;
    }
    assert_in_range(again, 2, world.launches - 1);
    assert_int_equal((again - 1) * input_bytes, 4 * CACHE_BYTES);
    assert_int_equal(world.blank_rows, 0);
}

static void inputs_that_stay_in_the_cache_are_marked(void **state) {
    (void)state;
    assert_true(measure((bench_shape){1, 0, 8}, 1, true).timing.cached);
}

static void every_row_beyond_the_first_tile_has_data(void **state) {
    (void)state;
    assert_int_equal(measure((bench_shape){75, 0, 9001}, 1, true).verdict, VERDICT_PASS);
    assert_int_equal(world.blank_rows, 0);
}

static void a_kernel_that_is_wrong_in_the_last_row_is_not_timed(void **state) {
    (void)state;
    world.wrong_row = 1000;
    const measurement made = measure((bench_shape){1001, 0, 9001}, 1, true);
    assert_int_equal(made.verdict, VERDICT_FAIL);
    assert_int_equal(world.samples, 0);
}

static void a_shape_that_is_not_claimed_is_not_run(void **state) {
    (void)state;
    const measurement made = measure((bench_shape){1, 0, 10000}, 1, true);
    assert_false(made.claimed);
    assert_int_equal(made.verdict, VERDICT_SKIPPED);
    assert_true(world.clock == 0);
}

static void a_device_without_a_plain_read_still_times_the_kernel(void **state) {
    (void)state;
    const measurement made = measure((bench_shape){5, 0, 100}, 2, false);
    assert_int_equal(made.verdict, VERDICT_PASS);
    assert_int_equal(made.timing.yardstick, YARDSTICK_NONE);
    assert_float_equal(made.timing.kernel.median / KERNEL_SECONDS, 1, 1e-6);
}

static void a_refusal_while_timed_is_a_failure(void **state) {
    (void)state;
    world.refuses_when_timed = true;
    const measurement made = measure((bench_shape){5, 0, 100}, 2, true);
    assert_int_equal(made.verdict, VERDICT_FAIL);
    assert_non_null(strstr(made.cause.text, "tired"));
}

static void a_timer_that_stands_still_gives_no_figure(void **state) {
    (void)state;
    world.clock_stands = true;
    const measurement made = measure((bench_shape){5, 0, 100}, 2, true);
    assert_int_equal(made.verdict, VERDICT_SKIPPED);
    assert_non_null(strstr(made.cause.text, "timer"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_median_is_of_one_launch_and_ignores_an_outlier, reset),
        cmocka_unit_test_setup(inputs_rotate_past_the_cache, reset),
        cmocka_unit_test_setup(inputs_that_stay_in_the_cache_are_marked, reset),
        cmocka_unit_test_setup(every_row_beyond_the_first_tile_has_data, reset),
        cmocka_unit_test_setup(a_kernel_that_is_wrong_in_the_last_row_is_not_timed, reset),
        cmocka_unit_test_setup(a_shape_that_is_not_claimed_is_not_run, reset),
        cmocka_unit_test_setup(a_device_without_a_plain_read_still_times_the_kernel, reset),
        cmocka_unit_test_setup(a_refusal_while_timed_is_a_failure, reset),
        cmocka_unit_test_setup(a_timer_that_stands_still_gives_no_figure, reset)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
