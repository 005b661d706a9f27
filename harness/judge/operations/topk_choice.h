/* Whether one row's indices are a right choice. */
#pragma once

#include "harness/judge/contract.h"
#include "vectors/operations/topk.h"

typedef struct {
    enum { CHOICE_RIGHT, CHOICE_OUTSIDE, CHOICE_REPEATED, CHOICE_OUTRANKED } kind;
    size_t place;  /* in the index */
    size_t better; /* a column that belongs there */
} choice_verdict;

/* False if memory is short. */
bool topk_check_choice(choice_verdict *verdict, const contract *claim, const batch *row);
