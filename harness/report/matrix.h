/* Reports of different plugins and back ends, side by side: a column each, and a row a kernel. */
#pragma once

#include "harness/report/report.h"

/* Prints the matrix of loaded reports, and writes matrix.html and matrix.md in `folder` unless that
 * is NULL. Returns the gravest of their exit statuses, or 2 with `why` set. */
int matrix_publish(const json_t *reports, char *const *paths, const char *folder, reason *why);
