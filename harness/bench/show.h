/* A benchmark's results, as JSON and as the table that is made from it. */
#pragma once

#include "harness/base/page.h"
#include "harness/bench/measure.h"

enum { BENCH_FORMAT_VERSION = 1 };

/* These return NULL if memory is short. The document's list of `results` starts empty. */
json_t *bench_document(const target_description *described, size_t samples);
json_t *bench_result(const char *kernel, const contract *claim, const measurement *made);

/* The table comes line by line, since a benchmark takes a while. */
void bench_print_head(page *out, const json_t *document);
void bench_print_result(page *out, const json_t *result, const json_t *before);
