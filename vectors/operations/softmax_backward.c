#include "vectors/operations/softmax_backward.h"

#include "reference/backward.h"
#include "vectors/golden.h"

#include <stdlib.h>

const char *backward_golden(const golden_question *asked) {
    const batch *row = &asked->row;
    backward_entry *entries = reallocarray(NULL, row->columns + 1, sizeof *entries);
    if (entries == NULL) {
        return GOLDEN_NO_MEMORY;
    }
    for (size_t i = 0; i < row->columns; i++) {
        const uint64_t y = asked->words[BACKWARD_Y][i], dy = asked->words[BACKWARD_DY][i];
        entries[i] =
            (backward_entry){(uint32_t)y, (uint32_t)(y >> 32), (uint32_t)dy, (uint32_t)(dy >> 32)};
    }
    const bool is_settled = reference_backward(
        asked->answers[BACKWARD_DX], golden_format(asked, BACKWARD_DX).format,
        (backward_row){row->kind.format, dyadic_of(batch_parameter(row, BACKWARD_SCALE, 1)),
                       backward_is_logarithmic(&row->kind), entries, row->columns});
    free(entries);
    return golden_outcome(is_settled);
}

const char *backward_refusal(const batch *data) {
    return isfinite(batch_parameter(data, BACKWARD_SCALE, 1)) ? NULL : "scale must be finite";
}

const operation softmax_backward_operation = {.name = "softmax_backward",
                                              .summary = "y (dy - sum y dy), from the softmax y",
                                              .traits = BACKWARD_TRAITS,
                                              BACKWARD_OPERATION(0.25)};
