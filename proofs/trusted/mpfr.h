/* What the proofs assume of MPFR. This file stands in for <mpfr.h> in proofs only, and
 * tests/proofs/test_mpfr_contracts.c holds the real library to each clause.
 *
 * A number is a token, which names its value, and a precision, which is positive from mpfr_init2
 * to mpfr_clear. Little is said of results that are not finite. */
#ifndef PROOFS_TRUSTED_MPFR_H
#define PROOFS_TRUSTED_MPFR_H

#include "proofs/logic/product.h"

typedef struct {
    long token;
    int precision;
} mpfr_number;

typedef mpfr_number mpfr_t[1];
typedef long mpfr_exp_t;
typedef enum { MPFR_RNDN, MPFR_RNDZ, MPFR_RNDU, MPFR_RNDD } mpfr_rnd_t;

/*@ axiomatic Mpfr {
      predicate is_number(integer token);
      logic real number(integer token);

      // No number of this precision lies above `value` and at or below `exact`.
      predicate is_last_below(real value, integer precision, real exact);
    }

    predicate live(mpfr_number *x) = \valid_read(x) && x->precision > 0;
    predicate writable(mpfr_number *x) = \valid(x) && x->precision > 0;

    predicate is_rounded(real value, integer error, integer mode, real exact) =
      (mode == MPFR_RNDD ==> value <= exact) && (mode == MPFR_RNDU ==> value >= exact) &&
      (error == 0 <==> value == exact);
*/

#define FINITE(x) is_number((x)->token)
#define WAS_FINITE(x) is_number(\old((x)->token))
#define VALUE(x) number((x)->token)
#define OLD(x) number(\old((x)->token))

/*@ requires \valid(x) && 1 <= precision <= 1000000;
    assigns x->token, x->precision;
    ensures precision: x->precision == precision;
*/
void mpfr_init2(mpfr_number *x, long precision);

/*@ requires writable(x);
    assigns x->token, x->precision;
*/
void mpfr_clear(mpfr_number *x);

/*@ requires writable(x);
    assigns x->token;
    ensures nan: !FINITE(x);
*/
void mpfr_set_nan(mpfr_number *x);

/*@ requires writable(r) && live(a);
    assigns r->token;
    ensures copy: r->precision == a->precision && FINITE(r) ==> WAS_FINITE(a) && VALUE(r) == OLD(a);
*/
int mpfr_set(mpfr_number *r, const mpfr_number *a, mpfr_rnd_t mode);

/*@ requires writable(r) && -0x80000000 <= e < 0x80000000;
    assigns r->token;
    ensures rounded: FINITE(r) ==> is_rounded(VALUE(r), \result, mode, scaled(n, e));
*/
int mpfr_set_si_2exp(mpfr_number *r, long n, mpfr_exp_t e, mpfr_rnd_t mode);

/*@ requires writable(r) && live(a) && live(b);
    assigns r->token;
    ensures rounded: FINITE(r) ==> WAS_FINITE(a) && WAS_FINITE(b) &&
      is_rounded(VALUE(r), \result, mode, OLD(a) + OLD(b));
*/
int mpfr_add(mpfr_number *r, const mpfr_number *a, const mpfr_number *b, mpfr_rnd_t mode);

/*@ requires writable(r) && live(a) && live(b);
    assigns r->token;
    ensures rounded: FINITE(r) ==> WAS_FINITE(a) && WAS_FINITE(b) &&
      is_rounded(VALUE(r), \result, mode, OLD(a) - OLD(b));
*/
int mpfr_sub(mpfr_number *r, const mpfr_number *a, const mpfr_number *b, mpfr_rnd_t mode);

/*@ requires writable(r) && live(a) && live(b);
    assigns r->token;
    ensures rounded: FINITE(r) ==> WAS_FINITE(a) && WAS_FINITE(b) &&
      is_rounded(VALUE(r), \result, mode, times(OLD(a), OLD(b)));
*/
int mpfr_mul(mpfr_number *r, const mpfr_number *a, const mpfr_number *b, mpfr_rnd_t mode);

