#include "harness/diagnose/model.h"

#include <float.h>

static interval around(double value, double relative, double absolute) {
    const double growth = relative < 0x1p-7 ? 1.01 * relative : expm1(smaller(relative, 400));
    const double room = isfinite(value) ? fabs(value) * growth + absolute : 0;
    return (interval){value - room, value + room};
}

static double as_f32(double value) {
    return value > FLT_MAX ? INFINITY : (value < FLT_TRUE_MIN / 2.0 ? 0 : value);
}

/* Kernels subtract 0 where the maximum is -inf. */
static double gap_to(partial state, double x) {
    return x - (state.max == -INFINITY ? 0 : state.max);
}

static double term_error(const failed_row *seen, double gap) {
    return seen->term_error + seen->steps.per_distance * smaller(fabs(gap), MODEL_FARTHEST);
}

double model_sum_error(const failed_row *seen, partial state) {
    if (!(state.sum > 0 && state.sum < INFINITY)) {
        return 0;
    }
    return seen->sum_error + seen->steps.per_distance * fabs(log(state.sum)) +
           (double)seen->count * seen->underflow / state.sum;
}

static interval exponential(const failed_row *seen, partial state, double x) {
    const double gap = gap_to(state, x);
    return around(as_f32(exp(gap)), term_error(seen, gap), x == -INFINITY ? 0 : seen->underflow);
}

static interval logarithm(const failed_row *seen, double value, double size, double of_sum) {
    const double own = seen->steps.logarithm_near_one + 2 * seen->steps.logarithm * size;
    return around(value, 2 * seen->steps.rounding, of_sum + own);
}

/* What is the same for every element. */
typedef struct {
    partial state;
    double error, log_sum;
} normalizer;

static normalizer normalizer_of(const failed_row *seen, partial state) {
    return (normalizer){state, model_sum_error(seen, state), log(state.sum)};
}

static interval element(const failed_row *seen, const normalizer *by, size_t i) {
    const double gap = gap_to(by->state, seen->x[i]);
    if (seen->op == OP_LOG_SOFTMAX) {
        return logarithm(seen, gap - by->log_sum, fabs(by->log_sum), by->error);
    }
    if (seen->op == OP_FLASH_UPDATE) {
        return exponential(seen, by->state, seen->x[i]);
    }
    const double lost = seen->underflow / by->state.sum + seen->underflow;
    return around(as_f32(exp(gap)) / by->state.sum, term_error(seen, gap) + by->error,
                  seen->x[i] == -INFINITY ? 0 : lost);
}

interval model_element(const failed_row *seen, partial state, size_t i) {
    const normalizer by = normalizer_of(seen, state);
    return element(seen, &by, i);
}

interval model_unrounded(const failed_row *seen, slot_id slot, size_t i) {
    const double got = seen->got[slot][i];
    const double overflow = seen->limits[slot].overflow;
    if (isinf(got)) {
        return got > 0 ? (interval){overflow, got} : (interval){got, -overflow};
    }
    const format_limits *values = &seen->limits[slot];
    const double below = binade_of(values, fabs(got) * (1 - values->half_ulp)) * values->half_ulp;
    const double above = binade_of(values, fabs(got)) * values->half_ulp;
    return got < 0 ? (interval){got - above, got + below} : (interval){got - below, got + above};
}

bool model_rounds_to(const failed_row *seen, slot_id slot, size_t i, interval range) {
    if (isnan(range.low) || isnan(seen->got[slot][i])) {
        return isnan(range.low) && isnan(seen->got[slot][i]);
    }
    const interval rounds = model_unrounded(seen, slot, i);
    return rounds.low <= range.high && range.low <= rounds.high;
}

static bool elements_fit(const failed_row *seen, partial state) {
    const normalizer by = normalizer_of(seen, state);
    /* Most wrong guesses fall at one of these, which keeps them cheap on long rows. */
    const size_t telling[] = {seen->wrong->column, seen->whole.at, state.at};
    for (size_t i = 0; i < 3; i++) {
        if (telling[i] < seen->count &&
            !model_rounds_to(seen, SLOT_Y, telling[i], element(seen, &by, telling[i]))) {
            return false;
        }
    }
    for (size_t i = 0; i < seen->count; i++) {
        if (!model_rounds_to(seen, SLOT_Y, i, element(seen, &by, i))) {
            return false;
        }
    }
    return true;
}

