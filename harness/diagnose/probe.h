/* Tests what a row's values suggest by launching rows made for the purpose, of the same width. */
#pragma once

#include "harness/diagnose/causes.h"
#include "harness/diagnose/experiment.h"

/* Whether a row of zeros gives NaN where `wrong` is one. Nothing in `row` is then to blame. */
bool probe_zeros_give_nan(experiments *setup, const batch *row, const failure *wrong);

/* An overflow looks the same whether no maximum is subtracted or that of part of the row. Only the
 * first overflows a row of equal large values. */
void probe_maximum(ranking *list, experiments *setup, const batch *row);

/* One small term more or less looks like the rounding of a long sum. If `list` leaves that open,
 * this settles it with rows in which the terms at the edges of tiles, or the row's largest, are all
 * there is. */
void probe_columns(ranking *list, experiments *setup, const batch *row);
