#include "harness/library/problem.h"
#include "vectors/golden.h"

#include <stdlib.h>

/* Solves a piece that starts at row `first`, and hands over the outputs that are wanted. */
static bool solve_piece(batch *piece, answer *const answers[SLOT_COUNT],
                        const rowcert_problem *problem, size_t first, reason *why) {
    for (size_t row = 0; row < piece->rows; row++) {
        const char *error = golden_row(answers, piece, row);
        if (error != NULL) {
            return reason_set(why, "%s", error);
        }
        for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
            size_t width = problem->wanted[slot] == NULL ? 0 : batch_width(piece, slot);
            unsigned bytes = signature_bytes(&piece->kind, slot);
            for (size_t i = 0; i < width; i++) {
                char *to = (char *)problem->wanted[slot] + ((first + row) * width + i) * bytes;
                dtype_pack(to, &answers[slot][i].bits, 1, bytes);
            }
        }
    }
    return true;
}

static bool solve(const rowcert_problem *problem, reason *why) {
    answer *answers[SLOT_COUNT] = {NULL};
    bool solved = true;
    for (slot_id slot = SLOT_FIRST_OUTPUT; solved && slot < SLOT_COUNT; slot++) {
        answers[slot] = calloc(1 + batch_width(&problem->sizes, slot), sizeof(answer));
        solved = answers[slot] != NULL || reason_no_memory(why);
    }
    for (size_t first = 0; solved && first < problem->sizes.rows;) {
        batch piece;
        solved = library_piece(&piece, problem, first, SLOT_FIRST_OUTPUT, why) &&
                 solve_piece(&piece, answers, problem, first, why);
        first += piece.rows;
        batch_free(&piece);
    }
    for (slot_id slot = 0; slot < SLOT_COUNT; slot++) {
        free(answers[slot]);
    }
    return solved;
}

const char *rowcert_problem_want(rowcert_problem *problem, const char *tensor, void *result,
                                 size_t bytes) {
    slot_id slot = SLOT_Y;
    if (!library_find_tensor(&slot, problem, tensor, result, bytes, library_reason())) {
        return library_outcome(false);
    }
    if (slot < SLOT_FIRST_OUTPUT) {
        return library_fail("%s is an input", tensor);
    }
    problem->wanted[slot] = result;
    return NULL;
}

const char *rowcert_reference(const rowcert_problem *problem) {
    reason *why = library_reason();
    library_enter();
    bool solved = library_has_tensors(problem, SLOT_FIRST_OUTPUT, why) && solve(problem, why);
    library_leave();
    return library_outcome(solved);
}
