/* Judges a user's own tensors. A failure stands only if no other reading of the files explains it.
 */
#include "harness/files/check.h"

#include "vectors/stage.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    own_files files;
    stored_problem stored;
    readings_verdict verdict;
} own_check;

static uint64_t misfits(const own_files *files, const stored_problem *stored, tensor_id tensor) {
    const text_tensor *text = own_files_text(files, tensor);
    const format_id format = signature_format(&stored->posed.claim.kind, tensor);
    return text != NULL && format < DTYPE_COUNT ? text->misfits[format] : 0;
}

static void write_notes(FILE *notes, const own_check *check) {
    const own_request *request = check->files.request;
    for (tensor_id tensor = 0; tensor < MOST_TENSORS; tensor++) {
        if (tensor_is_term(request->op, tensor) && check->files.source_of[tensor] != NULL &&
            request->paths[tensor] == NULL) {
            (void)fprintf(notes, "note: %s is a term; --takes lists those that count\n",
                          check->files.tensors[tensor].label);
        }
        const text_tensor *text = own_files_text(&check->files, tensor);
        if (text == NULL) {
            continue;
        }
        const char *label = check->files.tensors[tensor].label;
        if (text->layout.has_heading) {
            (void)fprintf(notes, "note: %s: the data start on line %" PRIu64 "\n", label,
                          text->layout.first_line);
        }
        if (text->layout.has_index) {
            (void)fprintf(notes, "note: %s: the first column is taken for an index\n", label);
        }
        if (text->layout.has_empty_column) {
            (void)fprintf(notes,
                          "note: %s: the last column is empty in every row, and is left out. If it "
                          "stands for NaN, write nan there\n",
                          label);
        }
        if (text->layout.decimal_comma) {
            (void)fprintf(notes, "note: %s: commas are read as decimal commas\n", label);
        }
        const uint64_t rounded = misfits(&check->files, &check->stored, tensor);
        if (rounded > 0) {
            (void)fprintf(notes, "note: %s: %" PRIu64 " of its numbers had to be rounded to %s\n",
                          label, rounded,
                          dtypes[signature_format(&check->stored.posed.claim.kind, tensor)].name);
        }
    }
}

static bool digits_suffice(const own_check *check, reason *why) {
    const readings_verdict *verdict = &check->verdict;
    if (verdict->unclear_rows == 0 || verdict->found.failed_rows > 0) {
        return true;
    }
    const format_id format =
        signature_format(&check->stored.posed.claim.kind, verdict->unclear_tensor);
    return reason_set(why,
                      "%s: too few digits for a verdict: in row %" PRIu64 ", each number stands "
                      "for several %s values, and the verdict depends on which. Print %d "
                      "significant digits (%%.%dg, or x.tolist() in Python) or save as .npy. If "
                      "nothing was rounded away, give --as-written",
                      check->stored.tensors[verdict->unclear_tensor].label,
                      verdict->first_unclear_row, dtypes[format].name,
                      printed_digits_needed(format), printed_digits_needed(format));
}

static bool has_no_labels(const own_check *check, reason *why) {
    const operation *op = check->stored.posed.claim.kind.op;
    const text_tensor *input = own_files_text(&check->files, LEADING_INPUT);
    if (input == NULL) {
        return true;
    }
    bool header = input->layout.may_have_header;
    bool index = input->layout.may_have_index;
    if (operation_has(op, OP_ELEMENTS)) {
        const text_tensor *output = own_files_text(&check->files, op->first_output);
        header = header && output != NULL && output->layout.may_have_header;
        index = index && output != NULL && output->layout.may_have_index;
    }
    return !(header || index) ||
           reason_set(why,
                      "%s: the first %s counts up, and may only number the others. Give --labels "
                      "if it does, or --as-written if it is data",
                      check->files.tensors[LEADING_INPUT].label, header ? "row" : "column");
}

