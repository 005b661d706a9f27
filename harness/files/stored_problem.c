#include "harness/files/stored_problem.h"

#include "harness/diagnose/given.h"
#include "harness/files/convert.h"
#include "vectors/stage.h"

#include <stdlib.h>
#include <string.h>

/* A piece is small enough to stay in the cache between reading and judging. Where rows are
 * scattered, each piece costs a pass over much of the file, and is larger. */
enum { PIECE_ELEMENTS = 1 << 17, SCATTERED_PIECE_ELEMENTS = 1 << 21 };

bool stored_declare(contract *claim, const char *declares, reason *why) {
    const char *unseen = NULL;
    if (!contract_parse(claim, declares, why)) {
        return false;
    }
    (void)problem_given(claim, &unseen);
    return unseen == NULL ||
           reason_set(why,
                      "files hold dense rows, and cannot show that --%s is met. Leave it "
                      "out, or use a plugin",
                      unseen);
}

char *stored_kernel_name(const char *family, const signature *kind) {
    char *name;
    const int length = asprintf(&name, "%s.%s.%s", kind->op->name,
                                family != NULL ? family : "files", dtypes[kind->format].name);
    return length < 0 ? NULL : name;
}

kernel_result *stored_add_kernel(run_result *result, const char *family, const contract *claim,
                                 size_t most_cases, reason *why) {
    char *name = stored_kernel_name(family, &claim->kind);
    kernel_result *kernel = name != NULL || reason_no_memory(why)
                                ? run_result_add(result, name, claim, most_cases, why)
                                : NULL;
    free(name);
    return kernel;
}

/* Parts stand just before the columns, and every other axis of a file counts rows. */
static axis_id role_of(const operation *op, int dimension, int axis) {
    const bool is_parts = dimension == axis - 1 && operation_has(op, OP_PARTS);
    return dimension == axis ? AXIS_COLUMNS : is_parts ? AXIS_PARTS : AXIS_ROWS;
}

static shape shape_with_heads(const stored_problem *files, tensor_id tensor) {
    const batch *data = &files->posed.data;
    shape form = files->form;
    form.rank = tensor_has_axis(data->kind.op, tensor, AXIS_ROWS) ? form.rank - 3 : 0;
    for (axis_id axis = AXIS_ROWS + 1; axis < AXIS_COUNT; axis++) {
        if (tensor_has_axis(data->kind.op, tensor, axis)) {
            form.extent[form.rank++] = data->size[axis];
        }
    }
    return form;
}

bool stored_measure_heads(stored_problem *files, const shape *queries, const shape *keys,
                          reason *why) {
    batch *data = &files->posed.data;
    if (queries->rank < 3 || keys->rank < 3) {
        return reason_set(why, "%s takes q and k as [..., heads, positions, dim], not %s and %s",
                          data->kind.op->name, shape_describe(queries).text,
                          shape_describe(keys).text);
    }
    files->form = *queries;
    files->axis = queries->rank - 1;
    const uint64_t *of_queries = queries->extent + queries->rank - 3,
                   *of_keys = keys->extent + keys->rank - 3;
    data->rows = data->parts = 1;
    for (int i = 0; i < queries->rank - 3; i++) {
        data->rows *= queries->extent[i];
    }
    data->heads = of_queries[0];
    data->queries = of_queries[1];
    data->dim = of_queries[2];
    data->key_heads = of_keys[0];
    data->columns = of_keys[1];
    return problem_validate(&files->posed, why);
}

shape stored_shape(const stored_problem *files, tensor_id tensor) {
    const operation *op = files->posed.data.kind.op;
    const shape *leading = &files->form;
    const int axis = files->axis;
    if (operation_has(op, OP_QUERIES)) {
        return shape_with_heads(files, tensor);
    }
    shape form = {0};
    for (int i = 0; i < leading->rank; i++) {
        if (tensor_has_axis(op, tensor, role_of(op, i, axis))) {
            form.extent[form.rank++] = leading->extent[i];
        } else if (tensor_has_axis(op, tensor, AXIS_K)) {
            form.extent[form.rank++] = files->posed.data.k;
        }
    }
    return form;
}

