/* Advice to declare something stands only if the whole case then passes. */
#pragma once

#include "harness/judge/result.h"

/* Judges the case again under `claim`. If it fails, `found` gets its cause and untried advice. */
typedef bool retrial(judgement *judged, diagnosis *found, const contract *claim, void *context);

/* Drops each piece of advice that does not hold. Where the case goes on to fail for want of another
 * declaration, that is added. `before` is the case's judgement under `claim`. */
void advice_try(diagnosis *found, const contract *claim, const judgement *before, retrial *again,
                void *context);
