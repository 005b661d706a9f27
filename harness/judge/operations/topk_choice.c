#include "harness/judge/operations/topk_choice.h"

#include "harness/judge/arithmetic.h"
#include "harness/judge/terms.h"
#include "reference/topk.h"
#include "vectors/simd.h"

#include <stdlib.h>

typedef struct {
    const contract *claim;
    const batch *row;
    argmax_rules rules;
    bool any_tie;
    uint64_t *x;
    uint32_t *place_of; /* for each column: one more than its place in the index, or 0 */
    uint32_t *right, *places;
} choice;

static choice_verdict check_columns(const choice *made) {
    for (size_t place = 0; place < made->row->k; place++) {
        const int64_t column = topk_column(made->row, place);
        if (column < 0 || (uint64_t)column >= made->row->columns) {
            return (choice_verdict){CHOICE_OUTSIDE, place, made->right[place]};
        }
        if (made->place_of[column] != 0) {
            return (choice_verdict){CHOICE_REPEATED, place, made->right[place]};
        }
        made->place_of[column] = (uint32_t)place + 1;
    }
    return (choice_verdict){0};
}

/* ---- By the logits, which the reference decides ---- */

static argmax_partial entry_at(const choice *made, size_t column) {
    return (argmax_partial){argmax_rank(made->row->kind.format, made->x[column], made->rules),
                            column};
}

static int best_first(const void *left, const void *right, void *context) {
    const choice *made = context;
    const size_t one = (size_t)topk_column(made->row, *(const uint32_t *)left);
    const size_t other = (size_t)topk_column(made->row, *(const uint32_t *)right);
    const size_t best =
        argmax_combine(entry_at(made, one), entry_at(made, other), made->rules.last_tie_wins).index;
    return (best == other) - (best == one);
}

static choice_verdict check_ranks(choice *made) {
    const size_t k = made->row->k;
    for (size_t place = 0; place < k; place++) {
        made->places[place] = (uint32_t)place;
    }
    if (made->claim->is_unordered) {
        qsort_r(made->places, k, sizeof *made->places, best_first, made);
    }
    for (size_t i = 0; i < k; i++) {
        const size_t got = (size_t)topk_column(made->row, made->places[i]), right = made->right[i];
        if (made->any_tie ? entry_at(made, got).rank != entry_at(made, right).rank : got != right) {
            /* Of equals, one that the kernel has given already cannot be the one that it missed. */
            size_t better = i;
            while (made->any_tie && made->place_of[made->right[better]] != 0 &&
                   made->place_of[made->right[better]] <= (made->claim->is_unordered ? k : i) &&
                   better > 0) {
                better--;
            }
            const size_t place = made->places[made->claim->is_unordered ? k - 1 : i];
            return (choice_verdict){CHOICE_OUTRANKED, place, made->right[better]};
        }
    }
    return (choice_verdict){0};
}

/* ---- By computed probabilities, each of which may be anywhere in a range ---- */

typedef struct {
    double *x, *bias, *low, *high, *distance;
    double farthest;
} scores;

static void find_ranges(const scores *each, const choice *made, row_facts *facts) {
    const batch *row = made->row;
    const bool has_bias = batch_has(row, TOPK_BIAS);
    exponentials_find(each->low, each->distance, each->x, row->columns, facts->maximum, false);
    facts->sum = exponentials_total(each->low, row->columns);
    const accuracy_id accuracy = made->claim->accuracy;
    const arithmetic steps =
        arithmetic_of(accuracy > ACCURACY_WIDE ? accuracy : ACCURACY_WIDE, made->claim, 0);
    const error_bound term = arithmetic_term(&steps, facts);
    /* Without a bias, the error of the sum changes no order. 2^-49 is for these doubles. */
    const double sum =
        has_bias ? arithmetic_normalizer(&steps, facts, arithmetic_depth(&steps, facts)) : 0;
    const double common = exp(fmin(term.relative + 2 * steps.division + sum + 0x1p-49, 200));
    const double lost = (term.absolute + steps.exponential_underflow + steps.flushing +
                         steps.reciprocal_underflow * has_bias + 0x1p-1000) *
                        common;
    const double slope = expm1(steps.per_distance * each->farthest) / each->farthest;
    for (size_t i = 0; i < row->columns; i++) {
        const double p = each->low[i] / facts->sum, bias = each->bias[i];
        const double growth = common * (1 + slope * smaller(each->distance[i], each->farthest));
        const double adding = has_bias ? 2 * steps.rounding * (p * growth + fabs(bias)) : 0;
        each->low[i] = p / growth + bias - lost - adding;
        each->high[i] = p * growth + bias + lost + adding;
    }
}

