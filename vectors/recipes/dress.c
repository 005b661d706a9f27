/* Gives a row of logits its terms. Doubles serve here, since each step is one IEEE operation. */
#include "vectors/recipes/recipe.h"

enum { CHOICES = 8 };

/* How the bias shares in the logits. */
typedef enum { BIAS_ZERO, BIAS_SMALL, BIAS_WHOLE } bias_share;

typedef enum { BY_X, BY_BIAS, BY_MASK, MEANS } hiding;

typedef struct {
    draft *row;
    const signature *kind;
    unsigned bends;
    double scale, softcap, slope; /* the cap is +inf if there is none */
    double peak;                  /* the largest finite logit, or NaN */
    double huge;                  /* the largest x whose logit is sure not to overflow */
    bias_share share;
    double biases[CHOICES];
    array bias, mask; /* without data if they are not taken */
} outfit;

static bool is_bent(const outfit *worn, term_id term) {
    return (worn->bends & stage_terms(worn->kind)) >> term & 1U;
}

static double clamp(double value, double size) {
    return fmin(fmax(value, -size), size);
}

static double magnitude_of(const outfit *worn) {
    return worn->kind->magnitude > 0 ? worn->kind->magnitude : INFINITY;
}

/* Gives the term this value if it is taken, and returns what the stage will use. */
static double put(const outfit *worn, term_id term, double value, double neutral) {
    if (!stage_takes(worn->kind, term)) {
        return neutral;
    }
    const array stored = stage_array(&worn->row->row, term);
    array_set(stored, 0, dtype_is_integer(stored.format) ? value : dtype_round(FORMAT_F32, value));
    return array_value(stored, 0);
}

/* Each bent scale is far from the values of 16 bits. Long rows are few, so theirs is never 1. */
static void choose_parameters(outfit *worn) {
    static const double scales[VARIANTS_OF_A_PARAMETER] = {
        0.08838834764831845, 1.7, 0.1, 7.3, 0.11180339887498948, 0.72, 100.3, 0.0013};
    static const double caps[VARIANTS_OF_A_PARAMETER] = {5.3, 30, 1, 50, 20, 0.37, 8, 100.3};
    static const double exact_scales[] = {0.125, 2, 0.5, 1};
    draft *row = worn->row;
    const size_t variant = row->index / VARIANT_ROWS % VARIANTS_OF_A_PARAMETER;
    random_stream shared = row->shared;
    double scale = exact_scales[random_below(&shared, draft_is_long(row) ? 3 : 4)];
    bool is_negative = random_below(&shared, 2);
    if (is_bent(worn, TERM_SCALE)) {
        const bool is_zero =
            worn->kind->stage.takes_any_scale && worn->bends == 1U << TERM_SCALE && variant == 4;
        scale = is_zero ? 0 : scales[variant];
        is_negative = variant % 2;
    }
    worn->scale =
        put(worn, TERM_SCALE, worn->kind->stage.takes_any_scale && is_negative ? -scale : scale, 1);
    const double cap = is_bent(worn, TERM_SOFTCAP) ? caps[variant] : MILD_SOFTCAP;
    worn->softcap = put(worn, TERM_SOFTCAP, fmin(cap, magnitude_of(worn) * 0.75), INFINITY);
    worn->huge = dtype_largest(row->format) / (4 * fmax(fabs(worn->scale), 1));
}

static void choose_bias(outfit *worn) {
    draft *row = worn->row;
    const double halvings = (double)(1U << (row->index + 1) % 4);
    const double fraction =
        is_bent(worn, TERM_SLOPE) ? fixed_real(draft_between(row, FIXED_ONE / 2, FIXED_ONE)) : 1;
    worn->slope = put(worn, TERM_SLOPE, 2 * fraction / halvings, 1);

    const size_t choice = worn->bends != 0 ? 2 + row->index % 4 % 3 % 2 : draft_below(row, 4);
    worn->share = choice == 0 ? BIAS_ZERO : choice == 3 ? BIAS_WHOLE : BIAS_SMALL;
    random_stream shared = row->shared;
    random_stream *source = worn->kind->stage.shares_bias ? &shared : &row->random;
    for (size_t i = 0; worn->bias.data != NULL && i < CHOICES; i++) {
        const double eighths = (double)random_below(source, 48) - 24;
        const double rest =
            is_bent(worn, TERM_BIAS) ? fixed_real((fixed)random_below(source, FIXED_ONE)) : 0;
        worn->biases[i] = dtype_round(worn->bias.format, (eighths + rest) / 8);
    }
}

/* A shared bias is a matter of the column alone, and hides some where it is bent. */
static double shared_bias(const outfit *worn, size_t column) {
    random_stream draw = random_branch(worn->row->shared, column);
    const size_t choice = random_below(&draw, CHOICES + 1);
    if (choice == CHOICES) {
        return is_bent(worn, TERM_BIAS) && column > 0 ? -INFINITY : 0;
    }
    return worn->bends != 0 ? worn->biases[choice] : 0;
}

