/* Which cases a suite has. An operation's `plan` is made of these groups of cases. */
#pragma once

#include "vectors/planner.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { MILLION = 1 << 20, PAST_A_GRID_AXIS = 65537, PAST_A_GRID_OF_EIGHTS = 8 * PAST_A_GRID_AXIS };

/* Asks for every case of the suite. */
void plan_suite(planner *plan);

/* The plan of an operation on rows of any width. */
void plan_rows(planner *plan);

/* Sizes that the recipes take turns at. */
typedef struct {
    size_t columns[8];
    size_t parts[6]; /* if the operation has any */
    size_t elements; /* a case */
    size_t fewest_rows;
} size_band;

/* A case without its rows. `turn` varies its parts, and on every third it omits optional inputs. */
case_spec plan_case(const planner *plan, const recipe *method, size_t columns, size_t turn);

/* Adds it with as many rows as fit in `elements`, if its recipe serves the operation. */
void plan_within(planner *plan, case_spec spec, size_t elements, size_t fewest_rows);

/* Adds `rows` rows of `length` logits. */
void plan_length(planner *plan, const recipe *method, size_t rows, size_t length);

void plan_band(planner *plan, const size_band *sizes, size_t round);
void plan_every_recipe(planner *plan, size_t columns, size_t elements, size_t fewest_rows);
void plan_placed(planner *plan, unsigned placement, size_t columns, size_t rows);
void plan_every_placement(planner *plan, size_t columns, size_t rows);
void plan_chain(planner *plan, const recipe *method, size_t columns, size_t steps);

/* The width at `index` among those on and around each power of two, then some others, up to
 * `widest`. 0 past the last. */
size_t plan_swept_width(size_t index, size_t widest);

/* What every operation has in `smoke`, `standard` and `full`. */
void plan_smoke(planner *plan, const size_band *sizes, size_t placed_columns);
void plan_standard(planner *plan, size_t rows_of_ties);
void plan_full(planner *plan, size_t widest);

/* widths.c */

/* A width in each quarter of an octave up to `widest_quarter`, and in every band that spans a
 * tenth up to `widest`. */
void plan_between_powers(planner *plan, size_t widest_quarter, size_t widest);

/* The last width of the band of a tenth that starts after `columns`. */
static inline size_t plan_band_end(size_t columns) {
    return (columns + 1) * 11 / 10;
}

/* At each width that is listed so far, the rows that hunt through its columns. */
void plan_hunts(planner *plan);

/* Those of most operations: for each run of columns, in a sum or in a search. */
void plan_runs(planner *plan, size_t columns);

/* The first `rows` rows of a recipe, launched once. */
void plan_hunt(planner *plan, const recipe *method, size_t columns, size_t rows);

/* plan_terms.c */

/* Cases for each term of the logit stage that is taken. */
void plan_terms(planner *plan);
/* All of them at once, at a width that is listed. */
void plan_fused(planner *plan, size_t columns);

/* launches.c */

/* One launch of `rows` rows, at the narrowest served width from 3 up. If that is too much for a
 * CPU, the case belongs to `huge` alone. */
void plan_many_rows(planner *plan, uint64_t rows);

/* Launches in which every kind of row lies past a grid's axis: at the narrow widths that get paths
 * of their own, and at the narrowest that is served. */
void plan_narrow_launches(planner *plan);

/* Libraries choose a method by the number of rows too, so wide rows also come many to a launch. */
void plan_wide_launch(planner *plan, size_t columns, size_t elements);

/* Launches past 32-bit offsets. */
void plan_huge(planner *plan, size_t columns);
