/* Judges indices. The reference itself is quick enough for every row. */
#include "vectors/operations/argmax.h"
#include "harness/judge/logits.h"
#include "harness/judge/oracle.h"
#include "harness/judge/rules.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The first and the last index that wins under one way of ranking. */
typedef struct {
    bool known;
    size_t first, last;
} winners;

typedef struct {
    winners under[2][2]; /* by skips_nan and flushes_subnormals */
} row_winners;

typedef struct {
    array x;
    uint64_t *words; /* room for x as the reference takes it */
    int64_t got;
    bool has_nan;
    row_winners *known;
} argmax_row;

static bool is_tiny(const argmax_row *row, size_t index) {
    return fabs(array_value(row->x, index)) < flushed_below(row->x.format);
}

static const winners *winners_under(argmax_row *row, bool skips_nan, bool flushes) {
    skips_nan = skips_nan && row->has_nan;
    /* Flushing changes the winners only if they are tiny. */
    flushes = flushes && is_tiny(row, winners_under(row, skips_nan, false)->first);
    winners *found = &row->known->under[skips_nan][flushes];
    if (!found->known) {
        argmax_rules ranking = {.skips_nan = skips_nan, .flushes_subnormals = flushes};
        array_to_words(row->words, row->x);
        found->first = reference_argmax(row->x.format, row->words, row->x.count, ranking);
        ranking.last_tie_wins = true;
        found->last = found->first + reference_argmax(row->x.format, row->words + found->first,
                                                      row->x.count - found->first, ranking);
        found->known = true;
    }
    return found;
}

static bool is_in_range(const argmax_row *row) {
    return row->got >= 0 && (uint64_t)row->got < row->x.count;
}

static const winners *winners_of(argmax_row *row, const int *declared) {
    return winners_under(row, declared[CONVENTION_NAN] == NAN_IS_SKIPPED,
                         declared[CONVENTION_SUBNORMALS] == SUBNORMALS_FLUSH);
}

static bool is_allowed(argmax_row *row, const int *declared) {
    if (!is_in_range(row) || (row->has_nan && declared[CONVENTION_NAN] == NAN_IS_UNSPECIFIED)) {
        return is_in_range(row);
    }
    const winners *right = winners_of(row, declared);
    if (declared[CONVENTION_TIES] != TIES_TO_ANY) {
        const bool last = declared[CONVENTION_TIES] == TIES_TO_LAST;
        return (size_t)row->got == (last ? right->last : right->first);
    }
    const argmax_rules ranking = argmax_rules_of(declared);
    return argmax_rank(row->x.format, array_bits(row->x, row->got), ranking) ==
           argmax_rank(row->x.format, array_bits(row->x, right->first), ranking);
}

/* Tries each value of one convention, on a row that only this convention bears on. */
static void note_convention(profile *seen, argmax_row *row, convention_id rule) {
    int declared[CONVENTION_COUNT] = {[CONVENTION_TIES] = TIES_TO_ANY};
    for (int value = 0; conventions[rule].values[value] != NULL; value++) {
        declared[rule] = value;
        profile_note(seen, rule, value, is_allowed(row, declared));
    }
}

static void note_special(profile *seen, argmax_row *row, bool wrong) {
    const winners *plain = winners_under(row, false, false);
    const double maximum = array_value(row->x, plain->first);
    const winners *flushed = winners_under(row, false, true);
    if (row->has_nan) {
        note_convention(seen, row, CONVENTION_NAN);
    } else if (flushed->first != plain->first || flushed->last != plain->last) {
        const int usual[CONVENTION_COUNT] = {[CONVENTION_TIES] = TIES_TO_ANY};
        /* A right index may also be a lucky pick among flushed ties, unless it lies between them.
         */
        if (!is_allowed(row, usual) ||
            (flushed->first < plain->first && plain->last < flushed->last)) {
            const bool kept = is_allowed(row, usual);
            profile_note(seen, CONVENTION_SUBNORMALS, SUBNORMALS_EITHER, kept);
            profile_note(seen, CONVENTION_SUBNORMALS, SUBNORMALS_KEEP, kept);
            profile_note(seen, CONVENTION_SUBNORMALS, SUBNORMALS_FLUSH,
                         !kept && is_in_range(row) && is_tiny(row, (size_t)row->got));
        }
    } else if (plain->first != plain->last) {
        note_convention(seen, row, CONVENTION_TIES);
    }
    if (isfinite(maximum) && plain->first == plain->last) {
        return;
    }
    special_id kind = maximum < 0 ? SPECIAL_MASKED_ROW : SPECIAL_PLUS_INFINITY;
    if (!isinf(maximum)) {
        kind = row->has_nan ? SPECIAL_NAN : SPECIAL_TIE;
    }
    outcome_id outcome = is_in_range(row) ? OUTCOME_OTHER_INDEX : OUTCOME_INDEX_OUT_OF_RANGE;
    if ((size_t)row->got == plain->first || (size_t)row->got == plain->last) {
        outcome = (size_t)row->got == plain->first ? OUTCOME_FIRST_INDEX : OUTCOME_LAST_INDEX;
    }
    profile_count_special(seen, kind, outcome, wrong);
}