/* Equal inputs give equal scores, and so do those whose probabilities vanish. A kernel may still
 * tell the latter apart by their logits. */
static bool must_precede(const scores *each, const choice *made, size_t one, size_t other) {
    if (each->low[one] > each->high[other]) {
        return true;
    }
    const bool both_vanish = each->distance[one] > each->farthest && each->x[one] > each->x[other];
    return !made->any_tie && made->rules.last_tie_wins == (one > other) &&
           each->bias[one] == each->bias[other] && (each->x[one] == each->x[other] || both_vanish);
}

static choice_verdict check_scores(const scores *each, const choice *made) {
    const batch *row = made->row;
    double least = INFINITY;
    for (size_t place = 0; place < row->k; place++) {
        least = smaller(each->low[topk_column(row, place)], least);
    }
    choice_verdict found = {0};
    for (size_t column = 0; column < row->columns; column++) {
        const size_t own = made->place_of[column];
        size_t ahead = own == 0 ? row->k : made->claim->is_unordered ? 0 : own - 1;
        ahead = each->high[column] < least ? 0 : ahead;
        ahead = found.kind != CHOICE_RIGHT && found.place < ahead ? found.place + 1 : ahead;
        for (size_t place = 0; place < ahead; place++) {
            if (must_precede(each, made, column, (size_t)topk_column(row, place))) {
                const bool is_better = found.kind == CHOICE_RIGHT || place < found.place ||
                                       must_precede(each, made, column, found.better);
                found = is_better ? (choice_verdict){CHOICE_OUTRANKED, place, column} : found;
                break;
            }
        }
    }
    return found;
}

static bool check_order(choice_verdict *verdict, choice *made) {
    const batch *row = made->row;
    const size_t count = row->columns;
    const bool has_bias = batch_has(row, TOPK_BIAS);
    if (!has_bias && !made->claim->selects_probabilities) {
        bool is_open = false;
        for (size_t i = 0; row->kind.convention[CONVENTION_NAN] == NAN_IS_UNSPECIFIED && i < count;
             i++) {
            is_open = is_open || dtype_is_nan(row->kind.format, made->x[i]);
        }
        *verdict = is_open ? *verdict : check_ranks(made);
        return true;
    }
    double *room = calloc(count, 5 * sizeof *room);
    if (room == NULL) {
        return false;
    }
    const scores each = {room,
                         room + count,
                         room + 2 * count,
                         room + 3 * count,
                         room + 4 * count,
                         arithmetic_farthest(&row->kind)};
    array_decode(each.x, batch_array(row, TOPK_X));
    if (has_bias) {
        array_decode(each.bias, batch_array(row, TOPK_BIAS));
    }
    row_facts facts;
    terms_survey(&facts, each.x, count);
    if (!row_is_special(&facts)) { /* otherwise there are no probabilities to choose by */
        find_ranges(&each, made, &facts);
        *verdict = check_scores(&each, made);
    }
    free(room);
    return true;
}

bool topk_check_choice(choice_verdict *verdict, const contract *claim, const batch *row) {
    uint32_t *lists = calloc(row->columns + 2 * row->k, sizeof *lists);
    choice made = {.claim = claim,
                   .row = row,
                   .rules = argmax_rules_of(claim->kind.convention),
                   .any_tie = claim->kind.convention[CONVENTION_TIES] == TIES_TO_ANY,
                   .x = reallocarray(NULL, row->columns, sizeof *made.x),
                   .place_of = lists};
    bool is_checked = lists != NULL && made.x != NULL;
    if (is_checked) {
        made.right = lists + row->columns;
        made.places = made.right + row->k;
        array_to_words(made.x, batch_array(row, TOPK_X));
        (void)reference_topk(made.right, row->k, row->kind.format, made.x, row->columns,
                             made.rules); /* k is at most the columns */
        *verdict = check_columns(&made);
        is_checked = verdict->kind != CHOICE_RIGHT || check_order(verdict, &made);
    }
    free(made.x);
    free(lists);
    return is_checked;
}
