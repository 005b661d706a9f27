#include "harness/diagnose/study/study.h"

#include "harness/base/fields.h"
#include "harness/base/page.h"
#include "harness/diagnose/advice.h"
#include "harness/diagnose/describe.h"
#include "harness/diagnose/hypotheses.h"
#include "harness/diagnose/study/fresh.h"
#include "vectors/suite.h"

#include <stdlib.h>

/* ---- Advice ---- */

typedef struct {
    const device_kernel *subject;
    const problem *posed;
    const case_spec *spec;
} launched_case;

static bool launch_again(judgement *judged, diagnosis *found, const contract *claim,
                         void *context) {
    const launched_case *from = context;
    problem posed = *from->posed;
    posed.claim = *claim;
    posed.data.kind = claim->kind;
    const bool is_new =
        from->spec != NULL && (posed.data.tensors[LEADING_INPUT] == NULL ||
                               !signature_asks_the_same(&claim->kind, &from->posed->claim.kind));
    posed.data = is_new ? batch_sizes(&posed.data) : posed.data;
    trial_result tried = {0};
    reason unasked;
    const bool is_judged =
        (!is_new || case_generate(&posed.data, from->spec, &claim->kind, posed.seed) == NULL) &&
        (found != NULL ? investigate_trial(&tried, found, from->subject, &posed, &unasked)
                       : trial_run(&tried, from->subject, &posed, NULL, &unasked)) == TRIAL_JUDGED;
    *judged = tried.found;
    trial_result_free(&tried);
    if (is_new) {
        batch_free(&posed.data);
    }
    return is_judged;
}

void study_advice(diagnosis *found, const device_kernel *subject, const problem *posed,
                  const case_spec *spec, const judgement *before) {
    advice_try(found, &posed->claim, before, launch_again, &(launched_case){subject, posed, spec});
}

static const char *advice_of(const diagnosis *found) {
    const bool leads =
        found->advice[0].cause != NULL && strcmp(found->advice[0].cause, found->cause) == 0;
    return leads ? found->advice[0].declares : "";
}

/* Whether some case of `smoke` passes as things are, and fails under the advice. */
static bool advice_harms(const lab *on, const char *advice) {
    const contract *claim = &on->base->claim;
    contract other = *claim;
    reason unasked;
    case_list list = {0};
    bool harms = !contract_parse(&other, advice, &unasked) ||
                 suite_list(&list, SUITE_SMOKE, &claim->kind, &claim->columns) != NULL;
    for (size_t i = 0; !harms && i < list.count && list.cases[i].columns <= 1 << 13; i++) {
        const problem posed = problem_of_case(claim, &list.cases[i], on->base->seed);
        launched_case again = {on->setup.subject, &posed, &list.cases[i]};
        judgement judged;
        harms = problem_excluded(&posed) == NULL && posed.launch_rows == 0 &&
                launch_again(&judged, NULL, &other, &again) && judged.failed_rows > 0 &&
                launch_again(&judged, NULL, claim, &again) && judged.failed_rows == 0;
    }
    free(list.cases);
    return harms;
}

/* ---- The cause ---- */

static void conclude(lab *on, cause_id cause, const char *grounds, const char *explanation) {
    lab_put(on, "cause", json_string(causes[cause].name));
    if (cause != CAUSE_UNKNOWN) {
        lab_put(on, "grounds", json_string(grounds));
        lab_put(on, "explanation", text_to_json(explanation));
        lab_put(on, "fix", json_string(causes[cause].fix));
    }
}

/* `best` is the cause that the variations leave. */
static void probe(lab *on, const tally *fresh, cause_id best) {
    const fault_model *model = hypotheses_of(on->row.kind.op);
    on->budget = BUDGET;
    if (best == CAUSE_PRESCALED) {
        level_measure(on);
    }
    if (best == CAUSE_NARROW_SUM) {
        pairs_measure(on);
    }
    /* The probes hold no special value, so what they show would be another fault. */
    if (!fresh->needs_special || best == CAUSE_UNKNOWN || best == CAUSE_MASKED_ROW_RULE ||
        best == CAUSE_FINITE_PADDING) {
        (model->measure != NULL ? model->measure : weights_measure)(on);
    }
    if (on->failed.found.first_failure.kind == FAILURE_INDEX) {
        on->budget = BUDGET / 4;
        indices_measure(on);
    }
    on->has_gross_error |= lab_blames_columns(on);
}

static void find_formulas(lab *on, bool may_probe) {
    on->budget = BUDGET / 4;
    /* NaN would hide what is done with an old output. */
    on->failed.style.poison = on->own == CAUSE_OUTPUT_READ ? POISON_SMALL : POISON_LARGE;
    if (on->measured != CAUSE_UNKNOWN ||
        (!lab_blames_columns(on) && (logit_measure(on) || formula_measure(on))) || !may_probe) {
        return;
    }
    parts_measure(on);
    if (*on->measurement == '\0') {
        curve_measure(on);
    }
}

