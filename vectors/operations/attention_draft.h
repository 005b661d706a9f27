/* A case of attention that is being generated. */
#pragma once

#include "vectors/operations/attention.h"
#include "vectors/recipes/recipe.h"

typedef struct {
    const batch *data;
    const recipe *method;
    uint64_t seed;
    random_stream random;
    unsigned bends; /* bit t: term t gets values that are not exact */
    bool is_level;  /* the logits of a query are to stay equal */
    double scale, k_scale, v_scale;
    double largest_logit; /* that the claims, the cap and f32 leave room for */
    double largest_score; /* likewise, but for the cap; 0 unless scores are to go far beyond that */
} attention_draft;

/* Sets one element of k or v to about this value, once its scale is applied. */
void attention_put(const attention_draft *made, tensor_id tensor, size_t i, double value);

static inline double attention_normal(attention_draft *made) {
    draft row = {.random = random_branch(made->random, random_next(&made->random))};
    return (double)draft_normal(&row, FIXED_ONE) / (double)FIXED_ONE;
}

/* attention_terms.c */

/* Before a recipe: the scalars. */
void attention_choose_scales(attention_draft *made);

/* Hides one entry by the mask or the bias. False if the kernel takes neither. */
bool attention_hide(const attention_draft *made, size_t entry, size_t turn);

/* After it: the other terms, and garbage where that is claimed. */
void attention_dress(attention_draft *made);
