/* The logit stage: z = softcap * tanh(scale * x / softcap) + slope * bias, for one entry. */
#pragma once

#include "reference/interval.h"

/* Where in the stage the cap stands. */
typedef enum { CAP_AFTER_SCALE, CAP_AFTER_BIAS, CAP_AFTER_MASK, CAP_NONE } cap_place;

/* What a mask does to an entry that it hides: makes it -inf, makes it the fill, or adds that. */
typedef enum { FILL_NONE, FILL_REPLACES, FILL_ADDS } fill_rule;

typedef struct {
    format_id format, bias_format;
    dyadic scale; /* without its sign */
    bool is_scale_negative;
    dyadic softcap, slope;
    cap_place cap;
    fill_rule fill;
    dyadic fill_value;
} logit_stage;

/* An entry that is cut lies past the row's length. A sink is an f32 that no term touches. */
typedef enum { ENTRY_SHOWN, ENTRY_MASKED, ENTRY_CUT, ENTRY_SINK } entry_role;

/* No answer has a field of 32 unsigned bits, so the proofs need not show again and again that
 * writing one leaves the entries alone. */
typedef struct {
    uint32_t x_low, x_high, bias_low, bias_high;
    uint32_t role;
    uint32_t count; /* how often it occurs in the row */
} logit_entry;

#ifdef __FRAMAC__
#include "proofs/logic/stage.h"
#endif

/*@ assigns \nothing;
    ensures \result == logit_kind(stage, one);
*/
value_kind stage_kind(logit_stage stage, logit_entry one);

/* Makes an interval that holds the logit, if that is finite. */
/*@ requires \valid(z) && is_precision(precision) && is_stage(stage);
    assigns WHOLE(z);
    ensures usable: usable(z);
    ensures value: holds(z, logit(stage, one));
*/
void stage_init(interval *z, int32_t precision, logit_stage stage, logit_entry one);

/* Takes z, which holds what stands for the entry's x, through the stage. */
/*@ requires usable(z) && is_precision(precision) && is_stage(stage);
    assigns WHOLE(z);
    ensures usable: usable(z);
    ensures value: \forall real x; \old(holds(z, x)) ==> holds(z, logit_with(stage, one, x));
*/
void stage_apply(interval *z, int32_t precision, logit_stage stage, logit_entry one);
