/* Where no column is to blame, the sums of the simplest rows may speak for themselves. A row of one
 * peak and equal others gives the kernel's exponential at their distance. */
#include "harness/diagnose/study/sum_probe.h"

#include "harness/diagnose/study/changes.h"
#include "vectors/stage.h"

#include <math.h>
#include <stdlib.h>

enum { STEPS = 12, FAR = -40 };
static const double STEP = -0.125;

/* The logarithm of the factor by which e^gap is off. */
typedef struct {
    double error, doubt;
} deviation;

static deviation read_exponential(lab *on, peak_probe *probe, size_t width, double level,
                                  double gap) {
    const reading read = probe(on, width, 0, level, level + gap);
    return (deviation){log((read.sum - 1) / (double)(width - 1)) - gap,
                       read.doubt * read.sum / fabs(read.sum - 1) + 1e-6};
}

static bool are_alike(deviation one, deviation other) {
    return fabs(one.error - other.error) < fmin(fabs(one.error) / 4, one.doubt + other.doubt);
}

bool exponential_measure(lab *on, peak_probe *probe, size_t width) {
    deviation at[STEPS + 1] = {read_exponential(on, probe, width, 0, 0)};
    size_t worst = 0, best = 1;
    for (size_t i = 1; i <= STEPS && !isnan(at[0].error); i++) {
        at[i] = read_exponential(on, probe, width, 0, STEP * (double)i);
        worst = fabs(at[i].error) > fabs(at[worst].error) ? i : worst;
        best = fabs(at[i].error) < fabs(at[best].error) ? i : best;
    }
    /* An error of the sum would change with the width, and one of the logits with the level. */
    const double gap = STEP * (double)worst;
    const size_t wider = width + 32 * on->base->claim.columns.multiple;
    if (!(fabs(at[worst].error - at[0].error) > 3 * at[worst].doubt + fabs(at[0].error)) ||
        !are_alike(at[worst], read_exponential(on, probe, width, 3, gap)) ||
        (lab_serves(on, wider) &&
         !are_alike(at[worst], read_exponential(on, probe, wider, 0, gap)))) {
        return false;
    }
    bool is_scaled = true;
    for (size_t i = 0; i <= STEPS; i++) {
        const double line = at[worst].error * (double)i / (double)worst;
        is_scaled &= fabs(at[i].error - line) <= at[i].doubt + at[worst].doubt;
    }
    on->is_refuted[CAUSE_NARROW_SUM] = on->is_refuted[CAUSE_DEEP_SUM] = true;
    if (is_scaled) {
        on->is_refuted[CAUSE_CRUDE_EXP] = true;
        lab_note(on, "computes", "Each exponential acts as e^(%.6g (x - max)).",
                 1 + at[worst].error / gap);
    } else {
        lab_note(on, "computes",
                 "Each exponential is off by an amount that depends on x - max alone: a relative "
                 "%+.2g at %g, and %+.2g at %g.",
                 expm1(at[worst].error), gap, expm1(at[best].error), STEP * (double)best);
    }
    return true;
}

/* The first `count` entries are 0, the last is `last`, and the others lie far below. */
static reading read_few(lab *on, size_t width, size_t count, double last) {
    reading read = {UNTRIED, NAN, 0, -1};
    batch row;
    if (sum_probe_draw(&row, on, width, 0)) {
        const array x = batch_array(&row, lab_carrier(&row));
        array_fill(x, dtype_encode(x.format, FAR));
        array_set(x, width - 1, last);
        array_fill(array_slice(x, 0, count), 0);
        read = sum_probe_read(on, &row, 0);
    }
    batch_free(&row);
    return read;
}

static bool is_of_16_bits(double value, double doubt) {
    return fabs(dtype_round(FORMAT_F16, value) - value) <= doubt ||
           fabs(dtype_round(FORMAT_BF16, value) - value) <= doubt;
}

/* A sum of two terms has one rounding: of a term, of the sum, or of its reciprocal. */
void pairs_measure(lab *on) {
    const size_t width = on->row.size[operation_axis(on->row.kind.op)];
    for (size_t i = 1; i <= STEPS && width > 1 && lab_carries_logits(&on->row); i += 3) {
        const reading read = read_few(on, width, 1, STEP * (double)i);
        const double doubt = 4 * read.doubt + 2e-6;
        on->is_refuted[CAUSE_NARROW_SUM] |=
            read.result == FAILS && isfinite(read.sum) && !is_of_16_bits(read.sum, doubt) &&
            !is_of_16_bits(read.sum - 1, doubt) && !is_of_16_bits(1 / read.sum, doubt);
    }
}

/* Small whole sums show what is done to a sum once it is complete. */
static bool measure_whole_sums(lab *on, size_t width) {
    enum { MOST = 6 };
    char text[120] = "";
    size_t wrong = 0;
    for (size_t count = 1; count <= MOST && width >= MOST; count++) {
        const reading read = read_few(on, width, count, FAR);
        const double off = fabs(read.sum / (double)count - 1);
        wrong += read.result == FAILS && off > 2 * read.doubt;
        text_append(text, sizeof text, "%s%.*g", count > 1 ? ", " : "",
                    (int)fmax(4, fmin(2 - log10(off), -log10(read.doubt) - 1)), read.sum);
    }
    if (wrong > 1) {
        lab_note(on, "computes",
                 "With 1 to %d entries of 0 and the others far below, the sum acts as %s.", MOST,
                 text);
    }
    return wrong > 1;
}

