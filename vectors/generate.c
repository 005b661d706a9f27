/* Makes the inputs of a case from its recipe. */
#include "vectors/recipes/recipe.h"

#include <stdlib.h>

/* Recipes look a little ahead on the tour. */
enum { SPARE_ROWS = 2 };

static slot_id logit_slot(const batch *data) {
    if (batch_has(data, SLOT_LSE_IN)) {
        return SLOT_LSE_IN;
    }
    return batch_has(data, SLOT_X) ? SLOT_X : SLOT_MAX_IN;
}

static void draw_row(draft *row, const recipe *method) {
    if (row->length > 0) {
        method->draw(row);
    }
    companions_draw(row);
    if (method->finish != NULL) {
        method->finish(row);
    }
}

const char *case_generate(batch *data, const case_spec *spec, const signature *kind,
                          uint64_t seed) {
    *data = (batch){.kind = *kind,
                    .rows = spec->rows,
                    .columns = spec->columns,
                    .parts = spec->parts,
                    .first_tile = spec->first_tile};
    const slot_id slot = logit_slot(data);
    const size_t length = batch_width(data, slot);
    if (!recipe_serves(spec->recipe, kind->op) || (length == 0 && spec->recipe != &recipe_empty)) {
        return "the case does not belong to this operation";
    }
    tour stops = {0};
    if (!batch_allocate_inputs(data) ||
        (length > 0 &&
         !tour_make(&stops, length, (spec->rows + SPARE_ROWS) * RECIPE_MOST_STOPS_A_ROW))) {
        batch_free(data);
        return "out of memory for the inputs of a case";
    }
    const random_stream shared =
        random_branch(random_branch_text((random_stream){seed}, spec->recipe->name), length);
    for (size_t index = 0; index < spec->rows; index++) {
        draft row = {.length = length,
                     .format = signature_format(kind, slot),
                     .index = index,
                     .random = random_branch(shared, index),
                     .shared = shared,
                     .stops = &stops,
                     .row = batch_rows(data, index, 1)};
        row.values = row.row.bits[slot];
        draw_row(&row, spec->recipe);
    }
    free(stops.columns);
    return NULL;
}

const char *case_recipe_name(const case_spec *spec) {
    return spec->recipe->name;
}

const char *case_hunts(const case_spec *spec) {
    return spec->recipe->hunts;
}