typedef struct {
    uint64_t x, bias;
} entry;

static entry entry_of(const outfit *worn, double x, double bias) {
    return (entry){dtype_encode(worn->row->format, x), dtype_encode(worn->bias.format, bias)};
}

/* The entry whose logit is about z, with this bias if it can be. */
static entry split(const outfit *worn, double z, double bias) {
    const format_id format = worn->row->format;
    if (worn->scale == 0) {
        return entry_of(worn, isnan(z) ? z : clamp(z, worn->huge), bias);
    }
    const double offset = worn->slope * bias;
    const double x = dtype_round(format, (z - offset) / worn->scale), score = worn->scale * x;
    const bool is_exact = score == z - offset && z - score == offset;
    const bool is_kept =
        worn->kind->stage.shares_bias || (isfinite(x) && (is_exact || worn->bends != 0));
    if (bias != 0 && !is_kept) {
        return split(worn, z, 0);
    }
    /* Logits that differ by less than any precision are more than the reference can order. */
    if (isfinite(z) && fabs(z - offset) > 64 * worn->softcap) {
        return entry_of(worn, copysign(worn->huge, x), bias);
    }
    return entry_of(worn, isinf(x) && isfinite(z) ? copysign(z, x) : x, bias);
}

/* `choice` is below CHOICES. */
static entry shown_entry(const outfit *worn, double z, size_t choice) {
    if (worn->share == BIAS_WHOLE && !isfinite(z) && z != -INFINITY) {
        return entry_of(worn, 0, z);
    }
    const double whole = dtype_round(worn->bias.format, z / worn->slope);
    const double biases[] = {[BIAS_ZERO] = 0,
                             [BIAS_SMALL] = worn->biases[choice],
                             [BIAS_WHOLE] = isfinite(whole) ? whole : 0};
    return split(worn, z, biases[worn->share]);
}

/* What a hidden entry holds: something that would count if it were seen. */
static entry bait(const outfit *worn, bool is_garbage) {
    const double near = isnan(worn->peak) ? 0 : clamp(worn->peak + 2, 0x1p20);
    const double tempting = clamp(near / (worn->scale == 0 ? 1 : worn->scale), worn->huge);
    const double finite[] = {tempting, worn->huge, -worn->huge, tempting};
    const double garbage[] = {NAN, INFINITY, tempting, dtype_largest(worn->row->format)};
    const size_t choice = draft_below(worn->row, 4);
    if (is_garbage) {
        return entry_of(worn, garbage[choice], choice == 0 ? NAN : 0);
    }
    /* An added fill hides only what it outweighs. */
    const bool adds = worn->kind->stage.adds_fill && worn->kind->stage.fill != 0;
    return entry_of(worn, adds ? clamp(tempting, 64) : finite[choice], 0);
}

/* Two ways to hide an entry in this row, which may be the same. */
static void choose_means(hiding chosen[2], const outfit *worn) {
    hiding means[MEANS];
    size_t count = 0;
    if (worn->mask.data != NULL) {
        means[count++] = BY_MASK;
    }
    if (worn->bias.data != NULL && !worn->kind->stage.shares_bias) {
        means[count++] = BY_BIAS;
    }
    if (count == 0 || (isinf(worn->softcap) && worn->bends == 0)) {
        means[count++] = BY_X;
    }
    chosen[0] = means[is_bent(worn, TERM_MASK) ? 0 : draft_below(worn->row, count)];
    chosen[1] =
        worn->bends == 1U << TERM_MASK
            ? chosen[0]
            : means[is_bent(worn, TERM_BIAS) && count > 1 ? 1 : draft_below(worn->row, count)];
}

static size_t choose_length(const outfit *worn) {
    draft *row = worn->row;
    size_t length = row->length;
    const bool is_cut = is_bent(worn, TERM_LENGTHS) || draft_below(row, 2);
    while (is_cut && length > 0 && row->values[length - 1] == dtype_minus_infinity(row->format)) {
        length--;
    }
    return (size_t)put(worn, TERM_LENGTHS, (double)length, (double)row->length);
}

/* A row has few distinct logits, or long runs of one, so recent entries are kept. */
static entry remembered_entry(const outfit *worn, uint64_t bits, size_t choice, uint64_t keys[],
                              entry kept[], size_t slots) {
    const uint64_t mixed = (bits ^ bits >> 32) * RANDOM_GOLDEN;
    const size_t slot = (size_t)(mixed >> 40) % (slots / 2) * 2 + choice;
    if (keys[slot] != bits) {
        keys[slot] = bits;
        kept[slot] = shown_entry(worn, dtype_decode(worn->row->format, bits),
                                 (mixed >> 32) % (CHOICES / 2) * 2 + choice);
    }
    return kept[slot];
}

