/* Cases for the backward passes. A recipe draws logits, and y is their forward pass. */
#include "vectors/exponentials.h"
#include "vectors/operations/softmax_backward.h"
#include "vectors/plan.h"

#include <mpfr.h>

/* ---- The forward pass ---- */

enum { STEP = 512 };

/* Loads logits from `first` on, and returns how many. */
static size_t load(double z[STEP], array x, size_t first, double scale) {
    const size_t count = x.count - first < STEP ? x.count - first : STEP;
    array_decode(z, array_slice(x, first, count));
    for (size_t i = 0; i < count; i++) {
        z[i] *= scale;
    }
    return count;
}

/* NaN if the row has a NaN or +inf. */
static double maximum_of(array x, double scale) {
    double z[STEP], maximum = -INFINITY;
    for (size_t first = 0; first < x.count; first += STEP) {
        for (size_t i = load(z, x, first, scale); i-- > 0;) {
            maximum = !(z[i] < INFINITY) ? NAN : z[i] > maximum ? z[i] : maximum;
        }
    }
    return maximum;
}

/* `y` may be `x`. A row of -inf gives probability 0. */
static void forward(array y, array x, double scale, bool logarithmic) {
    const double maximum = maximum_of(x, scale);
    if (!isfinite(maximum)) {
        array_fill(y, dtype_encode(y.format, isnan(maximum) || logarithmic ? maximum : 0));
        return;
    }
    double z[STEP], distance[STEP], sum = 0;
    for (size_t first = 0; first < x.count; first += STEP) {
        const size_t count = load(z, x, first, scale);
        exponentials_find(z, distance, z, count, maximum, false);
        sum += exponentials_total(z, count);
    }
    MPFR_DECL_INIT(exact, 53);
    mpfr_set_d(exact, sum, MPFR_RNDN);
    mpfr_log(exact, exact, MPFR_RNDN);
    const double logarithm = mpfr_get_d(exact, MPFR_RNDN);
    for (size_t first = 0; first < x.count; first += STEP) {
        const size_t count = load(z, x, first, scale);
        exponentials_find(z, distance, z, count, maximum, false);
        for (size_t i = 0; i < count; i++) {
            array_set(y, first + i, logarithmic ? -distance[i] - logarithm : z[i] / sum);
        }
    }
}

void backward_derive(const batch *data) {
    for (size_t i = 0; batch_has(data, BACKWARD_LOGITS) && i < data->rows; i++) {
        const batch row = batch_rows(data, i, 1);
        const array x = batch_array(&row, BACKWARD_LOGITS);
        const double scale = batch_parameter(&row, BACKWARD_SCALE, 1);
        if (x.count > 0 && maximum_of(x, scale) == -INFINITY) { /* it has no forward pass */
            array_set(x, 0, 0);
        }
        forward(batch_array(&row, BACKWARD_Y), x, scale, backward_is_logarithmic(&row.kind));
    }
}

/* ---- Gradients ---- */

/* Noise around `centre`, times 2^exponent. Long rows are drawn from a table. */
static void fill_gradients(draft *row, fixed centre, int exponent) {
    enum { TABLE = 2048 };
    const array dy = batch_array(&row->row, BACKWARD_DY);
    uint64_t table[TABLE];
    for (size_t i = 0; i < TABLE && i < row->length; i++) {
        const fixed noise = draft_normal(row, FIXED_ONE) + draft_between(row, 0, FIXED_ONE / 256);
        table[i] = dtype_encode(dy.format, ldexp(fixed_real(centre + noise), exponent));
    }
    for (size_t i = 0; i < row->length; i++) {
        array_set_bits(dy, i, table[i < TABLE ? i : draft_below(row, TABLE)]);
    }
}

/* With an offset, each result is a small difference of two large numbers, and shows the sum. No
 * sum leaves the format. */
static void draw_gradients(draft *row) {
    enum { OFFSET, NOISE, OFFSET_OF_ANY_SIZE, ONE_HOT, NOISE_OF_ANY_SIZE, KINDS };
    const dtype *type = &dtypes[row->format];
    const int crowd = backward_is_logarithmic(&row->row.kind) ? number_bits_for(row->length) : 0;
    const int highest = type->max_exponent - 10 - crowd, lowest = type->min_exponent - 4;
    const size_t kind = row->index < 2 ? row->index : draft_below(row, KINDS);
    int exponent = highest < 0 ? highest : 0;
    if ((kind == OFFSET_OF_ANY_SIZE || kind == NOISE_OF_ANY_SIZE) && highest > lowest) {
        exponent = lowest + (int)draft_below(row, (size_t)(highest - lowest) + 1);
    }
    if (kind == ONE_HOT) {
        array_set(batch_array(&row->row, BACKWARD_DY), draft_place(row), -1);
    } else {
        const bool has_offset = kind == OFFSET || kind == OFFSET_OF_ANY_SIZE;
        fill_gradients(row, has_offset ? 24 * FIXED_ONE : 0, exponent);
    }
}

static void draw_mild(draft *row) {
    draft_noise(row, 0, (row->index % 2 ? 2 : 1) * FIXED_ONE);
}

/* In half of the rows the special value meets a probability of 0, which some kernels skip. */
static void draw_special(draft *row) {
    draw_mild(row);
    if (row->index % 8 >= 4 && row->length > 1) {
        row->values[draft_stop(row, row->index / 2)] = dtype_minus_infinity(row->format);
    }
}

