/* The tensors of merge_partials. */
#pragma once

enum { PARTIALS_X, PARTIALS_MAX_IN, PARTIALS_SUM_IN, PARTIALS_Y };
