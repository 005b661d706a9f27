/* What the files of attention share. */
#pragma once

#include "vectors/case.h"
#include "vectors/stage.h"

enum {
    ATTENTION_Q,
    ATTENTION_K,
    ATTENTION_V,
    ATTENTION_TERMS,
    ATTENTION_K_SCALE = ATTENTION_TERMS + TERM_COUNT,
    ATTENTION_V_SCALE,
    ATTENTION_O,
    ATTENTION_LSE
};

typedef struct {
    size_t first, end;
} key_range;

/* The keys that causality, the window and the length leave to a query of one row. */
key_range attention_visible(const batch *row, size_t query);

/* A view of one query of one row, with these keys of its head. It is not causal, and has no length.
 */
batch attention_view(const batch *row, size_t head, size_t query, key_range keys);

/* That of the keys or of the values; 1 if they have none. */
static inline double attention_scale_of(const batch *data, tensor_id scale) {
    return batch_has(data, scale) ? batch_value(data, scale, 0) : 1;
}

/* A key's vector in k or in v, among those of all rows and heads. */
static inline array attention_vector(const batch *data, tensor_id tensor, size_t key) {
    return array_slice(batch_array(data, tensor), key * data->dim, data->dim);
}

/* The stage of one query, whose x are these scores. */
static inline stage_row attention_stage(const batch *query, double *scores) {
    stage_row stage = stage_of(query);
    stage.x = (array){FORMAT_F64, query->columns, scores};
    return stage;
}

/* The log-sum-exp of a query with no key. */
static inline double attention_empty_lse(const signature *kind) {
    return kind->convention[CONVENTION_EMPTY_LSE] == EMPTY_IS_PLUS_INFINITY ? INFINITY : -INFINITY;
}

/* What a natural logarithm is multiplied by to give the log-sum-exp. */
static inline double attention_lse_unit(const signature *kind) {
    return kind->convention[CONVENTION_LSE_BASE] == LSE_IN_BASE_2 ? M_LOG2E : 1;
}

/* attention_golden.c */
const char *attention_golden(const struct golden_question *asked);

/* attention_plan.c */
void attention_plan(struct planner *plan);

/* attention_recipes.c */
extern const recipe recipe_every_key, recipe_every_edge, recipe_low_scores, recipe_small_addends,
    recipe_dense, recipe_noise, recipe_gpt2_heads, recipe_nan_inputs;
const char *attention_generate(const batch *data, const case_spec *spec, uint64_t seed);

/* In `every-key`, each key head serves so many keys for each dimension. */
enum { KEYS_A_DIMENSION = 1024 };
