/* Seeded properties of the readers. */
#include "tests/harness/files/read_any.h"

#include "harness/files/scratch.h"

#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* The place in the file of an element of a row, worked out index by index. */
static uint32_t place_of(const stored_tensor *stored, int axis, uint64_t row, uint64_t column) {
    const shape *form = &stored->form;
    uint64_t index[SHAPE_MAX_RANK] = {0};
    for (int i = form->rank - 1; i >= 0; i--) {
        index[i] = i == axis ? column : row % form->extent[i];
        row /= i == axis ? 1 : form->extent[i];
    }
    uint64_t place = 0;
    for (int i = 0; i < form->rank; i++) {
        const int slowest = stored->fortran_order ? form->rank - 1 - i : i;
        place = place * form->extent[slowest] + index[slowest];
    }
    return (uint32_t)place;
}

/* Each element of the file holds its own place. Long axes make gaps too wide to read through. */
static void rows_come_from_the_right_places(void **state) {
    (void)state;
    enum { MOST = 1 << 17 };
    static uint32_t bits[MOST];
    reason why;
    FILE *file = scratch_open(&why);
    assert_non_null(file);
    for (uint32_t i = 0; i < MOST; i++) {
        assert_int_equal(fwrite(&i, sizeof i, 1, file), 1);
    }
    assert_true(scratch_flush(file, &why));
    unsigned short seed[3] = {3};
    for (int trial = 0; trial < 600; trial++) {
        stored_tensor stored = {
            .file = file, .type = element_of_format(FORMAT_F32), .fortran_order = trial % 2};
        for (long i = nrand48(seed) % 5; i >= 0; i--) {
            const uint64_t extent = 1 + nrand48(seed) % (nrand48(seed) % 4 == 0 ? 3000 : 4);
            if (extent * shape_count(&stored.form) <= MOST) {
                assert_true(shape_append(&stored.form, extent, &why));
            }
        }
        const int axis = (int)(nrand48(seed) % (stored.form.rank + 1)) - 1;
        const uint64_t width = axis == AXIS_NONE ? 1 : stored.form.extent[axis];
        const uint64_t total = shape_count(&stored.form) / width;
        const uint64_t first = nrand48(seed) % total;
        const uint64_t rows = 1 + nrand48(seed) % (total - first);
        const array values = {FORMAT_F32, rows * width, bits};
        assert_true(tensor_read_rows(values, &stored, axis, first, READING_NEAREST, &why));
        for (uint64_t i = 0; i < rows * width; i++) {
            assert_int_equal(bits[i], place_of(&stored, axis, first + i / width, i % width));
        }
    }
    assert_int_equal(fclose(file), 0);
}

static void damage(uint8_t *bytes, size_t *size, unsigned short seed[3]) {
    static const char marks[] = "0123456789-+.,;e[](){}'\": \n";
    const size_t at = nrand48(seed) % *size;
    const long how = nrand48(seed) % 4;
    if (how == 0 && *size > 1) {
        memmove(bytes + at, bytes + at + 1, --*size - at);
    } else {
        bytes[at] = how == 1 ? (uint8_t)nrand48(seed) : marks[nrand48(seed) % strlen(marks)];
    }
}

/* read_any() holds the promises. A binary file that is cut anywhere is never a tensor. */
static void damaged_files_are_read_or_refused(void **state) {
    (void)state;
    glob_t samples;
    assert_int_equal(glob(SOURCE_DIR "/tests/harness/files/samples/*", 0, NULL, &samples), 0);
    unsigned short seed[3] = {4};
    for (size_t i = 0; i < samples.gl_pathc; i++) {
        uint8_t whole[1024];
        FILE *file = fopen(samples.gl_pathv[i], "rb");
        assert_non_null(file);
        const size_t size = fread(whole, 1, sizeof whole, file);
        assert_int_equal(fclose(file), 0);
        assert_true(read_any(whole, size));
        for (size_t cut = 2; cut < size && memchr(whole, 0, size) != NULL; cut++) {
            assert_false(read_any(whole, cut));
        }
        for (int trial = 0; trial < 400; trial++) {
            uint8_t bytes[sizeof whole];
            size_t length = size;
            memcpy(bytes, whole, size);
            for (int times = 0; times <= trial % 3 && length > 0; times++) {
                damage(bytes, &length, seed);
            }
            (void)read_any(bytes, length);
        }
    }
    globfree(&samples);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_come_from_the_right_places),
                                       cmocka_unit_test(damaged_files_are_read_or_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
