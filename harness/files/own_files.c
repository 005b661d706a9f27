#include "harness/files/own_files.h"

#include "harness/base/text.h"
#include "vectors/stage.h"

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
    for (tensor_id tensor = 0; tensor < MOST_TENSORS; tensor++) {
        if (files->source_of[tensor] == opened) {
            return opened->kind != SOURCE_SAFETENSORS;
        }
    }
    return false;
}

/* An optional tensor that is not there leaves its source NULL. */
static bool find_tensor(own_files *files, tensor_id tensor, bool optional, reason *why) {
    const own_request *request = files->request;
    const bool is_input = tensor < request->op->first_output;
    const char *own_name = request->op->tensors[tensor].name;
    const char *shared = is_input ? request->input : request->output;
    const char *path = request->paths[tensor] != NULL ? request->paths[tensor] : shared;
    const char *renamed = request->tensor_names[tensor];
    const char *name = renamed != NULL ? renamed : own_name;
    optional = optional && request->paths[tensor] == NULL && renamed == NULL;
    const source *opened = path != NULL ? open_once(files, path, why) : NULL;
    if (path != NULL && opened == NULL) {
        return false;
    }
    if (opened == NULL || holds_another(files, opened)) {
        return optional ||
               reason_set(why,
                          "%s needs the tensor '%s' too: give --%s %s=FILE, a "
                          "file of its own, or one safetensors file with them all",
                          request->op->name, own_name, is_input ? "input" : "output", own_name);
    }
    if (opened->kind != SOURCE_SAFETENSORS && renamed != NULL) {
        return reason_set(why, "%s: --tensor picks from safetensors files only", opened->path);
    }
    if (optional && !safetensors_has(&opened->header, name)) {
        return true;
    }
    files->source_of[tensor] = opened;
    files->at_hand |= 1U << tensor;
    return source_tensor(&files->tensors[tensor], opened, name, why) ||
           reason_set(why, "%s. --tensor %s=NAME picks another", why->text, own_name);
}

bool own_files_open(own_files *files, const own_request *request, reason *why) {
    *files = (own_files){.request = request};
    const operation *op = request->op;
    contract claim = contract_default(op, request->has_format ? request->format : FORMAT_F32);
    bool found = stored_declare(&claim, request->declares, why);
    const batch declared = {.kind = claim.kind};
    /* A file whose x has another name has names of its own, which say nothing. */
    const bool finds_terms = strstr(request->declares, " takes=") == NULL &&
                             request->tensor_names[LEADING_INPUT] == NULL;
    for (tensor_id tensor = 0; found && tensor < MOST_TENSORS && op->tensors[tensor].name != NULL;
         tensor++) {
        const bool is_declared = batch_has(&declared, tensor);
        const bool is_left_out = !is_declared && tensor_is_term(op, tensor) && !finds_terms &&
                                 request->paths[tensor] == NULL &&
                                 request->tensor_names[tensor] == NULL;
        found = is_left_out ||
                find_tensor(files, tensor, op->tensors[tensor].is_optional || !is_declared, why);
    }
    problem posed = problem_given(&claim, NULL);
    const tensor_id missing = found ? problem_provide(&posed, files->at_hand) : NO_TENSOR;
    /* Optional inputs come all together. Asked for as needed, the missing one gives its reason. */
    return found && (missing == NO_TENSOR || find_tensor(files, missing, false, why));
}

void own_files_close(own_files *files) {
    while (files->source_count > 0) {
        source_close(&files->sources[--files->source_count]);
    }
}

const text_tensor *own_files_text(const own_files *files, tensor_id tensor) {
    const source *opened = files->source_of[tensor];
    return opened != NULL && opened->kind == SOURCE_TEXT ? &opened->text : NULL;
}

/* ---- Types ---- */

/* The type that a tensor's file states. Text states one by a `dtype=`, and raw binary never. */
static element_type stated_type(const own_files *files, tensor_id tensor) {
    const text_tensor *text = own_files_text(files, tensor);
    for (format_id format = 0; text != NULL && format < DTYPE_COUNT; format++) {
        if (strcmp(text->layout.dtype, dtypes[format].long_name) == 0) {
            return element_of_format(format);
        }
    }
    return files->tensors[tensor].type;
}

/* Whether the tensor's format is the kernel's, whichever that is. */
static bool follows_format(signature kind, tensor_id tensor) {
    const format_id before = signature_format(&kind, tensor);
    kind.format = kind.format == FORMAT_F16 ? FORMAT_BF16 : FORMAT_F16;
    return signature_format(&kind, tensor) == kind.format && before != kind.format &&
           !tensor_is_term(kind.op, tensor);
}

