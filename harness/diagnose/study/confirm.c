/* Whether a cause predicts what the experiments showed. */
#include "harness/diagnose/study/lab.h"

bool confirm_cure(const lab *on, const tally *fresh, cause_id cause, bool has_advice) {
    const unsigned uncured = fresh->uncured | (has_advice ? 0 : ITS_DECLARATION) |
                             (on->has_gross_error ? SIMPLE_ROWS : 0);
    return !on->is_refuted[cause] && (causes[cause].ends_with & uncured) == 0 &&
           (causes[cause].outlasts & fresh->cured & ~uncured) == 0;
}

/* It explains two fresh failures or more, or a row that was made to test it. None rules it out. */
static bool predicts(const tally *fresh, cause_id cause, bool is_tested) {
    return cause != CAUSE_UNKNOWN && (fresh->fits[cause] >= 2 || is_tested) &&
           fresh->fits[cause] + fresh->allows[cause] == fresh->failures;
}

/* Of the causes that predict, the one that explains most. An exact one beats a lenient one. One
 * that the case did not name must be the best account of most fresh failures. */
cause_id confirm_best(const lab *on, const tally *fresh, const diagnosis *found, bool has_advice) {
    const cause_id own = cause_find(found->cause);
    cause_id best = CAUSE_UNKNOWN;
    int most = 0;
    for (size_t i = 0; i < CAUSE_COUNT; i++) {
        const cause_id cause = (own + i) % CAUSE_COUNT;
        const int score = fresh->fits[cause] + (cause == own ? 2 : 0) +
                          (causes[cause].kind != LENIENT ? 1000 : 0);
        const bool can_be_told = cause == own || (causes[cause].kind != LENIENT &&
                                                  2 * fresh->leads[cause] > fresh->failures &&
                                                  fresh->explanations[cause] != NULL);
        if (can_be_told && score > most &&
            predicts(fresh, cause, cause == own && found->is_confirmed) &&
            confirm_cure(on, fresh, cause, has_advice && cause == own)) {
            best = cause;
            most = score;
        }
    }
    return best;
}
