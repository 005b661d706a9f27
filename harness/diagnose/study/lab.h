/* What the parts of a study share: one failing input, launches of others, and the notes. */
#pragma once

#include "harness/diagnose/causes.h"
#include "harness/diagnose/experiment.h"
#include "harness/judge/chunk.h"
#include "harness/run/trial.h"

/* In values, for each part of a study. */
static const double BUDGET = 16e6;

typedef enum { UNTRIED, PASSES, FAILS } outcome;

/* For each cause, the number of fresh failures that it explains best, explains, or at least might.
 */
typedef struct {
    int failures, leads[CAUSE_COUNT], fits[CAUSE_COUNT], allows[CAUSE_COUNT];
    char *explanations[CAUSE_COUNT]; /* of the first that it leads; owned */
    unsigned cured, uncured;         /* remedies after which it passed, and failed */
    bool needs_special, is_common;   /* NaN or an infinity; noise fails too */
    /* Facts about its values. They would be accidents of the input if a column were to blame. */
    char hints[4][120];
} tally;

static inline outcome tally_note(tally *fresh, remedy tried, outcome result) {
    fresh->cured |= result == PASSES ? tried : 0;
    fresh->uncured |= result == FAILS ? tried : 0;
    return result;
}

typedef struct lab {
    experiments setup;
    const problem *base;
    const case_spec *spec; /* that it came from, or NULL */
    cause_id own;          /* that the case itself was given */
    trial_result failed;   /* of the base */
    batch row;             /* a view of the row that failed, with its outputs if it has any */
    double budget;         /* in values, for the part that is at work */
    cause_id measured;     /* a cause that a probe has shown, and the fact that says so */
    char measurement[200];
    bool is_refuted[CAUSE_COUNT]; /* by a probe */
    bool has_gross_error;         /* in some columns or in a formula, which no rounding explains */
    bool follows_other_rows;
    bool is_fitful; /* the base passes now and then */
    json_t *record;
    bool is_short_of_memory;
} lab;

/* Adds a sentence to a list of the record: "computes" or "holds". */
void lab_note(lab *on, const char *list, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Notes under "computes" what a probe has shown. `cause` may be unknown. */
void lab_measure(lab *on, cause_id cause, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Notes how a value of x stands to the softcap, if there is one. */
void lab_note_cap(lab *on, double x);

/* Notes under "computes" what holds for fresh rows throughout. */
#define lab_state_formula(on, ...)                                                                 \
    (lab_put(on, "has_formula", json_true()), lab_note(on, "computes", __VA_ARGS__))

static inline bool lab_blames_columns(const lab *on) {
    return json_object_get(on->record, "run") != NULL;
}

/* Whether another failure may be of the same fault as the base. */
static inline bool lab_shares_cause(const lab *on, const diagnosis *other) {
    const cause_id cause = cause_find(other->cause);
    return cause == on->own || (on->own == CAUSE_UNKNOWN && causes[cause].kind != LENIENT);
}

/* Takes over `value`. */
void lab_put(lab *on, const char *key, json_t *value);

/* A copy of `from` that owns its inputs, cut or repeated to `size` along `axis`. It has no rows if
 * memory is short, or the budget is spent. */
problem lab_resized(lab *on, const problem *from, axis_id axis, size_t size);

static inline problem lab_copy(lab *on) {
    return lab_resized(on, on->base, AXIS_ROWS, on->base->data.rows);
}

/* Whether the kernel claims the base with so many columns, or parts. */
bool lab_serves(const lab *on, size_t width);

/* The step between the sizes that the kernel serves along an axis. */
static inline size_t lab_unit(const lab *on, axis_id axis) {
    return axis == AXIS_COLUMNS ? on->base->claim.columns.multiple : 1;
}

/* Makes the inputs that follow from others fit those again. */
static inline void lab_derive(const batch *data) {
    if (data->kind.op->derive != NULL) {
        data->kind.op->derive(data);
    }
}

/* What a launch takes from the budget. */
double lab_cost(const batch *data, uint64_t rows);

/* Takes over `next`. It is UNTRIED if it is not claimed, or the budget is spent. `found`, unless it
 * is NULL, gets the cause of a failure. */
outcome lab_try(lab *on, problem next, diagnosis *found);

/* How many of so many launches of the base fail. The first that does is kept in `failed`. */
int lab_count_failures(lab *on, int launches);

/* Launches one row in the manner of the base. It has no outputs if the budget is spent. If the base
 * has more rows, those are copies of `neighbour`. */
observation lab_observe_beside(lab *on, const batch *row, const batch *neighbour);

static inline observation lab_observe(lab *on, const batch *row) {
    return lab_observe_beside(on, row, row);
}

/* The last query of a row of attention that fails, or SIZE_MAX. */
size_t lab_last_wrong_query(const lab *on, const batch *row);

/* What each element of an output may be the rounding of; free() it. NULL if that is not known. */
span *lab_allowed(lab *on, const contract *claim, const batch *row, tensor_id output);
bool lab_is_wrong(array got, size_t i, span allowed);

/* Narrows the gap between a whole number that passes and one that fails. True once they meet. */
bool lab_bisect(lab *on, int64_t *passing, int64_t *failing,
                outcome (*try_at)(lab *on, int64_t at, void *context), void *context);

/* The input that holds a value for each term of the sum: the logits, or where the result is linear
 * in it, dy or v. */
tensor_id lab_carrier(const batch *data);

static inline bool lab_carries_logits(const batch *data) {
    return lab_carrier(data) == data->kind.op->logits;
}

typedef struct {
    char text[96];
} lab_words;

/* As in "33,024", and "column 3" or "columns 3 to 7". */
lab_words lab_number(uint64_t number);
lab_words lab_places(const char *noun, size_t first, size_t last);

/* Experiments mean nothing unless a failure follows from its input alone. The first is true if an
 * earlier call is to blame. The last is for a base that brings its own earlier calls. */
bool history_measure(lab *on);
bool history_is_repeatable(lab *on, const failure *wrong);
bool history_fails_alike(lab *on);

/* The parts, in the order in which they work. */
void outputs_describe(lab *on);
void variations_try(lab *on, tally *fresh);
void extent_measure(lab *on, tally *fresh);
void company_measure(lab *on, tally *fresh);
void weights_measure(lab *on);
void indices_measure(lab *on);
void magnitudes_measure(lab *on, const tally *fresh);
void hidden_measure(lab *on, const tally *fresh);
void readings_measure(lab *on);
bool logit_measure(lab *on); /* this and the next are true if they find a formula */
bool formula_measure(lab *on);
void level_measure(lab *on);
void pairs_measure(lab *on);
void curve_measure(lab *on);
void parts_measure(lab *on);

/* `has_advice` says that the case passes under the declaration that the cause advises. */
bool confirm_cure(const lab *on, const tally *fresh, cause_id cause, bool has_advice);
cause_id confirm_best(const lab *on, const tally *fresh, const diagnosis *found, bool has_advice);
