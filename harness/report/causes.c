/* One fault can look like several, and one case's evidence cannot choose. The study of each cause's
 * narrowest case, and the kernel's other cases, can. */
#include "harness/base/text.h"
#include "harness/report/document.h"

static json_t *failure_of(const json_t *cases, size_t i) {
    return json_object_get(json_array_get(cases, i), "failure");
}

static bool lists(const json_t *holder, const char *key, const char *cause) {
    json_t *other;
    FOR_EACH(other, holder, key) {
        if (strcmp(text_of(other), cause) == 0) {
            return true;
        }
    }
    return false;
}

/* These admit a range of errors, so they fit some rows of nearly any fault. */
static const char *const lenient[] = {"prescaled", "deep-sum",      "narrow-sum",   "crude-exp",
                                      "f32-step",  "slack-maximum", "looser-class", NULL};

/* The failures of one kernel. `narrowest` has the first of each cause that a case names. */
typedef struct {
    const json_t *cases;
    json_t *narrowest;
} folding;

static const json_t *study_for(const folding *all, const json_t *wrong) {
    return json_object_get(json_object_get(all->narrowest, field_text(wrong, "cause")), "study");
}

/* What the study made of the case's own cause. Without a study, that stands. */
static const char *concluded(const folding *all, const json_t *wrong) {
    const json_t *study = study_for(all, wrong);
    const char *cause = field_text(study ? study : wrong, "cause");
    /* What lies past a row is mostly the next one, and an output that is not written is what it
     * held. */
    static const struct {
        const char *symptom, *root;
    } implied[] = {{"row-leak", "reads-past-row"},
                   {"row-leak", "writes-past-row"},
                   {"output-read", "unwritten"}};
    for (size_t i = 0; i < sizeof implied / sizeof *implied; i++) {
        const json_t *root =
            json_object_get(json_object_get(all->narrowest, implied[i].root), "study");
        if (strcmp(cause, implied[i].symptom) == 0 && field_is(root, "cause", implied[i].root)) {
            return implied[i].root;
        }
    }
    return cause;
}

static bool count_as(json_t *wrong, const char *cause) {
    json_t *name = json_string(cause); /* which may be that of the field */
    json_object_del(wrong, "counted_as");
    const bool made = field_is(wrong, "cause", text_of(name)) ||
                      field_put(wrong, "counted_as", json_incref(name));
    json_decref(name);
    return made;
}

/* Each shard studies and shrinks its own narrowest case of a cause. One run takes the first. */
static bool start(folding *all) {
    bool made = all->narrowest != NULL;
    for (size_t i = 0; made && i < json_array_size(all->cases); i++) {
        json_t *wrong = failure_of(all->cases, i);
        if (json_object_get(all->narrowest, field_text(wrong, "cause"))) {
            json_object_del(wrong, "study");
            json_object_del(wrong, "reproducer");
        } else if (wrong) {
            made = field_put(all->narrowest, field_text(wrong, "cause"), json_incref(wrong));
        }
    }
    for (size_t i = 0; made && i < json_array_size(all->cases); i++) {
        json_t *wrong = failure_of(all->cases, i);
        made = !wrong || count_as(wrong, concluded(all, wrong));
    }
    return made;
}

/* For each cause that stands: the cases that it fits, and then those that count for it. A lenient
 * cause gains nothing from wrong numbers that an exact one explains. */
static json_t *support_of(const json_t *cases) {
    const json_int_t fitting = (json_int_t)json_array_size(cases) + 1;
    json_t *support = json_object(), *other;
    bool made = support != NULL;
    for (size_t i = 0; made && i < json_array_size(cases); i++) {
        const char *cause = cause_counted(failure_of(cases, i));
        if (*cause && strcmp(cause, "unknown") != 0) {
            made =
                field_put(support, cause, json_integer(field_count(support, cause) + fitting + 1));
        }
    }
    for (size_t i = 0; made && i < json_array_size(cases); i++) {
        const json_t *wrong = failure_of(cases, i);
        const bool is_exact = text_find(lenient, cause_counted(wrong)) < 0 &&
                              !field_is(wrong, "kind", "special-value");
        FOR_EACH(other, wrong, "also_fits") {
            json_t *count = json_object_get(support, text_of(other));
            if (!is_exact || text_find(lenient, text_of(other)) < 0) {
                json_integer_set(count, json_integer_value(count) + fitting);
            }
        }
    }
    return kept_if(made, support);
}

