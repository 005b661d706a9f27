/* Hypotheses that the logits are made wrongly from their terms. */
#include "harness/diagnose/hypotheses.h"
#include "harness/judge/logits.h"

#include <stdlib.h>

typedef struct {
    ranking *list;
    const failed_row *seen;
    stage_row right;
    double *z; /* the logits that are supposed, and after them the sink */
} guesses;

static bool takes(const guesses *on, term_id term) {
    return stage_takes(&on->seen->row->kind, term);
}

static void suppose(const guesses *on, stage_row stage) {
    (void)logits_find(&(logit_arrays){.z = on->z}, &(double){0}, &stage, &on->seen->row->kind);
}

/* The row with the supposed logits. Its groups are not to be used. */
static failed_row supposed_row(const guesses *on) {
    failed_row other = *on->seen;
    other.x = on->z;
    other.whole = PARTIAL_EMPTY;
    for (size_t i = 0; i <= other.count; i++) {
        other.whole = partial_merge(&other, other.whole, partial_term(on->z[i], 1, i));
    }
    /* The right logits may be exact where these are not. Huge ones must fit as they are. */
    const double error =
        fabs(other.whole.max) < 0x1p16 ? 4 * other.steps.full_unit * fabs(other.whole.max) : 0;
    other.logit_error += error;
    other.sum_error += error;
    other.term_error += error;
    return other;
}

static fit weigh_supposed(const guesses *on) {
    const failed_row other = supposed_row(on);
    return model_weigh(&other, other.whole);
}

static fit weigh(const guesses *on, stage_row stage) {
    suppose(on, stage);
    return weigh_supposed(on);
}

static stage_row without(stage_row stage, term_id term) {
    stage.scale = term == TERM_SCALE ? 1 : stage.scale;
    stage.cap = term == TERM_SOFTCAP ? CAP_NONE : stage.cap;
    stage.bias.data = term == TERM_BIAS ? NULL : stage.bias.data;
    stage.slope = term == TERM_SLOPE ? 1 : stage.slope;
    stage.mask.data = term == TERM_MASK ? NULL : stage.mask.data;
    stage.length = term == TERM_LENGTHS ? stage.x.count : stage.length;
    stage.sink = term == TERM_SINK ? -INFINITY : stage.sink;
    return stage;
}

static void try_ignored(const guesses *on) {
    for (term_id term = 0; term < TERM_COUNT; term++) {
        if (takes(on, term)) {
            ranking_add(on->list, CAUSE_TERM_IGNORED, weigh(on, without(on->right, term)),
                        "The results are those without the %s.", term_names[term]);
        }
    }
}

static void try_narrow(const guesses *on, format_id format) {
    stage_row stage;
    double *const factors[TERM_COUNT] = {[TERM_SCALE] = &stage.scale,
                                         [TERM_SOFTCAP] = &stage.softcap,
                                         [TERM_SLOPE] = &stage.slope,
                                         [TERM_SINK] = &stage.sink};
    for (term_id term = 0; term < TERM_COUNT; term++) {
        stage = on->right;
        if (factors[term] != NULL && dtype_round(format, *factors[term]) != *factors[term]) {
            *factors[term] = dtype_round(format, *factors[term]);
            ranking_add(on->list, CAUSE_NARROW_TERM, weigh(on, stage),
                        "The results are those of the %s rounded to %s, which makes it %.9g.",
                        term_names[term], dtypes[format].name, *factors[term]);
        }
    }
    /* The finished logits, and then the product alone. */
    for (int is_early = 0; is_early <= takes(on, TERM_SCALE); is_early++) {
        stage = on->right;
        if (is_early) {
            for (size_t i = 0; i < stage.x.count; i++) {
                on->z[i] = dtype_round(format, stage.scale * array_value(stage.x, i));
            }
            stage.x = (array){FORMAT_F64, stage.x.count, on->z};
            stage.scale = 1;
        }
        suppose(on, stage);
        for (size_t i = 0; !is_early && i < stage.x.count; i++) {
            on->z[i] = dtype_round(format, on->z[i]);
        }
        ranking_add(on->list, CAUSE_NARROW_LOGITS, weigh_supposed(on),
                    "The results are those of %s rounded to %s.",
                    is_early ? "scale * x" : "the logits", dtypes[format].name);
    }
}

