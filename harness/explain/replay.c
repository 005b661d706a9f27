#include "harness/explain/replay.h"

#include "harness/base/fields.h"
#include "harness/diagnose/describe.h"
#include "vectors/golden.h"

enum { MOST_RUNS = 16 };

static void show_tensors(page *out, const char *label, const batch *row, tensor_id first,
                         tensor_id end) {
    FOR_TENSORS_IN(tensor, row, first, end) {
        const array values = batch_array(row, tensor);
        char text[64 * MOST_RUNS] = "";
        if (values.data == NULL) {
            continue;
        }
        if (dtype_is_integer(values.format) && values.count == 1) {
            snprintf(text, sizeof text, "%jd",
                     (intmax_t)dtype_integer(values.format, array_bits(values, 0)));
        } else {
            describe_values(text, sizeof text, values, MOST_RUNS);
        }
        page_print(out, "  %s %s = %s\n", label, row->kind.op->tensors[tensor].name, text);
    }
}

/* The problem's shape, and the inputs and right results of one row of `data`. */
static bool show_row(page *out, const problem *posed, const batch *data, size_t number,
                     reason *why) {
    const operation *op = data->kind.op;
    char launch[128] = "";
    describe_launch(launch, sizeof launch, posed);
    page_print(out, "  shape    %s of %s, %s%s\n", op->name, dtypes[data->kind.format].name,
               operation_sizes(op, posed->data.size, " x ").text, launch);
    if (data->rows == 0) {
        return true;
    }
    const batch row = batch_rows(data, number, 1);
    batch right = batch_inputs(&row);
    right.kind = posed->claim.kind;
    const char *error = batch_allocate_outputs(&right) ? golden_fill(&right) : "out of memory";
    if (error == NULL) {
        show_tensors(out, "input   ", &row, 0, op->first_output);
        show_tensors(out, "expected", &right, op->first_output, NO_TENSOR);
    }
    batch_free_outputs(&right);
    return error == NULL || reason_set(why, "%s", error);
}

bool replay_show_answer(page *out, const problem *posed, reason *why) {
    return show_row(out, posed, &posed->data, 0, why);
}

bool replay_show_trial(page *out, const problem *posed, const trial_result *tried,
                       const diagnosis *found, reason *why) {
    const verdict_id verdict = judgement_verdict(&tried->found);
    const failure *wrong = &found->failure;
    const batch *shown = verdict == VERDICT_FAIL ? &tried->evidence : &posed->data;
    if (!show_row(out, posed, shown, tried->evidence_row, why)) {
        return false;
    }
    if (verdict != VERDICT_FAIL) {
        page_print(out, "%s\n",
                   verdict == VERDICT_PASS ? "It passes."
                                           : "Inconclusive: the declared bound says nothing here.");
        return true;
    }
    if (wrong->has_values) {
        const batch row = batch_rows(shown, tried->evidence_row, 1);
        show_tensors(out, "got     ", &row, row.kind.op->first_output, NO_TENSOR);
        page_print(out, "  where    %s, row %zu, column %zu\n",
                   row.kind.op->tensors[wrong->tensor].name, (size_t)wrong->row,
                   (size_t)wrong->column);
    }
    page_print(out, "  what     %s\n", wrong->text);
    json_t *fact;
    FOR_EACH(fact, found->study, "computes") {
        page_print(out, "           %s\n", text_of(fact));
    }
    FOR_EACH(fact, found->study, "holds") {
        page_print(out, "  %s    %s\n", fact_index == 0 ? "holds" : "     ", text_of(fact));
    }
    if (!field_is(found->study, "cause", "unknown")) {
        page_print(out, "  cause    %s\n  fix      %s\n", field_text(found->study, "explanation"),
                   field_text(found->study, "fix"));
    } else if (strcmp(found->cause, "unknown") != 0) {
        page_print(out, "  guess    %s: %s\n", found->cause, found->explanation);
    }
    page_print(out, "It fails: %s.\n", field_text(found->study, "cause"));
    return true;
}
