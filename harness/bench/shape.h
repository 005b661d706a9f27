/* The shapes that a benchmark runs on. */
#pragma once

#include "harness/base/reason.h"
#include "vectors/batch.h"

typedef struct {
    uint64_t rows;
    uint64_t parts; /* 0 unless the shape is for an operation that has parts */
    uint64_t columns;
} bench_shape;

/* Reads ROWSxCOLUMNS or ROWSxPARTSxCOLUMNS. */
bool bench_shape_parse(bench_shape *shape, const char *text, reason *why);

enum { BENCH_SHAPE_TEXT_SIZE = 64 };
void bench_shape_format(char text[BENCH_SHAPE_TEXT_SIZE], bench_shape shape);

bool bench_shape_suits(bench_shape shape, const operation *op);

/* Shapes for every operation, large enough to fill a GPU, or small enough for a CPU. */
const bench_shape *bench_default_shapes(size_t *count, bool for_cpu);
