#include "reference/merge_attention.h"

#include "reference/attention_mean.h"
#include "reference/logsumexp.h"
#include "reference/rounding.h"
#include "reference/terms.h"

/*@ requires \valid_read(lse + (0 .. parts - 1));
    assigns \nothing;
    ensures \result != 0 <==> has_broken_part(lse, parts, marker);
*/
static bool is_broken(const uint32_t *lse, size_t parts, empty_marker marker) {
    return marker == MARKER_MINUS_INFINITY ? terms_are_poisoned(FORMAT_F32, lse, parts)
                                           : terms_contain(FORMAT_F32, lse, parts, KIND_NAN);
}

bool reference_attention_lse(answer *merged, const uint32_t *lse, size_t parts,
                             attention_rules rules) {
    if (is_broken(lse, parts, rules.marker)) {
        rounding_special(merged, FORMAT_F32, KIND_NAN);
        return true;
    }
    const value_kind empty =
        rules.marker == MARKER_PLUS_INFINITY ? KIND_PLUS_INFINITY : KIND_MINUS_INFINITY;
    return logsumexp_of_finite(merged, rules.base, FORMAT_F32, lse, NULL, parts, empty);
}

/* Whether a part that is not empty has an output of this kind. */
/*@ requires is_column(column);
    assigns \nothing;
    ensures \result != 0 <==>
      outputs_contain(column.format, column.outputs, column.lse, column.parts, kind);
*/
static bool has_output(attention_column column, value_kind kind) {
    /*@ loop invariant 0 <= j <= column.parts;
        loop invariant !outputs_contain(column.format, column.outputs, column.lse, j, kind);
        loop assigns j;
        loop variant column.parts - j;
    */
    for (size_t j = 0; j < column.parts; j++) {
        if (encoding_classify(FORMAT_F32, column.lse[j]) == KIND_FINITE &&
            encoding_classify(column.format, column.outputs[j]) == kind) {
            return true;
        }
    }
    return false;
}

/*@ requires is_column(column);
    assigns \nothing;
    ensures is_kind_of_mean(\result, column.format, column.outputs, column.lse, column.parts);
*/
static value_kind kind_of_mean(attention_column column) {
    const bool plus = has_output(column, KIND_PLUS_INFINITY);
    const bool minus = has_output(column, KIND_MINUS_INFINITY);
    if (has_output(column, KIND_NAN) || (plus && minus)) {
        return KIND_NAN;
    }
    return plus ? KIND_PLUS_INFINITY : minus ? KIND_MINUS_INFINITY : KIND_FINITE;
}

bool reference_attention_output(answer *y, format_id format, const uint32_t *outputs,
                                const uint32_t *lse, const uint16_t *groups, size_t parts,
                                attention_rules rules) {
    const attention_column column = {rules.base, format, outputs, lse, groups, parts};
    const value_kind kind = is_broken(lse, parts, rules.marker) ? KIND_NAN : kind_of_mean(column);
    const size_t top = terms_top((terms){FORMAT_F32, lse, WEIGHTS_ARE_COUNTS, NULL, parts});
    if (kind != KIND_FINITE || top == parts) {
        rounding_special(y, format, kind);
        return true;
    }
    return attention_mean(y, column, encoding_decode(FORMAT_F32, lse[top]));
}
