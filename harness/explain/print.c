/* The explanation of one row, for a terminal. */
#include "harness/explain/explain.h"

#include "harness/base/text.h"
#include "harness/judge/judge.h"
#include "vectors/stage.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_COLUMNS = 100, MOST_LISTED = 8 };

typedef struct {
    char text[48];
} cell;

/* Enough digits to tell a value from its neighbours. */
static cell value_cell(format_id format, double value) {
    cell shown = {""};
    /* A value of 8 bits is short enough to be shown whole. */
    const int digits = dtypes[format].bytes == 1 || dtype_is_integer(format)
                           ? 10
                           : 2 + dtypes[format].precision * 3 / 10;
    text_append(shown.text, sizeof shown.text, isnan(value) ? "nan" : "%.*g", digits, value);
    return shown;
}

static cell bits_cell(format_id format, uint64_t bits) {
    return value_cell(format, dtype_decode(format, bits));
}

static cell name_cell(const batch *row, tensor_id tensor, size_t i) {
    cell shown = {""};
    const tensor_spec *spec = &row->kind.op->tensors[tensor];
    text_append(shown.text, sizeof shown.text, spec->axes == ROWS ? "%s" : "%s[%zu]", spec->name,
                i);
    return shown;
}

/* The logit that a result belongs to, or NaN. */
static double own_input(const batch *row, tensor_id tensor, size_t i) {
    const operation *op = row->kind.op;
    return tensor_is_elementwise(op, tensor) ? batch_value(row, op->logits, i) : NAN;
}

static bool is_hidden(const batch *row, size_t i) {
    if (stage_terms(&row->kind) == 0) {
        return false;
    }
    const stage_row stage = stage_of(row);
    return i >= stage.length ||
           (stage.cap != CAP_AFTER_MASK &&
            (stage_masks(&stage, i)
                 ? stage.fill == FILL_NONE
                 : stage.bias.data != NULL && array_value(stage.bias, i) == -INFINITY));
}

static bool is_index(const batch *row, tensor_id tensor) {
    return dtype_is_integer(signature_format(&row->kind, tensor));
}

static cell true_cell(const answer *result, format_id format, double input) {
    if (!result->is_real) {
        return value_cell(format, dtype_value(format, result->bits));
    }
    /* The reference gives a magnitude below 2^-4096 as zero, as a long double would soon after. */
    const long double size = ldexpl((long double)result->significand, result->exponent);
    cell shown = {""};
    const bool vanished = size == 0 && isfinite(input);
    text_append(shown.text, sizeof shown.text, vanished ? "0 to 1,200 places" : "%.*Lg",
                format == FORMAT_F64 ? 18 : 16, result->negative && size != 0 ? -size : size);
    return shown;
}

static void print_wrapped(FILE *stream, const char *text) {
    while (strlen(text) > LINE_COLUMNS) {
        const char *blank = memrchr(text, ' ', LINE_COLUMNS + 1);
        const int length = blank != NULL ? (int)(blank - text) : LINE_COLUMNS;
        fprintf(stream, "%.*s\n", length, text);
        text += length + (blank != NULL);
    }
    fprintf(stream, "%s\n", text);
}

static void print_answers(FILE *stream, const batch *row, const golden_row *found) {
    const operation *op = row->kind.op;
    if (signature_gives_index(&row->kind)) {
        const size_t index = found->of[op->main]->bits;
        const array x = batch_array(row, op->logits);
        fprintf(stream, "index %zu, which holds %s\n", index,
                bits_cell(x.format, array_bits(x, index)).text);
        return;
    }
    bool by_input = false;
    FOR_OUTPUTS(tensor, row) {
        by_input |= tensor_is_elementwise(op, tensor);
    }
    const int wider = row->kind.format == FORMAT_F64 ? 8 : 0;
    fprintf(stream, "%-10s%-*s%-26s%-*s%s\n", "", by_input ? 17 + wider : 0,
            by_input ? op->tensors[op->logits].name : "", "true value", 19 + wider,
            "correctly rounded", "bits");
    FOR_OUTPUTS(tensor, row) {
        const array right = batch_array(row, tensor);
        for (size_t i = 0; i < right.count; i++) {
            const double input = own_input(row, tensor, i);
            const cell shown = value_cell(signature_format(&row->kind, op->logits), input);
            fprintf(
                stream, "%-10s%-*s%-26s%-*s0x%0*" PRIx64 "\n", name_cell(row, tensor, i).text,
                by_input ? 17 + wider : 0, tensor_is_elementwise(op, tensor) ? shown.text : "",
                true_cell(&found->of[tensor][i], right.format,
                          is_hidden(row, i) || operation_has(op, OP_GRADIENT) ? -INFINITY : input)
                    .text,
                19 + wider, bits_cell(right.format, array_bits(right, i)).text,
                2 * (int)dtypes[right.format].bytes, array_bits(right, i));
        }
    }
}

