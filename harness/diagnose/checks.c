#include "harness/diagnose/checks.h"

#include "harness/base/text.h"

#include <string.h>

static bool takes_checks(const investigation *on) {
    return target_describe(on->setup.subject->device.owner)->device.takes_checks != 0;
}

static observation run_with(investigation *on, uint32_t checks) {
    launch_style style = on->style;
    style.order |= checks;
    return experiment_run(&on->setup, on->call, on->row, style);
}

/* The device's own words in `seen`; NULL if the launch did not stop. */
static const char *words_of(observation *seen) {
    batch_free(&seen->row);
    const char *colon = strchr(seen->stopped.text, ':');
    return colon != NULL && seen->stopped.kind > FAILURE_UNREPEATABLE ? colon + 2 : NULL;
}

/* Reading poison is common and harmless where the value is then dropped. */
static bool changes_with_zeros(investigation *on, uint32_t check) {
    observation plain = run_with(on, 0), zeroed = run_with(on, check | ROWCERT_CHECK_BY_ZEROS);
    const bool changes =
        plain.has_outputs && zeroed.has_outputs && !outputs_agree(&plain.row, &zeroed.row);
    batch_free(&plain.row);
    batch_free(&zeroed.row);
    return changes;
}

void checks_blame_poison(investigation *on) {
    static const struct {
        uint32_t check;
        cause_id cause;
        const char *what;
    } kinds[] = {{ROWCERT_CHECK_SHARED, CAUSE_UNWRITTEN_SHARED, "shared memory held before"},
                 {ROWCERT_CHECK_LANES, CAUSE_ABSENT_LANE, "an absent lane gives"}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds && takes_checks(on); i++) {
        if (changes_with_zeros(on, kinds[i].check)) {
            observation seen = run_with(on, kinds[i].check);
            const char *words = words_of(&seen);
            ranking_add(&on->list, kinds[i].cause, CONFIRMED,
                        "The result changes with what %s%s%s.", kinds[i].what,
                        words != NULL ? ": " : "", words != NULL ? words : "");
            return;
        }
    }
}

void checks_locate(investigation *on) {
    static const uint32_t checks[CAUSE_COUNT] = {[CAUSE_READS_PAST_ROW] = ROWCERT_CHECK_READS,
                                                 [CAUSE_WRITES_PAST_ROW] = ROWCERT_CHECK_WRITES,
                                                 [CAUSE_UNWRITTEN] = ROWCERT_CHECK_LAUNCHES};
    if (checks[on->list.leader] == 0 || on->call->rows == 0 || !takes_checks(on)) {
        return;
    }
    observation seen = run_with(on, checks[on->list.leader]);
    const char *words = words_of(&seen);
    if (words != NULL) {
        text_append(on->list.explanation, sizeof on->list.explanation, " The executor says: %s.",
                    words);
    }
}
