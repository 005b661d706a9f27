#include "harness/diagnose/investigate.h"

#include "harness/diagnose/checks.h"
#include "harness/diagnose/hypotheses.h"
#include "harness/diagnose/probe.h"
#include "harness/diagnose/surroundings.h"
#include "vectors/stage.h"

#include <string.h>

/* ---- Failures that the runner found ---- */

static bool mentions(const investigation *on, const char *words) {
    return strcasestr(on->wrong->text, words) != NULL;
}

/* False if the failure's kind and the device's words leave the cause open. */
static bool name_outright(investigation *on) {
    static const struct {
        const char *words;
        cause_id cause;
        const char *meaning;
    } said[] = {
        {"misaligned", CAUSE_UNALIGNED,
         "A vector load or store meets a row that does not start on its boundary."},
        {"only some threads reach", CAUSE_DIVERGENT_BARRIER,
         "A barrier or shuffle stands where only some threads come."},
        {"a race in shared memory", CAUSE_RACE, "A barrier is missing between these two accesses."},
        {"an access out of bounds", CAUSE_OUT_OF_BOUNDS,
         "An index leaves its array, or a pointer is the host's."},
        {"lane mask", CAUSE_LANE_MASK, "A shuffle or vote must name every lane that calls it."}};
    const failure_id kind = on->wrong->kind;
    if (kind == FAILURE_TIMEOUT) {
        ranking_add(&on->list, CAUSE_HANG, FITS,
                    "The launch does not end: a loop without an end, or a barrier that only some "
                    "threads reach.");
    } else if (kind == FAILURE_INPUT_CHANGED) {
        ranking_add(&on->list, CAUSE_INPUT_MODIFIED, FITS, "The kernel writes to its input.");
    } else if (kind == FAILURE_REFUSED && mentions(on, "the result is wrong in form")) {
        ranking_add(
            &on->list, CAUSE_REFUSED, FITS,
            "What the callable returns has another type, shape or dtype than the operation gives.");
    }
    for (size_t i = 0; kind > FAILURE_UNREPEATABLE && i < sizeof said / sizeof *said; i++) {
        if (mentions(on, said[i].words)) {
            ranking_add(&on->list, said[i].cause, FITS, "%s", said[i].meaning);
        }
    }
    return on->list.leader != CAUSE_UNKNOWN;
}

static void name_by_kind(investigation *on) {
    static const struct {
        cause_id cause;
        const char *words;
    } kinds[FAILURE_COUNT] = {
        [FAILURE_UNWRITTEN] = {CAUSE_UNWRITTEN, "An output keeps whatever it held before the "
                                                "launch, under two different poisons."},
        [FAILURE_OUT_OF_BOUNDS] = {CAUSE_WRITES_PAST_ROW,
                                   "The kernel writes outside its rows, as when a whole vector or "
                                   "tile is stored at a row's end."},
        [FAILURE_UNREPEATABLE] = {CAUSE_RACE, "Two launches of the same input differ." ADVISING
                                              "nondeterministic"},
        [FAILURE_REFUSED] = {CAUSE_REFUSED, "The kernel refuses a shape that it claims."},
        [FAILURE_DEVICE_ERROR] = {CAUSE_CRASH, "The device stopped the kernel."},
        [FAILURE_CRASH] = {CAUSE_CRASH, "The kernel ended its process."}};
    const failure_id kind = on->wrong->kind;
    if (kinds[kind].words != NULL) {
        ranking_add(&on->list, kinds[kind].cause, LAST_RESORT, "%s", kinds[kind].words);
    }
}

/* ---- The row's values ---- */

/* Such a kernel hides all of a plain row, and rightly gives NaN for that. */
static bool inverts_mask(const investigation *on, const batch *row) {
    contract other = *on->setup.claim;
    other.kind.stage.mask_hides = !other.kind.stage.mask_hides;
    batch read = *row;
    read.kind = other.kind;
    return stage_takes(&row->kind, TERM_MASK) && judge_passes(&other, &read, NULL);
}

static bool blame_values(investigation *on) {
    const batch row = batch_rows(on->call, on->row, 1);
    if (on->list.leader == CAUSE_UNKNOWN && batch_queries(&row) == 0 &&
        probe_zeros_give_nan(&on->setup, &row, on->wrong) && !inverts_mask(on, &row)) {
        ranking_add(&on->list, CAUSE_UNKNOWN, LAST_RESORT,
                    "A row of %zu zeros gives NaN as well, so the values are not the cause. The "
                    "evidence fits no known one.",
                    row.columns);
        ranking_keep(&on->list, CAUSE_READS_PAST_ROW);
        ranking_keep(&on->list, CAUSE_DIRTY_SCRATCH);
        return true;
    }
    const bool tried = hypotheses_try(&on->list, on->setup.claim, &row, on->wrong, &on->setup);
    probe_maximum(&on->list, &on->setup, &row);
    probe_columns(&on->list, &on->setup, &row);
    return tried;
}

static void experiment(investigation *on, const problem *posed) {
    const failure_id kind = on->wrong->kind;
    if (posed->placement & PLACED_REUSED) {
        surroundings_blame_earlier_calls(on);
    }
    if (posed->chain_steps == 0) {
        surroundings_blame_size(on, posed);
    }
    if (on->list.leader == CAUSE_UNKNOWN && kind != FAILURE_OUT_OF_BOUNDS) {
        checks_blame_poison(on);
    }
    if (on->list.leader != CAUSE_UNKNOWN || kind == FAILURE_UNWRITTEN) {
        return;
    }
    if (on->wrong->has_values || kind == FAILURE_UNREPEATABLE) {
        surroundings_blame_row(on);
    } else {
        surroundings_blame_placement(on);
    }
}

bool investigate(diagnosis *found, const device_kernel *subject, const problem *posed,
                 const trial_result *tried, reason *why) {
    investigation on = {.setup = {subject, &posed->claim, false},
                        .wrong = &tried->found.first_failure,
                        .call = &tried->evidence,
                        .row = tried->evidence_row,
                        .style = tried->style};
    bool has_values = on.wrong->has_values;
    if (has_values && posed->chain_steps > 0) {
        const batch last = batch_rows(on.call, on.row, 1);
        has_values = !judge_passes(&posed->claim, &last, NULL);
    }
    if (has_values != on.wrong->has_values) {
        ranking_add(&on.list, CAUSE_UNKNOWN, LAST_RESORT,
                    "Each call of the chain is within its bound, and their errors add up. The "
                    "evidence fits no known cause.");
    } else if (!name_outright(&on) && on.call->rows > 0) {
        experiment(&on, posed);
        on.list = on.setup.is_void ? (ranking){0} : on.list;
    }
    name_by_kind(&on);
    if (has_values && !blame_values(&on)) {
        return reason_no_memory(why);
    }
    checks_locate(&on);
    ranking_conclude(found, &on.list);
    return true;
}

trial_status investigate_trial(trial_result *tried, diagnosis *found, const device_kernel *subject,
                               const problem *posed, reason *why) {
    const trial_status status = trial_run(tried, subject, posed, NULL, why);
    *found = (diagnosis){.failure = tried->found.first_failure};
    const bool fails = status == TRIAL_JUDGED && tried->found.failed_rows > 0;
    return !fails || investigate(found, subject, posed, tried, why) ? status : TRIAL_ERROR;
}
