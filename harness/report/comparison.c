#include "harness/report/comparison.h"

#include "harness/judge/weaker.h"
#include "harness/report/console.h"
#include "harness/report/document.h"
#include "harness/report/wording.h"

#include <math.h>

enum { COMPARISON_FORMAT_VERSION = 1 };

const char *const change_names[CHANGE_COUNT] = {"failing", "vanished",   "weakened",
                                                "grown",   "mended",     "still_failing",
                                                "waived",  "redeclared", "added"};

static const char *const change_titles[CHANGE_COUNT] = {
    "Newly failing", "Vanished",           "Weaker claim or check", "Error grew", "Mended",
    "Still failing", "Failing but waived", "Declared otherwise",    "New kernels"};

/* The members of a list, by their text at `key`. */
static json_t *index_by(const json_t *object, const char *list, const char *key) {
    json_t *index = json_object();
    bool made = true;
    json_t *item;
    FOR_EACH(item, object, list) {
        made = made && field_put(index, field_text(item, key), json_incref(item));
    }
    return kept_if(made, index);
}

static bool is_decided(const json_t *entry) {
    return field_is(entry, "verdict", "pass") || field_is(entry, "verdict", "fail");
}

/* Up to half a ULP is the rounding that any result has. */
static double growth_factor(const json_t *before, const json_t *after) {
    return field_figure(after, "max_ulp") / fmax(field_figure(before, "max_ulp"), 0.5);
}

/* Either case may be NULL. CHANGE_COUNT stands for no change. */
static change_id case_change(const json_t *before, const json_t *after, double growth) {
    if (field_is(after, "verdict", "fail")) {
        return json_object_get(after, "waiver")      ? CHANGE_WAIVED
               : field_is(before, "verdict", "fail") ? CHANGE_STILL_FAILING
                                                     : CHANGE_FAILING;
    }
    if (is_decided(before) && !is_decided(after)) {
        return CHANGE_VANISHED;
    }
    if (field_is(before, "verdict", "fail")) {
        return CHANGE_MENDED;
    }
    bool measured = field_count(before, "elements") > 0;
    return measured && growth_factor(before, after) > 1 + growth ? CHANGE_GROWN : CHANGE_COUNT;
}

/* A kernel's cases that changed in one way, and one to show: the narrowest, or what grew most. */
typedef struct {
    json_t *ids;
    const json_t *before, *after;
} case_group;

static bool group_case(case_group groups[CHANGE_COUNT], const json_t *before, const json_t *after,
                       double growth) {
    change_id change = case_change(before, after, growth);
    if (change == CHANGE_COUNT) {
        return true;
    }
    case_group *group = &groups[change];
    if (!group->ids || (change == CHANGE_GROWN && growth_factor(before, after) >
                                                      growth_factor(group->before, group->after))) {
        *group = (case_group){group->ids ? group->ids : json_array(), before, after};
    }
    return list_add(group->ids, json_string(field_text(after ? after : before, "id")));
}

static json_t *tell_group(const case_group *group, change_id change) {
    const json_t *after = group->after;
    size_t count = json_array_size(group->ids);
    sentence words = {0};
    sentence_add(&words, "", "%s%s %s: ", phrase_count((json_int_t)count, "case").text,
                 count == 1               ? ","
                 : change == CHANGE_GROWN ? ", most of all"
                                          : ", such as",
                 field_text(after ? after : group->before, "id"));
    const json_t *wrong =
        json_object_get(change == CHANGE_MENDED ? group->before : after, "failure");
    if (wrong) {
        sentence_add(&words, "", "%s%s (%s)", change == CHANGE_MENDED ? "was " : "",
                     field_text(wrong, "cause"), field_text(wrong, "text"));
    } else if (change == CHANGE_GROWN) {
        sentence_add(&words, "", "from %s to %s ULP",
                     phrase_ulp(field_figure(group->before, "max_ulp")).text,
                     phrase_ulp(field_figure(after, "max_ulp")).text);
    } else if (json_object_get(after, "not_claimed")) {
        sentence_add(&words, "", "no longer claimed (%s)", field_text(after, "not_claimed"));
    } else {
        sentence_add(&words, "", "now %s", after ? field_text(after, "verdict") : "not run");
        if (json_object_get(after, "skip_reason")) {
            sentence_add(&words, " ", "(%s)", field_text(after, "skip_reason"));
        }
    }
    return sentence_end(&words);
}

