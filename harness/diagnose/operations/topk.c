#include "harness/base/text.h"
#include "harness/diagnose/experiment.h"
#include "harness/diagnose/hypotheses.h"
#include "harness/diagnose/study/fresh.h"
#include "harness/judge/logits.h"
#include "harness/judge/operations/topk_choice.h"
#include "vectors/recipes/number.h"

static const launch_style PLAIN = {.poison = POISON_LARGE};

static bool chooses_rightly(const contract *claim, batch row) {
    choice_verdict verdict;
    row.kind = claim->kind;
    return topk_check_choice(&verdict, claim, &row) && verdict.kind == CHOICE_RIGHT;
}

/* ---- The choice ---- */

static void consider_declarations(ranking *list, const contract *claim, const batch *row,
                                  choice_verdict verdict) {
    static const struct {
        const char *option, *value;
        cause_id cause;
        const char *words;
    } others[] = {
        {"ties", "first", CAUSE_TIE_RULE, "Ties go to the first index"},
        {"ties", "last", CAUSE_TIE_RULE, "Ties go to the last index"},
        {"ties", "any", CAUSE_TIES_BY_REDUCTION, "The order of the reduction decides ties"},
        {"order", "any", CAUSE_UNSORTED, "The right entries are chosen, and not sorted"},
        {"nan", "skipped", CAUSE_ARGMAX_NAN, "NaN is stepped over"},
        {"nan", "wins", CAUSE_ARGMAX_NAN, "NaN wins"},
        {"subnormals", "flush", CAUSE_SUBNORMALS, "Subnormals are compared as zero"}};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        contract other = *claim;
        reason unasked;
        if (contract_set(&other, others[i].option, others[i].value, &unasked) &&
            chooses_rightly(&other, *row)) {
            ranking_add(list, others[i].cause, FITS, "%s." ADVISING "%s=%s", others[i].words,
                        others[i].option, others[i].value);
        }
    }
    contract unbiased = *claim;
    unbiased.kind.declared = 0;
    unbiased.selects_probabilities = true;
    if (batch_has(row, TOPK_BIAS) && chooses_rightly(&unbiased, *row)) {
        /* Biases that are nearly equal may as well have been rounded. */
        const double own = batch_value(row, TOPK_BIAS, (size_t)topk_column(row, verdict.place)),
                     better = batch_value(row, TOPK_BIAS, verdict.better);
        ranking_add(list, CAUSE_TERM_IGNORED, fits_if(fabs(better - own) > 0x1p-7 * fabs(better)),
                    "The choice is that without the bias.");
    }
}

/* Whether the kernel still prefers `given` once the two are `gap` neighbours apart at 1024, where
 * their probabilities differ and do not underflow. Its other choices are put beside them, and the
 * rest at 0. */
static bool still_prefers(experiments *setup, const batch *row, choice_verdict verdict,
                          int64_t gap) {
    batch moved = batch_sizes(row);
    const size_t given = (size_t)topk_column(row, verdict.place);
    bool prefers = false;
    if (batch_allocate_inputs(&moved)) {
        const array x = batch_array(&moved, TOPK_X);
        const uint64_t level = dtype_encode(x.format, 1024);
        for (size_t slot = 0; slot < row->k; slot++) {
            array_set(x, (size_t)topk_column(row, slot), slot < verdict.place ? 1088 : 992);
        }
        array_set_bits(x, given, level);
        array_set_bits(x, verdict.better,
                       gap > 0 ? number_step(x.format, level, gap) : dtype_encode(x.format, 1056));
        observation seen = experiment_run_alone(setup, &moved, 0, PLAIN);
        choice_verdict again;
        prefers = seen.has_outputs && topk_check_choice(&again, setup->claim, &seen.row) &&
                  again.kind == CHOICE_OUTRANKED && again.better == verdict.better &&
                  batch_value(&seen.row, TOPK_X, (size_t)topk_column(&seen.row, again.place)) !=
                      array_value(x, verdict.better);
        batch_free(&seen.row);
    }
    batch_free(&moved);
    return prefers;
}

