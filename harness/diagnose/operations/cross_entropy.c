#include "harness/judge/operations/cross_entropy.h"
#include "harness/diagnose/hypotheses.h"

/* The formula, with each of the things that a kernel may get wrong. */
typedef struct {
    double lse;
    size_t target; /* past the row: none */
    double target_logit;
    double smoothing, z_loss;
    double width; /* that the smoothing is spread over */
    double gradient_z_loss, gradient_scale;
    bool omits_cap_derivative;
} formula;

static formula true_formula(const failed_row *seen) {
    const size_t target = (size_t)seen->value[LOSS_TARGET][0];
    const double z_loss = batch_parameter(seen->row, LOSS_Z_LOSS, 0);
    return (formula){.lse = seen->whole.max + log(seen->whole.sum),
                     .target = target,
                     .target_logit = seen->x[target],
                     .smoothing = batch_parameter(seen->row, LOSS_SMOOTHING, 0),
                     .z_loss = z_loss,
                     .width = (double)seen->count,
                     .gradient_z_loss = z_loss,
                     .gradient_scale = 1};
}

static double lse_error(const failed_row *seen, formula with) {
    return seen->sum_error + seen->term_error +
           16 * seen->steps.rounding * (log((double)seen->count) + 1) +
           4 * seen->steps.full_unit * fabs(with.lse);
}

/* Sets *room to what sound arithmetic may add. */
static double loss_of(const failed_row *seen, formula with, double *room) {
    double sum = 0, size = 0;
    for (size_t i = 0; with.smoothing > 0 && i < seen->count; i++) {
        sum += with.smoothing * seen->x[i] / with.width;
        size += with.smoothing * fabs(seen->x[i]) / with.width;
    }
    const double squared = with.z_loss * with.lse * with.lse;
    const double steps = 8 * seen->steps.rounding + seen->steps.staging;
    *room = lse_error(seen, with) * (1 + 2 * with.z_loss * fabs(with.lse)) +
            steps * (fabs(with.target_logit) + squared) + (seen->sum_error + steps) * size;
    return with.lse - (1 - with.smoothing) * with.target_logit - sum + squared;
}

static bool loss_fits(const failed_row *seen, formula with) {
    double room;
    const double loss = loss_of(seen, with, &room), got = seen->value[LOSS_VALUE][0];
    return isinf(loss) ? got == loss : fabs(got - loss) <= room;
}

/* Whether every element fits but that at `skipped`. */
static bool gradient_fits(const failed_row *seen, formula with, size_t skipped) {
    stage_row stage = stage_of(seen->row);
    stage.cap = with.omits_cap_derivative ? CAP_NONE : stage.cap;
    const format_id format = signature_format(&seen->row->kind, LOSS_DX);
    const double gain = 1 + 2 * with.gradient_z_loss * with.lse;
    bool fits = true;
    for (size_t i = 0; fits && batch_has(seen->row, LOSS_DX) && i < seen->count; i++) {
        const double slope = (double)cross_entropy_derivative(&stage, i, false);
        const double gap = fmin(with.lse - seen->x[i], 2000), p = exp(-gap);
        const double label =
            with.smoothing / with.width + (i == with.target) * (1 - with.smoothing);
        const double dx = isnan(slope) ? 0 : slope * with.gradient_scale * (gain * p - label);
        const double error =
            lse_error(seen, with) + (seen->steps.per_distance + seen->far_error) * gap;
        const double got = seen->value[LOSS_DX][i], scale = fabs(stage.scale * with.gradient_scale);
        const double room = scale * (fmax(fabs(gain), 1) * (p * error + seen->underflow) +
                                     label * (40 * seen->steps.rounding + seen->steps.staging)) +
                            dtype_ulp(format, got) / 2 + seen->steps.flushing;
        fits = i == skipped || fabs(got - dx) <= room;
    }
    return fits;
}

static bool fits(const failed_row *seen, formula with) {
    return loss_fits(seen, with) && gradient_fits(seen, with, SIZE_MAX);
}

static void consider_target(ranking *list, const failed_row *seen, formula right) {
    size_t lowest = right.target;
    for (size_t i = 0; batch_has(seen->row, LOSS_DX) && i < seen->count; i++) {
        lowest = seen->value[LOSS_DX][i] < seen->value[LOSS_DX][lowest] ? i : lowest;
    }
    const size_t others[] = {right.target % 65536, lowest, right.target - 1, right.target + 1, 0};
    formula other = right;
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        other.target = others[i] < seen->count ? others[i] : right.target;
        other.target_logit = seen->x[other.target];
        if (fits(seen, other)) {
            ranking_add(list, CAUSE_WRONG_TARGET, FITS,
                        "The results are those for a target of %zu, not %zu%s.", other.target,
                        right.target, i == 0 ? ": it passes through 16 bits" : "");
        }
    }
    other.target = seen->count;
    other.target_logit = 0;
    if (loss_fits(seen, other) &&
        (gradient_fits(seen, other, SIZE_MAX) || gradient_fits(seen, right, SIZE_MAX))) {
        ranking_add(list, CAUSE_WRONG_TARGET, FITS,
                    "The target, column %zu of %zu, is never found: its logit counts as 0.",
                    right.target, seen->count);
    }
}

