/* Experiments on a device that takes the ROWCERT_CHECK_ bits, which can name a line of source. On
 * any other they do nothing. */
#pragma once

#include "harness/diagnose/surroundings.h"

/* Finds out whether the row's result rests on unwritten shared memory, or on an absent lane. */
void checks_blame_poison(investigation *on);

/* Adds to the explanation of the leading cause what the device saw of it. */
void checks_locate(investigation *on);
