#include "harness/diagnose/reproducer.h"

#include "harness/base/page.h"
#include "harness/base/stored.h"
#include "harness/base/text.h"
#include "harness/diagnose/describe.h"
#include "vectors/stage.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const char *const source_names[] = {"built-in", "faulty", "plugin", "elsewhere", NULL};

/* A few bytes of runs can stand for any size, so a damaged file must not decide how much is taken.
 * The first limit is of values in the file, and the second of those on the device. */
static const double MOST_VALUES = 0x1p28;
static const double MOST_LAUNCHED = 0x1p40;
enum { MOST_CHAIN_STEPS = 4096 };

/* ---- Writing ---- */

static json_t *runs_to_json(array values) {
    const int digits = 2 * (int)dtypes[values.format].bytes;
    json_t *runs = json_array();
    bool made = true;
    for (size_t i = 0, length; made && i < values.count; i += length) {
        const uint64_t bits = array_bits(values, i);
        length = array_run(values, i);
        made = list_add(runs, length > 1 ? json_sprintf("0x%0*" PRIx64 "*%zu", digits, bits, length)
                                         : json_sprintf("0x%0*" PRIx64, digits, bits));
    }
    return kept_if(made, runs);
}

static json_t *inputs_to_json(const batch *data) {
    json_t *inputs = json_object();
    bool made = true;
    FOR_INPUTS(tensor, data) {
        made = made && field_put(inputs, data->kind.op->tensors[tensor].name,
                                 runs_to_json(batch_array(data, tensor)));
    }
    return kept_if(made, inputs);
}

static json_t *placement_to_json(unsigned placement) {
    json_t *names = json_array();
    bool made = true;
    for (size_t i = 0; made && placement_names[i] != NULL; i++) {
        made = !(placement >> i & 1U) || list_add(names, json_string(placement_names[i]));
    }
    return kept_if(made, names);
}

static bool put_text(json_t *document, const char *key, const char *text) {
    return text == NULL || *text == '\0' || field_put(document, key, text_to_json(text));
}

static bool put_count(json_t *document, const char *key, uint64_t count) {
    return count == 0 || field_put(document, key, count_to_json(count));
}

json_t *reproducer_to_json(const reproducer *kept) {
    const problem *posed = &kept->posed;
    const batch *data = &posed->data;
    char summary[512] = "";
    char declares[CONTRACT_TEXT_SIZE];
    describe_problem(summary, sizeof summary, posed);
    contract_format(declares, &posed->claim);
    json_t *document = json_pack(
        "{si so ss ss so so ss ss so}", "format_version", REPRODUCER_FORMAT_VERSION, "kernel",
        text_to_json(kept->kernel != NULL ? kept->kernel : ""), "op", data->kind.op->name, "dtype",
        dtypes[data->kind.format].name, "rows", count_to_json(data->rows), "columns",
        count_to_json(data->columns), "summary", summary, "source", source_names[kept->source],
        "declares", text_to_json(declares));
    bool made = true;
    for (axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        made = made && put_count(document, axis_names[axis],
                                 operation_has_axis(data->kind.op, axis) ? data->size[axis] : 0);
    }
    made = made && put_text(document, "overrides", kept->overrides) &&
           put_text(document, "backend", kept->backend) &&
           put_text(document, "plugin", kept->plugin) && put_text(document, "cause", kept->cause) &&
           put_text(document, "case", posed->id) &&
           put_count(document, "launch_rows", posed->launch_rows) &&
           put_count(document, "chain_steps", posed->chain_steps) &&
           put_count(document, "seed", posed->chain_steps > 0 ? posed->seed : 0) &&
           field_put(document, "placement", placement_to_json(posed->placement)) &&
           field_put(document, "inputs", inputs_to_json(data));
    return kept_if(made, document);
}

/* ---- Reading ---- */

