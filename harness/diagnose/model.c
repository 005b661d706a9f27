#include "harness/diagnose/model.h"

#include <float.h>

span model_around(double value, double relative, double absolute) {
    const double growth = relative < 0x1p-7 ? 1.01 * relative : expm1(smaller(relative, 400));
    const double room = isfinite(value) ? fabs(value) * growth + absolute : 0;
    return (span){value - room, value + room};
}

double model_in_range(const failed_row *seen, double value) {
    if (seen->format == FORMAT_F64) {
        return value;
    }
    return value > FLT_MAX ? INFINITY : (value < FLT_TRUE_MIN / 2.0 ? 0 : value);
}

/* Kernels subtract 0 where the maximum is -inf. */
double model_gap(partial state, double x) {
    return x - (state.max == -INFINITY ? 0 : state.max);
}

double model_term_error(const failed_row *seen, double gap) {
    return seen->term_error +
           (seen->steps.per_distance + seen->far_error) * smaller(fabs(gap), MODEL_FARTHEST);
}

double model_sum_error(const failed_row *seen, partial state) {
    if (!(state.sum > 0 && state.sum < INFINITY)) {
        return 0;
    }
    return seen->sum_error + seen->steps.per_distance * fabs(log(state.sum)) +
           (double)seen->count * seen->underflow / state.sum;
}

span model_exponential(const failed_row *seen, partial state, double x) {
    const double gap = model_gap(state, x);
    return model_around(model_in_range(seen, exp(gap)), model_term_error(seen, gap),
                        x == -INFINITY ? 0 : seen->underflow);
}

span model_logarithm(const failed_row *seen, double value, double size, double of_sum) {
    const double own = seen->steps.logarithm_near_one + 2 * seen->steps.logarithm * size;
    return model_around(value, 2 * seen->steps.rounding + seen->far_error, of_sum + own);
}

static normalizer normalizer_of(const failed_row *seen, partial state) {
    return (normalizer){state, model_sum_error(seen, state), log(state.sum)};
}

span model_element(const failed_row *seen, partial state, size_t i) {
    const normalizer by = normalizer_of(seen, state);
    return seen->model->element(seen, &by, i);
}

static span unrounded(const failed_row *seen, tensor_id tensor, size_t i) {
    const double got = seen->value[tensor][i];
    const double overflow = (double)limits_overflow(&seen->limits[tensor]);
    if (isinf(got)) {
        return got > 0 ? (span){overflow, got} : (span){got, -overflow};
    }
    const format_limits *values = &seen->limits[tensor];
    const double below = binade_of(values, fabs(got) * (1 - values->half_ulp)) * values->half_ulp;
    const double above = binade_of(values, fabs(got)) * values->half_ulp;
    return got < 0 ? (span){got - above, got + below} : (span){got - below, got + above};
}

span model_unrounded(const failed_row *seen, tensor_id tensor, size_t i) {
    const signature *kind = &seen->claim->kind;
    const span stored = unrounded(seen, tensor, i);
    const double scale = signature_out_scale(kind, tensor);
    const double open = signature_saturates(kind, tensor) ? seen->limits[tensor].largest : INFINITY;
    return (span){stored.low < -open ? -INFINITY : stored.low / scale,
                  stored.high > open ? INFINITY : stored.high / scale};
}

bool model_rounds_to(const failed_row *seen, tensor_id tensor, size_t i, span range) {
    if (isnan(range.low) || isnan(seen->value[tensor][i])) {
        return isnan(range.low) && isnan(seen->value[tensor][i]);
    }
    const span rounds = model_unrounded(seen, tensor, i);
    return rounds.low <= range.high && range.low <= rounds.high;
}

static bool elements_fit(const failed_row *seen, partial state) {
    const normalizer by = normalizer_of(seen, state);
    /* Most wrong guesses fall at one of these, which keeps them cheap on long rows. */
    const size_t telling[] = {seen->wrong->column, seen->whole.at, state.at};
    for (size_t i = 0; i < 3; i++) {
        if (telling[i] < seen->count &&
            !model_rounds_to(seen, seen->op->first_output, telling[i],
                             seen->model->element(seen, &by, telling[i]))) {
            return false;
        }
    }
    for (size_t i = 0; i < seen->count; i++) {
        if (!model_rounds_to(seen, seen->op->first_output, i, seen->model->element(seen, &by, i))) {
            return false;
        }
    }
    return true;
}

static bool maximum_fits(const failed_row *seen, partial state) {
    const double lowest = dtype_decode(seen->format, dtype_lowest(seen->format));
    const bool both_empty = state.max == -INFINITY && seen->value[seen->op->maximum][0] <= lowest;
    if (!both_empty && !model_rounds_to(seen, seen->op->maximum, 0,
                                        model_around(state.max, 0, seen->logit_error))) {
        return false;
    }
    return (seen->model->rest_fits == NULL || seen->model->rest_fits(seen, state)) &&
           (seen->model->element == NULL || elements_fit(seen, state));
}

