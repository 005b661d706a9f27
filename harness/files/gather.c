#include "harness/files/gather.h"

#include <string.h>

/* One read costs about as much as copying a page, so a narrower gap is read through. */
enum { WINDOW_BYTES = 1 << 16, WIDEST_GAP = 4096 };

/* `count` steps, each of `from` bytes in the file and `to` bytes in memory. */
typedef struct {
    uint64_t count, from, to;
} walk;

typedef struct {
    const stored_tensor *stored;
    uint64_t start, end; /* the bytes that are held, counted from the tensor's first */
    unsigned char bytes[WINDOW_BYTES];
} window;

static uint64_t smaller(uint64_t left, uint64_t right) {
    return left < right ? left : right;
}

/* Copies a plane of elements. The inner walk has the shorter step, so the file is read forwards. */
static bool gather_plane(unsigned char *to, window *held, uint64_t base, walk outer, walk inner,
                         reason *why) {
    const unsigned size = held->stored->type.bytes;
    const uint64_t span = (inner.count - 1) * inner.from + size;
    const uint64_t plane_end = base + (outer.count - 1) * outer.from + span;
    for (uint64_t i = 0; i < outer.count; i++) {
        const uint64_t line = base + i * outer.from;
        const uint64_t worth_end = outer.from <= span + WIDEST_GAP ? plane_end : line + span;
        for (uint64_t j = 0; j < inner.count; j++) {
            const uint64_t at = line + j * inner.from;
            if (at < held->start || at + size > held->end) {
                const uint64_t length =
                    inner.from > WIDEST_GAP ? size : smaller(worth_end - at, WINDOW_BYTES);
                if (!file_read_at(held->bytes, held->stored->file, held->stored->offset + at,
                                  length, why)) {
                    return false;
                }
                held->start = at;
                held->end = at + length;
            }
            memcpy(to + i * outer.to + j * inner.to, held->bytes + (at - held->start), size);
        }
    }
    return true;
}

/* The axis of the rows, and the other axes that have more than one entry, last first. */
static int list_axes(walk *along, walk across[SHAPE_MAX_RANK], const stored_tensor *stored,
                     int axis) {
    const shape *form = &stored->form;
    uint64_t steps[SHAPE_MAX_RANK];
    uint64_t step = stored->type.bytes;
    for (int i = 0; i < form->rank; i++) {
        const int fastest = stored->fortran_order ? i : form->rank - 1 - i;
        steps[fastest] = step;
        step *= form->extent[fastest];
    }
    *along = (walk){1, stored->type.bytes, stored->type.bytes};
    int count = 0;
    for (int i = form->rank - 1; i >= 0; i--) {
        if (form->extent[i] == 1) {
            continue;
        }
        if (i == axis) {
            *along = (walk){form->extent[i], steps[i], stored->type.bytes};
        } else {
            across[count++] = (walk){form->extent[i], steps[i], 0};
        }
    }
    return count;
}

bool gather_rows(void *dense, const stored_tensor *stored, int axis, uint64_t first_row,
                 size_t rows, reason *why) {
    if (shape_count(&stored->form) == 0) {
        return true;
    }
    walk along;
    walk across[SHAPE_MAX_RANK] = {{1, 0, 0}};
    const int axes = list_axes(&along, across, stored, axis);
    const uint64_t row_bytes = along.count * along.to;
    if (along.from == along.to && (!stored->fortran_order || axes <= 1)) {
        return file_read_at(dense, stored->file, stored->offset + first_row * row_bytes,
                            rows * row_bytes, why);
    }
    window held;
    held.stored = stored;
    held.start = held.end = 0;
    for (uint64_t done = 0; done < rows;) {
        uint64_t rest = first_row + done;
        const walk run = {smaller(rows - done, across[0].count - rest % across[0].count),
                          across[0].from, row_bytes};
        uint64_t base = 0;
        for (int i = 0; i < axes; i++) {
            base += rest % across[i].count * across[i].from;
            rest /= across[i].count;
        }
        const bool rows_outside = run.from > along.from;
        if (!gather_plane((unsigned char *)dense + done * row_bytes, &held, base,
                          rows_outside ? run : along, rows_outside ? along : run, why)) {
            return false;
        }
        done += run.count;
    }
    return true;
}
