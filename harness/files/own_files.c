#include "harness/files/own_files.h"

#include "harness/base/text.h"
#include "harness/files/claim.h"

#include <inttypes.h>
#include <string.h>

/* ---- Opening ---- */

static const source *open_once(own_files *files, const char *path, reason *why) {
    for (size_t i = 0; i < files->source_count; i++) {
        if (strcmp(files->paths[i], path) == 0) {
            return &files->sources[i];
        }
    }
    files->paths[files->source_count] = path;
    source *opened = &files->sources[files->source_count++];
    return source_open(opened, path, &files->request->text, why) ? opened : NULL;
}

static bool holds_another(const own_files *files, const source *opened) {
    for (slot_id slot = 0; slot < SLOT_COUNT; slot++) {
        if (files->source_of[slot] == opened) {
            return opened->kind != SOURCE_SAFETENSORS;
        }
    }
    return false;
}

/* An optional tensor that is not there leaves its source NULL. */
static bool find_slot(own_files *files, slot_id slot, bool optional, reason *why) {
    const own_request *request = files->request;
    const bool is_input = slot < SLOT_FIRST_OUTPUT;
    const char *shared = is_input ? request->input : request->output;
    const char *path = request->paths[slot] != NULL ? request->paths[slot] : shared;
    const char *renamed = request->tensor_names[slot];
    const char *name = renamed != NULL ? renamed : slot_names[slot];
    optional = optional && request->paths[slot] == NULL && renamed == NULL;
    const source *opened = path != NULL ? open_once(files, path, why) : NULL;
    if (path != NULL && opened == NULL) {
        return false;
    }
    if (opened == NULL || holds_another(files, opened)) {
        return optional || reason_set(why,
                                      "%s needs the tensor '%s' too: give --%s %s=FILE, a "
                                      "file of its own, or one safetensors file with them all",
                                      operations[request->op].name, slot_names[slot],
                                      is_input ? "input" : "output", slot_names[slot]);
    }
    if (opened->kind != SOURCE_SAFETENSORS && renamed != NULL) {
        return reason_set(why, "%s: --tensor picks from safetensors files only", opened->path);
    }
    if (optional && !safetensors_has(&opened->header, name)) {
        return true;
    }
    files->source_of[slot] = opened;
    return source_tensor(&files->tensors[slot], opened, name, why) ||
           reason_set(why, "%s. --tensor %s=NAME picks another", why->text, slot_names[slot]);
}

bool own_files_open(own_files *files, const own_request *request, reason *why) {
    *files = (own_files){.request = request};
    contract claim = contract_default(request->op, FORMAT_F32);
    if (!claim_declare(&claim, request->declares, why)) {
        return false;
    }
    for (slot_id slot = 0; slot < SLOT_COUNT; slot++) {
        const extent_id extent = operations[request->op].extents[slot];
        /* An earlier state is both of its tensors or neither. */
        const bool is_earlier_state = slot < SLOT_FIRST_OUTPUT && extent == EXTENT_ONE;
        const bool optional = (is_earlier_state && files->source_of[SLOT_MAX_IN] == NULL) ||
                              (slot == SLOT_TILE_MAX && !claim.kind.tile_max);
        if (extent != EXTENT_NONE && !find_slot(files, slot, optional, why)) {
            return false;
        }
        if (extent == EXTENT_NONE && (request->paths[slot] || request->tensor_names[slot])) {
            return reason_set(why, "%s has no tensor '%s'", operations[request->op].name,
                              slot_names[slot]);
        }
    }
    return files->source_of[SLOT_SUM_IN] == NULL || files->source_of[SLOT_MAX_IN] != NULL ||
           reason_set(why, "%s: there is a sum_in, but no max_in",
                      files->tensors[SLOT_SUM_IN].label);
}

void own_files_close(own_files *files) {
    while (files->source_count > 0) {
        source_close(&files->sources[--files->source_count]);
    }
}

const text_tensor *own_files_text(const own_files *files, slot_id slot) {
    const source *opened = files->source_of[slot];
    return opened != NULL && opened->kind == SOURCE_TEXT ? &opened->text : NULL;
}

/* ---- Types ---- */

