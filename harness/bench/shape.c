#include "harness/bench/shape.h"

#include "harness/base/text.h"

#include <inttypes.h>

/* Beyond any device, and far from overflow. Some rows must also fit on the host, to be judged. */
static const double MOST_ELEMENTS = 0x1p40, MOST_ELEMENTS_A_ROW = 0x1p26;

bool bench_shape_parse(bench_shape *shape, const char *text, reason *why) {
    uint64_t sizes[3];
    size_t count = 0;
    const char *cursor = text;
    bool ended = false;
    while (!ended && count < 3 && text_read_number(&sizes[count], &cursor) && sizes[count] > 0) {
        count++;
        ended = *cursor == '\0';
        if (*cursor != 'x' && *cursor != 'X') {
            break;
        }
        cursor++;
    }
    if (!ended || count < 2) {
        return reason_set(why,
                          "a shape is ROWSxCOLUMNS or ROWSxPARTSxCOLUMNS, each from 1, such as "
                          "1024x131072, not '%s'",
                          text);
    }
    *shape = (bench_shape){sizes[0], count == 3 ? sizes[1] : 0, sizes[count - 1]};
    const double row = (double)shape->columns * (double)(count == 3 ? shape->parts : 1);
    if (row > MOST_ELEMENTS_A_ROW || row * (double)shape->rows > MOST_ELEMENTS) {
        return reason_set(why, "%s is too large: at most 2^26 elements a row, and 2^40 in all",
                          text);
    }
    return true;
}

void bench_shape_format(char text[BENCH_SHAPE_TEXT_SIZE], bench_shape shape) {
    text[0] = '\0';
    text_append(text, BENCH_SHAPE_TEXT_SIZE, "%" PRIu64 "x", shape.rows);
    if (shape.parts > 0) {
        text_append(text, BENCH_SHAPE_TEXT_SIZE, "%" PRIu64 "x", shape.parts);
    }
    text_append(text, BENCH_SHAPE_TEXT_SIZE, "%" PRIu64, shape.columns);
}

bool bench_shape_suits(bench_shape shape, const operation *op) {
    return (shape.parts > 0) == operation_has(op, OP_PARTS) && !operation_has(op, OP_QUERIES);
}

const bench_shape *bench_default_shapes(size_t *count, bool for_cpu) {
    /* From attention scores to vocabularies, then the few rows of decoding. */
    static const bench_shape gpu[] = {{4194304, 0, 32}, {32768, 0, 4096},  {4096, 0, 32768},
                                      {2048, 0, 50257}, {1024, 0, 131072}, {512, 0, 262144},
                                      {1, 0, 131072},   {4, 0, 131072},    {524288, 2, 128},
                                      {131072, 8, 128}, {4096, 64, 512}};
    static const bench_shape cpu[] = {{256, 0, 32}, {16, 0, 4096}, {1, 0, 131072}, {64, 8, 128}};
    *count = for_cpu ? sizeof cpu / sizeof *cpu : sizeof gpu / sizeof *gpu;
    return for_cpu ? cpu : gpu;
}
