#include "harness/diagnose/study/fit.h"

#include "harness/base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A factor is 1, the right value, or a quantity. */
enum { ONE, RIGHT, FIRST_QUANTITY, MOST_FACTORS = FIRST_QUANTITY + MOST_QUANTITIES };

typedef struct {
    size_t factors[2];
    double values[MOST_SAMPLES]; /* in units of each sample's doubt */
    double square, along;        /* its products with itself, and with what is fitted */
} term;

typedef struct {
    bool adds_to_right;
    size_t count;
    const term *terms[2];
    double constants[2];
    int length; /* in factors and constants */
} formula;

typedef struct {
    const sample *samples;
    size_t count;
    bool are_alike;
    double wanted[MOST_SAMPLES];
    formula best;
} search;

static double factor_of(const sample *one, size_t factor) {
    return factor == ONE     ? 1
           : factor == RIGHT ? one->right
                             : one->of.values[factor - FIRST_QUANTITY];
}

static double dot(const double *left, const double *right, size_t count) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        sum += left[i] * right[i];
    }
    return sum;
}

static size_t list_terms(term *terms, const sample *samples, size_t count) {
    size_t listed = 0;
    for (size_t first = ONE; first < FIRST_QUANTITY + samples->of.count; first++) {
        for (size_t second = first; second < FIRST_QUANTITY + samples->of.count; second++) {
            term *next = &terms[listed];
            *next = (term){.factors = {first, second}};
            for (size_t i = 0; i < count; i++) {
                next->values[i] = factor_of(&samples[i], first) * factor_of(&samples[i], second) /
                                  samples[i].doubt;
            }
            next->square = dot(next->values, next->values, count);
            listed += isnormal(next->square);
        }
    }
    return listed;
}

static bool gives_all(const search *on, const formula *tried) {
    for (size_t i = 0; i < on->count; i++) {
        double left = on->wanted[i];
        for (size_t t = 0; t < tried->count; t++) {
            left -= tried->constants[t] * tried->terms[t]->values[i];
        }
        if (!(fabs(left) <= 1.5)) {
            return false;
        }
    }
    return true;
}

/* Makes constants 1 or -1, or a lone one 0, where that fits as well, and first both of them. */
static formula with_plain_constants(const search *on, formula tried) {
    for (unsigned which = (1U << tried.count) - 1; which > 0; which--) {
        formula plainer = tried;
        for (size_t t = 0; t < tried.count; t++) {
            const double plain = tried.count == 1 && fabs(tried.constants[t]) < 0.5
                                     ? 0
                                     : copysign(1, tried.constants[t]);
            plainer.constants[t] = which >> t & 1U ? plain : tried.constants[t];
        }
        if (gives_all(on, &plainer)) {
            return plainer;
        }
    }
    return tried;
}

static void consider(search *on, formula tried) {
    if (!gives_all(on, &tried)) {
        return;
    }
    tried = with_plain_constants(on, tried);
    tried.length = tried.adds_to_right;
    int free_constants = 0;
    for (size_t t = 0; t < tried.count; t++) {
        const size_t *factors = tried.terms[t]->factors;
        const bool is_alone = factors[1] == ONE && tried.count == 1 && !tried.adds_to_right;
        const bool is_free = fabs(tried.constants[t]) != 1 && !is_alone;
        free_constants += is_free;
        tried.length += 1 + (factors[0] != ONE) + 2 * is_free;
    }
    /* Long formulas with free constants come near to anything. */
    const bool is_sure = free_constants == 0 || (!on->are_alike && tried.length <= 6);
    if (is_sure && (on->best.count == 0 || tried.length < on->best.length)) {
        on->best = tried;
    }
}

static void try_terms(search *on, term *terms, size_t listed, bool adds_to_right) {
    for (size_t i = 0; i < on->count; i++) {
        const sample *one = &on->samples[i];
        on->wanted[i] = (one->got - (adds_to_right ? one->right : 0)) / one->doubt;
    }
    for (term *a = terms; a < terms + listed; a++) {
        a->along = dot(a->values, on->wanted, on->count);
        if (!adds_to_right || a->factors[0] != ONE || a->factors[1] != RIGHT) {
            consider(on, (formula){adds_to_right, 1, {a}, {a->along / a->square}, 0});
        }
    }
    for (const term *a = terms; a < terms + listed; a++) {
        const bool can_be_shorter = on->best.count == 0 || on->best.length > 2 + adds_to_right;
        for (const term *b = a + 1; can_be_shorter && b < terms + listed; b++) {
            const double shared = dot(a->values, b->values, on->count);
            const double volume = a->square * b->square - shared * shared;
            if (volume > 1e-9 * a->square * b->square) { /* or else they are one term */
                const double of_a = (a->along * b->square - b->along * shared) / volume;
                const double of_b = (b->along * a->square - a->along * shared) / volume;
                consider(on, (formula){adds_to_right, 2, {a, b}, {of_a, of_b}, 0});
            }
        }
    }
}