static void consider_smoothing(ranking *list, const failed_row *seen, formula right) {
    for (size_t tile = 1; right.smoothing > 0 && tile <= 65536; tile *= 2) {
        formula other = right;
        const size_t padded = (seen->count + tile - 1) / tile * tile;
        other.width = (double)(tile == 1 ? seen->count - 1 : padded);
        formula among_the_rest = right;
        among_the_rest.smoothing *= right.width / (right.width - 1);
        if (other.width > 0 && (fits(seen, other) || (tile == 1 && fits(seen, among_the_rest)))) {
            ranking_add(list, CAUSE_SMOOTHING_WIDTH, FITS,
                        "The smoothing is spread over %.0f columns, and the row has %zu.",
                        other.width, seen->count);
        }
    }
}

static void consider_infinite_loss(ranking *list, const failed_row *seen, formula right) {
    double room, sum = 0;
    const double loss = loss_of(seen, right, &room);
    for (size_t i = 0; right.smoothing > 0 && i < seen->count; i++) {
        sum += right.lse - seen->x[i];
    }
    if (seen->value[LOSS_VALUE][0] != INFINITY || !isfinite(loss)) {
        return;
    }
    if (isinf(dtype_round(seen->format, loss))) {
        ranking_add(list, CAUSE_NARROW_OUTPUT, FITS,
                    "The loss, %.6g, passes through %s, and overflows there.", loss,
                    dtypes[seen->format].name);
    } else if (isinf(dtype_round(seen->format, sum))) {
        ranking_add(list, CAUSE_SUM_OVERFLOW, FITS,
                    "The smoothing adds up the row's log-probabilities, %.6g in all, and that "
                    "overflows %s before it is divided by the width.",
                    -sum, dtypes[seen->format].name);
    }
}

static void consider_terms(ranking *list, const failed_row *seen, formula right) {
    formula faults[] = {right, right, right, right, right};
    faults[0].omits_cap_derivative = true;
    faults[1].gradient_z_loss = 0;
    faults[2].gradient_scale = 1 / stage_of(seen->row).scale;
    faults[3].gradient_z_loss = faults[3].z_loss = 0;
    faults[4].smoothing = 0;
    static const char *const words[] = {
        "The gradient lacks the cap's derivative, 1 - tanh^2.",
        "The gradient lacks the z-loss, which multiplies each probability by 1 + 2 z_loss lse.",
        "The gradient is not multiplied by the scale.", "The results are those without the z_loss.",
        "The results are those without the smoothing."};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        if (fits(seen, faults[i])) {
            ranking_add(list, i < 3 ? CAUSE_GRADIENT_TERM : CAUSE_TERM_IGNORED, FITS, "%s",
                        words[i]);
        }
    }
}

/* Whether the target's gradient is that of a probability in 16 bits, rounded before or after the
 * smoothing's share is taken from it. */
static bool subtracts_late(const failed_row *seen, formula right, double p) {
    const stage_row stage = stage_of(seen->row);
    const double slope = (double)cross_entropy_derivative(&stage, right.target, false);
    const double got = seen->value[LOSS_DX][right.target], share = right.smoothing / right.width;
    const double room = dtype_ulp(signature_format(&seen->row->kind, LOSS_DX), got) / 2 +
                        4 * seen->steps.rounding * fabs(slope);
    bool fits = false;
    for (unsigned way = 0; way < 8; way++) {
        const double early = way & 1 ? share : 0;
        const double computed = (1 + 2 * right.z_loss * right.lse) * p *
                                (1 + (way & 2 ? 1 : -1) * lse_error(seen, right));
        const double held = dtype_round(way & 4 ? FORMAT_F16 : FORMAT_BF16, computed - early);
        fits |= fabs(slope * (held - (share - early) - (1 - right.smoothing)) - got) <= room;
    }
    return fits;
}

static void consider_rounded_probability(ranking *list, const failed_row *seen, formula right) {
    const double p = exp(right.target_logit - right.lse);
    for (format_id format = 0; format < DTYPE_COUNT; format++) {
        for (int side = -1; side <= 1; side += 2) {
            const double computed = p * (1 + side * lse_error(seen, right));
            formula other = right;
            other.target_logit = right.lse + log(dtype_round(format, computed));
            if (!loss_fits(seen, right) && loss_fits(seen, other)) {
                ranking_add(list, CAUSE_LOG_OF_SOFTMAX, FITS,
                            "The loss is the logarithm of the target's probability, %.6g, after "
                            "that was rounded to %s. Subtract its logit from the log-sum-exp.",
                            p, dtypes[format].name);
            }
        }
    }
    if (seen->wrong->tensor == LOSS_DX && seen->wrong->column == right.target &&
        loss_fits(seen, right) && gradient_fits(seen, right, right.target) &&
        !gradient_fits(seen, right, SIZE_MAX) && subtracts_late(seen, right, p)) {
        ranking_add(list, CAUSE_LATE_SUBTRACTION, FITS,
                    "Only the target's gradient is off, by a rounding of its probability to 16 "
                    "bits: 1 is subtracted after that." ADVISING "accuracy=staged");
    }
}

