/* Hypotheses that elements are changed on their way into the exponential, or out of it. */
#include "harness/diagnose/hypotheses.h"

enum { FARTHEST_MOVE = 1024 };

static bool holds_result_of(const failed_row *seen, partial state, size_t place, size_t i) {
    return model_rounds_to(seen, seen->op->first_output, place, model_element(seen, state, i));
}

/* Whether the lowest entries give `level`, and the rest follow from `state`. */
static fit weigh_floor(const failed_row *seen, partial state, double level) {
    const double first_wrong = seen->x[seen->wrong->column];
    bool tells = first_wrong == -INFINITY;
    for (size_t i = 0; i < seen->count; i++) {
        const bool is_below = model_element(seen, state, i).low < level;
        const bool is_raised = is_below && seen->y[i] == level;
        const bool is_right = holds_result_of(seen, state, i, i);
        if (!is_raised && !(is_right && seen->y[i] >= level)) {
            return RULED_OUT;
        }
        tells = tells || (!is_right && seen->x[i] != first_wrong);
    }
    return fits_if(tells);
}

void consider_floor(ranking *list, const failed_row *seen) {
    if (!failed_row_is_ordinary(seen) || seen->wrong->tensor != seen->op->first_output) {
        return;
    }
    const double level = seen->y[seen->wrong->column];
    if (!(level > 0 && level < 0x1p-10)) {
        return;
    }
    /* If it is the exponential's argument that is clamped, the sum has the raised terms too. */
    double raised = 0;
    for (size_t i = 0; i < seen->count; i++) {
        const double right = model_element(seen, seen->whole, i).high;
        raised += seen->y[i] == level ? larger(level - right, 0) : 0;
    }
    partial states[] = {seen->whole, seen->whole};
    states[1].sum /= (seen->op->traits & OP_PROBABILITIES) && raised < 1 ? 1 - raised : 1;
    for (size_t i = 0; i < 2; i++) {
        ranking_add(list, CAUSE_RESULT_FLOOR, weigh_floor(seen, states[i], level),
                    "Every result that should be below %.3g is that, and the others are right: "
                    "the result, or the exponential's argument, is clamped from below.",
                    level);
    }
}

/* The k for which element `i` is e^(k (x - m)) times `top`, the result at the maximum. */
static span scales_at(const failed_row *seen, span top, size_t i) {
    const double distance = seen->whole.max - seen->x[i];
    const double error = seen->term_error + seen->steps.per_distance * distance;
    const span got = model_unrounded(seen, seen->op->first_output, i);
    const double least = got.low - seen->underflow;
    return (span){(log(top.low / (got.high + seen->underflow)) - error) / distance,
                  least > 0 ? (log(top.high / least) + error) / distance : INFINITY};
}

void consider_scale(ranking *list, const failed_row *seen) {
    if (!failed_row_is_ordinary(seen) || seen->wrong->kind == FAILURE_SPECIAL) {
        return;
    }
    const span top = seen->op->traits & OP_PROBABILITIES
                         ? model_unrounded(seen, seen->op->first_output, seen->whole.at)
                         : (span){1, 1};
    span scale = {0, INFINITY};
    double witnesses[CONVINCING];
    size_t count = 0;
    for (size_t i = 0; i < seen->count; i++) {
        if (!(seen->y[i] >= 0 && seen->y[i] <= top.high)) {
            return;
        }
        if (seen->x[i] < seen->whole.max && seen->x[i] > -INFINITY) {
            const span own = scales_at(seen, top, i);
            scale = (span){larger(own.low, scale.low), smaller(own.high, scale.high)};
            if (own.low > 1 || own.high < 1) {
                count = note_distinct(witnesses, count, CONVINCING, seen->x[i]);
            }
        }
    }
    if (scale.low > 0 && scale.low <= scale.high) { /* equal results have other causes */
        const double middle = (scale.low + scale.high) / 2;
        ranking_add(list, CAUSE_EXP_SCALE, fits_if(count == CONVINCING && isfinite(middle)),
                    "The results are those of e^(k (x - m)) with k = %.8g: %s.", middle,
                    scale.low <= M_LN2 && M_LN2 <= scale.high
                        ? "exp2 is taken without the factor log2(e)"
                        : "a temperature is left in, or log2(e) has too few digits");
    }
}

/* Whether each wrong element has the result of the column `move` before or after it. */
static fit weigh_move(const failed_row *seen, size_t move) {
    size_t moved = 0;
    for (size_t step = 0; step < seen->count; step++) {
        const size_t i = (seen->wrong->column + step) % seen->count;
        if (holds_result_of(seen, seen->whole, i, i)) {
            continue;
        }
        const bool from_before = i >= move && holds_result_of(seen, seen->whole, i, i - move);
        const bool from_after =
            i + move < seen->count && holds_result_of(seen, seen->whole, i, i + move);
        if (!from_before && !from_after) {
            return RULED_OUT;
        }
        /* A zero, or a value a rounding away, has other ways to come about. */
        const double right = model_element(seen, seen->whole, i).high;
        const double got = seen->y[i];
        moved += got != 0 && fabs(got - right) > fabs(got) / 16;
    }
    return fits_if(moved >= 2);
}

void consider_misplacing(ranking *list, const failed_row *seen) {
    if (!failed_row_is_ordinary(seen) || seen->wrong->tensor != seen->op->first_output ||
        seen->truth_fits) {
        return;
    }
    for (size_t move = 1; move < seen->count && move <= FARTHEST_MOVE; move *= 2) {
        ranking_add(list, CAUSE_MISPLACED, weigh_move(seen, move),
                    "Column %zu, like every other that is wrong, holds the right result of a "
                    "column %zu away: results are stored out of order.",
                    (size_t)seen->wrong->column, move);
    }
}