static const char *name_of(const quantities *of, size_t factor) {
    return factor < FIRST_QUANTITY ? "the right value" : of->names[factor - FIRST_QUANTITY];
}

static void tell_term(fitted *found, const quantities *of, const term *which, double constant) {
    const char *sign = *found->text ? (constant < 0 ? " - " : " + ") : (constant < 0 ? "-" : "");
    const bool has_constant = fabs(constant) != 1 || which->factors[1] == ONE;
    text_append(found->text, sizeof found->text, has_constant ? "%s%.*g" : "%s", sign,
                fabs(constant) > 1000 || fabs(fabs(constant) - 1) < 0.01 ? 7 : 4, fabs(constant));
    found->has_constant |= fabs(constant) != 1 && constant != 0;
    const char *joint = has_constant ? " * " : "";
    for (size_t i = 0; i < 2; i++) {
        const size_t factor = which->factors[i];
        if (factor != ONE) {
            text_append(found->text, sizeof found->text, "%s%s%s", joint, name_of(of, factor),
                        factor + of->foreign >= FIRST_QUANTITY + of->count ? " of the other row"
                                                                           : "");
            joint = " * ";
        }
    }
}

fitted fit_formula(const sample *samples, size_t count, bool are_alike) {
    fitted found = {0};
    size_t clear = 0;
    for (size_t i = 0; i < count; i++) {
        clear += !(fabs(samples[i].got - samples[i].right) < CLEARLY * samples[i].doubt);
    }
    if (clear < FEWEST_SAMPLES) {
        return found;
    }
    term *terms = calloc(MOST_FACTORS * (MOST_FACTORS + 1) / 2, sizeof *terms);
    search on = {.samples = samples, .count = count, .are_alike = are_alike};
    found.is_short_of_memory = terms == NULL;
    if (terms != NULL) {
        const size_t listed = list_terms(terms, samples, count);
        try_terms(&on, terms, listed, true);
        try_terms(&on, terms, listed, false);
    }
    text_append(found.text, sizeof found.text, "%s",
                on.best.adds_to_right ? "the right value" : "");
    for (size_t i = 0; i < on.best.count; i++) {
        const size_t t = on.best.count == 2 && on.best.constants[0] < 0 ? 1 - i : i;
        tell_term(&found, &samples->of, on.best.terms[t], on.best.constants[t]);
    }
    free(terms);
    return found;
}

typedef struct {
    double mean, deviation;
} scatter;

/* Of the logarithms of each error over the product of those factors. */
static scatter scatter_of(const double *errors, const double (*logarithms)[MOST_SAMPLES],
                          const size_t factors[3], size_t count) {
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        const double rest = errors[i] - logarithms[factors[0]][i] - logarithms[factors[1]][i] -
                            logarithms[factors[2]][i];
        sum += rest;
        squares += rest * rest;
    }
    const double mean = sum / (double)count;
    return (scatter){mean, sqrt(fabs(squares / (double)count - mean * mean))};
}

fitted fit_error(const sample *samples, size_t count) {
    const size_t end = FIRST_QUANTITY + samples->of.count - samples->of.foreign;
    double errors[MOST_SAMPLES] = {0}, logarithms[MOST_FACTORS][MOST_SAMPLES] = {0};
    for (size_t i = 0; i < count; i++) {
        errors[i] = log(fabs(samples[i].got - samples[i].unrounded));
        for (size_t factor = ONE; factor < end; factor++) {
            logarithms[factor][i] = log(fabs(factor_of(&samples[i], factor)));
        }
    }
    /* The errors must vary much more than they stray from the product. */
    double least = fmin(0.3, scatter_of(errors, logarithms, (size_t[3]){0}, count).deviation / 3);
    fitted found = {0};
    for (size_t n = 1; count / 2 >= FEWEST_SAMPLES && n < end * end * end; n++) {
        const size_t factors[] = {n % end, n / end % end, n / end / end};
        if (factors[0] < factors[1] || factors[1] < factors[2]) {
            continue;
        }
        const scatter tried = scatter_of(errors, logarithms, factors, count);
        if (tried.deviation < least) {
            least = tried.deviation * 0.7; /* a longer product must be clearly better */
            snprintf(found.text, sizeof found.text, "%.2g", exp(tried.mean));
            for (size_t i = 3; i-- > 0;) {
                text_append(found.text, sizeof found.text, factors[i] == ONE ? "%.0s" : " * %s",
                            name_of(&samples->of, factors[i]));
            }
        }
    }
    return found;
}
