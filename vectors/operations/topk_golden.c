/* Hands a row of topk to the reference: its choice, and then the weights of what is chosen. */
#include "reference/rounding.h"
#include "reference/softmax.h"
#include "reference/topk.h"
#include "vectors/golden.h"
#include "vectors/operations/topk.h"

#include <stdlib.h>

typedef struct {
    const batch *row;
    argmax_rules rules;
    logits entries;
    distinct x;
    size_t top;
    uint32_t *chosen;
} question;

/* Two intervals at one precision, which serve every comparison. */
typedef struct {
    interval peak, sum;
    int32_t precision;
    bool is_unclear;
} scoring;

/* Where only the logits differ, or only the biases, no arithmetic is needed. */
static bool precedes(scoring *by, const question *own, size_t one, size_t other) {
    const array x = batch_array(own->row, TOPK_X), bias = batch_array(own->row, TOPK_BIAS);
    const double lead = array_value(x, one), lift = array_value(bias, one);
    const double other_lead = array_value(x, other), other_lift = array_value(bias, other);
    score_order order = lead > other_lead || lift > other_lift   ? SCORE_ABOVE
                        : lead < other_lead || lift < other_lift ? SCORE_BELOW
                                                                 : SCORE_EQUAL;
    if (order == SCORE_ABOVE && (lead < other_lead || lift < other_lift)) {
        order =
            topk_compare(own->entries, own->top, (biased_entry){own->x.which[one], dyadic_of(lift)},
                         (biased_entry){own->x.which[other], dyadic_of(other_lift)}, &by->peak,
                         &by->sum, by->precision);
    }
    by->is_unclear |= order == SCORE_UNCLEAR;
    return order == SCORE_EQUAL ? own->rules.last_tie_wins == (one > other) : order == SCORE_ABOVE;
}

/* Each column in turn is put in its place among the best so far. */
static bool choose_with_bias(const question *own) {
    const size_t k = own->row->k;
    scoring by = {.is_unclear = true};
    for (by.precision = PRECISION_FIRST; by.is_unclear && by.precision <= PRECISION_CAP;
         by.precision *= 2) {
        by.is_unclear = false;
        stage_init(&by.peak, by.precision, own->entries.stage, own->entries.entries[own->top]);
        logits_init_sum(&by.sum, by.precision, own->entries, own->top, &by.peak);
        for (size_t column = 0; !by.is_unclear && column < own->row->columns; column++) {
            size_t place = column < k ? column : k;
            for (; place > 0 && precedes(&by, own, column, own->chosen[place - 1]); place--) {
                own->chosen[place] = own->chosen[place - 1];
            }
            own->chosen[place] = (uint32_t)column;
        }
        interval_clear(&by.sum);
        interval_clear(&by.peak);
    }
    return !by.is_unclear;
}

/* A row without probabilities is chosen from by its logits. */
static bool choose(const question *own, const golden_question *asked) {
    const batch *row = own->row;
    if (row->is_selected) {
        for (size_t i = 0; i < row->k; i++) {
            own->chosen[i] = (uint32_t)topk_column(row, i);
        }
        return true;
    }
    if (batch_has(row, TOPK_BIAS) && own->top < own->entries.length &&
        !logits_contain(own->entries, KIND_NAN) &&
        !logits_contain(own->entries, KIND_PLUS_INFINITY)) {
        return choose_with_bias(own);
    }
    return reference_topk(own->chosen, row->k, row->kind.format, asked->words[TOPK_X], row->columns,
                          own->rules) == row->k;
}

static bool copy_logits(const question *own, const golden_question *asked) {
    const format_id from = own->row->kind.format, to = golden_format(asked, TOPK_WEIGHT).format;
    bool is_settled = true;
    for (size_t i = 0; i < own->row->k; i++) {
        const uint64_t bits = asked->words[TOPK_X][own->chosen[i]];
        answer *weight = &asked->answers[TOPK_WEIGHT][i];
        if (encoding_classify(from, bits) == KIND_FINITE) {
            is_settled &= rounding_exact(weight, to, encoding_decode(from, bits));
        } else {
            rounding_special(weight, to, encoding_classify(from, bits));
        }
    }
    return is_settled;
}

/* The softmax of the whole row, or of the chosen entries alone. */
static const char *find_probabilities(const question *own, const golden_question *asked) {
    const size_t k = own->row->k;
    const bool is_whole = own->row->kind.weights == WEIGHTS_SOFTMAX;
    logit_entry *few = calloc(k + 1, sizeof *few);
    const logits row = is_whole ? own->entries : (logits){own->entries.stage, few, k};
    answer *each = calloc(row.length + 1, sizeof *each);
    const char *error = few != NULL && each != NULL ? NULL : GOLDEN_NO_MEMORY;
    for (size_t i = 0; error == NULL && i < k; i++) {
        few[i] = entries_make(asked->words[TOPK_X][own->chosen[i]], 0, ENTRY_SHOWN, 1);
    }
    if (error == NULL) {
        error = golden_outcome(reference_softmax(each, golden_format(asked, TOPK_WEIGHT), row,
                                                 is_whole ? own->top : logits_top(row),
                                                 golden_masks_to_zero(asked), false));
    }
    for (size_t i = 0; error == NULL && i < k; i++) {
        asked->answers[TOPK_WEIGHT][i] = each[is_whole ? own->x.which[own->chosen[i]] : i];
    }
    free(each);
    free(few);
    return error;
}

static const char *answer_row(question *own, const golden_question *asked) {
    const batch *row = own->row;
    if (row->kind.weights == WEIGHTS_SOFTMAX || (batch_has(row, TOPK_BIAS) && !row->is_selected)) {
        own->top = logits_top(own->entries);
    }
    if (!choose(own, asked)) {
        return golden_outcome(false);
    }
    for (size_t i = 0; !row->is_selected && i < row->k; i++) {
        asked->answers[TOPK_INDEX][i] = golden_index(own->chosen[i]);
    }
    return row->kind.weights == WEIGHTS_LOGITS ? golden_outcome(copy_logits(own, asked))
                                               : find_probabilities(own, asked);
}

const char *topk_golden(const golden_question *asked) {
    const batch *row = &asked->row;
    question own = {.row = row,
                    .rules = argmax_rules_of(row->kind.convention),
                    .chosen = calloc(row->k + 1, sizeof *own.chosen)};
    /* A row without the logit stage leaves its words as they are. */
    const bool is_ready =
        entries_find(&own.entries, &own.x, row, asked->words[TOPK_X]) && own.chosen != NULL;
    const char *error = is_ready ? answer_row(&own, asked) : GOLDEN_NO_MEMORY;
    free(own.chosen);
    free((void *)own.entries.entries);
    distinct_free(&own.x);
    return error;
}