bool stored_measure(stored_problem *files, const shape *leading, int axis, uint64_t results,
                    reason *why) {
    batch *data = &files->posed.data;
    const operation *op = data->kind.op;
    files->form = leading->rank > 0 ? *leading : (shape){1, {1}};
    const int rank = files->form.rank;
    if (axis >= rank || axis < -rank) {
        return reason_set(why, "its shape %s has no axis %d", shape_describe(leading).text, axis);
    }
    files->axis = axis < 0 ? axis + rank : axis;
    if (operation_has(op, OP_PARTS) && (rank < 2 || files->axis != rank - 1)) {
        return reason_set(why,
                          "%s takes [..., parts, columns] along the last axis, not %s along %d",
                          op->name, shape_describe(leading).text, axis);
    }
    data->rows = data->parts = data->columns = 1;
    for (int i = 0; i < rank; i++) {
        data->size[role_of(op, i, files->axis)] *= files->form.extent[i];
    }
    if (operation_has(op, OP_SELECTS)) {
        data->k = data->rows > 0 ? results / data->rows : results;
    }
    return problem_validate(&files->posed, why) ||
           reason_set(why, "its shape is %s, and %s", shape_describe(leading).text, why->text);
}

/* The shape that a term broadcasts against. Its columns lie along files->axis. */
static shape broadcast_form(const stored_problem *files, tensor_id tensor) {
    return operation_has(files->posed.data.kind.op, OP_QUERIES) ? stored_shape(files, tensor)
                                                                : files->form;
}

/* Gives the shape the rank of that one, if it then broadcasts over the rows. */
static bool widen_rank(shape *form, const stored_problem *files, tensor_id tensor) {
    const operation *op = files->posed.data.kind.op;
    const bool has_columns = tensor_has_axis(op, tensor, AXIS_COLUMNS);
    if (!tensor_is_term(op, tensor) || !(has_columns || (tensor_has_axis(op, tensor, AXIS_ROWS) &&
                                                         !operation_has(op, OP_QUERIES)))) {
        return false;
    }
    shape wide = broadcast_form(files, tensor);
    const int added = wide.rank - form->rank;
    bool fits = added >= 0;
    for (int i = 0; fits && i < wide.rank; i++) {
        const uint64_t full = i == files->axis && !has_columns ? 1 : wide.extent[i];
        wide.extent[i] = i < added ? 1 : form->extent[i - added];
        fits = wide.extent[i] == full || (wide.extent[i] == 1 && i != files->axis);
    }
    *form = fits ? wide : *form;
    return fits;
}

bool stored_attach(stored_problem *files, tensor_id tensor, const stored_tensor *stored,
                   reason *why) {
    const operation *op = files->posed.claim.kind.op;
    const shape expected = stored_shape(files, tensor);
    stored_tensor *kept = &files->tensors[tensor];
    *kept = *stored;
    /* Where there are heads, extents of 1 tell one axis from another. */
    const bool is_ranked_alike = !operation_has(op, OP_QUERIES) ||
                                 !tensor_has_axis(op, tensor, AXIS_COLUMNS) ||
                                 (stored->form.rank == expected.rank &&
                                  memcmp(stored->form.extent, expected.extent,
                                         expected.rank * sizeof *expected.extent) == 0);
    kept->is_broadcast = !is_ranked_alike || !shape_matches(&stored->form, &expected);
    if (kept->is_broadcast && !widen_rank(&kept->form, files, tensor)) {
        return reason_set(why, "%s: its shape is %s, but %s of %s along axis %d needs %s",
                          stored->label, shape_describe(&stored->form).text, op->name,
                          shape_describe(&files->form).text, files->axis,
                          shape_describe(&expected).text);
    }
    kept->form = kept->is_broadcast ? kept->form : expected;
    return true;
}

/* To the reader, a row has a line for each place along the axes between the rows and the last. */
static size_t lines_a_row(const batch *data, tensor_id tensor) {
    const unsigned axes = data->kind.op->tensors[tensor].axes;
    const size_t line = axes & DIM       ? data->dim
                        : axes & COLUMNS ? data->columns
                        : axes & TOP_K   ? data->k
                                         : 1;
    return line > 0 ? batch_width(data, tensor) / line : 1;
}

