/* The numbers of a short text, as it was typed or pasted. */
#pragma once

#include "harness/text/number.h"

typedef struct {
    char **words; /* each one that number_parse() takes */
    size_t count;
    size_t columns; /* numbers in each innermost list or line; `count` if they differ */
    char dtype[32]; /* what a `dtype=` in the text says, such as "bfloat16"; or empty */
} pasted;

/* Splits "1, 2, -inf", "[1 2 3]", "tensor([1., 2.], device='cuda:0')" and the like. A word that is
 * no number, an elision or a doubtful comma is an error. pasted_free() the list in either case. */
bool pasted_split(pasted *list, const char *text, reason *why);
void pasted_free(pasted *list);