static void study_failure(lab *on, const diagnosis *found) {
    const cause_id own = cause_find(found->cause);
    const bool has_advice = *advice_of(found) != '\0',
               is_index = found->failure.kind == FAILURE_INDEX;
    tally fresh = {0};
    outputs_describe(on);
    /* It takes two fresh failures to confirm a cause, however large they are. */
    on->budget = fmax(BUDGET, 1.5 * lab_cost(&on->base->data, problem_rows(on->base)));
    variations_try(on, &fresh);
    lab_put(on, "is_common", json_boolean(fresh.is_common && !fresh.needs_special));
    on->budget = BUDGET;
    extent_measure(on, &fresh);
    const bool is_seen = causes[own].kind == OBSERVED && confirm_cure(on, &fresh, own, false);
    const bool harms = has_advice && advice_harms(on, advice_of(found));
    /* A kernel that kept another convention, or another diagonal, would pass under it in all cases.
     */
    const bool is_convention = found->advice[0].cause == causes[own].name;
    on->is_refuted[own] |=
        is_convention && (harms || !has_advice) && causes[own].kind == EXACT &&
        ((causes[own].ends_with & ITS_DECLARATION) || batch_queries(&on->row) > 0);
    bool is_declared =
        has_advice && !harms && causes[own].kind != LENIENT && confirm_cure(on, &fresh, own, true);
    if (found->failure.has_values && !is_seen &&
        (!is_declared || is_index || batch_queries(&on->row) > 0)) {
        probe(on, &fresh, confirm_best(on, &fresh, found, has_advice));
        is_declared = is_declared && !on->is_refuted[own];
    }
    if (found->failure.has_values && !is_seen && !is_declared &&
        (!lab_blames_columns(on) || batch_queries(&on->row) > 0)) {
        on->budget = BUDGET / 4;
        magnitudes_measure(on, &fresh);
        hidden_measure(on, &fresh);
        on->budget = BUDGET / 2;
        readings_measure(on);
    }
    if (found->failure.has_values && !is_index &&
        (!is_seen || own == CAUSE_OUTPUT_READ || own == CAUSE_ROW_LEAK)) {
        find_formulas(on, !is_seen && !fresh.needs_special);
    }
    if ((fresh.cured & NO_MINUS_ZERO) && is_index) {
        on->is_refuted[CAUSE_COMPARES_BITS] = false;
        lab_measure(on, CAUSE_COMPARES_BITS, "-0 and +0 are told apart, though they are equal.");
    }
    for (size_t i = 0; i < sizeof fresh.hints / sizeof *fresh.hints; i++) {
        if (*fresh.hints[i] != '\0' && !lab_blames_columns(on)) {
            lab_note(on, "holds", "%s", fresh.hints[i]);
        }
    }
    const cause_id best = confirm_best(on, &fresh, found, has_advice);
    const bool has_vain_advice = !is_declared && is_convention;
    /* With a free choice of columns, leaving out or counting twice can mimic much else. */
    const bool is_open = best == CAUSE_UNKNOWN || causes[best].kind == LENIENT ||
                         best == CAUSE_DROPPED || best == CAUSE_COUNTED_TWICE ||
                         (has_vain_advice && best == own);
    if (is_seen) {
        conclude(on, own, "observed", found->explanation);
    } else if (is_declared && (best == own || best == CAUSE_UNKNOWN)) {
        conclude(on, own, "declared", found->explanation);
    } else if ((is_open || on->measured == best) && on->measured != CAUSE_UNKNOWN &&
               confirm_cure(on, &fresh, on->measured, false)) {
        conclude(on, on->measured, "measured", on->measurement);
    } else {
        conclude(on, best, "predicted",
                 best == own ? found->explanation : fresh.explanations[best]);
    }
    if (harms) {
        lab_put(on, "advice_harms", json_true());
    }
    for (cause_id cause = 0; cause < CAUSE_COUNT; cause++) {
        if (cause != CAUSE_UNKNOWN && cause != own && fresh.fits[cause] > 0) {
            on->is_short_of_memory |= !list_add(field_member(on->record, "rivals", json_array),
                                                json_string(causes[cause].name));
        }
        free(fresh.explanations[cause]);
    }
}

static void view_failure(lab *on) {
    on->row = batch_rows(&on->failed.evidence, on->failed.evidence_row, 1);
}

/* Noise that fails as the base does, or a problem without rows. */
static problem find_failing_noise(lab *on) {
    enum { SEEDS = 4, FEWEST = 16 };
    const axis_id axis = operation_axis(on->base->data.kind.op);
    const size_t unit = lab_unit(on, axis);
    const size_t own = on->base->data.size[axis], size = own < FEWEST ? own + 32 * unit : own;
    diagnosis other;
    const bool is_common = size > own && lab_try(on, fresh_problem(on, own, 0), &other) == FAILS &&
                           lab_shares_cause(on, &other);
    for (size_t seed = 0; seed < SEEDS; seed++) {
        if (lab_try(on, fresh_problem(on, size, seed), &other) == FAILS &&
            (is_common || lab_shares_cause(on, &other)) && other.failure.has_values) {
            return fresh_problem(on, size, seed);
        }
    }
    return (problem){0};
}