static void consider_keys(ranking *list, const contract *claim, const batch *row,
                          choice_verdict verdict, experiments *setup) {
    const array x = batch_array(row, TOPK_X);
    const size_t given = (size_t)topk_column(row, verdict.place);
    const double low = array_value(x, given), high = array_value(x, verdict.better);
    bool is_chosen = false;
    for (size_t slot = 0; slot < row->k; slot++) {
        is_chosen |= topk_column(row, slot) == (int64_t)verdict.better;
    }
    if (setup != NULL && !is_chosen && still_prefers(setup, row, verdict, 0)) {
        ranking_add(list, CAUSE_DROPPED, CONFIRMED,
                    "Column %zu of %zu is passed over, also where it is far above the entry in its "
                    "place.",
                    verdict.better, row->columns);
        return;
    }
    if (!(low < high) || batch_has(row, TOPK_BIAS)) {
        ranking_keep(list, CAUSE_DROPPED);
        ranking_keep(list, CAUSE_SELECTS_PROBABILITIES);
        ranking_add(list, CAUSE_ARGMAX_NAN,
                    isnan(low + high) && !isinf(low) ? LAST_RESORT : RULED_OUT,
                    "A NaN is ranked neither above every number nor below them.");
        return;
    }
    const bool is_close =
        high - low <= 0x1p-7 * fmax(fabs(low), DBL_MIN) + 0x1p-140 && isfinite(low);
    contract other = *claim;
    other.selects_probabilities = true;
    const bool is_by_probability = chooses_rightly(&other, *row);
    const bool loses_bits = setup != NULL ? still_prefers(setup, row, verdict, 1) : is_close;
    if (is_close && loses_bits) {
        ranking_add(list, CAUSE_COMPARES_ROUNDED, fits_if(setup != NULL || !is_by_probability),
                    "Values that differ in their low bits alone are taken for equal: a key has "
                    "fewer bits than the logit, or shares them with the index.");
    }
    if (is_by_probability) {
        ranking_add(
            list, CAUSE_SELECTS_PROBABILITIES, fits_if(!(is_close && loses_bits)),
            "Logits whose probabilities are equal or underflow are taken for equal." ADVISING
            "selects=probabilities");
    }
}

/* ---- The weights ---- */

/* Whether each weight is the probability plus the bias, as it stands or over their sum. */
static bool has_bias_in_weights(const batch *row) {
    const double maximum = logits_survey(row).maximum;
    double sum = 0, chosen = 0;
    for (size_t i = 0; i < row->columns; i++) {
        sum += exp(batch_value(row, TOPK_X, i) - maximum);
    }
    for (size_t slot = 0; slot < row->k; slot++) {
        const size_t column = (size_t)topk_column(row, slot);
        chosen += exp(batch_value(row, TOPK_X, column) - maximum) / sum +
                  batch_value(row, TOPK_BIAS, column);
    }
    const double divisor = row->kind.weights == WEIGHTS_RENORMALIZED ? chosen : 1;
    bool fits = true;
    for (size_t slot = 0; slot < row->k; slot++) {
        const size_t column = (size_t)topk_column(row, slot);
        const double p = exp(batch_value(row, TOPK_X, column) - maximum) / sum;
        const double bias = batch_value(row, TOPK_BIAS, column);
        const double error = fabs(batch_value(row, TOPK_WEIGHT, slot) * divisor - (p + bias));
        fits &= error <= 0x1p-12 * (p + fabs(bias)) + FLT_MIN;
    }
    return fits;
}

static void consider_weights(ranking *list, const contract *claim, const batch *row,
                             const failure *wrong) {
    static const char *const words[] = {
        [WEIGHTS_SOFTMAX] = "probabilities over the whole row." ADVISING "weights=softmax",
        [WEIGHTS_RENORMALIZED] =
            "normalized over the chosen entries." ADVISING "weights=renormalized",
        [WEIGHTS_LOGITS] = "the logits." ADVISING "weights=logits"};
    contract other = *claim;
    for (other.kind.weights = 0; other.kind.weights <= WEIGHTS_LOGITS; other.kind.weights++) {
        if (other.kind.weights != claim->kind.weights && judge_passes(&other, row, NULL)) {
            ranking_add(list, CAUSE_WEIGHTS_RULE, FITS, "The weights are %s",
                        words[other.kind.weights]);
        }
    }
    if (batch_has(row, TOPK_BIAS) && has_bias_in_weights(row)) {
        ranking_add(list, CAUSE_BIAS_IN_WEIGHTS, FITS,
                    "Each weight still holds the bias, which is meant for choosing alone.");
    }
    try_looser_claims(list, claim, row, wrong);
    ranking_keep(list, CAUSE_WEIGHTS_RULE);
}

