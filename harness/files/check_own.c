/* Judges a user's own tensors. A failure stands only if no other reading of the files explains it.
 */
#include "harness/files/check.h"

#include "harness/files/claim.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    own_files files;
    problem posed;
    problem_verdict verdict;
} own_check;

static uint64_t misfits(const own_files *files, const problem *posed, slot_id slot) {
    const text_tensor *text = own_files_text(files, slot);
    return text != NULL && !slot_is_index(posed->claim.kind.op, slot)
               ? text->misfits[signature_format(&posed->claim.kind, slot)]
               : 0;
}

static void write_notes(FILE *notes, const own_check *check) {
    for (slot_id slot = 0; slot < SLOT_COUNT; slot++) {
        const text_tensor *text = own_files_text(&check->files, slot);
        if (text == NULL) {
            continue;
        }
        const char *label = check->files.tensors[slot].label;
        if (text->layout.has_heading) {
            (void)fprintf(notes, "note: %s: the data start on line %" PRIu64 "\n", label,
                          text->layout.first_line);
        }
        if (text->layout.has_index) {
            (void)fprintf(notes, "note: %s: the first column is taken for an index\n", label);
        }
        if (text->layout.decimal_comma) {
            (void)fprintf(notes, "note: %s: commas are read as decimal commas\n", label);
        }
        const uint64_t rounded = misfits(&check->files, &check->posed, slot);
        if (rounded > 0) {
            (void)fprintf(notes, "note: %s: %" PRIu64 " of its numbers had to be rounded to %s\n",
                          label, rounded,
                          dtypes[signature_format(&check->posed.claim.kind, slot)].name);
        }
    }
}

static bool digits_suffice(const own_check *check, reason *why) {
    const problem_verdict *verdict = &check->verdict;
    if (verdict->unclear_rows == 0 || verdict->found.failed_rows > 0) {
        return true;
    }
    const format_id format = signature_format(&check->posed.claim.kind, verdict->unclear_slot);
    return reason_set(why,
                      "%s: too few digits for a verdict: in row %" PRIu64 ", each number stands "
                      "for several %s values, and the verdict depends on which. Print %d "
                      "significant digits (%%.%dg, or x.tolist() in Python) or save as .npy. If "
                      "nothing was rounded away, give --as-written",
                      check->posed.tensors[verdict->unclear_slot].label, verdict->first_unclear_row,
                      dtypes[format].name, printed_digits_needed(format),
                      printed_digits_needed(format));
}

static bool has_no_labels(const own_check *check, reason *why) {
    const op_id op = check->posed.claim.kind.op;
    const text_tensor *input = own_files_text(&check->files, leading_slot(op));
    if (input == NULL) {
        return true;
    }
    bool header = input->layout.may_have_header;
    bool index = input->layout.may_have_index;
    if (operations[op].extents[SLOT_Y] == EXTENT_COLUMNS) {
        const text_tensor *output = own_files_text(&check->files, SLOT_Y);
        header = header && output != NULL && output->layout.may_have_header;
        index = index && output != NULL && output->layout.may_have_index;
    }
    return !(header || index) ||
           reason_set(why,
                      "%s: the first %s counts up, and may only number the others. Give --labels "
                      "if it does, or --as-written if it is data",
                      check->files.tensors[leading_slot(op)].label, header ? "row" : "column");
}

static bool is_whole(const own_check *check, reason *why) {
    const judgement *found = &check->verdict.found;
    if (found->failed_rows > 0 && found->first_failure.row + 1 < found->rows) {
        return true;
    }
    for (slot_id slot = 0; slot < SLOT_COUNT; slot++) {
        const text_tensor *text = own_files_text(&check->files, slot);
        if (text != NULL && text->may_be_cut) {
            return reason_set(why,
                              "%s: it may be cut short: its last number is shorter than the others "
                              "and ends no line. If it is whole, end it with a newline",
                              check->files.tensors[slot].label);
        }
    }
    return true;
}

/* Text of a 16-bit kernel's results would fail as f32. */
static bool fits_no_other_format(const own_check *check, reason *why) {
    own_check *other = malloc(sizeof *other);
    bool clear = other != NULL || reason_no_memory(why);
    for (format_id format = 0; clear && format < FORMAT_COUNT; format++) {
        bool fits = format != check->posed.claim.kind.format &&
                    own_files_pose(&other->posed, &check->files, format, why);
        for (slot_id slot = SLOT_FIRST_OUTPUT; fits && slot < SLOT_COUNT; slot++) {
            fits = misfits(&check->files, &other->posed, slot) == 0;
        }
        clear = !fits || problem_judge(&other->verdict, &other->posed, why);
        if (fits && clear && other->verdict.found.failed_rows == 0) {
            clear = reason_set(why,
                               "%s: text does not show the kernel's format, and these results are "
                               "wrong for f32 but may be right for %s: give --dtype",
                               check->files.tensors[leading_slot(check->posed.claim.kind.op)].label,
                               dtypes[format].name);
        }
    }
    free(other);
    return clear;
}

static bool judge_files(kernel_result *kernel, own_check *check, bool format_assumed, reason *why) {
    if (!problem_judge(&check->verdict, &check->posed, why)) {
        return false;
    }
    const bool fails = check->verdict.found.failed_rows > 0;
    if ((fails && !has_no_labels(check, why)) ||
        ((fails || check->verdict.unclear_rows > 0) && !is_whole(check, why)) ||
        (fails && format_assumed && !fits_no_other_format(check, why))) {
        return false;
    }
    return digits_suffice(check, why) &&
           problem_record(kernel->cases, &kernel->profile, &check->posed, &check->verdict.found,
                          kernel->name, why);
}

static bool has_results(const problem *posed) {
    size_t width = 0;
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        width += batch_width(&posed->sizes, slot);
    }
    return width > 0 && posed->sizes.rows > 0;
}

static bool check_opened(run_result *result, own_check *check, FILE *notes, reason *why) {
    format_id format;
    bool assumed;
    if (!own_files_format(&format, &assumed, &check->files, why) ||
        !own_files_pose(&check->posed, &check->files, format, why)) {
        return false;
    }
    if (assumed) {
        (void)fputs("note: the text is read as f32; --dtype names another format\n", notes);
    }
    write_notes(notes, check);
    const contract *claim = &check->posed.claim;
    kernel_result *kernel = claim_add_kernel(result, check->files.request->name, claim, 1, why);
    if (kernel == NULL) {
        return false;
    }
    const batch *sizes = &check->posed.sizes;
    case_result *only = &kernel->cases[kernel->case_count++];
    *only =
        (case_result){.verdict = VERDICT_SKIPPED, .rows = sizes->rows, .columns = sizes->columns};
    (void)snprintf(only->id, sizeof only->id, "%s-%s-own-%zux%zu", operations[claim->kind.op].name,
                   dtypes[format].name, sizes->rows, sizes->columns);
    if (!has_results(&check->posed)) {
        only->skip_reason = strdup("the tensors are empty, so there is nothing to judge");
        return only->skip_reason != NULL || reason_no_memory(why);
    }
    /* Rows of no columns are not claimed by default, but whoever brings them wants them judged. */
    const case_spec spec = {.rows = sizes->rows, .columns = sizes->columns, .parts = sizes->parts};
    only->excluded = sizes->columns > 0 ? contract_excludes(claim, &spec) : NULL;
    return only->excluded != NULL || judge_files(kernel, check, assumed, why);
}

bool check_own_files(run_result *result, const own_request *request, FILE *notes, reason *why) {
    if (!claim_start_result(result, 1, why)) {
        return false;
    }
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