/* Lists the outputs in which `other` differs from `row`. */
static void list_differences(char *text, size_t size, const batch *row, const batch *other) {
    FOR_OUTPUTS(tensor, row) {
        const array values = batch_array(other, tensor);
        if (array_equals(values, batch_array(row, tensor))) {
            continue;
        }
        if (signature_gives_index(&row->kind)) {
            text_append(text, size, " index %" PRId64,
                        dtype_integer(values.format, array_bits(values, 0)));
            continue;
        }
        text_append(text, size, "%s %s =", text[0] != '\0' ? ";" : "",
                    row->kind.op->tensors[tensor].name);
        for (size_t i = 0; i < values.count && i < MOST_LISTED; i++) {
            text_append(text, size, " %s", bits_cell(values.format, array_bits(values, i)).text);
        }
        text_append(text, size, values.count > MOST_LISTED ? " ..." : "");
    }
}

static bool print_other_convention(FILE *stream, const batch *row, convention_id rule, int value,
                                   reason *why) {
    batch other = batch_inputs(row);
    other.kind.convention[rule] = value;
    const char *error = batch_allocate_outputs(&other) ? golden_fill(&other) : "out of memory";
    char differences[512] = "";
    if (error == NULL) {
        list_differences(differences, sizeof differences, row, &other);
    }
    if (differences[0] != '\0') {
        char line[600] = "";
        text_append(line, sizeof line, "With --%s %s:%s", conventions[rule].name,
                    conventions[rule].values[value], differences);
        print_wrapped(stream, line);
    }
    batch_free_outputs(&other);
    return error == NULL || reason_set(why, "%s", error);
}

static bool print_other_conventions(FILE *stream, const batch *row, reason *why) {
    bool printed = true;
    for (convention_id rule = 0; rule < CONVENTION_COUNT; rule++) {
        const bool applies = operation_has_convention(row->kind.op, rule);
        for (int value = 0; applies && conventions[rule].values[value] != NULL; value++) {
            if (printed && value != row->kind.convention[rule] &&
                !convention_is_open(rule, value)) {
                printed = print_other_convention(stream, row, rule, value, why);
            }
        }
    }
    return printed;
}

/* `ends` holds the least and the greatest of each element, for each class. */
static void print_ends(FILE *stream, const batch *row, tensor_id tensor, const double *ends,
                       const bool *conclusive) {
    const size_t count = batch_width(row, tensor);
    const format_id format = signature_format(&row->kind, tensor);
    for (size_t i = 0; i < count; i++) {
        for (accuracy_id accuracy = 0; accuracy < ACCURACY_COUNT; accuracy++) {
            const double least = ends[2 * count * accuracy + i];
            const double greatest = ends[2 * count * accuracy + count + i];
            fprintf(stream, "%-10s%-9s%s", accuracy == 0 ? name_cell(row, tensor, i).text : "",
                    accuracy_names[accuracy], value_cell(format, least).text);
            if (greatest > least) {
                fprintf(stream, " to %s", value_cell(format, greatest).text);
            }
            fputs(conclusive[accuracy] ? "\n" : "  (too wide to give a pass)\n", stream);
        }
    }
}

static bool print_ranges(FILE *stream, const batch *row, const contract *claim, tensor_id tensor,
                         reason *why) {
    const size_t count = batch_width(row, tensor);
    double *ends = calloc(count + 1, sizeof *ends * 2 * ACCURACY_COUNT);
    bool conclusive[ACCURACY_COUNT];
    bool found = ends != NULL || reason_no_memory(why);
    for (accuracy_id accuracy = 0; found && accuracy < ACCURACY_COUNT; accuracy++) {
        contract each = *claim;
        each.accuracy = accuracy;
        double *least = ends + 2 * count * accuracy;
        found = judge_range(least, least + count, &conclusive[accuracy], &each, row, tensor, why);
    }
    if (found) {
        print_ends(stream, row, tensor, ends, conclusive);
    }
    free(ends);
    return found;
}

/* Only arithmetic leaves room for error. */
static bool has_room(const batch *row, const golden_row *found, tensor_id tensor) {
    bool room = false;
    for (size_t i = 0; i < batch_width(row, tensor); i++) {
        const answer *result = &found->of[tensor][i];
        room = room || (result->is_real &&
                        (result->significand != 0 || isfinite(own_input(row, tensor, i))));
    }
    return room && row->kind.op->tensors[tensor].format != AS_STATE_MAX && !is_index(row, tensor);
}

bool explain_print(FILE *stream, const batch *row, const golden_row *found, const contract *claim,
                   reason *why) {
    const operation *op = row->kind.op;
    fprintf(stream, "%s in %s: %s\n\n", op->name, dtypes[row->kind.format].name, op->summary);
    if (stage_terms(&row->kind) != 0 && !row->is_one_query) {
        fputs("Its x is the logit softcap tanh(scale x / softcap) + slope bias, with the terms "
              "given.\n\n",
              stream);
    }
    print_answers(stream, row, found);
    fputc('\n', stream);
    print_wrapped(stream, explain_rule(row));
    bool printed = print_other_conventions(stream, row, why);
    const char *heading = "\nWhat each accuracy class allows, for each result taken alone:\n";
    FOR_OUTPUTS(tensor, row) {
        if (printed && has_room(row, found, tensor)) {
            fputs(heading, stream);
            heading = "";
            printed = print_ranges(stream, row, claim, tensor, why);
        }
    }
    return printed;
}
