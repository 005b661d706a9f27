/* What the judge of cross_entropy shares with its diagnosis. */
#pragma once

#include "vectors/operations/cross_entropy.h"

/* The derivative of a column's logit by its x. NaN if the logit does not depend on x. */
long double cross_entropy_derivative(const stage_row *stage, size_t i, bool is_fine);
