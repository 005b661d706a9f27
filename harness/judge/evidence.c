#include "harness/judge/evidence.h"

#include "harness/base/text.h"

static void describe(failure *wrong, const output_view *view, bool is_impossible) {
    const double expected = dtype_decode(view->format, wrong->expected);
    const double got = dtype_decode(view->format, wrong->got);
    const int digits = dtype_digits(view->format);
    const char *name = view->op->tensors[view->tensor].name;
    char *text = wrong->text;
    const size_t size = sizeof wrong->text;
    if (is_impossible) {
        text_append(text, size,
                    "the largest %s is %.*g, and no order of steps gives one outside [%.6g, %.6g]",
                    name, digits, got, view->limit.limits.low, view->limit.limits.high);
    } else if (wrong->kind == FAILURE_SPECIAL) {
        text_append(text, size, "%s is %.*g where %.*g belongs", name, digits, got, digits,
                    expected);
    } else if (wrong->kind == FAILURE_NORMALIZER) {
        text_append(text, size,
                    "the whole row is scaled by %.*g, and its sum may be off by a relative %.3g",
                    digits, wrong->factor, expm1(view->limit.common));
    } else if (got < 0 && view->limit.expect == EXPECT_NONNEGATIVE) {
        text_append(text, size, "%s is negative: %.9g", name, got);
    } else if (view->subnormals == SUBNORMALS_FLUSH && got != 0 &&
               fabs(got) < flushed_below(view->format)) {
        text_append(text, size, "%s is the subnormal %.9g, though subnormals are declared flushed",
                    name, got);
    } else {
        text_append(text, size, "%s is %.*g for %.*g", name, digits, got, digits, expected);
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
                     .factor = (double)verdict->factor};
    if (tensor_is_elementwise(view->op, view->tensor)) {
        wrong.has_input = true;
        wrong.input = array_bits(batch_array(data, view->op->logits), i);
    }
    const long double value = truth_at(view->truth, i);
    if (wrong.kind != FAILURE_SPECIAL && !verdict->is_impossible) {
        /* An element that breaks the shape is measured from where the others put it. */
        const bool by_shape = wrong.kind == FAILURE_SHAPE;
        const long double centre = by_shape ? value * verdict->factor : value;
        const span allowed = check_allowed(view, i, by_shape ? 0 : view->limit.common);
        const double ulp = dtype_ulp(view->format, (double)value);
        const double room = view->got[i] > centre ? allowed.high : -allowed.low;
        wrong.error_ulp = (double)(fabsl(view->got[i] - centre) / ulp);
        wrong.bound_ulp = 0.5 + room / ulp;
    }
    describe(&wrong, view, verdict->is_impossible);
    return wrong;
}
