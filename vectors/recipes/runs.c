/* Rows that hunt through every aligned run of columns, whatever the seed. docs/vectors.md has the
 * argument. */
#include "vectors/recipes/recipe.h"

#include <math.h>

/* Up to so many teeth, 0.6 of a term is more than the bound of f32 arithmetic. */
enum {
    MOST_TEETH = 40000,      /* in any operation, prescaled or not */
    MOST_IN_A_SUM = 1 << 23, /* of f32, which is exact */
    /* Rows wider than this are costly, and take the limits of a kernel that is not prescaled. */
    WIDEST_PRESCALED = 1 << 21,
    MOST_IN_A_LOGARITHM = 80000,
    MOST_IN_A_QUOTIENT = 1 << 19
};

static bool gives_the_sum(const signature *kind) {
    return !operation_has(kind->op, OP_LOGARITHM) && !operation_has(kind->op, OP_PROBABILITIES);
}

/* A loss has 32 bits, but a `staged` kernel may pass it through its 16. */
static bool may_be_staged(const signature *kind) {
    return operation_has(kind->op, OP_LOGARITHM | OP_GRADIENT) && dtypes[kind->format].bytes == 2;
}

/* The main result of a row whose maximum is 0, but for its sign. */
static uint64_t result_of(const signature *kind, double sum) {
    const double value = operation_has(kind->op, OP_LOGARITHM) ? log(sum) : 1 / sum;
    const double scale = signature_out_scale(kind, kind->op->main);
    return dtype_encode(may_be_staged(kind) ? kind->format : signature_format(kind, kind->op->main),
                        gives_the_sum(kind) ? sum : scale * value);
}

/* Whether one tooth more, or fewer, takes the result across a rounding boundary, with room for the
 * bound on this side and the kernel's own error on the other. Without a direction,
 * whether the loss is so near a value of the format that rounding to it excuses no tooth. */
static bool shows(const signature *kind, size_t teeth, double direction) {
    if (direction == 0) {
        const double loss = log((double)teeth);
        return fabs(dtype_round(kind->format, loss) - loss) * (double)teeth < 0.3;
    }
    const double far = gives_the_sum(kind) ? 1 : 0.9;
    return result_of(kind, (double)teeth + 0.6 * direction) !=
           result_of(kind, (double)teeth + far * direction);
}

/* The fewest that reach every run in one row, or else the most that show. */
static size_t count_teeth(const signature *kind, size_t length, size_t runs, double direction) {
    const bool is_exact =
        gives_the_sum(kind) && dtypes[signature_format(kind, kind->op->main)].bytes >= 4;
    const size_t unscaled =
        operation_has(kind->op, OP_LOGARITHM) ? MOST_IN_A_LOGARITHM : MOST_IN_A_QUOTIENT;
    const size_t limit =
        is_exact ? MOST_IN_A_SUM : (length > WIDEST_PRESCALED ? unscaled : MOST_TEETH);
    const size_t most = length < limit ? length : limit;
    size_t teeth = runs;
    while (teeth <= most && !shows(kind, teeth, direction)) {
        teeth++;
    }
    if (teeth > most) {
        for (teeth = runs < most ? runs : most; teeth > 1 && !shows(kind, teeth, direction);) {
            teeth--;
        }
    }
    return teeth > 0 ? teeth : 1;
}

/* The rows that show a dropped run, then those that show a doubled one, and then those that show
 * either in a loss that might have been staged and was not. A comb that came before has none. */
enum { COMBS = 3 };
typedef struct {
    size_t teeth[COMBS], rows[COMBS];
} combs;

static combs combs_for(const signature *kind, size_t length, size_t run) {
    static const double directions[COMBS] = {-1, 1, 0};
    const size_t runs = (length + run - 1) / run;
    combs made = {0};
    for (int i = 0; i < COMBS - !may_be_staged(kind); i++) {
        made.teeth[i] = count_teeth(kind, length, runs, directions[i]);
        const bool is_new =
            i == 0 || (made.teeth[i] != made.teeth[0] && made.teeth[i] != made.teeth[i - 1]);
        made.rows[i] = is_new ? (runs + made.teeth[i] - 1) / made.teeth[i] : 0;
    }
    return made;
}

size_t runs_comb_rows(const signature *kind, size_t length, size_t run) {
    const combs made = combs_for(kind, length, run);
    return made.rows[0] + made.rows[1] + made.rows[2];
}

/* Zeros among -inf, whose sum is exact. They are spread evenly over as many runs as they reach. */
static void draw_teeth(draft *row, size_t run) {
    const combs made = combs_for(&row->row.kind, row->length, run);
    size_t comb = 0, index = row->index;
    while (comb + 1 < COMBS && index >= made.rows[comb]) {
        index -= made.rows[comb++];
    }
    const size_t teeth = made.teeth[comb], reach = teeth * run;
    const size_t stretch = reach < row->length ? reach : row->length;
    const size_t end = (index + 1) * reach;
    draft_mask(row, 0, row->length);
    for (size_t tooth = 0; tooth < teeth; tooth++) {
        row->values[(end < row->length ? end : row->length) - 1 - tooth * stretch / teeth] = 0;
    }
}

static void draw_every_run(draft *row) {
    draw_teeth(row, RUN_COLUMNS);
}

static void draw_every_column(draft *row) {
    draw_teeth(row, 1);
}

/* What goes with a tooth, such as a state's sum, is plain. */
static void finish_teeth(draft *row) {
    const operation *op = row->row.kind.op;
    FOR_INPUTS(tensor, &row->row) {
        for (size_t i = 0;
             tensor_is_elementwise(op, tensor) && !tensor_is_term(op, tensor) && i < row->length;
             i++) {
            if (row->values[i] == 0) {
                array_set(batch_array(&row->row, tensor), i, op->tensors[tensor].plain);
            }
        }
    }
}

const recipe recipe_every_run = {
    .name = "every-run",
    .hunts = "Any aligned run of 32 columns, left out of the sum or counted twice.",
    .needs = OP_SUMS | OP_LANES,
    .draw = draw_every_run,
    .finish = finish_teeth};

const recipe recipe_every_column = {.name = "every-column",
                                    .hunts =
                                        "Any one column, left out of the sum or counted twice.",
                                    .needs = OP_SUMS | OP_LANES,
                                    .draw = draw_every_column,
                                    .finish = finish_teeth};

/* The peak is at the last column, then at the first, and then in each run between. */
static void draw_low_peak(draft *row) {
    const size_t runs = (row->length + RUN_COLUMNS - 1) / RUN_COLUMNS,
                 turn = row->index % (runs + 1);
    const size_t inner = (turn - 1) * RUN_COLUMNS + turn * 13 % RUN_COLUMNS;
    draft_noise(row, -400 * FIXED_ONE, FIXED_ONE);
    /* A slope up to it gives a sum some terms that count. */
    for (size_t i = 1; turn == 0 && i < RUN_COLUMNS / 2 && i < row->length; i++) {
        draft_set(row, row->length - 1 - i, -(200 + (fixed)i) * FIXED_ONE);
    }
    draft_set(row, turn == 1 ? 0 : (turn > 0 && inner < row->length ? inner : row->length - 1),
              -200 * FIXED_ONE);
}

const recipe recipe_low_peak = {
    .name = "low-peak",
    .hunts = "Padding that counts, or a maximum that starts at 0 or misses a run, at this width.",
    .least_rows = 3,
    .ample_rows = 3,
    .draw = draw_low_peak};
