#include "harness/files/stored_problem.h"

#include "harness/diagnose/given.h"
#include "harness/files/convert.h"
#include "vectors/stage.h"

#include <stdlib.h>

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

shape stored_shape(const operation *op, tensor_id tensor, const shape *leading, int axis) {
    shape form = {0};
    for (int i = 0; i < leading->rank; i++) {
        if (tensor_has_axis(op, tensor, role_of(op, i, axis))) {
            form.extent[form.rank++] = leading->extent[i];
        }
    }
    return form;
}

bool stored_measure(stored_problem *files, const shape *leading, int axis, reason *why) {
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
    return problem_validate(&files->posed, why) ||
           reason_set(why, "its shape is %s, and %s", shape_describe(leading).text, why->text);
}

/* Gives the shape the leading input's rank, if it then broadcasts over the rows. */
static bool widen_rank(shape *form, const stored_problem *files, bool has_columns) {
    shape wide = files->form;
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
    const shape expected = stored_shape(op, tensor, &files->form, files->axis);
    stored_tensor *kept = &files->tensors[tensor];
    *kept = *stored;
    kept->is_broadcast = !shape_matches(&stored->form, &expected);
    if (kept->is_broadcast &&
        !(stage_owns(op, tensor) && tensor_has_axis(op, tensor, AXIS_ROWS) &&
          widen_rank(&kept->form, files, tensor_has_axis(op, tensor, AXIS_COLUMNS)))) {
        return reason_set(why, "%s: its shape is %s, but %s of %s along axis %d needs %s",
                          stored->label, shape_describe(&stored->form).text, op->name,
                          shape_describe(&files->form).text, files->axis,
                          shape_describe(&expected).text);
    }
    kept->form = kept->is_broadcast ? kept->form : expected;
    return true;
}

static bool load_broadcast(const batch *piece, const stored_problem *files, tensor_id tensor,
                           uint64_t first_row, reading_id reading, reason *why) {
    const stored_tensor *stored = &files->tensors[tensor];
    bool done = true;
    for (size_t row = 0; done && row < piece->rows; row++) {
        uint64_t rest = first_row + row, own = 0, step = 1;
        for (int i = files->form.rank - 1; i >= 0; i--) {
            if (i != files->axis) {
                own += rest % files->form.extent[i] % stored->form.extent[i] * step;
                step *= stored->form.extent[i];
                rest /= files->form.extent[i];
            }
        }
        const batch one = batch_rows(piece, row, 1);
        done = tensor_read_rows(batch_array(&one, tensor), stored, files->axis, own, reading, why);
    }
    return done;
}

/* Reads piece->rows rows. To the reader, each part of a row is a row too. */
static bool load(const batch *piece, const stored_problem *files, uint64_t first_row,
                 reading_id reading, reason *why) {
    FOR_TENSORS(tensor, piece) {
        const stored_tensor *stored = &files->tensors[tensor];
        const unsigned axes = piece->kind.op->tensors[tensor].axes;
        const int from_end = axes & ROWS ? files->form.rank - files->axis : 1;
        const uint64_t first = axes & ROWS ? first_row * (axes & PARTS ? piece->parts : 1) : 0;
        if (stored->is_broadcast
                ? !load_broadcast(piece, files, tensor, first_row, reading, why)
                : !tensor_read_rows(batch_array(piece, tensor), stored,
                                    axes & COLUMNS ? stored->form.rank - from_end : AXIS_NONE,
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
    const size_t width = batch_width(data, LEADING_INPUT);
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