static void try_order(const guesses *on) {
    static const char *const places[] = {"scale", "bias", "mask"};
    stage_row stage = on->right;
    if (takes(on, TERM_BIAS) && stage.scale != 1) {
        stage.slope *= stage.scale;
        ranking_add(on->list, CAUSE_BIAS_SCALED, weigh(on, stage),
                    "The results are those of scale * (x + bias): the bias is added before the "
                    "scale, %.9g.",
                    stage.scale);
    }
    stage = on->right;
    for (stage.cap = 0; takes(on, TERM_SOFTCAP) && stage.cap < CAP_NONE; stage.cap++) {
        ranking_add(on->list, CAUSE_CAP_ORDER,
                    stage.cap == on->right.cap ? RULED_OUT : weigh(on, stage),
                    "The results are those of a cap after the %s%s." ADVISING "cap-after=%s",
                    places[stage.cap],
                    stage.cap == CAP_AFTER_MASK ? ", which gives hidden entries a weight" : "",
                    places[stage.cap]);
    }
}

static void try_capped_padding(const guesses *on) {
    const failed_row *seen = on->seen;
    const double logit = -on->right.softcap;
    for (size_t tile = 2; takes(on, TERM_SOFTCAP) && tile <= 1 << 20; tile *= 2) {
        const size_t added = (tile - seen->count % tile) % tile;
        const partial padded = partial_merge(seen, seen->whole, (partial){logit, (double)added, 0});
        const fit how = added > 0 ? model_weigh(seen, padded) : RULED_OUT;
        ranking_add(on->list, CAUSE_CAPPED_PADDING,
                    how != RULED_OUT && seen->whole.max < logit ? FITS : how,
                    "The sum has %zu more terms with the logit %g: the row is padded with -inf to "
                    "a multiple of %zu, and the padding is capped.",
                    added, logit, tile);
    }
}

static void try_fills(const guesses *on) {
    const failed_row *seen = on->seen;

    const double fills[] = {-1e4,    -5e4, -65504, -1e6, -1e9, -1e30, -dtype_largest(seen->format),
                            -FLT_MAX};
    for (size_t i = 0; i < sizeof fills / sizeof *fills; i++) {
        /* Unless it is added, a fill shows only in a row whose own logits are about as low. */
        const bool shows = seen->whole.max < fills[i] + MODEL_FARTHEST ||
                           operation_has(seen->op, OP_LOGARITHM | OP_ELEMENTS);
        for (int way = !shows; way < (shows ? 3 : 2); way++) {
            stage_row stage = on->right;
            stage.fill = way == 1 ? FILL_ADDS : FILL_REPLACES;
            stage.fill_value = fills[i];
            suppose(on, stage);
            for (size_t cut = stage.length; way == 2 && cut < seen->count; cut++) {
                on->z[cut] = fills[i];
            }
            const failed_row other = supposed_row(on);
            ranking_add(
                on->list, CAUSE_FINITE_FILL,
                !isnan(other.whole.sum) && model_fits(&other, other.whole) ? FITS : RULED_OUT,
                "The results are those of a finite value, such as %g, %s hidden entries: they "
                "count where the others are as low." ADVISING "mask-fill=%.9g fill=%s",
                fills[i], way == 1 ? "added to" : "in place of", fills[i],
                way == 1 ? "adds" : "replaces");
        }
    }
}

static void try_hiding(const guesses *on) {
    stage_row stage = on->right;
    for (int more = -1; takes(on, TERM_LENGTHS) && more <= 1; more += 2) {
        stage.length = on->right.length + (size_t)more;
        if (stage.length <= stage.x.count) {
            ranking_add(on->list, CAUSE_LENGTH_OFF, weigh(on, stage),
                        "The results are those of the length %zu, not %zu.", stage.length,
                        on->right.length);
        }
    }
    stage = on->right;
    stage.mask_hides = !stage.mask_hides;
    if (takes(on, TERM_MASK)) {
        ranking_add(on->list, CAUSE_MASK_INVERTED, weigh(on, stage),
                    "The results are those of the opposite mask." ADVISING "mask-true=%s",
                    stage.mask_hides ? "hides" : "keeps");
    }
}