/* Reads "0xBITS" or "0xBITS*COUNT". */
static bool read_run(uint64_t *bits, uint64_t *length, const char *text, format_id format) {
    const size_t digits = 2 * (size_t)dtypes[format].bytes;
    if (text == NULL || strncasecmp(text, "0x", 2) != 0 ||
        strspn(text + 2, "0123456789abcdefABCDEF") != digits) {
        return false;
    }
    *bits = strtoull(text, NULL, 16);
    *length = 1;
    const char *cursor = text + 2 + digits;
    if (*cursor == '*') {
        cursor++;
        return text_read_number(length, &cursor) && *length > 0 && *cursor == '\0';
    }
    return *cursor == '\0';
}

static bool read_tensor(array values, const char *name, const json_t *inputs, reason *why) {
    const json_t *runs = json_object_get(inputs, name);
    const format_id format = values.format;
    const size_t count = values.count;
    size_t filled = 0;
    if (!json_is_array(runs)) {
        return reason_set(why, "\"inputs\" lacks the list \"%s\"", name);
    }
    for (size_t i = 0; i < json_array_size(runs); i++) {
        uint64_t bits, length;
        if (!read_run(&bits, &length, json_string_value(json_array_get(runs, i)), format)) {
            return reason_set(why,
                              "entry %zu of \"%s\" is not a string \"0xBITS\" or \"0xBITS*COUNT\" "
                              "with the %u hex digits of %s",
                              i + 1, name, 2 * dtypes[format].bytes, dtypes[format].name);
        }
        if (length > count - filled) {
            return reason_set(why, "\"%s\" has more than the %zu values of its shape", name, count);
        }
        array_fill(array_slice(values, filled, length), bits);
        filled += length;
    }
    return filled == count ||
           reason_set(why, "\"%s\" has %zu values, and its shape needs %zu", name, filled, count);
}

static bool read_placement(unsigned *placement, const json_t *names, reason *why) {
    if (names != NULL && !json_is_array(names)) {
        return reason_set(why, "\"placement\" is not a list");
    }
    for (size_t i = 0; i < json_array_size(names); i++) {
        const int flag = text_find(placement_names, text_of(json_array_get(names, i)));
        if (flag < 0) {
            return reason_set(why, "a placement is strided, unaligned, in-place, padded or reused");
        }
        *placement |= 1U << flag;
    }
    return true;
}

static bool read_origin(reproducer *kept, reason *why) {
    const char *op_name, *dtype_name, *source, *declares = NULL, *id = "";
    json_error_t error;
    if (json_unpack_ex(kept->document, &error, 0, "{ss ss ss ss s?s s?s s?s s?s s?s s?s}", "kernel",
                       &kept->kernel, "op", &op_name, "dtype", &dtype_name, "source", &source,
                       "declares", &declares, "overrides", &kept->overrides, "backend",
                       &kept->backend, "plugin", &kept->plugin, "cause", &kept->cause, "case",
                       &id) != 0) {
        return reason_set(why, "%s", error.text);
    }
    const operation *op = operation_find(op_name);
    format_id format;
    if (op == NULL || !dtype_find(&format, dtype_name)) {
        return reason_set(why, "there is no operation '%s' in the format '%s'", op_name,
                          dtype_name);
    }
    if (text_find(source_names, source) < 0) {
        return reason_set(why, "\"source\" is built-in, faulty, plugin or elsewhere");
    }
    kept->source = (source_id)text_find(source_names, source);
    contract claim = contract_default(op, format);
    const bool is_read = contract_parse(&claim, declares, why);
    kept->posed = problem_of_case(&claim, &(case_spec){.parts = 1}, 0);
    return is_read && (text_append(kept->posed.id, CASE_ID_SIZE, "%s", id) ||
                       reason_set(why, "\"case\" is too long"));
}

static bool read_count(uint64_t *count, const json_t *document, const char *key, bool is_needed,
                       reason *why) {
    const json_t *value = json_object_get(document, key);
    if (value == NULL && !is_needed) {
        return true;
    }
    *count = (uint64_t)json_integer_value(value);
    return (json_is_integer(value) && json_integer_value(value) >= 0) ||
           reason_set(why, "\"%s\" must be an integer, and not negative", key);
}