/* These beat any value that a search would start from. */
static size_t count_positive(const batch *row) {
    size_t count = 0;
    for (size_t i = 0; i < row->columns; i++) {
        count += batch_value(row, TOPK_X, i) > 0;
    }
    return count;
}

static bool diagnose(ranking *list, const contract *claim, const batch *row, const failure *wrong,
                     experiments *setup) {
    choice_verdict verdict;
    if (!topk_check_choice(&verdict, claim, row)) {
        return false;
    }
    const long long given = topk_column(row, verdict.place);
    if (verdict.kind == CHOICE_RIGHT) {
        consider_weights(list, claim, row, wrong);
    } else if (verdict.kind == CHOICE_OUTRANKED) {
        consider_declarations(list, claim, row, verdict);
        consider_keys(list, claim, row, verdict, setup);
    } else if (verdict.kind == CHOICE_REPEATED) {
        ranking_add(list, CAUSE_REPEATED_INDEX, FITS,
                    "Column %lld is chosen twice, as when a chosen entry is overwritten with a "
                    "value that the rest of the row does not beat.",
                    given);
    } else if (index_may_be_padding(given, row->columns)) {
        ranking_add(list, CAUSE_PADDING_INDEX, FITS,
                    "Index %lld is past the %zu columns: padding takes part in the choice.", given,
                    row->columns);
    } else if (count_positive(row) <= verdict.place) {
        ranking_add(list, CAUSE_ARGMAX_START, LAST_RESORT,
                    "Index %lld is no column: a search keeps the index that it starts from when "
                    "nothing beats its first value.",
                    given);
    }
    return true;
}

/* ---- The study ---- */

static void list_quantities(quantities *list, const failed_row *seen, tensor_id output, size_t i) {
    (void)output;
    const double lse = seen->whole.max + log(seen->whole.sum), *bias = seen->value[TOPK_BIAS];
    const size_t own = (size_t)topk_column(seen->row, i);
    double of_x = 0, of_p = 0, of_exponentials = 0, of_biased = 0, with_bias = 0;
    for (size_t slot = 0; slot < seen->row->k; slot++) {
        const size_t column = (size_t)topk_column(seen->row, slot);
        const double p = exp(seen->x[column] - lse);
        of_x += seen->x[column], of_p += p, of_exponentials += exp(p);
        of_biased += bias != NULL ? p + bias[column] : NAN;
    }
    const double p = exp(seen->x[own] - lse);
    quantities_add(list, "the chosen logit", seen->x[own]);
    quantities_add(list, "the probability", p);
    quantities_add(list, "ln(probability)", seen->x[own] - lse);
    quantities_add(list, "e^probability", exp(p));
    quantities_add(list, "sigmoid(logit)", 1 / (1 + exp(-seen->x[own])));
    quantities_add(list, "1/(sum of the chosen logits)", 1 / of_x);
    quantities_add(list, "1/(sum of the chosen probabilities)", 1 / of_p);
    quantities_add(list, "1/(sum of the chosen e^probability)", 1 / of_exponentials);
    if (bias != NULL) {
        for (size_t j = 0; j < seen->count; j++) {
            with_bias += exp(seen->x[j] + bias[j] - lse);
        }
        quantities_add(list, "bias", bias[own]);
        quantities_add(list, "softmax(x + bias)", p * exp(bias[own]) / with_bias);
        quantities_add(list, "1/(sum of the chosen probabilities and biases)", 1 / of_biased);
    }
}