/* Takes over `text` and `ids`. */
static bool add_change(json_t *changes, change_id change, const json_t *kernel, json_t *text,
                       json_t *ids) {
    return list_add(
        json_object_get(changes, change_names[change]),
        json_pack("{ss so so}", "kernel", field_text(kernel, "name"), "text", text, "cases", ids));
}

static bool compare_cases(json_t *changes, const json_t *before, const json_t *after,
                          double growth) {
    case_group groups[CHANGE_COUNT] = {0};
    json_t *unmatched = index_by(before, "cases", "id");
    bool made = unmatched != NULL;
    json_t *entry;
    FOR_EACH(entry, after, "cases") {
        const json_t *earlier = json_object_get(unmatched, field_text(entry, "id"));
        made = made && group_case(groups, earlier, entry, growth);
        json_object_del(unmatched, field_text(entry, "id"));
    }
    const char *id;
    json_object_foreach(unmatched, id, entry) {
        made = made && group_case(groups, entry, NULL, growth);
    }
    json_decref(unmatched);
    for (change_id change = 0; change < CHANGE_COUNT; change++) {
        const case_group *group = &groups[change];
        if (made && group->ids) {
            made = add_change(changes, change, after, tell_group(group, change),
                              json_incref(group->ids));
        }
        json_decref(group->ids);
    }
    return made;
}

/* Takes the options that this rowcert knows, so that one which a report lacks has its default. */
static bool read_claim(contract *claim, const json_t *kernel) {
    const operation *op = operation_find(field_text(kernel, "op"));
    format_id format = FORMAT_F32;
    bool is_known = dtype_find(&format, field_text(kernel, "dtype")) && op != NULL;
    *claim = contract_default(op != NULL ? op : operations[0], format);
    const char *option;
    json_t *value;
    json_object_foreach(json_object_get(kernel, "contract"), option, value) {
        is_known = contract_set(claim, option, text_of(value), &(reason){0}) && is_known;
    }
    return is_known;
}

static bool add_words(json_t *changes, change_id change, const json_t *kernel, sentence *words) {
    return (!words->text && !words->failed) ||
           add_change(changes, change, kernel, sentence_end(words), json_array());
}

static bool compare_claims(json_t *changes, const json_t *before, const json_t *after,
                           const json_t *runs[2]) {
    contract was, is;
    sentence weaker = {0}, other = {0};
    const bool was_known = read_claim(&was, before), is_known = read_claim(&is, after);
    if (!(was_known && is_known) &&
        !json_equal(json_object_get(before, "contract"), json_object_get(after, "contract"))) {
        sentence_add(&weaker, "; ", "a claim differs that this rowcert does not know");
    }
    for (size_t i = 0; i < contract_option_count(); i++) {
        const char *option = contract_option_at(i).name;
        char earlier[CONTRACT_TEXT_SIZE], now[CONTRACT_TEXT_SIZE];
        if (contract_get(earlier, &was, i) && contract_get(now, &is, i) &&
            strcmp(earlier, now) != 0) {
            sentence_add(contract_is_weaker(&is, &was, option) ? &weaker : &other, "; ",
                         "%s from %s to %s", option, earlier, now);
        }
    }
    json_t *flag, *old_flag;
    FOR_EACH(flag, runs[1], "weakened_by") {
        bool is_new = true;
        FOR_EACH(old_flag, runs[0], "weakened_by") {
            is_new = is_new && !json_equal(flag, old_flag);
        }
        if (is_new) {
            sentence_add(&weaker, "; ", "run with --%s", text_of(flag));
        }
    }
    const bool added = add_words(changes, CHANGE_WEAKENED, after, &weaker);
    return add_words(changes, CHANGE_REDECLARED, after, &other) && added;
}

static bool compare_kernels(json_t *changes, const json_t *before, const json_t *after,
                            double growth) {
    const json_t *runs[] = {json_object_get(before, "run"), json_object_get(after, "run")};
    json_t *unmatched = index_by(before, "kernels", "name");
    bool made = unmatched != NULL;
    json_t *kernel;
    FOR_EACH(kernel, after, "kernels") {
        const json_t *earlier = json_object_get(unmatched, field_text(kernel, "name"));
        made = made && compare_cases(changes, earlier, kernel, growth) &&
               (earlier ? compare_claims(changes, earlier, kernel, runs)
                        : add_change(changes, CHANGE_ADDED, kernel,
                                     json_string(field_text(kernel, "verdict")), json_array()));
        json_object_del(unmatched, field_text(kernel, "name"));
    }
    const char *name;
    json_object_foreach(unmatched, name, kernel) {
        made = made && add_change(changes, CHANGE_VANISHED, kernel, json_string("the whole kernel"),
                                  json_array());
    }
    json_decref(unmatched);
    return made;
}