/* The type that a tensor's file states. Text states one by a `dtype=`, and raw binary never. */
static element_type stated_type(const own_files *files, slot_id slot) {
    static const char *const names[FORMAT_COUNT + 1] = {
        [FORMAT_BF16] = "bfloat16", [FORMAT_F16] = "float16", [FORMAT_F32] = "float32"};
    const text_tensor *text = own_files_text(files, slot);
    const int format = text != NULL ? text_find(names, text->layout.dtype) : -1;
    if (text != NULL && strcmp(text->layout.dtype, "float64") == 0) {
        return element_of_double();
    }
    return format >= 0 ? element_of_format(format) : files->tensors[slot].type;
}

/* Whether the slot's format is the kernel's, whichever that is. */
static bool follows_format(signature kind, slot_id slot) {
    kind.format = FORMAT_F16;
    return !slot_is_index(kind.op, slot) && signature_format(&kind, slot) == FORMAT_F16;
}

bool own_files_format(format_id *format, bool *assumed, const own_files *files, reason *why) {
    const own_request *request = files->request;
    *format = request->has_format ? request->format : FORMAT_F32;
    *assumed = false;
    contract claim = contract_default(request->op, *format);
    if (request->has_format || !claim_declare(&claim, request->declares, why)) {
        return request->has_format;
    }
    slot_id doubtful = SLOT_COUNT;
    for (slot_id slot = 0; slot < SLOT_COUNT; slot++) {
        if (files->source_of[slot] == NULL || !follows_format(claim.kind, slot)) {
            continue;
        }
        const element_type type = stated_type(files, slot);
        if (type.kind == ELEMENT_FORMAT) {
            *format = type.format;
            return true;
        }
        *assumed = true;
        doubtful = type.kind != ELEMENT_PRINTED && slot < doubtful ? slot : doubtful;
    }
    if (doubtful == SLOT_COUNT) {
        return true;
    }
    const bool is_raw = files->source_of[doubtful]->kind == SOURCE_RAW;
    return reason_set(why, "%s: it holds %s, which does not show the kernel's format: give --dtype",
                      files->tensors[doubtful].label,
                      is_raw ? "raw binary" : stated_type(files, doubtful).name);
}

/* With --dtype, a tensor may have been widened to be saved, as by .float(), or saved as bit
 * patterns; and a kernel may widen its input. Without it, nothing is taken for granted. */
static bool check_type(const own_files *files, const signature *kind, slot_id slot, reason *why) {
    const element_type type = stated_type(files, slot);
    const char *label = files->tensors[slot].label;
    const bool is_integer = type.kind == ELEMENT_SIGNED || type.kind == ELEMENT_UNSIGNED;
    if (slot_is_index(kind->op, slot)) {
        return is_integer || own_files_text(files, slot) != NULL ||
               reason_set(why, "%s: it holds %s, but indices are integers", label, type.name);
    }
    const format_id format = signature_format(kind, slot);
    if (type.kind == ELEMENT_PRINTED || (type.kind == ELEMENT_FORMAT && type.format == format)) {
        return true;
    }
    const bool is_float = type.kind == ELEMENT_FORMAT || type.kind == ELEMENT_DOUBLE;
    const unsigned bytes = dtypes[format].bytes;
    const bool convertible =
        (is_float && (type.bytes > bytes || (type.bytes < bytes && slot == SLOT_X))) ||
        (is_integer && type.bytes == bytes && bytes == sizeof(uint16_t));
    if (convertible && files->request->has_format) {
        return true;
    }
    const bool is_state =
        slot != SLOT_X && slot != SLOT_Y && slot != SLOT_LSE && slot != SLOT_LSE_IN;
    return reason_set(why, "%s: it holds %s, but '%s' of %s in %s is %s%s", label, type.name,
                      slot_names[slot], operations[kind->op].name, dtypes[kind->format].name,
                      dtypes[format].name,
                      is_state && is_float ? ". --state declares other formats for a state"
                      : convertible        ? ". If it was only saved that way, give --dtype"
                                           : "");
}

/* ---- Shapes ---- */

static bool shape_raw(tensor *stored, const source *opened, const signature *kind, slot_id slot,
                      const shape *expected, reason *why) {
    const uint64_t count = shape_count(expected);
    stored->form = *expected;
    stored->type = element_of_format(signature_format(kind, slot));
    if (slot_is_index(kind->op, slot)) {
        stored->type = element_of_integer(true, opened->size == 4 * count ? 4 : 8);
    }
    const uint64_t needed = count * stored->type.bytes;
    return needed == opened->size ||
           reason_set(why,
                      "%s: as raw binary it is %s: %s %s takes %" PRIu64
                      " bytes, and it has %" PRIu64,
                      stored->label, needed > opened->size ? "cut short" : "too long",
                      stored->type.name, shape_describe(expected).text, needed, opened->size);
}