/* The narrowest failure may owe its looks to a NaN or to its one column. Unless a model has
 * explained its values, noise is studied in its place, if that fails too. Attention's cases tell
 * more than noise does. */
static void study_plainest(lab *on, diagnosis found) {
    on->budget = BUDGET / 8;
    const bool is_open = (on->own == CAUSE_UNKNOWN || causes[on->own].kind == OBSERVED) &&
                         on->failed.found.first_failure.has_values && on->base->launch_rows == 0 &&
                         batch_queries(&on->base->data) == 0;
    problem noise = is_open ? find_failing_noise(on) : (problem){0};
    lab plain = *on;
    plain.base = &noise;
    plain.failed = (trial_result){0};
    const bool is_plain =
        noise.data.rows > 0 && lab_count_failures(&plain, 1) == 1 && plain.failed.evidence.rows > 0;
    lab *studied = is_plain ? &plain : on;
    view_failure(studied);
    found.failure = studied->failed.found.first_failure;
    study_failure(studied, &found);
    on->is_short_of_memory |= plain.is_short_of_memory;
    trial_result_free(&plain.failed);
    batch_free(&noise.data);
}

bool study_run(diagnosis *found, const device_kernel *subject, const problem *failing,
               const case_spec *spec) {
    const cause_id own = cause_find(found->cause);
    lab on = {.setup = {subject, &failing->claim, false},
              .base = failing,
              .spec = spec,
              .own = own,
              .budget = 2 * BUDGET,
              .record = found->study = json_object()};
    const bool can_launch = own != CAUSE_HANG && failing->data.rows > 0;
    const double cost = lab_cost(&failing->data, problem_rows(failing));
    const bool is_too_large = cost > 2 * BUDGET;
    bool is_studied = false;
    if (is_too_large && causes[own].kind == EXACT) {
        conclude(&on, own, "reproduced", found->explanation);
    } else if (can_launch && cost <= BUDGET / 64 && history_measure(&on)) {
        conclude(&on, CAUSE_KEPT_STATE, "observed", "What one call leaves spoils a later one.");
    } else if (can_launch && own != CAUSE_KEPT_STATE && /* other inputs would seem to fail alone */
               !(is_too_large && causes[own].kind == LENIENT) &&
               history_is_repeatable(&on, &found->failure) && on.failed.evidence.rows > 0) {
        study_plainest(&on, *found);
        is_studied = true;
    } else {
        /* What is kept spoils the same calls each time. A race does not, and mimics all else. */
        const bool is_chance = own == CAUSE_KEPT_STATE ? can_launch && !history_fails_alike(&on)
                                                       : on.is_fitful && own != CAUSE_RACE;
        conclude(&on, causes[own].kind == OBSERVED && !is_chance ? own : CAUSE_UNKNOWN, "observed",
                 found->explanation);
    }
    if (!is_studied && on.failed.evidence.rows > 0) {
        view_failure(&on);
        outputs_describe(&on);
        /* The wrong results of a race may follow a rule, whenever they come. */
        if (on.is_fitful && on.failed.found.first_failure.has_values) {
            on.follows_other_rows = problem_rows(failing) > 1;
            find_formulas(&on, false);
        }
    }
    trial_result_free(&on.failed);
    return !on.is_short_of_memory;
}

bool study_shrunk(diagnosis *found, const device_kernel *subject, const problem *smallest) {
    trial_result tried = {0};
    reason unasked;
    char values[200] = "";
    if (found->failure.has_values &&
        trial_run(&tried, subject, smallest, NULL, &unasked) == TRIAL_JUDGED &&
        tried.found.failed_rows > 0) {
        describe_failure(values, sizeof values, &tried.evidence, &tried.found.first_failure);
    }
    trial_result_free(&tried);
    const size_t size = smallest->data.size[operation_axis(smallest->data.kind.op)];
    return field_put(found->study, "shrunk_to", count_to_json(size)) &&
           (*values == '\0' || field_put(found->study, "shrunk_values", json_string(values)));
}

bool study_given(diagnosis *found, const contract *claim, const batch *row) {
    lab on = {.setup.claim = claim,
              .failed.found.first_failure = found->failure,
              .record = found->study = json_object()};
    const cause_id own = cause_find(found->cause);
    const bool is_declared = *advice_of(found) != '\0';
    conclude(&on, is_declared || causes[own].kind != LENIENT ? own : CAUSE_UNKNOWN,
             is_declared ? "declared" : "reproduced", found->explanation);
    if (row != NULL) {
        char values[200] = "";
        on.row = *row;
        on.row.kind = claim->kind;
        outputs_describe(&on);
        describe_failure(values, sizeof values, &on.row, &found->failure);
        lab_put(&on, "shrunk_values", json_string(values));
    }
    return !on.is_short_of_memory;
}
