#include "harness/judge/argmax.h"

#include "harness/judge/truth.h"
#include "reference/argmax.h"

#include <math.h>
#include <stdio.h>

typedef struct {
    format_id format;
    const uint32_t *x;
    size_t count;
    int64_t got;
    bool has_nan;
    row_winners *known;
} argmax_row;

static bool is_tiny(const argmax_row *row, size_t index) {
    return fabs(dtype_decode(row->format, row->x[index])) < F32_LEAST_NORMAL;
}

static const winners *winners_under(argmax_row *row, bool skips_nan, bool flushes) {
    skips_nan = skips_nan && row->has_nan;
    /* Flushing changes the winners only if they are tiny. */
    flushes = flushes && is_tiny(row, winners_under(row, skips_nan, false)->first);
    winners *found = &row->known->under[skips_nan][flushes];
    if (!found->known) {
        argmax_rules rules = {.skips_nan = skips_nan, .flushes_subnormals = flushes};
        found->first = reference_argmax(row->format, row->x, row->count, rules);
        rules.last_tie_wins = true;
        found->last = found->first + reference_argmax(row->format, row->x + found->first,
                                                      row->count - found->first, rules);
        found->known = true;
    }
    return found;
}

static bool is_in_range(const argmax_row *row) {
    return row->got >= 0 && (uint64_t)row->got < row->count;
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
    const argmax_rules rules = {.skips_nan = declared[CONVENTION_NAN] == NAN_IS_SKIPPED,
                                .flushes_subnormals =
                                    declared[CONVENTION_SUBNORMALS] == SUBNORMALS_FLUSH};
    return argmax_rank(row->format, row->x[row->got], rules) ==
           argmax_rank(row->format, row->x[right->first], rules);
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
    const double maximum = dtype_decode(row->format, row->x[plain->first]);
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
                       .slot = SLOT_Y,
                       .column = index,
                       .has_input = true,
                       .input = row->x[index],
                       .expected = (uint32_t)index,
                       .got = (uint32_t)row->got,
                       .error_ulp = NAN,
                       .bound_ulp = NAN,
                       .factor = NAN};
    if (is_in_range(row)) {
        snprintf(wrong->text, sizeof wrong->text,
                 "index %d, which holds %.9g, is given for %zu, which holds %.9g", (int)row->got,
                 dtype_decode(row->format, row->x[row->got]), index,
                 dtype_decode(row->format, row->x[index]));
    } else {
        snprintf(wrong->text, sizeof wrong->text, "index %d is outside a row of %zu columns",
                 (int)row->got, row->count);
    }
}

static void judge_row(judgement *found, const contract *claim, const batch *data,
                      row_winners *known) {
    argmax_row row = {.format = claim->kind.format,
                      .x = data->bits[SLOT_X],
                      .count = data->columns,
                      .got = (int32_t)data->bits[SLOT_Y][0],
                      .known = known};
    row.has_nan = dtype_is_nan(row.format, row.x[winners_under(&row, false, false)->first]);
    const bool right = is_allowed(&row, claim->kind.convention);
    note_special(&found->profile, &row, !right);
    found->figures.elements++;
    found->figures.correctly_rounded += right;
    if (!right && found->failed_rows++ == 0) {
        describe(&found->first_failure, &row, claim->kind.convention);
        found->first_failure.row = found->rows;
        found->strictest = ACCURACY_COUNT;
    }
}

bool judge_argmax(judgement *found, const contract *claim, const batch *data, oracle *truth,
                  reason *why) {
    if (data->columns >= INT32_MAX) {
        return reason_set(why, "argmax is judged on rows of fewer than 2^31-1 columns");
    }
    row_winners *shared = truth != NULL ? oracle_winners(truth) : NULL;
    if (truth != NULL && shared == NULL) {
        return reason_no_memory(why);
    }
    for (size_t i = 0; i < data->rows; i++, found->rows++) {
        const batch row = batch_rows(data, i, 1);
        row_winners own = {0};
        judge_row(found, claim, &row, shared != NULL ? &shared[i] : &own);
    }
    return true;
}