static span log_sum_exp(const failed_row *seen, partial state, double of_sum) {
    const double log_sum = state.max == INFINITY ? 0 : log(state.sum);
    return model_logarithm(seen, state.max + log_sum, fabs(log_sum), of_sum);
}

/* The state as counted from the kernel's own maximum, if that is within the declared slack. */
static partial with_slack(const failed_row *seen, partial state) {
    const double given = seen->op->maximum != 0 ? seen->value[seen->op->maximum][0] : NAN;
    return fabs(given - state.max) < seen->claim->max_slack ? model_shifted(seen, state, given)
                                                            : state;
}

bool model_fits(const failed_row *seen, partial state) {
    state = with_slack(seen, state);
    const double error = model_sum_error(seen, state);
    if (seen->op->maximum != 0) {
        return model_rounds_to(seen, seen->main, 0, model_around(state.sum, error, 0)) &&
               (isnan(state.sum) || maximum_fits(seen, state));
    }
    if (!tensor_has_axis(seen->op, seen->main, AXIS_COLUMNS)) {
        return model_rounds_to(seen, seen->main, 0, log_sum_exp(seen, state, error));
    }
    return seen->model->element != NULL && elements_fit(seen, state);
}

partial model_shifted(const failed_row *seen, partial state, double shift) {
    const double sum = state.max == INFINITY ? INFINITY : state.sum * exp(state.max - shift);
    return (partial){shift, model_in_range(seen, sum), state.at};
}

static void narrow(span *range, double low, double high) {
    range->low = larger(low, range->low);
    range->high = smaller(high, range->high);
}

/* A larger sum makes each element smaller: by a factor, or for logarithms by an offset. */
static span log_factor_of_elements(const failed_row *seen) {
    const normalizer by = {seen->whole, 0, log(seen->whole.sum)};
    const bool is_log = seen->op->traits & OP_LOGARITHM;
    span range = {is_log ? -INFINITY : 0, INFINITY};
    for (size_t i = 0; i < seen->count && range.low <= range.high; i++) {
        const span right = seen->model->element(seen, &by, i);
        const span got = model_unrounded(seen, seen->op->first_output, i);
        if (seen->x[i] == -INFINITY || !isfinite(seen->y[i])) {
            range.low = model_rounds_to(seen, seen->op->first_output, i, right) ? range.low : NAN;
        } else if (is_log) {
            narrow(&range, right.low - got.high, right.high - got.low);
        } else {
            narrow(&range, got.high > 0 ? right.low / got.high : INFINITY,
                   got.low > 0 ? right.high / got.low : INFINITY);
        }
    }
    return is_log ? range : (span){log(range.low), log(range.high)};
}

bool model_sum_alone(span *log_factor, const failed_row *seen) {
    if (!failed_row_is_ordinary(seen) || !(seen->op->traits & OP_SUMS)) {
        return false;
    }
    const span got = model_unrounded(seen, seen->main, 0);
    if (seen->op->maximum != 0) {
        const partial right = with_slack(seen, seen->whole);
        *log_factor = (span){log(got.low / right.sum), log(got.high / right.sum)};
        if (!maximum_fits(seen, right)) {
            return false;
        }
    } else if (!tensor_has_axis(seen->op, seen->main, AXIS_COLUMNS)) {
        const span right = log_sum_exp(seen, seen->whole, 0);
        *log_factor = (span){got.low - right.high, got.high - right.low};
    } else if (seen->model->element != NULL) {
        *log_factor = log_factor_of_elements(seen);
    } else {
        return false;
    }
    return log_factor->low <= log_factor->high && isfinite(log_factor->high - log_factor->low);
}

static bool has_a_number(const failed_row *seen) {
    for (size_t i = 0; i < batch_width(seen->row, seen->main); i++) {
        if (isfinite(seen->value[seen->main][i]) && seen->value[seen->main][i] != 0) {
            return true;
        }
    }
    return false;
}

fit model_weigh(const failed_row *seen, partial state) {
    if (seen->truth_fits || !model_fits(seen, state)) {
        return RULED_OUT;
    }
    if (seen->sum_alone) {
        const double guesses = smaller((double)seen->count, 16);
        return fits_if(fabs(sum_log_error(seen)) > 8 * guesses * sum_log_doubt(seen));
    }
    /* A supposed sum that all but underflows is so uncertain that it would fit anything. */
    return fits_if(has_a_number(seen) &&
                   larger(seen->sum_error, model_sum_error(seen, state)) < 0.01);
}