static void describe(failure *wrong, argmax_row *row, const int *declared) {
    const winners *right = winners_of(row, declared);
    const size_t index = declared[CONVENTION_TIES] == TIES_TO_LAST ? right->last : right->first;
    *wrong = (failure){.kind = FAILURE_INDEX,
                       .has_values = true,
                       .tensor = ARGMAX_Y,
                       .column = index,
                       .has_input = true,
                       .input = array_bits(row->x, index),
                       .expected = index,
                       .got = (uint64_t)row->got,
                       .error_ulp = NAN,
                       .bound_ulp = NAN,
                       .factor = NAN};
    if (is_in_range(row)) {
        snprintf(wrong->text, sizeof wrong->text,
                 "index %" PRId64 ", which holds %.*g, is given for %zu, which holds %.*g",
                 row->got, dtype_digits(row->x.format), array_value(row->x, row->got), index,
                 dtype_digits(row->x.format), array_value(row->x, index));
    } else {
        snprintf(wrong->text, sizeof wrong->text, "index %" PRId64 " is outside a row of width %zu",
                 row->got, row->x.count);
    }
}

static void judge_row(judgement *found, argmax_row row, const int *declared) {
    row.has_nan = isnan(array_value(row.x, winners_under(&row, false, false)->first));
    const bool right = is_allowed(&row, declared);
    note_special(&found->profile, &row, !right);
    found->figures.elements++;
    found->figures.correctly_rounded += right;
    if (!right && found->failed_rows++ == 0) {
        describe(&found->first_failure, &row, declared);
        found->first_failure.row = found->rows;
        found->strictest = ACCURACY_COUNT;
    }
}

static bool judge(judgement *found, const contract *claim, const batch *data, oracle *truth,
                  reason *why) {
    found->is_by_reference = true;
    const array x = batch_array(data, ARGMAX_X), y = batch_array(data, ARGMAX_Y);
    row_winners *shared = truth != NULL ? oracle_notes(truth, sizeof *shared) : NULL;
    uint64_t *words = reallocarray(NULL, data->columns + 1, sizeof *words);
    const bool ready = words != NULL && (truth == NULL || shared != NULL);
    for (size_t i = 0; ready && i < data->rows; i++, found->rows++) {
        row_winners own = {0};
        judge_row(found,
                  (argmax_row){.x = array_slice(x, i * data->columns, data->columns),
                               .words = words,
                               .got = dtype_integer(y.format, array_bits(y, i)),
                               .known = shared != NULL ? &shared[i] : &own},
                  claim->kind.convention);
    }
    free(words);
    return ready || reason_no_memory(why);
}

static const char *explain(const batch *row) {
    const int *declared = row->kind.convention;
    static const char *const nan_rules[] = {
        [NAN_IS_MAXIMUM] =
            "Under nan wins (PyTorch, NumPy, JAX) a NaN beats every number; NaNs tie.",
        [NAN_IS_SKIPPED] =
            "Under nan skipped a NaN loses even to -inf, and a row of NaNs is a tie.",
        [NAN_IS_UNSPECIFIED] =
            "Under nan unspecified, any index in the row will do when it has a NaN."};
    static const char *const tie_rules[] = {
        [TIES_TO_FIRST] = "The largest value wins, and of equals the first. -0 equals +0.",
        [TIES_TO_LAST] = "The largest value wins, and of equals the last. -0 equals +0.",
        [TIES_TO_ANY] = "The largest value wins, and of equals any will do. -0 equals +0."};
    return logits_survey(row).has_nan ? nan_rules[declared[CONVENTION_NAN]]
                                      : tie_rules[declared[CONVENTION_TIES]];
}

const rules argmax_judging = {.judge = judge, .explain = explain};