static bool is_whole(const own_check *check, reason *why) {
    const judgement *found = &check->verdict.found;
    if (found->failed_rows > 0 && found->first_failure.row + 1 < found->rows) {
        return true;
    }
    for (tensor_id tensor = 0; tensor < MOST_TENSORS; tensor++) {
        const text_tensor *text = own_files_text(&check->files, tensor);
        if (text != NULL && text->may_be_cut) {
            return reason_set(why,
                              "%s: it may be cut short: its last number is shorter than the others "
                              "and ends no line. If it is whole, end it with a newline",
                              check->files.tensors[tensor].label);
        }
    }
    return true;
}

/* Text of a 16-bit kernel's results would fail as f32, and widened results as f64. */
static bool fits_no_other_format(const own_check *check, reason *why) {
    own_check *other = malloc(sizeof *other);
    bool clear = other != NULL || reason_no_memory(why);
    const format_id assumed = check->stored.posed.claim.kind.format;
    for (format_id format = 0; clear && format < assumed; format++) {
        bool fits = own_files_pose(&other->stored, &check->files, format, why);
        FOR_OUTPUTS(tensor, &check->stored.posed.data) {
            fits = fits && misfits(&check->files, &other->stored, tensor) == 0;
        }
        /* An f64 that the format does not hold cannot be read. */
        const bool is_read = fits && stored_judge(&other->verdict, &other->stored, why);
        clear = !fits || is_read || assumed == FORMAT_F64;
        if (is_read && other->verdict.found.failed_rows == 0) {
            clear = reason_set(why,
                               "%s: %s does not show the kernel's format, and these results are "
                               "wrong for %s but may be right for %s: give --dtype",
                               check->files.tensors[LEADING_INPUT].label,
                               assumed == FORMAT_F64 ? "f64" : "text", dtypes[assumed].name,
                               dtypes[format].name);
        }
    }
    free(other);
    return clear;
}

static bool judge_files(kernel_result *kernel, own_check *check, bool format_assumed, reason *why) {
    if (!stored_judge(&check->verdict, &check->stored, why)) {
        return false;
    }
    const bool fails = check->verdict.found.failed_rows > 0;
    if ((fails && !has_no_labels(check, why)) ||
        ((fails || check->verdict.unclear_rows > 0) && !is_whole(check, why)) ||
        (fails && format_assumed && !fits_no_other_format(check, why))) {
        return false;
    }
    return digits_suffice(check, why) &&
           stored_record(kernel->cases, &kernel->profile, &check->stored, &check->verdict.found,
                         kernel->name, why);
}

static bool check_opened(run_result *result, own_check *check, FILE *notes, reason *why) {
    format_id format;
    bool assumed;
    if (!own_files_format(&format, &assumed, &check->files, why) ||
        !own_files_pose(&check->stored, &check->files, format, why)) {
        return false;
    }
    if (assumed && format == FORMAT_F32) {
        (void)fputs("note: the text is read as f32; --dtype names another format\n", notes);
    }
    write_notes(notes, check);
    problem *posed = &check->stored.posed;
    (void)snprintf(posed->id, sizeof posed->id, "%s-%s-own-%zux%zu", posed->claim.kind.op->name,
                   dtypes[format].name, posed->data.rows, posed->data.columns);
    kernel_result *kernel =
        stored_add_kernel(result, check->files.request->name, &posed->claim, 1, why);
    case_result *to_judge;
    return kernel != NULL && kernel_result_add_given(&to_judge, kernel, posed, why) &&
           (to_judge == NULL || judge_files(kernel, check, assumed, why));
}

bool check_own_files(run_result *result, const own_request *request, FILE *notes, reason *why) {
    if (!run_result_start(result, "files", 1, why)) {
        return false;
    }
    result->weakened_by = request->text.as_written ? "as-written" : NULL;
    own_check *check = malloc(sizeof *check);
    if (check == NULL) {
        return reason_no_memory(why);
    }
    const bool done =
        own_files_open(&check->files, request, why) && check_opened(result, check, notes, why);
    own_files_close(&check->files);
    free(check);
    return done;
}
