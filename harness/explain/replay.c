#include "harness/explain/replay.h"

#include "harness/base/atomic.h"
#include "harness/base/text.h"
#include "harness/files/problem.h"
#include "harness/files/safetensors.h"
#include "vectors/golden.h"

#include <stdlib.h>

enum { MOST_RUNS = 16 };

static void show_tensors(page *out, const char *label, const batch *row, slot_id first,
                         slot_id end) {
    for (slot_id slot = first; slot < end; slot++) {
        char text[64 * MOST_RUNS] = "";
        if (row->bits[slot] == NULL) {
            continue;
        }
        if (slot_is_index(row->kind.op, slot)) {
            text_append(text, sizeof text, "%d", (int32_t)row->bits[slot][0]);
        } else {
            values_describe(text, sizeof text, signature_format(&row->kind, slot), row->bits[slot],
                            batch_width(row, slot), MOST_RUNS);
        }
        page_print(out, "  %s %s = %s\n", label, slot_names[slot], text);
    }
}

static const char *fill_answers(batch *row) {
    answer *answers[SLOT_COUNT] = {0};
    bool allocated = batch_allocate_outputs(row);
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        answers[slot] = calloc(batch_width(row, slot) + 1, sizeof(answer));
        allocated = allocated && answers[slot] != NULL;
    }
    const char *error = allocated ? golden_row(answers, row, 0) : "out of memory";
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        for (size_t i = 0; error == NULL && i < batch_width(row, slot); i++) {
            row->bits[slot][i] = answers[slot][i].bits;
        }
        free(answers[slot]);
    }
    return error;
}

static bool show_row(page *out, const batch *data, size_t number, const contract *claim,
                     reason *why) {
    if (data->rows == 0) {
        return true;
    }
    const batch row = batch_rows(data, number, 1);
    batch right = batch_inputs(&row);
    right.kind = claim->kind;
    const char *error = fill_answers(&right);
    if (error == NULL) {
        show_tensors(out, "input   ", &row, 0, SLOT_FIRST_OUTPUT);
        show_tensors(out, "expected", &right, SLOT_FIRST_OUTPUT, SLOT_COUNT);
    }
    batch_free_outputs(&right);
    return error == NULL || reason_set(why, "%s", error);
}

static void show_shape(page *out, const specimen *input) {
    const batch *data = &input->inputs;
    char launch[128] = "";
    specimen_describe_launch(launch, sizeof launch, input);
    page_print(out, "  shape    %s of %s, %zu x ", operations[data->kind.op].name,
               dtypes[data->kind.format].name, data->rows);
    if (batch_has(data, SLOT_LSE_IN)) {
        page_print(out, "%zu x ", data->parts);
    }
    page_print(out, "%zu%s\n", data->columns, launch);
}

bool replay_show_answer(page *out, const specimen *input, const contract *claim, reason *why) {
    show_shape(out, input);
    return show_row(out, &input->inputs, 0, claim, why);
}

bool replay_show_trial(page *out, const specimen *input, const contract *claim,
                       const trial_result *tried, const diagnosis *found, reason *why) {
    const verdict_id verdict = judgement_verdict(&tried->found);
    const failure *wrong = &found->failure;
    const batch *shown = verdict == VERDICT_FAIL ? &tried->evidence : &input->inputs;
    show_shape(out, input);
    if (!show_row(out, shown, tried->evidence_row, claim, why)) {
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
        show_tensors(out, "got     ", &row, SLOT_FIRST_OUTPUT, SLOT_COUNT);
        page_print(out, "  where    %s, row %zu, column %zu\n", slot_names[wrong->slot],
                   (size_t)wrong->row, (size_t)wrong->column);
    }
    page_print(out, "  what     %s\n  cause    %s\n", wrong->text, found->explanation);
    for (size_t i = 0; i < OTHER_CAUSES && found->also_fits[i] != NULL; i++) {
        page_print(out, "  or else  %s\n", found->also_fits[i]);
    }
    page_print(out, "It fails: %s.\n", found->cause);
    return true;
}

bool replay_show_save(const char *path, const batch *inputs, reason *why) {
    const op_id op = inputs->kind.op;
    const shape leading = batch_has(inputs, SLOT_LSE_IN)
                              ? (shape){3, {inputs->rows, inputs->parts, inputs->columns}}
                              : (shape){2, {inputs->rows, inputs->columns}};
    safetensors_entry entries[SLOT_FIRST_OUTPUT] = {0};
    size_t count = 0;
    for (slot_id slot = 0; slot < SLOT_FIRST_OUTPUT; slot++) {
        if (batch_has(inputs, slot)) {
            safetensors_entry *entry = &entries[count++];
            const dtype *type = &dtypes[signature_format(&inputs->kind, slot)];
            text_append(entry->name, sizeof entry->name, "%s", slot_names[slot]);
            entry->dtype = type->safetensors_name;
            entry->bytes = type->bytes;
            entry->form = slot_shape(op, slot, &leading, leading.rank - 1);
            entry->bits = inputs->bits[slot];
        }
    }
    json_t *metadata = json_pack("{ss}", "op", operations[op].name);
    atomic_file file = {0};
    const bool saved = atomic_open(&file, path, why) &&
                       safetensors_write(file.stream, entries, count, metadata, why) &&
                       atomic_commit(&file, why);
    atomic_discard(&file);
    json_decref(metadata);
    return saved;
}
