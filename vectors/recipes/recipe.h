/* Recipes: each draws rows of any length that bring out one kind of fault.
 * A row depends on the recipe, the length, the row's index and the seed, and on nothing else.
 * Draw at most one random number in an expression: C leaves the order of two to the compiler. */
#pragma once

#include "vectors/case.h"
#include "vectors/recipes/draft.h"
#include "vectors/stage.h"

enum { RECIPE_MOST_STOPS_A_ROW = 128 };

struct recipe {
    const char *name;
    const char *hunts;
    unsigned needs;        /* the traits of the operations that it serves */
    unsigned bends;        /* bit t: term t of the logit stage gets values that are not exact */
    const operation *only; /* NULL, or the one that it serves */
    size_t least_rows;     /* show each variant once */
    size_t ample_rows;     /* more add little, unless they reach new columns */
    size_t stops_a_row;    /* how many new columns of the tour a row tests; 0 if it follows none */
    void (*draw)(draft *row);
    /* Optional. Changes the inputs that the operation's `draw` has added to the logits. */
    void (*finish)(draft *row);
};

/* dense.c */
extern const recipe recipe_normal, recipe_log_probabilities, recipe_flat, recipe_plateau,
    recipe_ramp, recipe_repeated;
/* places.c */
extern const recipe recipe_spike, recipe_every_lane, recipe_every_block, recipe_dominant,
    recipe_comb, recipe_ties;
/* runs.c */
extern const recipe recipe_every_run, recipe_every_column, recipe_low_peak;
enum { RUN_COLUMNS = 32 };
/* How many rows of `every-run` reach every run; with `run` 1, of `every-column`. */
size_t runs_comb_rows(const signature *kind, size_t length, size_t run);
/* masks.c */
extern const recipe recipe_lone, recipe_sparse, recipe_masked_prefix, recipe_masked_suffix,
    recipe_stripes, recipe_masked_row, recipe_finite_mask;
/* specials.c */
extern const recipe recipe_nan, recipe_many_nans, recipe_infinity, recipe_zeros, recipe_subnormals;
/* range.c */
extern const recipe recipe_binades, recipe_offset, recipe_wild, recipe_gaps, recipe_neighbours,
    recipe_midpoint;
/* states.c */
extern const recipe recipe_halfway_sum, recipe_weights;
/* fused.c */
extern const recipe recipe_fused, recipe_huge_peak, recipe_of_term[TERM_COUNT];
/* ../operations/ */
extern const recipe recipe_earlier_state, recipe_cancelling, recipe_output_range, recipe_nan_output,
    recipe_every_part, recipe_odd_index;
/* recorded.c */
extern const recipe recipe_gpt2_logits, recipe_gpt2_attention;
enum { GPT2_VOCABULARY = 50257, GPT2_LOGIT_ROWS = 4, GPT2_CONTEXT = 128, GPT2_SCORE_ROWS = 96 };
enum { GPT2_HEADS = 4, GPT2_HEAD_SIZE = 64 };
/* An element of q, k or v, which are 0, 1 and 2. Heads and positions start again at their ends. */
double gpt2_head_value(size_t head, size_t tensor, size_t position, size_t d);
/* catalogue.c */
extern const recipe recipe_mixed, recipe_empty;
enum { MIXED_MEMBERS = 12 };

/* Every recipe but `empty`, `every-part` and those of runs.c and fused.c; ends with NULL. A
 * recipe's place picks its widths: add at the end. */
extern const recipe *const recipe_catalogue[];

static inline bool recipe_serves(const recipe *method, const operation *op) {
    return operation_has(op, method->needs) && (method->only == NULL || method->only == op);
}

/* Spreads the logits that a recipe has drawn over x and the terms that the kernel takes. Unless the
 * recipe bends a term, z is what was drawn, but for a cap. */
void dress_row(draft *row);

/* Rows so far apart have other values of a scale or a cap that is bent. */
enum { VARIANT_ROWS = 16, VARIANTS_OF_A_PARAMETER = 8 };

/* What the recipes about states and parts share. */

/* Logits of two spreads; and equal maxima at both ends, in odd rows with a tiny term between. */
void states_draw_spread(draft *row);
void states_draw_equal_ends(draft *row);

/* The input `sum_in`. */
array states_sums(const draft *row);
/* Gives each logit a sum. A masked one becomes an empty state, of either form. NaN and +inf become
 * a state whose sum is NaN, with any of the maxima that a kernel could have left beside it. */
void states_draw_sums(draft *row);
/* The highest binade from which a row's sums, or its parts' outputs, still add up in `format`. */
int states_top_binade(const draft *row, format_id format);

/* A sum from 2^-8 to 2^40, as far as the format lets a row of them add up. */
uint64_t states_any_sum(draft *row, format_id format);