static const char *best_supported(json_t *support) {
    const char *best = NULL;
    const char *cause;
    json_t *count;
    json_object_foreach(support, cause, count) {
        best = !best || json_integer_value(count) > field_count(support, best) ? cause : best;
    }
    return best;
}

static size_t count_cases(const json_t *cases, const char *cause) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        count += strcmp(cause_counted(failure_of(cases, i)), cause) == 0;
    }
    return count;
}

static bool has_same_edge(const json_t *study, const json_t *other, const char *key) {
    enum { LEAST_TELLING = 15 };
    return field_count(study, key) >= LEAST_TELLING &&
           field_count(study, key) == field_count(other, key);
}

/* Two faults hardly begin or end at the same size, or spoil the same columns. */
static bool shares_edge(const folding *all, const json_t *study, const char *cause) {
    bool shares = false;
    const char *own;
    json_t *wrong;
    json_object_foreach(all->narrowest, own, wrong) {
        const json_t *other = json_object_get(wrong, "study");
        shares |= field_is(other, "cause", cause) &&
                  (has_same_edge(study, other, "wrong_from") ||
                   has_same_edge(study, other, "wrong_up_to") ||
                   has_same_edge(study, other, "rows_right") ||
                   json_equal(json_object_get(other, "run"), json_object_get(study, "run")));
    }
    return shares && !field_is(study, "grounds", "declared");
}

/* Takes in the cases that the cause explains, of those whose cause is unknown or still to come. If
 * it explains fresh inputs that were made from a case, that comes too, unless it has better
 * grounds.
 */
static bool take_in(const folding *all, const char *cause, const json_t *waiting) {
    const size_t count = count_cases(all->cases, cause);
    bool made = true;
    for (size_t i = 0; made && i < json_array_size(all->cases); i++) {
        json_t *wrong = failure_of(all->cases, i);
        const bool is_unknown = strcmp(cause_counted(wrong), "unknown") == 0;
        const json_t *study = study_for(all, wrong);
        const bool is_weak =
            is_unknown || (field_is(study, "grounds", "predicted") &&
                           4 * count_cases(all->cases, cause_counted(wrong)) <= count);
        /* Results that vary by themselves make any experiment seem to show something. */
        const bool is_explained =
            strcmp(cause, "race") == 0 || field_is(wrong, "cause", cause) ||
            lists(wrong, "also_fits", cause) || lists(wrong, "not_ruled_out", cause) ||
            shares_edge(all, study, cause) || (is_weak && lists(study, "rivals", cause));
        if (is_explained && (is_unknown || json_object_get(waiting, cause_counted(wrong)))) {
            made = count_as(wrong, cause);
        }
    }
    return made;
}

/* A cause that keeps a case gets its first study back, to be told by. */
static bool keep_study(const folding *all, const char *cause) {
    const char *own;
    json_t *wrong, *first = NULL;
    json_object_foreach(all->narrowest, own, wrong) {
        if (strcmp(concluded(all, wrong), cause) == 0 && (!first || strcmp(own, cause) == 0)) {
            first = wrong;
        }
    }
    return !first || count_cases(all->cases, cause) == 0 || count_as(first, cause);
}

static bool is_declared_away(const json_t *cases, const char *cause) {
    bool is_so = true;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *wrong = failure_of(cases, i);
        is_so &= strcmp(cause_counted(wrong), cause) != 0 ||
                 json_object_get(json_object_get(wrong, "passes_with"), cause);
    }
    return is_so;
}

/* The cases that it gives the results of, and if `or_might`, those that do not rule it out. */
static size_t count_fitted(const json_t *cases, const char *cause, bool or_might) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *wrong = failure_of(cases, i);
        count += field_is(wrong, "cause", cause) || lists(wrong, "also_fits", cause) ||
                 (or_might && lists(wrong, "not_ruled_out", cause));
    }
    return count;
}

