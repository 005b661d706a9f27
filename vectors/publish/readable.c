/* The readable golden vectors: one short row of each recipe, in each format, a line each. */
#include "vectors/publish/publish.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>

enum { WIDTH = 4, MOST_PARTS = 8 };

static const char no_memory[] = "out of memory";

/* Jansson's setters take NULL and report it, so one flag gathers every failed allocation. */
static json_t *unless(int failed, json_t *made) {
    if (failed) {
        json_decref(made);
    }
    return failed ? NULL : made;
}

static json_t *decimal(format_id format, double value) {
    return isnan(value) ? json_string("nan") : json_sprintf("%.*g", dtype_digits(format), value);
}

/* An input if `answers` is NULL. */
static json_t *tensor_json(array stored, const answer *answers, bool is_a_list) {
    const format_id format = stored.format;
    if (answers != NULL && dtype_is_integer(format) && !is_a_list) {
        return json_pack("{sI}", "index", (json_int_t)answers->bits);
    }
    json_t *values = json_array(), *patterns = json_array();
    int failed = 0;
    for (size_t i = 0; i < stored.count; i++) {
        const uint64_t bits =
            answers != NULL ? published_bits(&answers[i], format) : array_bits(stored, i);
        const double value = answers != NULL ? (double)golden_value(&answers[i], format)
                                             : dtype_decode(format, bits);
        failed |= json_array_append_new(values,
                                        decimal(format, answers != NULL && value == 0 ? 0 : value));
        failed |= json_array_append_new(
            patterns, json_sprintf("0x%0*" PRIx64, 2 * (int)dtypes[format].bytes, bits));
    }
    return unless(failed, json_pack("{soso}", "values", values, "bits", patterns));
}

/* Sets `inputs` and `outputs`. */
static const char *add_tensors(json_t *vector, const case_spec *spec, const signature *kind,
                               size_t index) {
    batch data;
    const char *error = case_generate(&data, spec, kind, 0);
    if (error != NULL) {
        return error;
    }
    golden_row found;
    error = golden_find(&found, &data, index);
    const batch row = batch_rows(&data, index, 1);
    int failed = json_object_set_new(vector, "inputs", json_object()) |
                 json_object_set_new(vector, "outputs", json_object());
    FOR_TENSORS_IN(tensor, &row, 0, error == NULL ? NO_TENSOR : 0) {
        failed |= json_object_set_new(
            json_object_get(vector, tensor < kind->op->first_output ? "inputs" : "outputs"),
            kind->op->tensors[tensor].name,
            tensor_json(batch_array(&row, tensor), found.of[tensor],
                        tensor_has_axis(kind->op, tensor, AXIS_K)));
    }
    golden_free(&found);
    batch_free(&data);
    return failed ? no_memory : error;
}

/* Appends a vector under the default conventions, or under one other value if that changes it. */
static const char *add_vector(json_t *vectors, const json_t **plain, const case_spec *spec,
                              signature kind, convention_id rule, int value) {
    const size_t rows[DTYPE_COUNT] = {0, 2, 3, 1}; /* another variant in each format */
    const size_t index = rows[kind.format] % spec->rows;
    json_t *chosen =
        value == 0 ? json_object()
                   : json_pack("{ss}", conventions[rule].name, conventions[rule].values[value]);
    json_t *vector =
        json_pack("{sssssIssso}", "recipe", case_recipe_name(spec), "case", spec->id, "row",
                  (json_int_t)index, "dtype", dtypes[kind.format].name, "conventions", chosen);
    kind.convention[rule] = value;
    const char *error = vector == NULL ? no_memory : add_tensors(vector, spec, &kind, index);
    if (error == NULL && (value == 0 || !json_equal(json_object_get(vector, "outputs"),
                                                    json_object_get(*plain, "outputs")))) {
        error = json_array_append(vectors, vector) == 0 ? NULL : no_memory;
        *plain = value == 0 ? vector : *plain;
    }
    json_decref(vector);
    return error;
}

static const char *add_case(json_t *vectors, const case_spec *spec, signature kind) {
    const json_t *plain = NULL;
    const char *error = add_vector(vectors, &plain, spec, kind, 0, 0);
    for (convention_id rule = 0; rule < CONVENTION_COUNT; rule++) {
        const bool bears = operation_has_convention(kind.op, rule);
        for (int value = 1; error == NULL && bears && conventions[rule].values[value]; value++) {
            error = add_vector(vectors, &plain, spec, kind, rule, value);
        }
    }
    return error;
}

static const char *add_format(json_t *vectors, json_t *hunts, signature kind) {
    const widths served = {.range_count = 1, .ranges = {{WIDTH, WIDTH}}, .multiple = 1};
    case_list list;
    if (suite_list(&list, SUITE_SMOKE, &kind, &served) != NULL) {
        return no_memory;
    }
    const char *error = NULL;
    const recipe *last = NULL;
    for (size_t i = 0; error == NULL && i < list.count; i++) {
        const case_spec *spec = &list.cases[i];
        if (spec->columns == WIDTH && spec->rows > 0 && spec->parts <= MOST_PARTS &&
            spec->placement == 0 && spec->chain_steps == 0 && spec->recipe != last) {
            last = spec->recipe;
            error =
                json_object_set_new(hunts, case_recipe_name(spec), json_string(case_hunts(spec)))
                    ? no_memory
                    : add_case(vectors, spec, kind);
        }
    }
    free(list.cases);
    return error;
}

const char *readable_write(FILE *out, const operation *op) {
    if (operation_has(op, OP_QUERIES)) {
        return "its cases are too large to be read: `rowcert export` writes them";
    }
    json_t *vectors = json_array(), *hunts = json_object();
    const char *error = NULL;
    const unsigned gradients = operation_has(op, OP_GRADIENT) ? ~0U << op->first_output : 0;
    for (format_id format = 0; error == NULL && format < DTYPE_COUNT; format++) {
        error = add_format(vectors, hunts,
                           (signature){.op = op, .format = format, .declared = gradients});
    }
    if (error == NULL) {
        /* Indented in full, a vector would take a line for each number. */
        fprintf(out, "{\"format_version\": %d,\n\"op\": \"%s\",\n\"hunts\": ", PUBLISHED_VERSION,
                op->name);
        int failed = json_dumpf(hunts, out, JSON_INDENT(2));
        fputs(",\n\"vectors\": [", out);
        for (size_t i = 0; i < json_array_size(vectors); i++) {
            fputs(i == 0 ? "\n  " : ",\n  ", out);
            failed |= json_dumpf(json_array_get(vectors, i), out, 0);
        }
        fputs("\n]}\n", out);
        error = failed ? "cannot write the vectors" : NULL;
    }
    json_decref(vectors);
    json_decref(hunts);
    return error;
}
