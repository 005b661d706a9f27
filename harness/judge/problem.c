#include "harness/judge/problem.h"

#include "vectors/stage.h"

#include <string.h>

const char *const placement_names[] = {"strided", "unaligned", "in-place",
                                       "padded",  "reused",    NULL};

/* The reference counts a row in 32 bits, and no size in bytes may overflow. */
static const size_t MOST_COLUMNS = INT32_MAX;
static const double MOST_ELEMENTS = 0x1p56;

problem problem_of_case(const contract *claim, const case_spec *spec, uint64_t seed) {
    problem posed = {.claim = *claim,
                     .data = {.kind = claim->kind, .omits_optional = spec->omits_optional},
                     .placement = spec->placement,
                     .chain_steps = spec->chain_steps,
                     .launch_rows = spec->launch_rows,
                     .is_launched_once = spec->is_launched_once,
                     .seed = seed};
    memcpy(posed.data.size, spec->size, sizeof spec->size);
    memcpy(posed.id, spec->id, sizeof spec->id);
    return posed;
}

problem problem_given(const contract *claim, const char **dropped) {
    problem posed = problem_of_case(claim, &(case_spec){.parts = 1}, 0);
    const struct {
        bool *is_claimed;
        const char *flag;
    } unseen[] = {{&posed.claim.strided, "strided"},
                  {&posed.claim.in_place, "in-place"},
                  {&posed.claim.padded, "padded"},
                  {&posed.claim.nz_layout, "layout nz"},
                  {&posed.claim.repeated_state, "repeated-state"}};
    const char *first = NULL;
    for (size_t i = sizeof unseen / sizeof *unseen; i-- > 0;) {
        first = *unseen[i].is_claimed ? unseen[i].flag : first;
        *unseen[i].is_claimed = false;
    }
    if (dropped != NULL) {
        *dropped = first;
    }
    posed.is_given = true;
    return posed;
}

tensor_id problem_provide(problem *posed, unsigned at_hand) {
    batch *data = &posed->data;
    data->omits_optional = operation_has(data->kind.op, OP_OPTIONAL_INPUTS);
    for (tensor_id tensor = 0; tensor < data->kind.op->first_output; tensor++) {
        data->omits_optional &=
            !(data->kind.op->tensors[tensor].is_optional && (at_hand >> tensor & 1U));
    }
    FOR_TENSORS(tensor, data) {
        if (!(at_hand >> tensor & 1U)) {
            return tensor;
        }
    }
    return NO_TENSOR;
}

static bool validate_sizes(const batch *data, reason *why) {
    const operation *op = data->kind.op;
    double elements = 1;
    for (axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        const size_t size = data->size[axis];
        elements *= size > 0 ? (double)size : 1;
        if ((size > 1 || (size == 0 && axis == AXIS_PARTS)) && !operation_has_axis(op, axis)) {
            return reason_set(why, "%s takes no such shape: it cannot have %zu %s", op->name, size,
                              axis_names[axis]);
        }
    }
    if (data->columns > MOST_COLUMNS || elements > MOST_ELEMENTS) {
        return reason_set(why, "%s values are too many: at most 2^31 - 1 columns, and 2^56 in all",
                          operation_sizes(op, data->size, " x ").text);
    }
    if (operation_has(op, OP_QUERIES) && data->rows > 0 &&
        (data->key_heads == 0 || data->heads % data->key_heads != 0)) {
        return reason_set(why, "%zu heads of queries are no multiple of %zu heads of keys",
                          data->heads, data->key_heads);
    }
    if (operation_has(op, OP_SELECTS) && data->rows > 0 && data->columns > 0 &&
        (data->k == 0 || data->k > data->columns)) {
        return reason_set(why, "k must be from 1 to the %zu columns, not %zu", data->columns,
                          data->k);
    }
    return data->rows == 0 || batch_width(data, LEADING_INPUT) > 0 ||
           operation_has(op, OP_EMPTY_ROWS) ||
           reason_set(why, "%s takes no such shape: an empty row has no answer", op->name);
}

