/* A kernel's plots, as inline SVG. Each prints a <figure>, or nothing if it has no data. */
#pragma once

#include "harness/base/page.h"

void plot_histogram(page *out, const json_t *kernel);
void plot_distance(page *out, const json_t *kernel);
void plot_row_length(page *out, const json_t *kernel);
void plot_failures(page *out, const json_t *kernel);