/* --shape folds a flat tensor, or a table whose lines have the right length. */
static void fold(tensor *stored, const shape *expected) {
    const shape *form = &stored->form;
    const bool keeps_lines = form->rank == 2 && expected->rank > 2 && !stored->fortran_order &&
                             form->extent[1] == expected->extent[expected->rank - 1];
    if (shape_count(form) == shape_count(expected) && (form->rank == 1 || keeps_lines)) {
        stored->form = *expected;
        stored->fortran_order = false;
    }
}

static const char *text_hint(const own_files *files) {
    const char *hint = "";
    for (slot_id slot = 0; slot < SLOT_COUNT; slot++) {
        const text_tensor *text = own_files_text(files, slot);
        if (text != NULL && (text->layout.may_have_header || text->layout.may_have_index)) {
            return ". If a first row or column only numbers the others, give --labels";
        }
        if (text != NULL && text->layout.has_heading) {
            hint = ". Lines with words above a table were taken for its heading";
        }
    }
    return hint;
}

static const print_precision *printed_results(const own_files *files) {
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        if (own_files_text(files, slot) != NULL) {
            return &files->tensors[slot].precision;
        }
    }
    return NULL;
}

static bool attach(problem *posed, const own_files *files, slot_id slot, reason *why) {
    const signature *kind = &posed->claim.kind;
    const shape expected = slot_shape(kind->op, slot, &posed->form, posed->axis);
    const text_tensor *text = own_files_text(files, slot);
    tensor stored = files->tensors[slot];
    if (files->source_of[slot]->kind == SOURCE_RAW
            ? !shape_raw(&stored, files->source_of[slot], kind, slot, &expected, why)
            : !check_type(files, kind, slot, why)) {
        return false;
    }
    if (files->request->has_shape) {
        fold(&stored, &expected);
    }
    if (text != NULL && slot < SLOT_FIRST_OUTPUT && !text->layout.is_printout) {
        precision_allow_typing(&stored.precision, printed_results(files));
    } else if (text != NULL && slot >= SLOT_FIRST_OUTPUT) {
        precision_doubt_results(&stored.precision);
    }
    return problem_attach(posed, slot, &stored, why) ||
           reason_set(why, "%s%s", why->text, text_hint(files));
}

static bool measure(problem *posed, const own_files *files, reason *why) {
    const own_request *request = files->request;
    for (slot_id slot = 0; slot < SLOT_COUNT && !request->has_shape; slot++) {
        const text_tensor *text = own_files_text(files, slot);
        if (text != NULL && text->layout.is_ragged) {
            return reason_set(why, "%s: %s. If its rows are only wrapped, give --shape",
                              files->tensors[slot].label, text->layout.raggedness.text);
        }
    }
    const slot_id leading = leading_slot(request->op);
    const tensor *stored = &files->tensors[leading];
    if (files->source_of[leading]->kind == SOURCE_RAW && !request->has_shape) {
        return reason_set(why,
                          "%s: it is not safetensors, .npy or UTF-8 text, and raw binary "
                          "needs --shape",
                          stored->label);
    }
    const shape *form = request->has_shape ? &request->form : &stored->form;
    /* A table of one line is a vector, and also a matrix whose rows run along axis 1. */
    const bool is_line = own_files_text(files, leading) != NULL && form->rank == 1;
    return problem_measure(posed, form, is_line && request->axis == 1 ? 0 : request->axis, why) ||
           reason_set(why, "%s: %s", stored->label, why->text);
}

bool own_files_pose(problem *posed, const own_files *files, format_id format, reason *why) {
    const op_id op = files->request->op;
    *posed = (problem){.claim = contract_default(op, format)};
    if (!claim_declare(&posed->claim, files->request->declares, why)) {
        return false;
    }
    posed->claim.kind.tile_max = files->source_of[SLOT_TILE_MAX] != NULL;
    posed->sizes.first_tile =
        operations[op].extents[SLOT_MAX_IN] == EXTENT_ONE && files->source_of[SLOT_MAX_IN] == NULL;
    if (!measure(posed, files, why)) {
        return false;
    }
    for (slot_id slot = 0; slot < SLOT_COUNT; slot++) {
        if (files->source_of[slot] != NULL && !attach(posed, files, slot, why)) {
            return false;
        }
    }
    return true;
}