static void finish_special(draft *row) {
    const array dy = batch_array(&row->row, BACKWARD_DY);
    const uint64_t nan = draft_nan(row, dy.format), infinity = dtypes[dy.format].infinity;
    if (row->index % 4 == 3) {
        array_fill(dy, 0);
    } else if (row->index % 4 != 1) {
        array_set_bits(dy, draft_stop(row, row->index / 2),
                       row->index % 4 == 0 ? nan : (nan & dtypes[dy.format].sign) | infinity);
    }
}

static const recipe recipe_special_gradients = {
    .name = "special-gradients",
    .hunts = "A NaN or an infinity in dy that is lost, so that loss scaling misses an overflow.",
    .least_rows = 8,
    .ample_rows = 64,
    .draw = draw_special,
    .finish = finish_special};

static const recipe recipe_odd_scale = {
    .name = "scale",
    .hunts = "A scale that is missing, applied twice, or rounded to 16 bits.",
    .least_rows = 4,
    .ample_rows = VARIANT_ROWS,
    .draw = draw_mild};

void backward_draw(draft *row) {
    static const double odd[] = {0.08838834764831845, 1.7, 0.1, 7.3}, exact[] = {0.125, 0.5};
    const batch *own = &row->row;
    if (batch_has(own, BACKWARD_SCALE)) {
        random_stream shared = row->shared;
        const double scale = row->method == &recipe_odd_scale
                                 ? odd[row->index / VARIANT_ROWS % COUNT(odd)]
                                 : exact[random_below(&shared, COUNT(exact))];
        array_set(batch_array(own, BACKWARD_SCALE), 0, dtype_round(FORMAT_F32, scale));
    }
    const array y = batch_array(own, BACKWARD_Y);
    if (batch_has(own, BACKWARD_LOGITS)) {
        array_pack(batch_array(own, BACKWARD_LOGITS), row->values);
        backward_derive(own);
    } else {
        array_pack(y, row->values);
        forward(y, y, 1, backward_is_logarithmic(&own->kind));
    }
    array_to_words(row->values, y);
    if (row->length > 0) {
        draw_gradients(row);
    }
}

/* ---- Every run ----
 *
 * Each run has a tooth, and one counterweight cancels them all, exactly and in any order. A witness
 * with a large y and a dy of 0 then gives 0, unless something is left out or counted twice. */

typedef struct {
    size_t teeth, counterweight, witness;
} balance;

/* The number of teeth has 8 significant bits, so that any format holds the counterweight. */
static balance balance_of(size_t length) {
    const size_t least = (length - 1) / RUN_COLUMNS + 2;
    const size_t step = (size_t)1 << (least > 256 ? number_bits_for(least) - 8 : 0);
    const size_t teeth = (least + step - 1) / step * step;
    const size_t middle = (teeth - 1) / 2 * (length - 1) / (teeth - 1);
    return (balance){teeth, middle + 1, middle + 2};
}

static size_t tooth_at(const draft *row, balance made, size_t tooth) {
    return tooth * (row->length - 1) / (made.teeth - 1);
}

static void draw_balance(draft *row) {
    const balance made = balance_of(row->length);
    draft_mask(row, 0, row->length);
    for (size_t tooth = 0; tooth < made.teeth; tooth++) {
        draft_set(row, tooth_at(row, made, tooth), -fixed_log(made.teeth));
    }
    draft_set(row, made.counterweight, 0);
    draft_set(row, made.witness, fixed_log(2));
}

static void finish_balance(draft *row) {
    const balance made = balance_of(row->length);
    const array dy = batch_array(&row->row, BACKWARD_DY);
    const bool logarithmic = backward_is_logarithmic(&row->row.kind);
    const bool sets_y = !logarithmic && !batch_has(&row->row, BACKWARD_LOGITS);
    const int bits = number_bits_for(made.teeth);
    const double each = logarithmic ? ldexp(1, bits > 12 ? 12 - bits : 0) : 16;
    array_fill(dy, 0);
    for (size_t tooth = 0; tooth < made.teeth; tooth++) {
        const size_t column = tooth_at(row, made, tooth);
        array_set(dy, column, each);
        row->values[column] =
            sets_y ? dtype_encode(dy.format, ldexp(0.25, -bits)) : row->values[column];
    }
    array_set(dy, made.counterweight, -ldexp(each * (double)made.teeth, logarithmic ? 0 : -bits));
    if (sets_y) {
        draft_set(row, made.counterweight, FIXED_ONE / 4);
        draft_set(row, made.witness, FIXED_ONE / 2);
    }
}

static const recipe recipe_balance = {
    .name = "every-addend",
    .hunts = "Any aligned run of 32 columns, left out of the sum or counted twice.",
    .draw = draw_balance,
    .finish = finish_balance};

void backward_hunt(planner *plan, size_t columns) {
    if (columns > RUN_COLUMNS) {
        plan_hunt(plan, &recipe_balance, columns, 1);
    }
    if (columns > 16384) { /* where a band's other rows are sparse */
        plan_hunt(plan, &recipe_normal, columns, 1);
    }
}

void backward_plan(planner *plan) {
    static const size_t columns[] = {67, 1025, 3, 4099};
    plan_rows(plan);
    const size_t count = plan->level == SUITE_SMOKE ? 1 : COUNT(columns);
    for (size_t i = 0; plan->level <= SUITE_STANDARD && i < count; i++) {
        plan_length(plan, &recipe_special_gradients, 16, columns[i]);
        if (plan->kind.declared >> BACKWARD_SCALE & 1U) {
            planner_add(plan, (case_spec){.recipe = &recipe_odd_scale,
                                          .rows = 8,
                                          .parts = 1,
                                          .columns = columns[i],
                                          .first_row = i * VARIANT_ROWS});
        }
    }
}
