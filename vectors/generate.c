/* Makes the inputs of a case from its recipe. */
#include "vectors/recipes/recipe.h"
#include "vectors/suite.h"

#include <stdlib.h>
#include <string.h>

static const char no_memory[] = "out of memory for the inputs of a case";

/* Recipes look a little ahead on the tour. */
enum { SPARE_ROWS = 2 };

/* An earlier state's maximum is a logit too, unless it marks the state as empty. */
static void limit_earlier_state(const draft *row, double magnitude) {
    const operation *op = row->row.kind.op;
    if (magnitude > 0 && operation_has(op, OP_OPTIONAL_INPUTS) && !row->row.omits_optional &&
        array_value(states_sums(row), 0) != 0) {
        const array max =
            batch_array(&row->row, operation_tensor(op, op->tensors[op->maximum].feeds));
        array_set_bits(max, 0, number_within(max.format, array_bits(max, 0), magnitude));
    }
}

static void draw_row(draft *row) {
    const recipe *method = row->method;
    const operation *op = row->row.kind.op;
    const random_stream shared = row->shared;
    memset(row->values, 0, row->length * sizeof *row->values);
    if (row->length > 0) {
        method->draw(row);
    }
    /* Terms that are bent leave z a rounding away from what was drawn. */
    const double magnitude = row->row.kind.magnitude * (method->bends != 0 ? 0.875 : 1);
    draft_limit(row, magnitude);
    if (op->draw != NULL) {
        op->draw(row);
    }
    if (method->finish != NULL) {
        method->finish(row);
    }
    limit_earlier_state(row, magnitude);
    if (stage_terms(&row->row.kind) != 0) {
        row->shared = shared; /* every row must draw the same parameters */
        dress_row(row);
    }
    array_pack(batch_array(&row->row, op->logits), row->values);
}

const char *case_generate(batch *data, const case_spec *spec, const signature *kind,
                          uint64_t seed) {
    *data = (batch){.kind = *kind, .omits_optional = spec->omits_optional};
    memcpy(data->size, spec->size, sizeof data->size);
    const size_t length = batch_width(data, kind->op->logits);
    if (!recipe_serves(spec->recipe, kind->op) || (length == 0 && spec->recipe != &recipe_empty)) {
        return "the case does not belong to this operation";
    }
    if (kind->op->generate != NULL) {
        const char *error =
            batch_allocate_inputs(data) ? kind->op->generate(data, spec, seed) : no_memory;
        if (error != NULL) {
            batch_free(data);
        }
        return error;
    }
    tour stops = {0};
    uint64_t *values = reallocarray(NULL, length + 1, sizeof *values);
    if (values == NULL || !batch_allocate_inputs(data) ||
        (length > 0 &&
         !tour_make(&stops, length, (spec->rows + SPARE_ROWS) * RECIPE_MOST_STOPS_A_ROW))) {
        free(values);
        batch_free(data);
        return no_memory;
    }
    const random_stream shared =
        random_branch(random_branch_text((random_stream){seed}, spec->recipe->name), length);
    for (size_t i = 0; i < spec->rows; i++) {
        const size_t index = spec->first_row + i;
        draft row = {.values = values,
                     .length = length,
                     .format = signature_format(kind, kind->op->logits),
                     .method = spec->recipe,
                     .index = index,
                     .random = random_branch(shared, index),
                     .shared = shared,
                     .stops = &stops,
                     .row = batch_rows(data, i, 1)};
        draw_row(&row);
    }
    free(values);
    free(stops.columns);
    return NULL;
}

const char *case_recipe_name(const case_spec *spec) {
    return spec->recipe->name;
}

const char *case_hunts(const case_spec *spec) {
    return spec->recipe->hunts;
}
