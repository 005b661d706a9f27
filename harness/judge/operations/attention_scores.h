/* The dot products of one query with its keys, with the error that a kernel's may have. */
#pragma once

#include "harness/judge/logits.h"
#include "vectors/operations/attention.h"

/* In units of u, for each addend. Matrix units cut an addend off after 24 bits of the largest, and
 * their sum of four or more once again. */
#define MATRIX_ADDITION 2.5

/* Fills the arrays, as logits_find() takes them under `holds_scores`. `work` has room for two
 * vectors. Returns the largest sum of the sizes of a score's products. */
double attention_find_scores(const logit_arrays *found, const batch *query, double *work);
