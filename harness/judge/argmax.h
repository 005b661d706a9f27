/* Judges indices. The reference itself is quick enough for every row. */
#ifndef HARNESS_JUDGE_ARGMAX_H
#define HARNESS_JUDGE_ARGMAX_H

#include "harness/judge/judge.h"

/* judge_batch() for rows of at least one column. */
bool judge_argmax(judgement *found, const contract *claim, const batch *data, oracle *truth,
                  reason *why);

#endif
