#include "harness/files/problem.h"

#include "harness/diagnose/diagnose.h"
#include "harness/files/convert.h"
#include "harness/files/readings.h"

/* A piece is small enough to stay in the cache between reading and judging. Where rows are
 * scattered, each piece costs a pass over much of the file, and is larger. */
enum { PIECE_ELEMENTS = 1 << 18, SCATTERED_PIECE_ELEMENTS = 1 << 21 };

slot_id leading_slot(op_id op) {
    slot_id slot = 0;
    while (operations[op].extents[slot] == EXTENT_NONE) {
        slot++;
    }
    return slot;
}

static bool has_parts(op_id op) {
    return operations[op].extents[leading_slot(op)] == EXTENT_ALL_PARTS;
}

shape slot_shape(op_id op, slot_id slot, const shape *leading, int axis) {
    const extent_id extent = operations[op].extents[slot];
    const bool keeps_columns = extent == EXTENT_COLUMNS || extent == EXTENT_ALL_PARTS;
    const bool keeps_parts = !has_parts(op) || extent == EXTENT_PARTS || extent == EXTENT_ALL_PARTS;
    shape form = {0};
    for (int i = 0; i < leading->rank; i++) {
        if ((i != axis || keeps_columns) && (i != axis - 1 || keeps_parts)) {
            form.extent[form.rank++] = leading->extent[i];
        }
    }
    return form;
}

bool problem_measure(problem *posed, const shape *leading, int axis, reason *why) {
    const op_id op = posed->claim.kind.op;
    posed->form = leading->rank > 0 ? *leading : (shape){1, {1}};
    const int rank = posed->form.rank;
    if (axis >= rank || axis < -rank) {
        return reason_set(why, "its shape %s has no axis %d", shape_describe(leading).text, axis);
    }
    posed->axis = axis < 0 ? axis + rank : axis;
    if (has_parts(op) && (rank < 2 || posed->axis != rank - 1)) {
        return reason_set(why,
                          "%s takes [..., parts, columns] along the last axis, not %s along %d",
                          operations[op].name, shape_describe(leading).text, axis);
    }
    batch *sizes = &posed->sizes;
    sizes->kind = posed->claim.kind;
    sizes->columns = posed->form.extent[posed->axis];
    sizes->parts = has_parts(op) ? posed->form.extent[posed->axis - 1] : 1;
    sizes->rows = 1;
    for (int i = 0; i < rank; i++) {
        const bool is_parts = has_parts(op) && i == posed->axis - 1;
        sizes->rows *= i == posed->axis || is_parts ? 1 : posed->form.extent[i];
    }
    if (sizes->rows > 0 && (sizes->columns == 0 || sizes->parts == 0) &&
        !operations[op].takes_empty_rows) {
        return reason_set(why, "its shape is %s, and an empty row has no %s",
                          shape_describe(leading).text, operations[op].name);
    }
    return true;
}

bool problem_attach(problem *posed, slot_id slot, const tensor *stored, reason *why) {
    const op_id op = posed->claim.kind.op;
    const shape expected = slot_shape(op, slot, &posed->form, posed->axis);
    if (!shape_matches(&stored->form, &expected)) {
        return reason_set(why, "%s: its shape is %s, but %s of %s along axis %d needs %s",
                          stored->label, shape_describe(&stored->form).text, operations[op].name,
                          shape_describe(&posed->form).text, posed->axis,
                          shape_describe(&expected).text);
    }
    posed->tensors[slot] = *stored;
    posed->tensors[slot].form = expected;
    return true;
}

bool problem_load(batch *piece, const problem *posed, uint64_t first_row, reading_id reading,
                  reason *why) {
    const signature *kind = &posed->claim.kind;
    for (slot_id slot = 0; slot < SLOT_COUNT; slot++) {
        if (!batch_has(piece, slot)) {
            continue;
        }
        const tensor *stored = &posed->tensors[slot];
        const extent_id extent = operations[kind->op].extents[slot];
        const int axis = has_parts(kind->op) ? stored->form.rank - 1 : posed->axis;
        const row_request request = {.axis = extent == EXTENT_ONE ? AXIS_NONE : axis,
                                     .is_index = slot_is_index(kind->op, slot),
                                     .format = signature_format(kind, slot),
                                     .reading = reading};
        const size_t each = extent == EXTENT_ALL_PARTS ? piece->parts : 1;
        if (!tensor_read_rows(piece->bits[slot], stored, &request, first_row * each,
                              piece->rows * each, why)) {
            return false;
        }
    }
    return true;
}

static size_t piece_rows(const problem *posed) {
    bool scattered = posed->axis != posed->form.rank - 1;
    for (slot_id slot = 0; slot < SLOT_COUNT; slot++) {
        scattered |= posed->tensors[slot].fortran_order;
    }
    const size_t width = batch_width(&posed->sizes, leading_slot(posed->claim.kind.op));
    const size_t rows = (scattered ? SCATTERED_PIECE_ELEMENTS : PIECE_ELEMENTS) / (width + !width);
    return rows == 0 ? 1 : rows < posed->sizes.rows ? rows : posed->sizes.rows;
}

static bool has_rounded_text(const problem *posed) {
    for (slot_id slot = 0; slot < SLOT_COUNT; slot++) {
        const tensor *stored = &posed->tensors[slot];
        if (stored->type.kind == ELEMENT_PRINTED && !stored->precision.as_written) {
            return true;
        }
    }
    return false;
}

static bool allocate_piece(batch *piece, const problem *posed, size_t rows, reason *why) {
    *piece = posed->sizes;
    piece->rows = rows;
    return (batch_allocate_inputs(piece) && batch_allocate_outputs(piece)) ||
           reason_set(why, "a row of %zu values does not fit in memory", piece->columns);
}

bool problem_judge(problem_verdict *verdict, const problem *posed, reason *why) {
    *verdict = (problem_verdict){0};
    const reading_id readings = has_rounded_text(posed) ? READING_COUNT : 1;
    const size_t most = piece_rows(posed);
    batch pieces[READING_COUNT] = {0};
    bool done = true;
    for (reading_id each = 0; done && each < readings && posed->sizes.rows > 0; each++) {
        done = allocate_piece(&pieces[each], posed, most, why);
    }
    for (uint64_t first = 0; done && first < posed->sizes.rows; first += most) {
        const size_t left = posed->sizes.rows - first;
        for (reading_id each = 0; done && each < readings; each++) {
            pieces[each].rows = left < most ? left : most;
            done = problem_load(&pieces[each], posed, first, each, why);
        }
        done =
            done && (readings == 1 ? judge_batch(&verdict->found, &posed->claim, pieces, NULL, why)
                                   : readings_judge(verdict, &posed->claim, pieces, why));
    }
    for (reading_id each = 0; each < readings; each++) {
        batch_free(&pieces[each]);
    }
    return done;
}

bool problem_record(case_result *result, profile *total, const problem *posed,
                    const judgement *found, const char *kernel, reason *why) {
    result->rows = posed->sizes.rows;
    result->columns = posed->sizes.columns;
    result->parts = posed->sizes.parts;
    if (!case_result_set(result, total, found, why)) {
        return false;
    }
    if (result->verdict != VERDICT_FAIL) {
        return true;
    }
    batch row;
    const bool done =
        allocate_piece(&row, posed, 1, why) &&
        problem_load(&row, posed, found->first_failure.row, READING_NEAREST, why) &&
        diagnose_row(result->diagnosis, &posed->claim, &row, why) &&
        (kernel == NULL || diagnose_keep_row(result->diagnosis, kernel, &posed->claim, &row, why));
    batch_free(&row);
    return done;
}
