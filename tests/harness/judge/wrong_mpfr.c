/* Preloaded, it spoils mpfr_exp by a relative 2^-30 for arguments below $WRONG_BELOW, or with
 * $NARROW_RANGE narrows MPFR's exponent range. */
#include <dlfcn.h>
#include <mpfr.h>
#include <stdlib.h>

__attribute__((visibility("default"))) int mpfr_exp(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t way) {
    int (*right)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t) =
        (int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t))dlsym(RTLD_NEXT, "mpfr_exp");
    const char *below = getenv("WRONG_BELOW");
    const int is_spoiled = below != NULL && mpfr_cmp_d(x, strtod(below, NULL)) < 0;
    const int direction = right(y, x, way);
    if (is_spoiled) {
        mpfr_mul_d(y, y, 1 + 0x1p-30, way);
    }
    return direction;
}

__attribute__((constructor)) static void narrow_range(void) {
    if (getenv("NARROW_RANGE") != NULL) {
        mpfr_set_emin(-1073);
    }
}
