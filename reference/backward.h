/* The backward passes of softmax and log_softmax, from the results y of the forward pass. */
#pragma once

#include "reference/answer.h"

#include <stddef.h>

/* In halves, for the reason that logit_entry gives. */
typedef struct {
    uint32_t y_low, y_high, dy_low, dy_high;
} backward_entry;

typedef struct {
    format_id format;
    dyadic scale;
    bool logarithmic;
    const backward_entry *entries;
    size_t length;
} backward_row;

#ifdef __FRAMAC__
#include "proofs/logic/backward.h"
#endif

/* Fills dx[0 .. row.length). An addend that is not finite makes every result NaN. */
/*@ requires is_backward_row(row) && \valid(dx + (0 .. row.length - 1));
    assigns dx[0 .. row.length - 1];
    ensures spoiled: is_spoiled(row) ==> all_give(dx, row.length, format, KIND_NAN);
    ensures ordinary: !is_spoiled(row) && \result != 0 ==>
      are_gradients(dx, format, row, row.length);
*/
bool reference_backward(answer *dx, format_id format, backward_row row);
