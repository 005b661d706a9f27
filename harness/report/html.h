/* The parts of report.html. */
#pragma once

#include "harness/base/page.h"

/* A table of kernels by formats for each operation. Its cells link to #kernel-INDEX. */
void html_matrix(page *out, const json_t *report);

/* A kernel's section: figures, claims, special rows, plots, and the cases that were left out. */
void html_kernel(page *out, const json_t *kernel, size_t index);

/* Terms and their descriptions, from labelled lines, which it takes over. */
void html_lines(page *out, json_t *lines);
