#include "vectors/recipes/draft.h"

#include <stdlib.h>

enum { LONG_ROW = 1100, MOST_EDGES = 4 * 64 };

/* For each tile size: where the last tile starts, where the first ends, and the columns before. */
static size_t list_edges(size_t edges[MOST_EDGES], size_t length) {
    size_t count = 0;
    for (int bits = number_bits_for(length) - 1; bits >= 0; bits--) {
        const size_t tile = (size_t)1 << bits;
        const size_t last_start = (length - 1) / tile * tile;
        edges[count++] = last_start;
        edges[count++] = last_start - 1;
        edges[count++] = tile - 1;
        edges[count++] = tile;
    }
    return count;
}

static bool visit(tour *made, bool *seen, size_t wanted, size_t column) {
    if (seen[column] || made->count == wanted) {
        return false;
    }
    seen[column] = true;
    made->columns[made->count++] = column;
    return true;
}

bool tour_make(tour *made, size_t length, size_t wanted) {
    wanted = wanted < length ? wanted : length;
    *made = (tour){.columns = calloc(wanted, sizeof *made->columns)};
    bool *seen = calloc(length, sizeof *seen);
    if (made->columns == NULL || seen == NULL) {
        free(seen);
        free(made->columns);
        made->columns = NULL;
        return false;
    }
    size_t edges[MOST_EDGES];
    const size_t edge_count = list_edges(edges, length);
    /* An odd stride reaches every column, and every lane of any wave before it repeats one. */
    const int bits = number_bits_for(length + 1);
    const size_t stride = (size_t)(RANDOM_GOLDEN >> (64 - bits)) | 1;
    visit(made, seen, wanted, length - 1);
    visit(made, seen, wanted, 0);
    for (size_t column = length / 2, edge = 0; made->count < wanted;) {
        column = (column + stride) & (((size_t)1 << bits) - 1);
        if (column < length && visit(made, seen, wanted, column)) {
            while (edge < edge_count && !visit(made, seen, wanted, edges[edge])) {
                edge++;
            }
        }
    }
    free(seen);
    return true;
}

size_t draft_stop(const draft *row, size_t stop) {
    return row->stops->columns[stop % row->stops->count];
}

size_t draft_place(const draft *row) {
    return draft_stop(row, row->index);
}

size_t draft_variant(const draft *row, size_t count) {
    const size_t lap = row->length < count ? count : row->length;
    return (row->index % lap + row->index / lap) % count;
}

bool draft_is_long(const draft *row) {
    return row->length > LONG_ROW;
}

size_t draft_below(draft *row, size_t limit) {
    return random_below(&row->random, limit);
}

fixed draft_between(draft *row, fixed low, fixed high) {
    return low + (fixed)random_below(&row->random, high - low);
}

/* The sum of eight random bytes is close to normal. */
enum { BYTE_SUMS = 8 * 255 + 1, BYTE_SUM_MEAN = 1020, BYTE_SUM_DEVIATION = 209 };

static fixed byte_sum(random_stream *stream) {
    const uint64_t bits = random_next(stream);
    const uint64_t even_bytes = UINT64_C(0x00ff00ff00ff00ff);
    const uint64_t pairs = (bits & even_bytes) + ((bits >> 8) & even_bytes);
    return (fixed)((pairs * UINT64_C(0x0001000100010001)) >> 48);
}

fixed draft_normal(draft *row, fixed deviation) {
    const fixed step = deviation / BYTE_SUM_DEVIATION;
    const fixed coarse = (byte_sum(&row->random) - BYTE_SUM_MEAN) * step;
    return coarse + (draft_is_long(row) ? 0 : draft_between(row, 0, step));
}

uint64_t draft_nan(draft *row, format_id format) {
    const dtype *type = &dtypes[format];
    const uint64_t quiet = type->nan - type->infinity;
    const uint64_t payloads[] = {quiet, 1, 2 * quiet - 1, 1 + draft_below(row, 2 * quiet - 1)};
    const size_t choice = draft_below(row, 8);
    return (choice % 2 ? type->sign : 0) | type->infinity | payloads[choice / 2];
}

uint64_t draft_in_binade(draft *row, format_id format, int exponent) {
    const int stored = dtypes[format].precision - 1;
    const int bits = draft_is_long(row) && stored > 10 ? 10 : stored;
    const size_t one = (size_t)1 << bits;
    return number_round(format, false, one + draft_below(row, one), exponent - bits);
}

void draft_fill(draft *row, uint64_t bits) {
    for (size_t i = 0; i < row->length; i++) {
        row->values[i] = bits;
    }
}

void draft_noise(draft *row, fixed centre, fixed deviation) {
    if (row->length < BYTE_SUMS) {
        for (size_t i = 0; i < row->length; i++) {
            draft_set(row, i, centre + draft_normal(row, deviation));
        }
        return;
    }
    /* The same values, each rounded only once. */
    uint64_t rounded[BYTE_SUMS];
    const fixed step = deviation / BYTE_SUM_DEVIATION;
    for (fixed sum = 0; sum < BYTE_SUMS; sum++) {
        rounded[sum] = number_from_fixed(row->format, centre + (sum - BYTE_SUM_MEAN) * step);
    }
    random_stream stream = row->random;
    for (size_t i = 0; i < row->length; i++) {
        row->values[i] = rounded[byte_sum(&stream)];
    }
    row->random = stream;
}

void draft_mask(draft *row, size_t first, size_t end) {
    const uint64_t masked = dtype_minus_infinity(row->format);
    for (size_t i = first; i < end; i++) {
        row->values[i] = masked;
    }
}

void draft_set(draft *row, size_t column, fixed value) {
    row->values[column] = number_from_fixed(row->format, value);
}

void draft_limit(draft *row, double magnitude) {
    for (size_t i = 0; magnitude > 0 && i < row->length; i++) {
        row->values[i] = number_within(row->format, row->values[i], magnitude);
    }
}

bool draft_finite_maximum(uint64_t *maximum, const draft *row) {
    int64_t best = INT64_MIN;
    for (size_t i = 0; i < row->length; i++) {
        const int64_t rank = number_rank(row->format, row->values[i]);
        if (rank > best && number_is_finite(row->format, row->values[i])) {
            best = rank;
            *maximum = row->values[i];
        }
    }
    return best != INT64_MIN;
}
