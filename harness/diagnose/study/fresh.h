/* Rows that are drawn afresh, and launched in the manner of the failing one. */
#pragma once

#include "harness/diagnose/study/lab.h"

/* From the plainest. The first two are wider than a narrow base. */
typedef enum {
    PLAIN_NOISE, /* with plain terms */
    NOISE,       /* in every input */
    NOISE_OF_ITS_SIZE,
    NEARBY, /* the failing row, with its values stirred */
    FRESHNESS_COUNT
} freshness;

/* batch_free() it in either case. False if memory is short. */
bool fresh_draw(batch *row, lab *on, freshness how, size_t seed);

/* The base with that many columns or parts, and other noise in each row. As lab_resized(). */
problem fresh_problem(lab *on, size_t size, size_t seed);

/* It has no outputs if the row would be like those of a plainer kind. Unless `neighbour` is NULL,
 * it gets another such row, which fills the rest of the launch; batch_free() it. */
observation fresh_observe(lab *on, freshness how, size_t seed, batch *neighbour);

/* Launches a row again, with noise in one of its inputs. */
observation fresh_observe_with(lab *on, const batch *row, tensor_id input, size_t seed);
