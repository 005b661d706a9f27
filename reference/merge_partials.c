#include "reference/merge_partials.h"

#include "reference/fold.h"

bool reference_merge_partials(answer *y, format_id format, attention_column column,
                              bool masked_is_zero) {
    const terms parts = column.parts;
    const state_formats state = {parts.format, parts.weight_format};
    if (fold_has_broken(state, parts.x, parts.weights, parts.length)) {
        rounding_special(y, format, KIND_NAN);
        return true;
    }
    return attention_mean(y, format, column, masked_is_zero ? KIND_FINITE : KIND_NAN);
}
