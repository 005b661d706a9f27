/* Makes the inputs of a case from its recipe. */
#include "vectors/recipes/recipe.h"
#include "vectors/suite.h"

#include <stdlib.h>
#include <string.h>

/* Recipes look a little ahead on the tour. */
enum { SPARE_ROWS = 2 };

static void draw_row(draft *row, const recipe *method) {
    const operation *op = row->row.kind.op;
    memset(row->values, 0, row->length * sizeof *row->values);
    if (row->length > 0) {
        method->draw(row);
    }
    if (op->draw != NULL) {
        op->draw(row);
    }
    if (method->finish != NULL) {
        method->finish(row);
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
    tour stops = {0};
    uint64_t *values = reallocarray(NULL, length + 1, sizeof *values);
    if (values == NULL || !batch_allocate_inputs(data) ||
        (length > 0 &&
         !tour_make(&stops, length, (spec->rows + SPARE_ROWS) * RECIPE_MOST_STOPS_A_ROW))) {
        free(values);
        batch_free(data);
        return "out of memory for the inputs of a case";
    }
    const random_stream shared =
        random_branch(random_branch_text((random_stream){seed}, spec->recipe->name), length);
    for (size_t i = 0; i < spec->rows; i++) {
        const size_t index = spec->first_row + i;
        draft row = {.values = values,
                     .length = length,
                     .format = signature_format(kind, kind->op->logits),
                     .index = index,
                     .random = random_branch(shared, index),
                     .shared = shared,
                     .stops = &stops,
                     .row = batch_rows(data, i, 1)};
        draw_row(&row, spec->recipe);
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
