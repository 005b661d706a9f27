/* A row that is being generated, and the steps that recipes fill it with. */
#pragma once

#include "vectors/batch.h"
#include "vectors/random.h"
#include "vectors/recipes/number.h"

/* The columns of a row in the order in which recipes visit them, none twice: the last, the first,
 * and then by turns an even spread over all lanes and the edges of tiles of every power of two. */
typedef struct {
    size_t *columns; /* free() it */
    size_t count;
} tour;

/* The first `wanted` stops, or all of them. False if memory is short. */
bool tour_make(tour *made, size_t length, size_t wanted);

typedef struct draft {
    uint64_t *values; /* the bits of the logits */
    size_t length;    /* at least 1 */
    format_id format;
    const struct recipe *method;
    size_t index; /* which of the recipe's rows this is */
    random_stream random;
    random_stream shared; /* the same for every row of the case */
    const tour *stops;
    batch row; /* its other inputs; the logits join them when the row is finished */
} draft;

/* The column at stop `stop` of the tour, which starts again at its end. */
size_t draft_stop(const draft *row, size_t stop);

/* The column that this row is about. */
size_t draft_place(const draft *row);

/* Which of `count` variants this row shows. Given enough rows, each comes to every column. */
size_t draft_variant(const draft *row, size_t count);

/* Long rows are drawn from a few thousand distinct values, which keeps their goldens quick. */
bool draft_is_long(const draft *row);

size_t draft_below(draft *row, size_t limit);
fixed draft_between(draft *row, fixed low, fixed high);
/* Close to normal with mean 0, and never beyond 4.9 deviations. */
fixed draft_normal(draft *row, fixed deviation);
/* Either sign; quiet and signalling; the least, the greatest and other payloads. */
uint64_t draft_nan(draft *row, format_id format);
/* A positive value from 2^exponent up to twice that, or the nearest finite one. */
uint64_t draft_in_binade(draft *row, format_id format, int exponent);

void draft_fill(draft *row, uint64_t bits);
void draft_noise(draft *row, fixed centre, fixed deviation);
void draft_mask(draft *row, size_t first, size_t end);
void draft_set(draft *row, size_t column, fixed value);
/* Brings the finite logits within `magnitude`, unless that is 0. */
void draft_limit(draft *row, double magnitude);

/* The greatest finite logit; false if there is none. */
bool draft_finite_maximum(uint64_t *maximum, const draft *row);
