/* The answer for one row, for a person or a program: what `rowcert eval` prints. */
#ifndef HARNESS_EXPLAIN_EXPLAIN_H
#define HARNESS_EXPLAIN_EXPLAIN_H

#include "harness/judge/contract.h"
#include "vectors/golden.h"

#include <jansson.h>
#include <stdio.h>

typedef struct {
    answer *slot[SLOT_COUNT];
} row_answers;

/* row_answers_free() them in either case. */
bool row_answers_find(row_answers *found, const batch *row, reason *why);
void row_answers_free(row_answers *found);

/* The rule that decides the row's answer, in a sentence or two. */
const char *explain_rule(const batch *row, const row_answers *found);

/* The answer, its rule, what other conventions give, and what each accuracy class allows. */
bool explain_print(FILE *stream, const batch *row, const contract *claim, reason *why);

/* `bits` or `index`, and the other outputs under their names. NULL if there is no answer. */
json_t *explain_json(const batch *row, reason *why);

#endif
