/* The cross-entropy of a row of logits with one target, and its gradient by x. */
#pragma once

#include "reference/answer.h"
#include "reference/logits.h"

typedef struct {
    logits row;
    size_t top;       /* logits_top() */
    size_t target;    /* an entry */
    uint32_t columns; /* that the entries stand for, without the sink */
    dyadic smoothing, z_loss;
} loss_row;

#ifdef __FRAMAC__
#include "proofs/logic/cross_entropy.h"
#endif

/* A row with no softmax has a loss of NaN. A logit of -inf at the target, or anywhere under
 * smoothing, makes it +inf. */
/*@ requires is_loss_row(q) && \valid(loss);
    assigns FIELDS(loss);
    ensures nan: !has_softmax(q) ==> gives(loss, format, KIND_NAN);
    ensures infinite: has_softmax(q) && is_impossible(q) ==>
      gives(loss, format, KIND_PLUS_INFINITY);
    ensures finite: has_softmax(q) && !is_impossible(q) && \result != 0 ==>
      answers(loss, format, loss_of(q));
*/
bool reference_cross_entropy(answer *loss, format_id format, loss_row q);

/* Fills dx[0 .. row.length) for columns that are not the target, and dx[row.length] for it. */
/*@ requires is_loss_row(q) && \valid(dx + (0 .. q.row.length));
    assigns dx[0 .. q.row.length];
    ensures nan: !has_softmax(q) ==> all_give(dx, q.row.length + 1, format, KIND_NAN);
    ensures finite: has_softmax(q) && \result != 0 ==>
      are_loss_gradients(dx, format, q, q.row.length + 1);
*/
bool reference_cross_entropy_gradient(answer *dx, format_id format, loss_row q);

/*@ requires is_loss_row(q);
    assigns \nothing;
    ensures \result != 0 <==> has_softmax(q);
*/
bool cross_entropy_has_softmax(loss_row q);