bool problem_validate(const problem *posed, reason *why) {
    const batch *data = &posed->data;
    const operation *op = data->kind.op;
    if (!validate_sizes(data, why) || !reason_take(why, batch_refusal(data))) {
        return false;
    }
    if (!posed->is_given && stage_breaks_sharing(data)) {
        return reason_set(why,
                          "the bias is declared to be shared, and the rows have different ones");
    }
    if (posed->launch_rows > 0 && (data->rows == 0 || posed->launch_rows < data->rows)) {
        return reason_set(why, "\"launch_rows\" repeats the rows, so 0 < rows <= launch_rows");
    }
    const bool can_chain = op->chain_result != NULL && data->rows > 0 && data->columns > 0 &&
                           data->omits_optional == operation_has(op, OP_OPTIONAL_INPUTS);
    if (posed->chain_steps > 0 && !can_chain) {
        return reason_set(
            why, "a chain feeds values, and no earlier state, to an operation that takes states");
    }
    return !((posed->placement & PLACED_IN_PLACE && !operation_has(op, OP_IN_PLACE)) ||
             (posed->placement & PLACED_PADDED && !operation_has(op, OP_TILE_LAYOUTS))) ||
           reason_set(why, "%s has no such placement", op->name);
}

static bool within(size_range range, uint64_t size) {
    return range.first <= size && size <= range.last;
}

/* An output cannot be written over an input of another format. */
static bool fits_in_place(const batch *data) {
    const signature *kind = &data->kind;
    FOR_OUTPUTS(tensor, data) {
        const tensor_id home = operation_tensor(kind->op, kind->op->tensors[tensor].overwrites);
        if (home != NO_TENSOR) {
            return signature_format(kind, tensor) == signature_format(kind, home);
        }
    }
    return false;
}

const char *problem_excluded(const problem *posed) {
    const contract *claim = &posed->claim;
    const batch *data = &posed->data;
    /* Rows of no columns are not claimed by default, but whoever brings them wants them judged. */
    if (posed->is_given && (data->columns == 0 || data->rows == 0)) {
        return NULL;
    }
    if (!widths_contain(&claim->columns, data->columns)) {
        return "width";
    }
    if (!within(claim->parts, data->parts)) {
        return "parts";
    }
    if (operation_has(claim->kind.op, OP_SELECTS) &&
        (!size_list_has(&claim->columns.ks, data->k) || (data->k == 0 && !posed->is_given))) {
        return "k";
    }
    if (operation_has(claim->kind.op, OP_QUERIES)) {
        const widths *served = &claim->columns;
        /* A suite keeps to the default lists by itself, and so must what is shrunk from it. */
        const bool is_usual =
            posed->is_given || served->dims.count > 0 || data->dim == 64 || data->dim == 128;
        if (!is_usual || !size_list_has(&served->dims, data->dim)) {
            return "dim";
        }
        if (!size_list_has(&served->groups, data->heads / data->key_heads)) {
            return "group";
        }
        if (!size_list_has(&served->queries, data->queries)) {
            return "queries";
        }
    }
    /* Other problems are cut or repeated to fit the rows of a launch. */
    if ((posed->launch_rows > 0 || data->rows == 0) && !within(claim->rows, posed->launch_rows)) {
        return "rows";
    }
    if ((posed->placement & PLACED_STRIDED) && (!claim->strided || claim->nz_layout)) {
        return "stride";
    }
    if ((posed->placement & PLACED_IN_PLACE) && !(claim->in_place && fits_in_place(data))) {
        return "in place";
    }
    return (posed->placement & PLACED_PADDED) && !claim->padded ? "padding" : NULL;
}

uint64_t problem_rows(const problem *posed) {
    const uint64_t wanted = posed->launch_rows > 0 ? posed->launch_rows : posed->data.rows;
    const size_t fewest = posed->is_given ? 0 : posed->claim.rows.first;
    return wanted > 0 && wanted < fewest ? fewest : wanted;
}

double problem_elements(const problem *posed) {
    return (double)problem_rows(posed) * (double)batch_input_width(&posed->data);
}