bool own_files_format(format_id *format, bool *assumed, const own_files *files, reason *why) {
    const own_request *request = files->request;
    *format = request->has_format ? request->format : FORMAT_F32;
    *assumed = false;
    contract claim = contract_default(request->op, *format);
    if (request->has_format || !stored_declare(&claim, request->declares, why)) {
        return request->has_format;
    }
    tensor_id doubtful = NO_TENSOR;
    for (tensor_id tensor = 0; tensor < MOST_TENSORS; tensor++) {
        if (files->source_of[tensor] == NULL || !follows_format(claim.kind, tensor)) {
            continue;
        }
        const element_type type = stated_type(files, tensor);
        if (type.kind == ELEMENT_FORMAT && type.format < DTYPE_COUNT) {
            *format = type.format;
            *assumed = type.format == FORMAT_F64;
            return true;
        }
        *assumed = true;
        doubtful = type.kind != ELEMENT_PRINTED && tensor < doubtful ? tensor : doubtful;
    }
    if (doubtful == NO_TENSOR) {
        return true;
    }
    const bool is_raw = files->source_of[doubtful]->kind == SOURCE_RAW;
    return reason_set(why, "%s: it holds %s, which does not show the kernel's format: give --dtype",
                      files->tensors[doubtful].label,
                      is_raw ? "raw binary" : stated_type(files, doubtful).name);
}

/* With --dtype, a tensor may have been widened to be saved, as by .float(), or saved as bit
 * patterns; and a kernel may widen its input. Without it, nothing is taken for granted. */
static bool check_type(const own_files *files, const signature *kind, tensor_id tensor,
                       reason *why) {
    const element_type type = stated_type(files, tensor);
    const char *label = files->tensors[tensor].label;
    const bool is_integer = element_is_integer(&type);
    const format_id format = signature_format(kind, tensor);
    const unsigned rule = kind->op->tensors[tensor].format;
    const text_tensor *text = own_files_text(files, tensor);
    if (text != NULL && text->has_truths && format != FORMAT_BOOL) {
        return reason_set(why, "%s: it holds true or false, which is not a number", label);
    }
    if (dtype_is_integer(format)) {
        return is_integer || text != NULL ||
               reason_set(why, "%s: it holds %s, but %s", label, type.name,
                          format == FORMAT_BOOL
                              ? "a mask holds truth values. One that is added is a bias"
                          : format == FORMAT_I32 ? "lengths are integers"
                                                 : "indices are integers");
    }
    /* These are inputs whose own format says nothing about the kernel, or plain bytes. */
    const bool is_free = is_integer ? type.bytes == 1 && dtypes[format].bytes == 1
                                    : tensor_is_term(kind->op, tensor);
    if (is_free || kind->op->tensors[tensor].axes == 0 || type.kind == ELEMENT_PRINTED ||
        (type.kind == ELEMENT_FORMAT && type.format == format)) {
        return true;
    }
    const bool is_float = type.kind == ELEMENT_FORMAT;
    const unsigned bytes = dtypes[format].bytes;
    const bool is_widened = type.bytes < bytes && tensor == LEADING_INPUT && rule == AS_DTYPE;
    const bool convertible = (is_float && (type.bytes > bytes || is_widened)) ||
                             (is_integer && type.bytes == bytes && bytes == sizeof(uint16_t));
    const element_type leading = stated_type(files, LEADING_INPUT);
    if (convertible && (files->request->has_format ||
                        (leading.kind == ELEMENT_FORMAT && leading.format == FORMAT_F64))) {
        return true;
    }
    const bool is_state = tensor_is_of_a_state(&kind->op->tensors[tensor]);
    return reason_set(
        why, "%s: it holds %s, but '%s' of %s in %s is %s%s", label, type.name,
        kind->op->tensors[tensor].name, kind->op->name, dtypes[kind->format].name,
        dtypes[format].name,
        is_state && is_float               ? ". --state declares other formats for a state"
        : convertible && rule == AS_OUTPUT ? ". If it was only saved that way, give --dtype. If "
                                             "the kernel writes that format, give --out-dtype"
        : convertible                      ? ". If it was only saved that way, give --dtype"
        : is_float && rule == AS_OUTPUT    ? ". If the kernel writes that format, give --out-dtype"
                                           : "");
}

/* ---- Shapes ---- */

static bool shape_raw(stored_tensor *stored, const source *opened, const signature *kind,
                      tensor_id tensor, const shape *expected, reason *why) {
    const uint64_t count = shape_count(expected);
    stored->form = *expected;
    const format_id format = signature_format(kind, tensor);
    stored->type =
        dtype_is_integer(format)
            ? element_of_integer(true, opened->size == 4 * count ? 4 : dtypes[format].bytes)
            : element_of_format(format);
    const uint64_t needed = count * stored->type.bytes;
    return needed == opened->size ||
           reason_set(why,
                      "%s: as raw binary it is %s: %s %s takes %" PRIu64
                      " bytes, and it has %" PRIu64,
                      stored->label, needed > opened->size ? "cut short" : "too long",
                      stored->type.name, shape_describe(expected).text, needed, opened->size);
}