/* Why the two runs may not have asked the same questions. */
static json_t *cautions(const json_t *before, const json_t *after) {
    static const char *const keys[] = {"suite",   "seed",        "vectors_sha256",
                                       "filters", "shard_count", "shards"};
    json_t *notes = json_array();
    bool made = true;
    for (size_t i = 0; i < sizeof keys / sizeof keys[0]; i++) {
        if (!json_equal(json_object_get(json_object_get(before, "run"), keys[i]),
                        json_object_get(json_object_get(after, "run"), keys[i]))) {
            made = made && list_add(notes, json_sprintf("the runs differ in %s", keys[i]));
        }
    }
    if (!field_flag(before, "complete")) {
        made = made && list_add(notes, json_string("the old run is incomplete"));
    }
    json_t *waiver;
    FOR_EACH(waiver, after, "waivers") {
        if (field_is(waiver, "status", "stale")) {
            json_t *line = wording_waiver(waiver);
            made = made && line && list_add(notes, json_sprintf("waiver %s", text_of(line)));
            json_decref(line);
        }
    }
    return kept_if(made, notes);
}

/* What a run without a verdict left out is unknown, and has not vanished. */
static int gate(const json_t *changes, const json_t *after, unsigned gates) {
    bool decided = field_flag(after, "complete") && report_status(after) != STATUS_NO_VERDICT;
    for (change_id change = 0; change < CHANGE_GATES; change++) {
        if ((gates >> change & 1U) && field_size(changes, change_names[change]) > 0 &&
            (decided || change != CHANGE_VANISHED)) {
            return STATUS_DOES_NOT_CONFORM;
        }
    }
    return decided ? STATUS_CONFORMS : STATUS_NO_VERDICT;
}

static json_t *tell_side(const json_t *report) {
    return json_pack("{so ss ss}", "subject", wording_subject(report), "verdict",
                     field_text(report, "verdict"), "statement", field_text(report, "statement"));
}

json_t *comparison_make(const json_t *before, const json_t *after, const comparison_rules *rules) {
    json_t *changes = json_object();
    bool made = true;
    for (change_id change = 0; made && change < CHANGE_COUNT; change++) {
        made = field_put(changes, change_names[change], json_array());
    }
    changes = kept_if(made && compare_kernels(changes, before, after, rules->growth), changes);
    return json_pack("{si si so so so so}", "format_version", COMPARISON_FORMAT_VERSION,
                     "exit_status", gate(changes, after, rules->gates), "old", tell_side(before),
                     "new", tell_side(after), "notes", cautions(before, after), "changes", changes);
}

bool comparison_print(FILE *stream, const json_t *comparison, reason *why) {
    page out = {.stream = stream, .escape = page_plain};
    static const char *const sides[] = {"old", "new"};
    for (size_t i = 0; i < 2; i++) {
        const json_t *side = json_object_get(comparison, sides[i]);
        console_paragraph(
            &out, phrase_format("%s:  ", sides[i]).text,
            json_sprintf("%s. %s", field_text(side, "subject"), field_text(side, "statement")));
    }
    json_t *item;
    FOR_EACH(item, comparison, "notes") {
        console_paragraph(&out, "note: ", json_incref(item));
    }
    const json_t *changes = json_object_get(comparison, "changes");
    for (change_id change = 0; change < CHANGE_COUNT; change++) {
        FOR_EACH(item, changes, change_names[change]) {
            if (item_index == 0) {
                page_print(&out, "\n%s\n", change_titles[change]);
            }
            console_paragraph(&out, "  ", json_string(field_text(item, "kernel")));
            console_paragraph(&out, "      ", json_string(field_text(item, "text")));
        }
    }
    int status = report_status(comparison);
    page_print(&out, "\n%s\n",
               status == STATUS_CONFORMS ? "No regression."
               : status == STATUS_DOES_NOT_CONFORM
                   ? "Regression."
                   : "No verdict: the new run is incomplete, or has none.");
    return console_finish(&out, why);
}
