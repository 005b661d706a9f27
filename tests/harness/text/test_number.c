#include "harness/text/number.h"
#include "harness/text/pasted.h"
#include "harness/text/printed.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static typed_number parsed(const char *text, format_id format) {
    typed_number number;
    reason why;
    if (!number_parse(&number, text, format, &why)) {
        fail_msg("%s", why.text);
    }
    return number;
}

static uint32_t random_finite(unsigned short seed[3], format_id format) {
    return (uint32_t)nrand48(seed) % dtypes[format].infinity;
}

static void spellings(void **state) {
    (void)state;
    static const struct {
        const char *text;
        uint32_t bits;
        bool exact;
    } known[] = {{"1", 0x3c00, true},         {"+.5", 0x3800, true},
                 {"-0", 0x8000, true},        {"2.f", 0x4000, true},
                 {"1D1", 0x4900, true},       {"0x1.8p1", 0x4200, true},
                 {"0x1p-24", 0x0001, true},   {"0x1p-25", 0x0000, false},
                 {"0.1", 0x2e66, false},      {"65519.99", 0x7bff, false},
                 {"65520", 0x7c00, false},    {"1e99999999999999999999", 0x7c00, false},
                 {"-1e-9999", 0x8000, false}, {"-Infinity", 0xfc00, true},
                 {"\u2212inf", 0xfc00, true}, {"-np.inf", 0xfc00, true},
                 {"1.#INF00", 0x7c00, true},  {"-nan(ind)", 0x7e00, true},
                 {"NaN", 0x7e00, true}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        const typed_number number = parsed(known[i].text, FORMAT_F16);
        assert_int_equal(number.bits, known[i].bits);
        assert_int_equal(number.exact, known[i].exact);
    }
    static const char *const wrong[] = {"",   "-",   ".",    "1e",  "1e+",    "1.2.3", "--1",
                                        "0x", "1,5", "info", "1 2", "0x3f80", "inf0",  "e5"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        assert_false(number_parse(&(typed_number){0}, wrong[i], FORMAT_F16, &(reason){0}));
    }
}

/* A detour through a double would round the hair away, and then round the tie to even. */
static void a_hair_from_a_midpoint(void **state) {
    (void)state;
    unsigned short seed[3] = {1};
    for (int i = 0; i < 6000; i++) {
        const format_id format = i % FORMAT_F64;
        const uint32_t below = i < 60 ? (uint32_t)i / FORMAT_F64 : random_finite(seed, format);
        const double low = dtype_decode(format, below);
        char text[256];
        const int length = snprintf(text, sizeof text, "%.180f", low + dtype_ulp(format, low) / 2);
        assert_int_equal(parsed(text, format).bits, below + below % 2);
        assert_false(parsed(text, format).exact);
        text[length - 1] = '1';
        assert_int_equal(parsed(text, format).bits, below + 1);
        (void)snprintf(text, sizeof text, "%.180f", low);
        assert_true(parsed(text, format).exact);
    }
    const uint64_t one = dtype_encode(FORMAT_F64, 1);
    assert_int_equal(parsed("0x1.00000000000008p0", FORMAT_F64).bits, one);
    assert_int_equal(parsed("0x1.0000000000000800000001p0", FORMAT_F64).bits, one + 1);
    assert_int_equal(parsed("0x1.00000000000018p0", FORMAT_F64).bits, one + 2);
    assert_int_equal(parsed("0x0.8000000000000000001p-1074", FORMAT_F64).bits, 1);
}

/* Whatever the printer, the value that was printed is in the range that its text stands for. */
static void ranges_hold_what_was_printed(void **state) {
    (void)state;
    enum { COUNT = 6 };
    unsigned short seed[3] = {2};
    for (int trial = 0; trial < 9000; trial++) {
        const format_id format = trial % DTYPE_COUNT;
        const int style = trial / DTYPE_COUNT % 3;
        const int digits = 2 + (int)(nrand48(seed) % (format == FORMAT_F64 ? 18 : 9));
        print_precision precision = {0};
        double values[COUNT];
        printed_number numbers[COUNT];
        for (int i = 0; i < COUNT; i++) {
            const double draw = (erand48(seed) - 0.5) * exp(12 * erand48(seed) - 9);
            values[i] = dtype_round(format, draw);
            char text[64];
            (void)snprintf(text, sizeof text,
                           style == 0   ? "%.*f"
                           : style == 1 ? "%.*g"
                                        : "%.*e",
                           digits, values[i]);
            const typed_number typed = parsed(text, format);
            precision_add(&precision, &typed);
            numbers[i] = printed_from(&typed);
        }
        for (int i = 0; i < COUNT; i++) {
            const uint64_t low = printed_read(&numbers[i], &precision, format, READING_WIDE_LOW);
            const uint64_t high = printed_read(&numbers[i], &precision, format, READING_WIDE_HIGH);
            assert_true(dtype_decode(format, low) <= values[i]);
            assert_true(values[i] <= dtype_decode(format, high));
            if (style == 2 && digits + 1 >= printed_digits_needed(format)) {
                assert_int_equal(low, high);
            }
        }
    }
}

static void pasted_text(void **state) {
    (void)state;
    pasted list;
    reason why;
    assert_true(pasted_split(&list, "tensor([[1., 2.],\n[3., -inf]], dtype=torch.float16)", &why));
    assert_int_equal(list.count, 4);
    assert_int_equal(list.columns, 2);
    assert_string_equal(list.words[3], "-inf");
    assert_string_equal(list.dtype, "float16");
    pasted_free(&list);
    assert_true(pasted_split(&list, " ", &why));
    assert_int_equal(list.count, 0);
    assert_false(pasted_split(&list, "1 two 3", &why));
    assert_non_null(strstr(why.text, "'two'"));
    pasted_free(&list);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings), cmocka_unit_test(a_hair_from_a_midpoint),
        cmocka_unit_test(ranges_hold_what_was_printed), cmocka_unit_test(pasted_text)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
