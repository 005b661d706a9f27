/* The kernels' 16-bit conversions: every value, and both sides of every midpoint. */
#include "kernels/portable/device.h"

#include <initializer_list>

#include "tests/kernels/cmocka_cxx.h"

namespace {

/* Straight from the format's definition. The infinite pattern gives the next power of two. */
double magnitude_of(uint32_t bits, int fraction_bits) {
    const int bias = (1 << (14 - fraction_bits)) - 1, exponent = int(bits >> fraction_bits);
    const uint32_t one = 1U << fraction_bits;
    return exponent == 0 ? ldexp(bits, 1 - bias - fraction_bits)
                         : ldexp(one + bits % one, exponent - bias - fraction_bits);
}

template <typename T> void check_conversions(int fraction_bits) {
    const uint32_t infinite = 0x7fffU >> fraction_bits << fraction_bits;
    for (uint32_t bits = 0; bits <= 0xffff; bits++) {
        const uint32_t magnitude = bits & 0x7fff;
        const double sign = bits == magnitude ? 1 : -1;
        T value;
        value.bits = uint16_t(bits);
        if (magnitude > infinite) {
            assert_true(is_nan(value));
            continue;
        }
        const double exact =
            magnitude == infinite ? INFINITY : magnitude_of(magnitude, fraction_bits);
        assert_true(float(value) == sign * exact);
        assert_int_equal(T(float(value)).bits, bits);
        if (magnitude < infinite) {
            const auto middle =
                float(sign * (exact + magnitude_of(magnitude + 1, fraction_bits)) / 2);
            assert_int_equal(T(middle).bits, bits + bits % 2);
            assert_int_equal(T(nextafterf(middle, 0)).bits, bits);
            assert_int_equal(T(nextafterf(middle, float(sign * INFINITY))).bits, bits + 1);
        }
    }
    assert_int_equal(T(float_from_bits(0x7f7fffff)).bits, infinite);
    for (const uint32_t nan : {0x7f800001U, 0x7fffffffU, 0xff800001U, 0xffffffffU}) {
        assert_true(is_nan(T(float_from_bits(nan))));
    }
}

void bf16_converts_exactly(void ** /*state*/) {
    check_conversions<bf16>(7);
}

void f16_converts_exactly(void ** /*state*/) {
    check_conversions<f16>(10);
}

void native_arithmetic_rounds_each_step(void ** /*state*/) {
    assert_true(float(bf16(256) + bf16(1) + bf16(1)) == 256);
    assert_true(float(f16(2048) + f16(1) + f16(1)) == 2048);
    assert_true(float(f16(60000) * f16(2) / f16(2)) == INFINITY);
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(bf16_converts_exactly),
        cmocka_unit_test(f16_converts_exactly),
        cmocka_unit_test(native_arithmetic_rounds_each_step),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