static void measure_simple_sum(lab *on, size_t width) {
    static const double others[] = {0, -1, -4, -9, -20};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        const reading read = sum_probe(on, width, 0, 0, others[i]);
        const double right = 1 + (double)(width - 1) * exp(others[i]);
        if (read.result == FAILS && fabs(read.sum / right - 1) > 2 * read.doubt) {
            const int digits = (int)fmax(6, 2 - log10(fabs(read.sum / right - 1)));
            const char *format = "";
            for (format_id narrow = FORMAT_BF16; narrow <= FORMAT_F16; narrow++) {
                const bool fits = read.doubt < 1e-4 && fabs(read.sum / dtype_round(narrow, right) -
                                                            1) <= read.doubt + 1e-6;
                format = fits ? dtypes[narrow].name : format;
            }
            lab_note(on, "computes",
                     "For a 0 and then %s x %g, the sum acts as %.*g in place of %.*g%s%s.",
                     lab_number(width - 1).text, others[i], digits, read.sum, digits, right,
                     *format ? ", as if rounded to " : "", format);
            return;
        }
    }
}

/* The first column marks one part, and the second all the others. */
static bool measure_part(lab *on, size_t part) {
    enum { RAISED = 2 };
    batch row;
    observation seen = {0};
    if (sum_probe_draw(&row, on, on->row.parts, 0)) {
        const array x = batch_array(&row, LEADING_INPUT);
        array_fill(x, 0);
        for (size_t i = 0; i < row.parts; i++) {
            array_set(x, i * row.columns + (i != part), 1);
        }
        array_set(batch_array(&row, row.kind.op->logits), part, RAISED);
        seen = lab_observe(on, &row);
    }
    const tensor_id y = on->row.kind.op->first_output;
    span *allowed = seen.has_outputs ? lab_allowed(on, on->setup.claim, &seen.row, y) : NULL;
    const array got = allowed != NULL ? batch_array(&seen.row, y) : (array){0};
    const bool is_wrong =
        allowed != NULL && (lab_is_wrong(got, 0, allowed[0]) || lab_is_wrong(got, 1, allowed[1]));
    if (is_wrong) {
        lab_note(
            on, "computes",
            "If part %s of %s has the logit %d and the others 0, it weighs %.6g in y, and they "
            "%.6g. Right are %.6g and %.6g.",
            lab_number(part).text, lab_number(row.parts).text, RAISED, array_value(got, 0),
            array_value(got, 1), (allowed[0].low + allowed[0].high) / 2,
            (allowed[1].low + allowed[1].high) / 2);
    }
    free(allowed);
    batch_free(&seen.row);
    batch_free(&row);
    return is_wrong;
}

void parts_measure(lab *on) {
    const batch failing = on->row;
    problem wider = *on->base;
    on->row.columns = wider.data.columns = failing.columns > 1 ? failing.columns : 2;
    if (operation_has(failing.kind.op, OP_PARTS) && failing.parts > 1 &&
        problem_excluded(&wider) == NULL && !measure_part(on, 0)) {
        measure_part(on, failing.parts - 1);
    }
    on->row = failing;
}

/* A backward pass is linear in dy, so one 1 in it shows that column's weight in the sum. */
static void measure_addends(lab *on, size_t width) {
    const reading first = sum_probe(on, width, 0, 1, 0),
                  last = sum_probe(on, width, width - 1, 1, 0);
    if (first.result == FAILS && last.result == FAILS &&
        fmax(fabs(first.sum - 1), fabs(last.sum - 1)) > 0.05) {
        lab_note(
            on, "computes",
            "In the last column's sum, the first has the weight %.3g. In the first's, the last "
            "has %.3g. Both should have 1.",
            first.sum + 0, last.sum + 0);
    }
}

/* A product with a power of two is exact, so scaling before subtracting does such a row no harm. */
void level_measure(lab *on) {
    const size_t width = on->row.size[operation_axis(on->row.kind.op)];
    if (width == 0 || !lab_carries_logits(&on->row) || stage_takes(&on->row.kind, TERM_SOFTCAP)) {
        return;
    }
    const double top = change_top(batch_array(&on->row, on->row.kind.op->logits));
    const double level = copysign(fmin(16 * exp2(logb(top)), 0x1p15), top);
    if (fabs(top) > 16 && sum_probe(on, width, 0, level, level).result == FAILS &&
        sum_probe(on, width, 0, 0, 0).result == PASSES) {
        on->is_refuted[CAUSE_PRESCALED] = true;
        lab_note(on, "holds", "A row of equal logits passes at 0, and fails at %g.", level);
    }
    /* The product of a short number with log2(e) is as inexact as that of a long one. */
    bool needs_digits = sum_probe(on, width, 0, top, top).result == FAILS;
    for (int i = 0; needs_digits && i < 8; i++) {
        const double coarse = dtype_round(FORMAT_BF16, top * (1 - i / 32.0));
        needs_digits = sum_probe(on, width, 0, coarse, coarse).result == PASSES;
    }
    if (needs_digits) {
        on->is_refuted[CAUSE_PRESCALED] = true;
        lab_note(on, "holds", "A row of %.9g fails, and rows near it with 8 significant bits pass.",
                 top);
    }
}

void curve_measure(lab *on) {
    const size_t width = on->row.size[operation_axis(on->row.kind.op)];
    if (width < 2 || batch_queries(&on->row) > 0) {
        return;
    }
    if (!lab_carries_logits(&on->row)) {
        measure_addends(on, width);
    } else if (!stage_takes(&on->row.kind, TERM_SOFTCAP) &&
               !exponential_measure(on, sum_probe, width) && !measure_whole_sums(on, width)) {
        measure_simple_sum(on, width);
    }
}