static bool read_input(problem *posed, const json_t *document, reason *why) {
    const json_t *inputs = json_object_get(document, "inputs");
    batch *data = &posed->data;
    unsigned at_hand = 0;
    for (tensor_id tensor = 0; tensor < data->kind.op->first_output; tensor++) {
        at_hand |= (unsigned)(json_object_get(inputs, data->kind.op->tensors[tensor].name) != NULL)
                   << tensor;
    }
    (void)problem_provide(posed, at_hand); /* read_tensor() names one that is missing */
    double row = 1;
    for (axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        const bool is_needed = axis != AXIS_PARTS && operation_has_axis(data->kind.op, axis);
        if (!read_count(&data->size[axis], document, axis_names[axis], is_needed, why)) {
            return false;
        }
    }
    FOR_INPUTS(tensor, data) {
        double width = 1;
        for (axis_id axis = AXIS_ROWS + 1; axis < AXIS_COUNT; axis++) {
            width *= tensor_has_axis(data->kind.op, tensor, axis)
                         ? fmax((double)data->size[axis], 1)
                         : 1;
        }
        row = fmax(row, width);
    }
    if (!read_count(&posed->chain_steps, document, "chain_steps", false, why) ||
        !read_count(&posed->launch_rows, document, "launch_rows", false, why) ||
        !read_count(&posed->seed, document, "seed", false, why) ||
        !read_placement(&posed->placement, json_object_get(document, "placement"), why)) {
        return false;
    }
    if (fmax((double)data->rows, 1) * row > MOST_VALUES ||
        (double)posed->launch_rows * row > MOST_LAUNCHED || posed->chain_steps > MOST_CHAIN_STEPS) {
        return reason_set(why, "it is larger than any case");
    }
    bool valid =
        problem_validate(posed, why) && (batch_allocate_inputs(data) || reason_no_memory(why));
    FOR_INPUTS(tensor, data) {
        valid = valid && read_tensor(batch_array(data, tensor), data->kind.op->tensors[tensor].name,
                                     inputs, why);
    }
    return valid && problem_validate(posed, why);
}

bool reproducer_pose(problem *posed, const reproducer *kept, const contract *claim, reason *why) {
    const signature *saved = &kept->posed.claim.kind;
    if (claim->kind.op != saved->op || claim->kind.format != saved->format) {
        return reason_set(why, "the reproducer is for %s in %s, and the kernel for %s in %s",
                          saved->op->name, dtypes[saved->format].name, claim->kind.op->name,
                          dtypes[claim->kind.format].name);
    }
    if (signature_terms(saved) != signature_terms(&claim->kind) ||
        saved->stage.mask_hides != claim->kind.stage.mask_hides) {
        return reason_set(
            why, "the reproducer has other terms than the kernel; see --takes and --mask-true");
    }
    *posed = kept->posed;
    posed->claim = *claim;
    posed->data.kind = claim->kind;
    FOR_INPUTS(tensor, &posed->data) {
        if (posed->data.tensors[tensor] == NULL ||
            signature_format(saved, tensor) != signature_format(&claim->kind, tensor)) {
            return reason_set(
                why, "the reproducer's inputs are in other formats than the kernel's; see --state");
        }
    }
    return problem_validate(posed, why); /* a target may have been one to ignore */
}

bool reproducer_load(reproducer *kept, const char *path, reason *why) {
    *kept =
        (reproducer){.document = stored_load(path, "reproducer", REPRODUCER_FORMAT_VERSION, why)};
    return kept->document != NULL &&
           ((read_origin(kept, why) && read_input(&kept->posed, kept->document, why)) ||
            reason_set(why, "%s is not a valid reproducer: %s", path, why->text));
}

void reproducer_free(reproducer *kept) {
    batch_free(&kept->posed.data);
    json_decref(kept->document);
}