/* Gives a row of noise the right indices. */
static void choose_rightly(const batch *row, const failed_row *seen) {
    const double lse = seen->whole.max + log(seen->whole.sum), *bias = seen->value[TOPK_BIAS];
    const bool to_last = row->kind.convention[CONVENTION_TIES] == TIES_TO_LAST;
    double *scores = seen->x;
    for (size_t j = 0; bias != NULL && j < row->columns; j++) {
        scores[j] = exp(scores[j] - lse) + bias[j];
    }
    for (size_t slot = 0; slot < row->k; slot++) {
        size_t best = 0;
        for (size_t j = 1; j < row->columns; j++) {
            best = scores[j] > scores[best] || (to_last && scores[j] == scores[best]) ? j : best;
        }
        array_set_bits(batch_array(row, TOPK_INDEX), slot, best);
        scores[best] = -INFINITY;
    }
}

static void list_choices(char *text, size_t size, const batch *row, size_t first) {
    enum { MOST_TOLD = 4 };
    for (size_t slot = first; slot < row->k && slot < first + MOST_TOLD; slot++) {
        const int64_t column = topk_column(row, slot);
        text_append(text, size, "%s%lld", slot > first ? ", " : "", (long long)column);
        if ((uint64_t)column < row->columns) {
            text_append(text, size, " (%.3g)", batch_value(row, TOPK_X, (size_t)column));
        }
    }
}

/* It puts the row's indices right. */
static void tell_choice(lab *on, const batch *row, size_t first) {
    char given[160] = "", right[160] = "";
    failed_row seen;
    if (failed_row_read(&seen, &topk_faults, on->setup.claim, row, NULL)) {
        list_choices(given, sizeof given, row, first);
        choose_rightly(row, &seen);
        list_choices(right, sizeof right, row, first);
        lab_note(on, "computes",
                 "On %s columns of noise, the indices and their values from place %zu on are %s, "
                 "in place of %s.%s",
                 lab_number(row->columns).text, first, given, right,
                 judge_passes(on->setup.claim, row, NULL)
                     ? " The weights are those of the right entries."
                     : "");
    } else {
        on->is_short_of_memory = true;
    }
    failed_row_free(&seen);
}

static void measure_choice(lab *on) {
    enum { EACH = 3 };
    bool is_told = false;
    for (size_t i = 0; !is_told && i < (size_t)EACH * NEARBY; i++) {
        observation seen = fresh_observe(on, (freshness)(i / EACH), i, NULL);
        choice_verdict verdict;
        is_told = seen.has_outputs && topk_check_choice(&verdict, on->setup.claim, &seen.row) &&
                  verdict.kind != CHOICE_RIGHT;
        if (is_told) {
            tell_choice(on, &seen.row, verdict.place);
        }
        batch_free(&seen.row);
    }
}

/* Whether it sorts entries whose probabilities underflow. */
static bool sorts_far_below(lab *on) {
    batch row;
    bool sorts = false;
    if (fresh_draw(&row, on, PLAIN_NOISE, 0) && row.k > 1 && !batch_has(&row, TOPK_BIAS)) {
        const array x = batch_array(&row, TOPK_X);
        array_set(x, 0, 1024);
        sorts = observation_passes(lab_observe(on, &row));
    }
    batch_free(&row);
    return sorts;
}

static void measure(lab *on) {
    double sum = 0;
    for (size_t slot = 0; slot < on->row.k; slot++) {
        sum += batch_value(&on->row, TOPK_WEIGHT, slot);
    }
    if (on->failed.found.first_failure.kind == FAILURE_INDEX) {
        measure_choice(on);
        on->is_refuted[CAUSE_SELECTS_PROBABILITIES] = sorts_far_below(on);
    } else if (isfinite(sum) && on->row.k > 1 && on->row.kind.weights != WEIGHTS_LOGITS) {
        lab_note(on, "holds", "The %zu weights of that row sum to %.*g.", on->row.k,
                 fabs(sum - 1) < 1e-4 ? 7 : 5, sum);
    }
    weights_measure(on);
}

const fault_model topk_faults = {
    .diagnose = diagnose, .measure = measure, .list_quantities = list_quantities};