static bool maximum_fits(const failed_row *seen, partial state) {
    const double lowest =
        dtype_decode(seen->row->kind.format, dtype_lowest(seen->row->kind.format));
    const bool both_empty = state.max == -INFINITY && seen->got[SLOT_MAX][0] <= lowest;
    if (!both_empty && !model_rounds_to(seen, SLOT_MAX, 0, around(state.max, 0, 0))) {
        return false;
    }
    return seen->op != OP_FLASH_UPDATE ||
           (model_rounds_to(seen, SLOT_RESCALE, 0, exponential(seen, state, seen->earlier.max)) &&
            elements_fit(seen, state));
}

static interval log_sum_exp(const failed_row *seen, partial state, double of_sum) {
    const double log_sum = state.max == INFINITY ? 0 : log(state.sum);
    return logarithm(seen, state.max + log_sum, fabs(log_sum), of_sum);
}

bool model_fits(const failed_row *seen, partial state) {
    const double error = model_sum_error(seen, state);
    if (seen->op == OP_ARGMAX) {
        return state.max > -INFINITY && state.at == seen->row->bits[SLOT_Y][0];
    }
    if (seen->main == SLOT_SUM) {
        return model_rounds_to(seen, SLOT_SUM, 0, around(state.sum, error, 0)) &&
               (isnan(state.sum) || maximum_fits(seen, state));
    }
    if (operations[seen->op].extents[seen->main] == EXTENT_ONE) {
        return model_rounds_to(seen, seen->main, 0, log_sum_exp(seen, state, error));
    }
    return elements_fit(seen, state);
}

partial model_shifted(partial state, double shift) {
    const double sum = state.max == INFINITY ? INFINITY : state.sum * exp(state.max - shift);
    return (partial){shift, as_f32(sum), state.at};
}

static void narrow(interval *range, double low, double high) {
    range->low = larger(low, range->low);
    range->high = smaller(high, range->high);
}

/* A larger sum makes each element smaller: by a factor, or for logarithms by an offset. */
static interval log_factor_of_elements(const failed_row *seen) {
    const normalizer by = {seen->whole, 0, log(seen->whole.sum)};
    const bool is_log = seen->op == OP_LOG_SOFTMAX;
    interval range = {is_log ? -INFINITY : 0, INFINITY};
    for (size_t i = 0; i < seen->count && range.low <= range.high; i++) {
        const interval right = element(seen, &by, i);
        const interval got = model_unrounded(seen, SLOT_Y, i);
        if (seen->x[i] == -INFINITY || !isfinite(seen->got[SLOT_Y][i])) {
            range.low = model_rounds_to(seen, SLOT_Y, i, right) ? range.low : NAN;
        } else if (is_log) {
            narrow(&range, right.low - got.high, right.high - got.low);
        } else {
            narrow(&range, got.high > 0 ? right.low / got.high : INFINITY,
                   got.low > 0 ? right.high / got.low : INFINITY);
        }
    }
    return is_log ? range : (interval){log(range.low), log(range.high)};
}

bool model_sum_alone(interval *log_factor, const failed_row *seen) {
    if (!failed_row_is_ordinary(seen) || seen->op == OP_ARGMAX) {
        return false;
    }
    const interval got = model_unrounded(seen, seen->main, 0);
    if (seen->main == SLOT_SUM) {
        *log_factor = (interval){log(got.low / seen->whole.sum), log(got.high / seen->whole.sum)};
        if (!maximum_fits(seen, seen->whole)) {
            return false;
        }
    } else if (operations[seen->op].extents[seen->main] == EXTENT_ONE) {
        const interval right = log_sum_exp(seen, seen->whole, 0);
        *log_factor = (interval){got.low - right.high, got.high - right.low};
    } else {
        *log_factor = log_factor_of_elements(seen);
    }
    return log_factor->low <= log_factor->high && isfinite(log_factor->high - log_factor->low);
}
