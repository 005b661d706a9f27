/* The files of a report. Each returns false if memory is short; a stream keeps its own errors. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* Any JSON value, indented down to a report's cases, which take one line each. */
bool render_json(FILE *stream, const json_t *report);
bool render_html(FILE *stream, const json_t *report);
bool render_markdown(FILE *stream, const json_t *report);
bool render_junit(FILE *stream, const json_t *report);

/* The files of matrix.h. */
bool render_matrix_html(FILE *stream, const json_t *matrix);
bool render_matrix_markdown(FILE *stream, const json_t *matrix);