static bool load_broadcast(const batch *piece, const stored_problem *files, tensor_id tensor,
                           uint64_t first_line, reading_id reading, reason *why) {
    const stored_tensor *stored = &files->tensors[tensor];
    const shape whole = broadcast_form(files, tensor);
    const array values = batch_array(piece, tensor);
    const size_t lines = piece->rows * lines_a_row(piece, tensor);
    bool done = true;
    for (size_t line = 0; done && line < lines; line++) {
        uint64_t rest = first_line + line, own = 0, step = 1;
        for (int i = whole.rank - 1; i >= 0; i--) {
            if (i != files->axis) {
                own += rest % whole.extent[i] % stored->form.extent[i] * step;
                step *= stored->form.extent[i];
                rest /= whole.extent[i];
            }
        }
        const size_t width = values.count / lines;
        done = tensor_read_rows(array_slice(values, line * width, width), stored, files->axis, own,
                                reading, why);
    }
    return done;
}

/* Reads piece->rows rows. */
static bool load(const batch *piece, const stored_problem *files, uint64_t first_row,
                 reading_id reading, reason *why) {
    FOR_TENSORS(tensor, piece) {
        const stored_tensor *stored = &files->tensors[tensor];
        const unsigned axes = piece->kind.op->tensors[tensor].axes;
        const int from_end = axes & ROWS ? files->form.rank - files->axis : 1;
        const uint64_t first = axes & ROWS ? first_row * lines_a_row(piece, tensor) : 0;
        if (stored->is_broadcast
                ? !load_broadcast(piece, files, tensor, first, reading, why)
                : !tensor_read_rows(batch_array(piece, tensor), stored,
                                    axes & (COLUMNS | DIM | TOP_K) ? stored->form.rank - from_end
                                                                   : AXIS_NONE,
                                    first, reading, why)) {
            return false;
        }
    }
    return true;
}

static bool allocate_piece(batch *piece, const stored_problem *files, size_t rows, reason *why) {
    *piece = batch_rows(&files->posed.data, 0, rows);
    return (batch_allocate_inputs(piece) && batch_allocate_outputs(piece)) ||
           reason_set(why, "a row of %zu values does not fit in memory", piece->columns);
}

bool stored_judge(readings_verdict *verdict, const stored_problem *files, reason *why) {
    const batch *data = &files->posed.data;
    const contract *claim = &files->posed.claim;
    bool scattered = files->axis != files->form.rank - 1;
    bool is_rounded = false;
    FOR_TENSORS(tensor, data) {
        const stored_tensor *stored = &files->tensors[tensor];
        scattered |= stored->fortran_order;
        is_rounded |= stored->type.kind == ELEMENT_PRINTED && !stored->precision.as_written;
    }
    const size_t width = batch_input_width(data);
    const size_t fit = (scattered ? SCATTERED_PIECE_ELEMENTS : PIECE_ELEMENTS) / (width + !width);
    const size_t most = fit == 0 ? 1 : fit < data->rows ? fit : data->rows;
    const reading_id readings = is_rounded ? READING_COUNT : 1;
    batch pieces[READING_COUNT] = {0};
    bool done = true;
    *verdict = (readings_verdict){.found.omits_plot = files->omits_plot};
    for (uint64_t first = 0; done && first < data->rows; first += most) {
        for (reading_id each = 0; done && each < readings; each++) {
            done = first > 0 || allocate_piece(&pieces[each], files, most, why);
            pieces[each].rows = data->rows - first < most ? data->rows - first : most;
            done = done && load(&pieces[each], files, first, each, why);
        }
        done = done && (is_rounded ? readings_judge(verdict, claim, pieces, why)
                                   : judge_batch(&verdict->found, claim, pieces, NULL, why));
    }
    for (reading_id each = 0; each < readings; each++) {
        batch_free(&pieces[each]);
    }
    return done;
}

typedef struct {
    const stored_problem *files;
    batch row;
} row_reader;

static bool read_row(batch *row, void *context, uint64_t number, reason *why) {
    row_reader *reader = context;
    const bool has_room =
        reader->row.rows > 0 || allocate_piece(&reader->row, reader->files, 1, why);
    *row = reader->row;
    return has_room && load(row, reader->files, number, READING_NEAREST, why);
}

bool stored_record(case_result *result, profile *total, const stored_problem *files,
                   judgement *found, const char *kernel, reason *why) {
    row_reader reader = {.files = files};
    const given_rows rows = {&files->posed, read_row, &reader, files->is_of_a_suite};
    const bool done = given_conclude(result, total, found, &rows, kernel, why);
    batch_free(&reader.row);
    return done;
}
