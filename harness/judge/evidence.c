#include "harness/judge/evidence.h"

#include "harness/base/text.h"

static void describe(failure *wrong, const output_view *view, bool is_impossible) {
    const double expected = dtype_decode(view->format, wrong->expected);
    const double got = view->got[wrong->column];
    const char *name = view->op->tensors[view->tensor].name;
    char *text = wrong->text;
    const size_t size = sizeof wrong->text;
    if (is_impossible) {
        text_append(text, size,
                    "the largest %s is %.9g, and no order of steps gives one outside [%.6g, %.6g]",
                    name, got, view->limit.limits.low, view->limit.limits.high);
    } else if (wrong->kind == FAILURE_SPECIAL) {
        text_append(text, size, "%s is %.9g where %.9g belongs", name, got, expected);
    } else if (wrong->kind == FAILURE_NORMALIZER) {
        text_append(text, size,
                    "the whole row is scaled by %.9g, and its sum may be off by a relative %.3g",
                    wrong->factor, expm1(view->limit.common));
    } else if (got < 0 && view->limit.expect == EXPECT_NONNEGATIVE) {
        text_append(text, size, "%s is negative: %.9g", name, got);
    } else if (view->subnormals == SUBNORMALS_FLUSH && got != 0 && fabs(got) < F32_LEAST_NORMAL) {
        text_append(text, size, "%s is the subnormal %.9g, though subnormals are declared flushed",
                    name, got);
    } else {
        text_append(text, size, "%s is %.9g for %.9g", name, got, expected);
        if (wrong->kind == FAILURE_SHAPE) {
            text_append(text, size,
                        ", and no error of the sum explains it with the rest of the row");
        }
    }
}

failure evidence_of(const output_verdict *verdict, const output_view *view, const batch *data) {
    const size_t i = verdict->column;
    failure wrong = {.kind = verdict->kind,
                     .has_values = true,
                     .tensor = view->tensor,
                     .column = i,
                     .expected = view->truth->rounded.data != NULL
                                     ? array_bits(view->truth->rounded, i)
                                     : dtype_encode(view->format, view->truth->value[i]),
                     .got = array_bits(view->stored, i),
                     .error_ulp = NAN,
                     .bound_ulp = NAN,
                     .factor = verdict->factor};
    if (tensor_is_elementwise(view->op, view->tensor)) {
        wrong.has_input = true;
        wrong.input = array_bits(batch_array(data, view->op->logits), i);
    }
    const double value = view->truth->value[i];
    if (wrong.kind != FAILURE_SPECIAL && !verdict->is_impossible) {
        /* An element that breaks the shape is measured from where the others put it. */
        const bool by_shape = wrong.kind == FAILURE_SHAPE;
        const double centre = by_shape ? value * verdict->factor : value;
        const span allowed = check_allowed(view, i, by_shape ? 0 : view->limit.common);
        const double ulp = dtype_ulp(view->format, value);
        const double room = view->got[i] > centre ? allowed.high - value : value - allowed.low;
        wrong.error_ulp = fabs(view->got[i] - centre) / ulp;
        wrong.bound_ulp = 0.5 + room / ulp;
    }
    describe(&wrong, view, verdict->is_impossible);
    return wrong;
}