/*@ requires writable(r) && live(a) && live(b) && FINITE(a) && FINITE(b) && VALUE(b) > 0;
    assigns r->token;
    ensures rounded: FINITE(r) ==> is_rounded(VALUE(r), \result, mode, over(OLD(a), OLD(b)));
*/
int mpfr_div(mpfr_number *r, const mpfr_number *a, const mpfr_number *b, mpfr_rnd_t mode);

/*@ requires writable(r) && live(a) && FINITE(a);
    assigns r->token;
    ensures rounded: FINITE(r) ==> is_rounded(VALUE(r), \result, mode, power(BASE_E, OLD(a)));
    ensures closest: FINITE(r) && mode == MPFR_RNDD ==>
      is_last_below(VALUE(r), r->precision, power(BASE_E, OLD(a)));
*/
int mpfr_exp(mpfr_number *r, const mpfr_number *a, mpfr_rnd_t mode);

/*@ requires writable(r) && live(a) && FINITE(a);
    assigns r->token;
    ensures rounded: FINITE(r) ==> is_rounded(VALUE(r), \result, mode, power(BASE_2, OLD(a)));
    ensures closest: FINITE(r) && mode == MPFR_RNDD ==>
      is_last_below(VALUE(r), r->precision, power(BASE_2, OLD(a)));
*/
int mpfr_exp2(mpfr_number *r, const mpfr_number *a, mpfr_rnd_t mode);

/*@ requires writable(x) && FINITE(x);
    assigns x->token;
    ensures next: \forall real exact;
      FINITE(x) && is_last_below(OLD(x), x->precision, exact) ==> exact < VALUE(x);
*/
void mpfr_nextabove(mpfr_number *x);

/*@ requires writable(r) && live(a);
    assigns r->token;
    ensures rounded: FINITE(r) ==> WAS_FINITE(a) && OLD(a) > 0 &&
      is_rounded(VALUE(r), \result, mode, logarithm(BASE_E, OLD(a)));
*/
int mpfr_log(mpfr_number *r, const mpfr_number *a, mpfr_rnd_t mode);

/*@ requires writable(r) && live(a);
    assigns r->token;
    ensures rounded: FINITE(r) ==> WAS_FINITE(a) && OLD(a) > 0 &&
      is_rounded(VALUE(r), \result, mode, logarithm(BASE_2, OLD(a)));
*/
int mpfr_log2(mpfr_number *r, const mpfr_number *a, mpfr_rnd_t mode);

/*@ requires live(a);
    assigns \nothing;
    ensures finite: \result != 0 <==> FINITE(a);
*/
int mpfr_number_p(const mpfr_number *a);

/*@ requires live(a) && live(b) && FINITE(a);
    assigns \nothing;
    ensures equal: \result != 0 ==> FINITE(b) && VALUE(a) == VALUE(b);
*/
int mpfr_equal_p(const mpfr_number *a, const mpfr_number *b);

/*@ requires live(a) && FINITE(a) && -0x80000000 <= e < 0x80000000;
    assigns \nothing;
    ensures order: (\result > 0 <==> VALUE(a) > scaled(n, e)) &&
                   (\result < 0 <==> VALUE(a) < scaled(n, e));
*/
int mpfr_cmp_si_2exp(const mpfr_number *a, long n, mpfr_exp_t e);

/* The rest only feed guesses, so nothing is assumed of their results. */

/*@ requires live(a) && FINITE(a) && VALUE(a) != 0;
    assigns \nothing;
*/
mpfr_exp_t mpfr_get_exp(const mpfr_number *a);

/*@ requires writable(r) && live(a);
    assigns r->token;
*/
int mpfr_div_2si(mpfr_number *r, const mpfr_number *a, long e, mpfr_rnd_t mode);

/*@ requires live(a);
    assigns \nothing;
*/
long mpfr_get_si(const mpfr_number *a, mpfr_rnd_t mode);

#endif