/* What is hidden may still reach the maximum, or turn an added -inf into NaN. */
static void try_leak(const guesses *on, term_id term) {
    const failed_row *seen = on->seen;
    if (!takes(on, term) || isnan(seen->whole.sum)) {
        return;
    }
    suppose(on, without(on->right, term));
    const partial shown = supposed_row(on).whole;
    if (isnan(shown.sum)) {
        const fit how = main_output_is(seen, NAN) ? FITS : RULED_OUT;
        ranking_add(on->list, CAUSE_HIDDEN_LEAK, how,
                    "NaN comes of a row whose only NaN or +inf is hidden by the %s: -inf is added "
                    "to it, or it is multiplied by 0. Select in place of that.",
                    term_names[term]);
        const bool is_next = term == TERM_LENGTHS && on->right.length < seen->count &&
                             !(on->z[on->right.length] < INFINITY);
        ranking_add(on->list, CAUSE_LENGTH_OFF, is_next ? how : RULED_OUT,
                    "The entry just past the length is read.");
    } else if (shown.max > seen->whole.max && term != TERM_BIAS) {
        ranking_add(on->list, CAUSE_HIDDEN_LEAK, weigh_shift(seen, shown.max),
                    "The results are those of subtracting %.9g, which the %s hides: the maximum is "
                    "taken over hidden entries too.",
                    shown.max, term_names[term]);
    }
}

/* Any of three terms may come too late, and what the bias hides may be seen or not. */
static void try_early_maximum(const guesses *on) {
    const failed_row *seen = on->seen;
    const unsigned terms = stage_terms(&seen->row->kind);
    for (unsigned late = 1; late < 1U << (TERM_BIAS + 1); late++) {
        if ((late & terms) != late) {
            continue;
        }
        stage_row stage = on->right;
        for (term_id term = 0; term <= TERM_BIAS; term++) {
            stage = late >> term & 1U ? without(stage, term) : stage;
        }
        double shifts[] = {stage.sink, stage.sink};
        suppose(on, stage);
        for (size_t i = 0; i < seen->count; i++) {
            shifts[0] = larger(on->z[i], shifts[0]);
            shifts[1] = seen->x[i] > -INFINITY ? larger(on->z[i], shifts[1]) : shifts[1];
        }
        for (size_t i = 0; i < 2; i++) {
            const bool differs = isfinite(shifts[i]) && shifts[i] != seen->whole.max;
            ranking_add(on->list, CAUSE_EARLY_MAXIMUM,
                        differs ? weigh_shift(seen, shifts[i]) : RULED_OUT,
                        "The results are those of subtracting %.9g, not %.9g: the maximum is taken "
                        "before the %s.",
                        shifts[i], seen->whole.max, term_names[__builtin_ctz(late)]);
        }
    }
}

void consider_stage(ranking *list, const failed_row *seen) {
    if (stage_terms(&seen->row->kind) == 0) {
        return;
    }
    /* These can be as slight as a rounding, and beside huge logits anything is. */
    if (seen->truth_fits || seen->logit_error > 0.01) {
        ranking_keep(list, CAUSE_NARROW_TERM);
        ranking_keep(list, CAUSE_NARROW_LOGITS);
        ranking_keep(list, CAUSE_CAP_ORDER);
        ranking_keep(list, CAUSE_CAPPED_PADDING);
        ranking_keep(list, CAUSE_EARLY_MAXIMUM);
        return;
    }
    const guesses on = {list, seen, stage_of(seen->row), calloc(seen->count + 1, sizeof(double))};
    if (on.z == NULL) {
        return;
    }
    if (takes(&on, TERM_MASK) || takes(&on, TERM_LENGTHS)) {
        try_fills(&on);
    }
    try_hiding(&on);
    try_order(&on);
    try_capped_padding(&on);
    try_ignored(&on);
    for (format_id format = 0; dtypes[format].bytes < (seen->format == FORMAT_F64 ? 8 : 4);
         format++) {
        try_narrow(&on, format);
    }
    try_leak(&on, TERM_MASK);
    try_leak(&on, TERM_LENGTHS);
    try_leak(&on, TERM_BIAS);
    try_early_maximum(&on);
    free(on.z);
}
