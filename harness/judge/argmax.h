/* Judges indices. The reference itself is quick enough for every row. */
#ifndef HARNESS_JUDGE_ARGMAX_H
#define HARNESS_JUDGE_ARGMAX_H

#include "harness/judge/judge.h"

/* `data` has one row of at least one column. */
void judge_argmax_row(judgement *found, const contract *claim, const batch *data);

#endif