/* Whether a cause with more cases stands, other than a mere convention. */
static bool is_outnumbered(const folding *all, size_t count) {
    bool is_so = false;
    const char *own;
    json_t *wrong;
    json_object_foreach(all->narrowest, own, wrong) {
        const char *cause = concluded(all, wrong);
        is_so |= strcmp(cause, "unknown") != 0 && count_cases(all->cases, cause) > count &&
                 !is_declared_away(all->cases, cause);
    }
    return is_so;
}

/* One fault has many faces, so a cause that was inferred beside a leading one is a guess. It must
 * also fit a fifth of the cases that it took in, be ruled out by at most a seventh, and leave none
 * unexplained. If it was measured it may leave a quarter as many as it has, and if a declaration
 * cures its cases, as many. A cause that is
 * lenient, or was never tried afresh, needs two thirds of all the failures, unless a declaration
 * cures its cases. A looser class means nothing without that cure. */
static bool is_doubtful(const folding *all, const json_t *study, const char *cause) {
    const size_t count = count_cases(all->cases, cause);
    const bool is_lenient = text_find(lenient, cause) >= 0,
               is_cured = is_declared_away(all->cases, cause),
               is_measured = field_is(study, "grounds", "measured");
    const size_t unexplained = count_cases(all->cases, "unknown");
    if (field_is(study, "grounds", "observed")) {
        /* Any wrong index may reach another row. That is no account of rows that fail alone. */
        return (strcmp(cause, "row-leak") == 0 || strcmp(cause, "other-row-term") == 0) &&
               count < unexplained;
    }
    if (is_outnumbered(all, count)) {
        return true;
    }
    /* A probe's row cannot tell columns that are left out from much else. */
    const bool stands_alone = is_measured && strcmp(cause, "dropped-element") != 0;
    if ((!stands_alone && 5 * count_fitted(all->cases, cause, false) < count) ||
        (!is_measured && !is_lenient && 7 * count_fitted(all->cases, cause, true) < 6 * count) ||
        (strcmp(cause, "looser-class") == 0 && !is_cured)) {
        return true;
    }
    if ((is_lenient || field_is(study, "grounds", "reproduced")) && !is_cured) {
        return 3 * count < 2 * (json_array_size(all->cases) - count_cases(all->cases, ""));
    }
    return is_cured ? count < unexplained : is_measured ? count < 4 * unexplained : unexplained > 0;
}

/* Each that falls adds to what is unexplained. One study with better grounds upholds a cause. */
static bool doubt_minor_causes(const folding *all) {
    bool made = true;
    for (bool has_changed = true; made && has_changed;) {
        json_t *doubted = json_object(), *wrong;
        const char *own;
        made = doubted != NULL;
        json_object_foreach(all->narrowest, own, wrong) {
            const json_t *study = json_object_get(wrong, "study");
            const char *cause = concluded(all, wrong);
            if (strcmp(cause, "unknown") != 0 && (study || text_find(lenient, cause) >= 0) &&
                !json_is_false(json_object_get(doubted, cause))) {
                made =
                    made && field_put(doubted, cause, json_boolean(is_doubtful(all, study, cause)));
            }
        }
        has_changed = false;
        for (size_t i = 0; made && i < json_array_size(all->cases); i++) {
            wrong = failure_of(all->cases, i);
            if (field_flag(doubted, cause_counted(wrong))) {
                has_changed = true;
                made = count_as(wrong, "unknown");
            }
        }
        json_decref(doubted);
    }
    return made;
}

bool causes_fold(const json_t *cases) {
    folding all = {cases, json_object()};
    json_t *waiting = start(&all) ? support_of(cases) : NULL;
    bool made = waiting != NULL;
    while (made && json_object_size(waiting) > 0) {
        json_t *cause = json_string(best_supported(waiting));
        made = cause && json_object_del(waiting, text_of(cause)) == 0 &&
               (count_cases(cases, text_of(cause)) == 0 ||
                (keep_study(&all, text_of(cause)) && take_in(&all, text_of(cause), waiting)));
        json_decref(cause);
    }
    made = made && keep_study(&all, "unknown") && doubt_minor_causes(&all);
    json_decref(waiting);
    json_decref(all.narrowest);
    return made;
}

const char *cause_counted(const json_t *wrong) {
    return field_text(wrong, *field_text(wrong, "counted_as") ? "counted_as" : "cause");
}