static void dress_entries(const outfit *worn) {
    enum { MOST_SLOTS = 8192 };
    draft *row = worn->row;
    const size_t length = choose_length(worn), slots = draft_is_long(row) ? MOST_SLOTS : 2;
    const uint64_t hidden = dtype_minus_infinity(row->format);
    hiding means[2];
    choose_means(means, worn);
    const entry lure = bait(worn, worn->kind->hides_garbage), cut = bait(worn, true);
    const entry by[MEANS] = {[BY_X] = split(worn, -INFINITY, 0),
                             [BY_BIAS] = {lure.x, dtype_minus_infinity(worn->bias.format)},
                             [BY_MASK] = lure};
    uint64_t keys[MOST_SLOTS];
    entry kept[MOST_SLOTS];
    for (size_t slot = 0; slot < slots; slot++) {
        keys[slot] = hidden;
    }
    uint64_t coins = 0;
    for (size_t i = 0; i < row->length; i++, coins >>= 1) {
        coins = i % 64 == 0 ? random_next(&row->random) : coins;
        const uint64_t bits = row->values[i];
        const hiding way = means[coins & 1];
        entry one = i >= length ? cut : by[way];
        if (worn->bias.data != NULL && worn->kind->stage.shares_bias) {
            const double bias = shared_bias(worn, i);
            one = bits == hidden
                      ? one
                      : split(worn, dtype_decode(row->format, bits), isinf(bias) ? 0 : bias);
            one.x = isinf(bias) && i < length ? lure.x : one.x;
            one.bias = dtype_encode(worn->bias.format, bias);
        } else if (bits != hidden) {
            one = remembered_entry(worn, bits, coins & 1, keys, kept, slots);
        }
        row->values[i] = one.x;
        if (worn->bias.data != NULL) {
            array_set_bits(worn->bias, i, one.bias);
        }
        if (worn->mask.data != NULL) {
            const bool hides = bits == hidden && i < length && way == BY_MASK;
            ((uint8_t *)worn->mask.data)[i] = hides == worn->kind->stage.mask_hides;
        }
    }
}

/* Beside logits it holds a good part of the sum, or all, or none. Alone it may be of any size. */
static double choose_sink(const outfit *worn) {
    draft *row = worn->row;
    const size_t turn = worn->bends != 0 ? row->index : draft_below(row, 16);
    if (row->method->finish != NULL || row->method == &recipe_huge_peak ||
        (worn->bends == 0 && turn % 2 == 1) || turn % 8 == 1) {
        return -INFINITY; /* it would join a counted sum or a lone peak, or outweigh padding */
    }
    const double limit = fmin(magnitude_of(worn), dtype_largest(FORMAT_F32));
    if (isnan(worn->peak)) {
        const double alone[] = {-200, 0, 200, 3e38};
        return clamp(alone[(turn / 8 + row->index / VARIANT_ROWS + draft_below(row, 2)) % 4],
                     limit);
    }
    const bool is_capped = worn->share != BIAS_WHOLE || worn->kind->stage.cap != CAP_AFTER_SCALE;
    const double peak = clamp(worn->peak, is_capped ? worn->softcap : INFINITY);
    const double fraction =
        is_bent(worn, TERM_SINK) ? fixed_real(draft_between(row, 0, FIXED_ONE)) : 0;
    const double share = floor(fixed_real(fixed_log(row->length)) / 2);
    const double rises[] = {share, 0, share, 0, 2, -1, turn < 8 ? 100 : 12, -2};
    return clamp(peak + (worn->bends != 0 ? rises[turn % 8] + fraction : -(double)(turn % 4)),
                 limit);
}

void dress_row(draft *row) {
    const signature *kind = &row->row.kind;
    const array none = {row->format, 0, NULL};
    uint64_t peak = dtypes[row->format].nan;
    (void)draft_finite_maximum(&peak, row); /* without one, it stays NaN */
    outfit worn = {.row = row,
                   .kind = kind,
                   .bends = row->method->bends,
                   .peak = dtype_decode(row->format, peak),
                   .bias = stage_takes(kind, TERM_BIAS) ? stage_array(&row->row, TERM_BIAS) : none,
                   .mask = stage_takes(kind, TERM_MASK) ? stage_array(&row->row, TERM_MASK) : none};
    choose_parameters(&worn);
    if (worn.bias.data != NULL) {
        choose_bias(&worn);
    } else {
        worn.slope = 1;
    }
    if (row->length > 0) {
        dress_entries(&worn);
    }
    put(&worn, TERM_SINK, row->length > 0 ? choose_sink(&worn) : -INFINITY, 0);
}