/* --shape folds a flat tensor, or a table whose lines have the right length. */
static void fold(stored_tensor *stored, const shape *expected) {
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
    for (tensor_id tensor = 0; tensor < MOST_TENSORS; tensor++) {
        const text_tensor *text = own_files_text(files, tensor);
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
    for (tensor_id tensor = files->request->op->first_output; tensor < MOST_TENSORS; tensor++) {
        if (own_files_text(files, tensor) != NULL) {
            return &files->tensors[tensor].precision;
        }
    }
    return NULL;
}

static bool attach(stored_problem *built, const own_files *files, tensor_id tensor, reason *why) {
    const signature *kind = &built->posed.claim.kind;
    const shape expected = stored_shape(built, tensor);
    const text_tensor *text = own_files_text(files, tensor);
    stored_tensor stored = files->tensors[tensor];
    if (files->source_of[tensor]->kind == SOURCE_RAW
            ? !shape_raw(&stored, files->source_of[tensor], kind, tensor, &expected, why)
            : !check_type(files, kind, tensor, why)) {
        return false;
    }
    if (files->request->has_shape) {
        fold(&stored, &expected);
    }
    if (kind->op->tensors[tensor].axes == 0) {
        stored.is_rounded = stored.precision.as_written = true;
    } else if (text != NULL && tensor < kind->op->first_output && !text->layout.is_printout) {
        precision_allow_typing(&stored.precision, printed_results(files));
    } else if (text != NULL && tensor >= kind->op->first_output) {
        precision_doubt_results(&stored.precision);
    }
    return stored_attach(built, tensor, &stored, why) ||
           reason_set(why, "%s%s", why->text, text_hint(files));
}

static bool measure(stored_problem *built, const own_files *files, reason *why) {
    const own_request *request = files->request;
    for (tensor_id tensor = 0; tensor < MOST_TENSORS && !request->has_shape; tensor++) {
        const text_tensor *text = own_files_text(files, tensor);
        if (text != NULL && text->layout.is_ragged) {
            return reason_set(why, "%s: %s. If its rows are only wrapped, give --shape",
                              files->tensors[tensor].label, text->layout.raggedness.text);
        }
    }
    const stored_tensor *stored = &files->tensors[LEADING_INPUT];
    if (files->source_of[LEADING_INPUT]->kind == SOURCE_RAW && !request->has_shape) {
        return reason_set(why,
                          "%s: it is not safetensors, .npy or UTF-8 text, and raw binary "
                          "needs --shape",
                          stored->label);
    }
    const shape *form = request->has_shape ? &request->form : &stored->form;
    if (operation_has(request->op, OP_QUERIES)) {
        return (request->axis == -1 || reason_set(why, "%s takes no --axis", request->op->name)) &&
               (files->source_of[KEYS_INPUT]->kind != SOURCE_RAW ||
                reason_set(why,
                           "%s: raw binary does not show the number of keys: save it as .npy or "
                           "safetensors",
                           files->tensors[KEYS_INPUT].label)) &&
               stored_measure_heads(built, form, &files->tensors[KEYS_INPUT].form, why);
    }
    /* A table of one line is a vector, and also a matrix whose rows run along axis 1. */
    const bool is_line = own_files_text(files, LEADING_INPUT) != NULL && form->rank == 1;
    const source *main = files->source_of[request->op->main];
    const uint64_t results =
        main->kind == SOURCE_RAW
            ? main->size /
                  dtypes[signature_format(&built->posed.claim.kind, request->op->main)].bytes
            : shape_count(&files->tensors[request->op->main].form);
    return stored_measure(built, form, is_line && request->axis == 1 ? 0 : request->axis, results,
                          why) ||
           reason_set(why, "%s: %s", stored->label, why->text);
}

bool own_files_pose(stored_problem *built, const own_files *files, format_id format, reason *why) {
    const operation *op = files->request->op;
    contract claim = contract_default(op, format);
    if (!stored_declare(&claim, files->request->declares, why)) {
        return false;
    }
    const element_type keys = stated_type(files, KEYS_INPUT);
    if (operation_has_rule(op, AS_KEYS) && claim.kind.formats[AS_KEYS] == 0 &&
        keys.kind == ELEMENT_FORMAT && keys.format != format &&
        keys.bytes <= dtypes[format].bytes) {
        claim.kind.formats[AS_KEYS] = (int)keys.format + 1;
    }
    if (!contract_bring(&claim, files->at_hand, why)) {
        return false;
    }
    if (stage_takes(&claim.kind, TERM_BIAS) && claim.kind.formats[AS_BIAS] == 0) {
        const element_type bias = stated_type(files, op->stage + TERM_BIAS);
        const bool is_own =
            bias.kind == ELEMENT_FORMAT && bias.format < FORMAT_F64 && bias.format != format;
        claim.kind.formats[AS_BIAS] = is_own ? (int)bias.format + 1 : 0;
    }
    built->posed = problem_given(&claim, NULL);
    built->is_of_a_suite = false;
    built->omits_plot = files->request->omits_plot;
    const tensor_id missing =
        problem_provide(&built->posed, files->at_hand); /* a format may have added one */
    bool posed = (missing == NO_TENSOR || reason_set(why, "%s needs the tensor '%s' too", op->name,
                                                     op->tensors[missing].name)) &&
                 measure(built, files, why);
    FOR_TENSORS(tensor, &built->posed.data) {
        posed = posed && attach(built, files, tensor, why);
    }
    return posed;
}