/* If all the results follow from another log-sum-exp, that operation's hypotheses apply. */
static bool consider_lse(ranking *list, const failed_row *seen, formula right) {
    double room;
    const double rest = loss_of(seen, right, &room) - right.lse, got = seen->value[LOSS_VALUE][0];
    formula other = right;
    other.lse += (got - rest - right.lse) / (1 + 2 * right.z_loss * right.lse);
    const bool follows =
        isfinite(other.lse)
            ? fabs(rest) <= 8 * fmax(fabs(right.lse), 1) && gradient_fits(seen, other, SIZE_MAX)
            : !isfinite(right.lse) || !batch_has(seen->row, LOSS_DX) ||
                  !gradient_fits(seen, right, SIZE_MAX);
    if (seen->wrong->tensor != LOSS_VALUE || !follows) {
        return true;
    }
    contract claim = *seen->claim;
    const format_id format = signature_format(&claim.kind, LOSS_VALUE);
    claim.kind.op = &logsumexp_operation;
    claim.kind.declared = stage_terms(&seen->claim->kind) << STAGED_TERMS;
    claim.kind.formats[AS_OUTPUT] = (int)format + 1;
    claim.kind.saturates = false;
    failure wrong = *seen->wrong;
    wrong.tensor = STAGED_OUTPUT;
    wrong.got = dtype_encode(format, isfinite(other.lse) ? other.lse : got);
    batch row = batch_sizes(seen->row);
    row.kind = claim.kind;
    row.tensors[STAGED_X] = seen->row->tensors[LOSS_X];
    row.tensors[STAGED_OUTPUT] = &wrong.got;
    for (term_id term = 0; term < TERM_COUNT; term++) {
        row.tensors[STAGED_TERMS + term] = seen->row->tensors[LOSS_TERMS + term];
    }
    return judge_passes(&claim, &row, NULL) || hypotheses_try(list, &claim, &row, &wrong, NULL);
}

static bool diagnose(ranking *list, const contract *claim, const batch *row, const failure *wrong,
                     experiments *setup) {
    (void)setup;
    if (cross_entropy_is_ignored(row)) {
        ranking_add(list, CAUSE_IGNORED_ROW, FITS,
                    "The row's target is the ignore-index, and its %s is not 0.",
                    wrong->tensor == LOSS_DX ? "gradient" : "loss");
        return true;
    }
    failed_row seen;
    bool is_done = failed_row_read(&seen, &cross_entropy_faults, claim, row, wrong);
    const formula right = is_done ? true_formula(&seen) : (formula){0};
    if (is_done && failed_row_is_ordinary(&seen)) {
        if (fits(&seen, right)) { /* the error is too slight to tell these from the truth */
            ranking_keep(list, CAUSE_SMOOTHING_WIDTH);
            ranking_keep(list, CAUSE_GRADIENT_TERM);
            ranking_keep(list, CAUSE_LATE_SUBTRACTION);
            ranking_keep(list, CAUSE_LOG_OF_SOFTMAX);
        } else {
            consider_target(list, &seen, right);
            consider_smoothing(list, &seen, right);
            consider_terms(list, &seen, right);
            consider_infinite_loss(list, &seen, right);
        }
        consider_rounded_probability(list, &seen, right);
    }
    is_done = is_done && consider_lse(list, &seen, right);
    try_looser_claims(list, claim, row, wrong);
    failed_row_free(&seen);
    return is_done;
}

static void list_quantities(quantities *list, const failed_row *seen, tensor_id output, size_t i) {
    const size_t target =
        cross_entropy_is_ignored(seen->row) ? 0 : (size_t)seen->value[LOSS_TARGET][0];
    const double lse = seen->whole.max + log(seen->whole.sum);
    if (output == LOSS_DX) {
        const stage_row stage = stage_of(seen->row);
        const double slope = (double)cross_entropy_derivative(&stage, i, false);
        quantities_add(list, "(1 at the target)", i == target);
        quantities_add(list, "the logit's derivative", slope);
        quantities_add(list, "1/(the logit's derivative)", 1 / slope);
        quantities_add(list, "the log-sum-exp * the probability", lse * exp(seen->x[i] - lse));
        return;
    }
    double mean = 0;
    for (size_t j = 0; j < seen->count; j++) {
        mean += seen->x[j] / (double)seen->count;
    }
    quantities_add(list, "x[target]", seen->value[LOSS_X][target]);
    quantities_add(list, "the target's logit", seen->x[target]);
    quantities_add(list, "the target's probability", exp(seen->x[target] - lse));
    quantities_add(list, "the target's log-probability", seen->x[target] - lse);
    quantities_add(list, "the mean logit", mean);
    quantities_add(list, "the mean log-probability", mean - lse);
    quantities_add(list, "(the log-sum-exp)^2", lse * lse);
}

const fault_model cross_entropy_faults = {.diagnose = diagnose, .list_quantities = list_quantities};
