#include "harness/judge/view.h"

void view_decode(const viewed_row *row, const row_truth *truth) {
    FOR_OUTPUTS(tensor, &row->data) {
        const array stored = batch_array(&row->data, tensor);
        double *got = row->got[tensor];
        array_decode(got, stored);
        const bool saturates = signature_saturates(&row->claim->kind, tensor);
        if (!saturates &&
            !isnan(dtype_decode(stored.format, dtype_encode(stored.format, INFINITY)))) {
            continue;
        }
        const double largest = dtype_largest(stored.format);
        for (size_t i = 0; i < stored.count; i++) {
            const double value = truth->of[tensor].value[i];
            if (saturates && isinf(got[i])) {
                got[i] = NAN; /* which is as wrong */
            } else if (saturates ? isinf(value) && fabs(got[i]) == largest
                                 : isnan(got[i]) && !isnan(value)) {
                got[i] = copysign(INFINITY, saturates ? got[i] : value);
            }
        }
    }
}

static bool is_rebased(const signature *kind, tensor_id tensor) {
    return kind->op->tensors[tensor].format != AS_STATE_MAX;
}

const row_truth *view_rebase(rebased_truth *room, const viewed_row *row, const row_truth *truth) {
    const signature *kind = &row->claim->kind;
    const operation *op = kind->op;
    if (op->maximum == 0 || truth == NULL || row_is_special(&truth->facts)) {
        return truth;
    }
    const long double maximum = truth_at(&truth->of[op->maximum], 0),
                      sum = truth_at(&truth->of[op->main], 0);
    const long double shift = maximum - row->got[op->maximum][0];
    if (shift == 0 || !(fabsl(shift) < 700)) {
        return truth;
    }
    /* A maximum that its format cannot hold is rounded, and the sum may be counted from either. */
    const long double factor = expl(shift), got = row->got[op->main][0];
    const bool is_rounded =
        row->claim->accuracy != ACCURACY_EXACT &&
        dtype_round(signature_format(kind, op->maximum), (double)maximum) != maximum;
    if (row->claim->max_slack == 0 &&
        !(is_rounded && fabsl(got - sum * factor) < fabsl(got - sum))) {
        return truth;
    }
    room->truth = *truth;
    room->truth.rebased_by = factor;
    room->truth.tiny *= fmax((double)factor, 1);
    double *free_values = room->values;
    FOR_OUTPUTS(tensor, &row->data) {
        output_truth *output = &room->truth.of[tensor];
        if (is_rebased(kind, tensor)) {
            output->value = free_values;
            output->rest = output->rest != NULL ? free_values + output->count : NULL;
            output->rounded.data = NULL;
            free_values += 2 * output->count;
            for (size_t i = 0; i < output->count; i++) {
                truth_set(output, i, truth_at(&truth->of[tensor], i) * factor);
            }
        }
    }
    return &room->truth;
}

/* The operation's own bound, with what the claims add to every operation alike. */
static bound bound_of(const arithmetic *steps, const row_truth *truth, tensor_id tensor) {
    const signature *kind = &steps->claim->kind;
    const row_facts *facts = &truth->facts;
    if (!row_is_special(facts) &&
        (truth->margin == INFINITY || arithmetic_logits(steps, facts).is_unbounded)) {
        return (bound){.expect = EXPECT_NOTHING, .normalizer = INFINITY};
    }
    bound limit = rules_of(kind->op)->bound(tensor, steps, facts);
    if (row_is_special(facts)) {
        return limit;
    }
    limit.full_unit += steps->full_unit;
    limit.half_unit += steps->half_unit;
    limit.has_limits =
        limit.has_limits && arithmetic_shift(steps, facts) == 0 && truth->rebased_by == 0;
    if (facts->stage.has_sink && tensor_is_elementwise(kind->op, tensor)) {
        limit.limits.low = -INFINITY; /* the sink may hold all of the sum */
    }
    if (truth->rebased_by > 0 && is_rebased(kind, tensor) && steps->claim->max_slack == 0) {
        limit.relative += steps->per_distance * fabs(log((double)truth->rebased_by));
    }
    const double scale = signature_out_scale(kind, tensor);
    if (scale != 1) { /* a product, perhaps with the reciprocal of the scale's reciprocal */
        limit.relative += steps->rounding + steps->division;
        limit.absolute *= scale;
        limit.absolute_per_mass *= scale;
        limit.limits = (span){limit.limits.low * scale * exp(-limit.relative),
                              limit.limits.high * scale * exp(limit.relative)};
    }
    return limit;
}

output_view view_of(const viewed_row *row, const row_truth *truth, accuracy_id accuracy,
                    tensor_id tensor) {
    const signature *kind = &row->claim->kind;
    /* Even correct rounding adds up over a chain, and the reference rounds no rebased state. */
    if ((row->chain_steps > 0 || row->claim->max_slack > 0 || truth->rebased_by > 0) &&
        accuracy == ACCURACY_EXACT) {
        accuracy = ACCURACY_WIDE;
    }
    const arithmetic steps = arithmetic_of(accuracy, row->claim, row->chain_steps);
    const bool can_flush = operation_has_convention(kind->op, CONVENTION_SUBNORMALS);
    return (output_view){.op = kind->op,
                         .tensor = tensor,
                         .format = signature_format(kind, tensor),
                         .storage = kind->format,
                         .truth = &truth->of[tensor],
                         .margin = truth->margin,
                         .tiny = truth->tiny,
                         .rebased_by = is_rebased(kind, tensor) ? truth->rebased_by : 0,
                         .saturates = signature_saturates(kind, tensor),
                         .stored = batch_array(&row->data, tensor),
                         .got = row->got[tensor],
                         .limit = bound_of(&steps, truth, tensor),
                         .is_exact = accuracy == ACCURACY_EXACT,
                         .is_brief = row->is_brief,
                         .subnormals =
                             can_flush ? kind->convention[CONVENTION_SUBNORMALS] : SUBNORMALS_KEEP};
}
