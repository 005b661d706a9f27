/* The answer for one row, for a person or a program: what `rowcert eval` prints. The row holds its
 * inputs and the right results that `found` has. */
#pragma once

#include "harness/judge/contract.h"
#include "vectors/golden.h"

#include <jansson.h>
#include <stdio.h>

/* The rule that decides the row's answer, in a sentence or two. */
const char *explain_rule(const batch *row);

/* The answer, its rule, what other conventions give, and what each accuracy class allows. */
bool explain_print(FILE *stream, const batch *row, const golden_row *found, const contract *claim,
                   reason *why);

/* The tensors under their names, but y as `bits`, or as `index`. NULL if memory is short. */
json_t *explain_json(const batch *row);
