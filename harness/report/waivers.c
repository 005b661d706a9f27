#include "harness/report/waivers.h"

#include "harness/base/text.h"
#include "harness/report/document.h"

enum { WAIVERS_FORMAT_VERSION = 1 };

/* A misspelt key would widen a waiver unseen, so unknown keys are refused. */
static bool waiver_check(json_t *waiver, reason *why) {
    static const char *const keys[] = {"kernel", "cause", "case", "backend", "reason"};
    const size_t key_count = sizeof keys / sizeof keys[0];
    if (!json_is_object(waiver)) {
        return reason_set(why, "is not an object");
    }
    const char *key;
    json_t *value;
    json_object_foreach(waiver, key, value) {
        const char *text = text_of(value);
        if (names_find(keys, key_count, key) == key_count) {
            return reason_set(why,
                              "has the unknown key \"%s\"; the keys are kernel, cause, case, "
                              "backend and reason",
                              key);
        }
        if (text[strspn(text, " \t\r\n")] == '\0') {
            return reason_set(why, "needs some text as its \"%s\"", key);
        }
    }
    return (json_object_get(waiver, "kernel") || reason_set(why, "has no \"kernel\"")) &&
           (json_object_get(waiver, "reason") || reason_set(why, "has no \"reason\""));
}

bool waivers_check(const json_t *waivers, reason *why) {
    for (size_t i = 0; i < json_array_size(waivers); i++) {
        if (!waiver_check(json_array_get(waivers, i), why)) {
            return reason_set(why, "waiver %zu %s", i + 1, why->text);
        }
    }
    return true;
}

json_t *waivers_load(const char *path, reason *why) {
    json_t *file = stored_load(path, "waiver file", WAIVERS_FORMAT_VERSION, why);
    if (!file) {
        return NULL;
    }
    json_t *waivers = json_incref(json_object_get(file, "waivers"));
    bool valid =
        (json_is_array(waivers) && !json_object_get(file, "kernels")) ||
        reason_set(why, "%s is not a waiver file: that holds a list named \"waivers\"", path);
    json_decref(file);
    valid = valid && (waivers_check(waivers, why) || reason_set(why, "%s: %s", path, why->text));
    return kept_if(valid, waivers);
}

static bool matches(const json_t *waiver, const char *key, const char *name) {
    return text_matches(json_string_value(json_object_get(waiver, key)), name);
}

static bool covers_kernel(const json_t *waiver, const json_t *kernel, const json_t *run) {
    return matches(waiver, "backend", field_text(run, "backend")) &&
           matches(waiver, "kernel", field_text(kernel, "name"));
}

static bool covers_failure(const json_t *waiver, const json_t *entry) {
    const json_t *wrong = json_object_get(entry, "failure");
    return field_is(entry, "verdict", "fail") && matches(waiver, "case", field_text(entry, "id")) &&
           (matches(waiver, "cause", field_text(wrong, "cause")) ||
            matches(waiver, "cause", cause_counted(wrong)));
}

bool waivers_mark(json_t *entry, const json_t *waivers, const json_t *kernel, const json_t *run) {
    json_object_del(entry, "waiver");
    for (size_t i = 0; i < json_array_size(waivers); i++) {
        const json_t *waiver = json_array_get(waivers, i);
        if (covers_failure(waiver, entry) && covers_kernel(waiver, kernel, run)) {
            return field_put(entry, "waiver", count_to_json(i));
        }
    }
    return true;
}

/* Whether a failure that the waiver covers could be among what this run left out. */
static bool run_leaves_out(const json_t *run, const json_t *waiver) {
    bool left_out = !matches(waiver, "backend", field_text(run, "backend")) ||
                    field_count(run, "shard_count") > 1 || field_flag(run, "interrupted") ||
                    *field_text(json_object_get(run, "filters"), "case");
    json_t *name;
    FOR_EACH(name, run, "filtered_kernels") {
        left_out = left_out || matches(waiver, "kernel", text_of(name));
    }
    return left_out;
}

static json_t *waiver_review(json_t *waiver, const json_t *kernels, const json_t *run) {
    size_t covered = 0;
    bool untested = run_leaves_out(run, waiver);
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        const json_t *kernel = json_array_get(kernels, i);
        if (!covers_kernel(waiver, kernel, run)) {
            continue;
        }
        json_t *entry;
        FOR_EACH(entry, kernel, "cases") {
            covered += covers_failure(waiver, entry);
            untested = untested || (json_object_get(entry, "skip_reason") &&
                                    matches(waiver, "case", field_text(entry, "id")));
        }
    }
    const char *status = covered > 0 ? "applied" : untested ? "untested" : "stale";
    json_t *reviewed = json_copy(waiver);
    return kept_if(field_put(reviewed, "status", json_string(status)) &&
                       field_put(reviewed, "cases", count_to_json(covered)),
                   reviewed);
}

json_t *waivers_review(const json_t *waivers, const json_t *kernels, const json_t *run) {
    json_t *reviewed = json_array();
    bool made = true;
    for (size_t i = 0; made && i < json_array_size(waivers); i++) {
        made = list_add(reviewed, waiver_review(json_array_get(waivers, i), kernels, run));
    }
    return kept_if(made, reviewed);
}

json_t *waivers_of(const json_t *report) {
    json_t *waivers = json_array();
    json_t *reviewed;
    FOR_EACH(reviewed, report, "waivers") {
        json_t *waiver = json_copy(reviewed);
        json_object_del(waiver, "status");
        json_object_del(waiver, "cases");
        if (!list_add(waivers, waiver)) {
            return kept_if(false, waivers);
        }
    }
    return waivers;
}
