#include "harness/diagnose/reproducer.h"

#include "harness/base/page.h"
#include "harness/base/stored.h"
#include "harness/base/text.h"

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

static json_t *runs_to_json(format_id format, const uint32_t *bits, size_t count) {
    const int digits = 2 * (int)dtypes[format].bytes;
    json_t *runs = json_array();
    bool made = true;
    for (size_t i = 0, length; made && i < count; i += length) {
        length = run_length(bits, i, count);
        made =
            list_add(runs, length > 1 ? json_sprintf("0x%0*" PRIx32 "*%zu", digits, bits[i], length)
                                      : json_sprintf("0x%0*" PRIx32, digits, bits[i]));
    }
    return kept_if(made, runs);
}

static json_t *inputs_to_json(const batch *data) {
    json_t *inputs = json_object();
    bool made = true;
    for (slot_id slot = 0; made && slot < SLOT_FIRST_OUTPUT; slot++) {
        made = !batch_has(data, slot) ||
               field_put(inputs, slot_names[slot],
                         runs_to_json(signature_format(&data->kind, slot), data->bits[slot],
                                      data->rows * batch_width(data, slot)));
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
    const batch *data = &kept->input.inputs;
    const case_spec *spec = &kept->input.spec;
    char summary[512];
    char declares[CONTRACT_TEXT_SIZE];
    specimen_describe(summary, sizeof summary, &kept->input);
    contract_format(declares, &kept->claim);
    json_t *document = json_pack(
        "{si so ss ss so so ss ss so}", "format_version", REPRODUCER_FORMAT_VERSION, "kernel",
        text_to_json(kept->kernel != NULL ? kept->kernel : ""), "op",
        operations[data->kind.op].name, "dtype", dtypes[data->kind.format].name, "rows",
        count_to_json(data->rows), "columns", count_to_json(data->columns), "summary", summary,
        "source", source_names[kept->source], "declares", text_to_json(declares));
    const bool made =
        put_text(document, "overrides", kept->overrides) &&
        put_text(document, "backend", kept->backend) &&
        put_text(document, "plugin", kept->plugin) && put_text(document, "cause", kept->cause) &&
        put_text(document, "case", spec->id) &&
        put_count(document, "parts", batch_has(data, SLOT_LSE_IN) ? data->parts : 0) &&
        put_count(document, "launch_rows", spec->launch_rows) &&
        put_count(document, "chain_steps", spec->chain_steps) &&
        put_count(document, "seed", spec->chain_steps > 0 ? kept->input.seed : 0) &&
        field_put(document, "placement", placement_to_json(spec->placement)) &&
        field_put(document, "inputs", inputs_to_json(data));
    return kept_if(made, document);
}

/* ---- Reading ---- */

/* Reads "0xBITS" or "0xBITS*COUNT". */
static bool read_run(uint32_t *bits, uint64_t *length, const char *text, format_id format) {
    const size_t digits = 2 * (size_t)dtypes[format].bytes;
    if (text == NULL || strncasecmp(text, "0x", 2) != 0 ||
        strspn(text + 2, "0123456789abcdefABCDEF") != digits) {
        return false;
    }
    *bits = (uint32_t)strtoul(text, NULL, 16);
    *length = 1;
    const char *cursor = text + 2 + digits;
    if (*cursor == '*') {
        cursor++;
        return text_read_number(length, &cursor) && *length > 0 && *cursor == '\0';
    }
    return *cursor == '\0';
}

static bool read_tensor(batch *data, slot_id slot, const json_t *runs, reason *why) {
    const format_id format = signature_format(&data->kind, slot);
    const size_t count = data->rows * batch_width(data, slot);
    const char *name = slot_names[slot];
    size_t filled = 0;
    if (!json_is_array(runs)) {
        return reason_set(why, "\"inputs\" lacks the list \"%s\"", name);
    }
    for (size_t i = 0; i < json_array_size(runs); i++) {
        uint32_t bits;
        uint64_t length;
        if (!read_run(&bits, &length, json_string_value(json_array_get(runs, i)), format)) {
            return reason_set(why,
                              "entry %zu of \"%s\" is not a string \"0xBITS\" or \"0xBITS*COUNT\" "
                              "with the %u hex digits of %s",
                              i + 1, name, 2 * dtypes[format].bytes, dtypes[format].name);
        }
        if (length > count - filled) {
            return reason_set(why, "\"%s\" has more than the %zu values of its shape", name, count);
        }
        while (length-- > 0) {
            data->bits[slot][filled++] = bits;
        }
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
            return reason_set(why, "a placement is strided, unaligned, in-place or padded");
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
    op_id op;
    format_id format;
    if (!operation_find(&op, op_name) || !dtype_find(&format, dtype_name)) {
        return reason_set(why, "there is no operation '%s' in the format '%s'", op_name,
                          dtype_name);
    }
    if (text_find(source_names, source) < 0) {
        return reason_set(why, "\"source\" is built-in, faulty, plugin or elsewhere");
    }
    kept->source = (source_id)text_find(source_names, source);
    kept->claim = contract_default(op, format);
    return contract_parse(&kept->claim, declares, why) &&
           (text_append(kept->input.spec.id, CASE_ID_SIZE, "%s", id) ||
            reason_set(why, "\"case\" is too long"));
}

static bool check_launch(const specimen *input, reason *why) {
    const batch *data = &input->inputs;
    const case_spec *spec = &input->spec;
    const operation *op = &operations[data->kind.op];
    const bool is_flash = data->kind.op == OP_FLASH_UPDATE;
    const double row = fmax((double)data->columns, 1) * (double)data->parts;
    if (fmax((double)data->rows, 1) * row > MOST_VALUES ||
        (double)spec->launch_rows * row > MOST_LAUNCHED || spec->chain_steps > MOST_CHAIN_STEPS) {
        return reason_set(why, "it is larger than any case");
    }
    if (data->parts == 0 || (data->parts > 1 && !batch_has(data, SLOT_LSE_IN)) ||
        (data->rows > 0 && data->columns == 0 && !op->takes_empty_rows)) {
        return reason_set(why, "%s takes no such shape", op->name);
    }
    if (spec->launch_rows > 0 && (data->rows == 0 || spec->launch_rows < data->rows)) {
        return reason_set(why, "\"launch_rows\" repeats the rows, so 0 < rows <= launch_rows");
    }
    const bool can_chain = data->kind.op == OP_MERGE || (is_flash && data->first_tile);
    if (spec->chain_steps > 0 && !(can_chain && data->rows > 0 && data->columns > 0)) {
        return reason_set(why, "a chain feeds values to merge, or to flash_update with no state");
    }
    if ((spec->placement & PLACED_IN_PLACE && !op->can_work_in_place) ||
        (spec->placement & PLACED_PADDED && !is_flash)) {
        return reason_set(why, "%s has no such placement", op->name);
    }
    return true;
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

static bool read_input(reproducer *kept, reason *why) {
    const json_t *document = kept->document;
    const json_t *inputs = json_object_get(document, "inputs");
    const json_t *placement = json_object_get(document, "placement");
    uint64_t rows = 0, columns = 0, parts = 1, chain_steps = 0;
    if (!read_count(&rows, document, "rows", true, why) ||
        !read_count(&columns, document, "columns", true, why) ||
        !read_count(&parts, document, "parts", false, why) ||
        !read_count(&chain_steps, document, "chain_steps", false, why) ||
        !read_count(&kept->input.spec.launch_rows, document, "launch_rows", false, why) ||
        !read_count(&kept->input.seed, document, "seed", false, why)) {
        return false;
    }
    specimen *input = &kept->input;
    batch *data = &input->inputs;
    *data = (batch){.kind = kept->claim.kind,
                    .rows = (size_t)rows,
                    .columns = (size_t)columns,
                    .parts = (size_t)parts,
                    .first_tile = kept->claim.kind.op == OP_FLASH_UPDATE &&
                                  json_object_get(inputs, slot_names[SLOT_MAX_IN]) == NULL &&
                                  json_object_get(inputs, slot_names[SLOT_SUM_IN]) == NULL};
    input->spec.chain_steps = (size_t)chain_steps;
    bool valid = read_placement(&input->spec.placement, placement, why) &&
                 check_launch(input, why) && (batch_allocate_inputs(data) || reason_no_memory(why));
    for (slot_id slot = 0; valid && slot < SLOT_FIRST_OUTPUT; slot++) {
        valid = !batch_has(data, slot) ||
                read_tensor(data, slot, json_object_get(inputs, slot_names[slot]), why);
    }
    return valid;
}

bool reproducer_load(reproducer *kept, const char *path, reason *why) {
    *kept =
        (reproducer){.document = stored_load(path, "reproducer", REPRODUCER_FORMAT_VERSION, why)};
    return kept->document != NULL &&
           ((read_origin(kept, why) && read_input(kept, why)) ||
            reason_set(why, "%s is not a valid reproducer: %s", path, why->text));
}

void reproducer_free(reproducer *kept) {
    batch_free(&kept->input.inputs);
    json_decref(kept->document);
}
