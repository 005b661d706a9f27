/* Joining the shards of a run. */
#include "harness/report/document.h"
#include "harness/report/waivers.h"

#include <stdlib.h>

static bool same_field(const json_t *first, const json_t *second, const char *key) {
    const json_t *a = json_object_get(first, key), *b = json_object_get(second, key);
    return a == b || json_equal(a, b);
}

/* The driver and the plugin's path may differ from one machine to the next. */
static bool same_run(const json_t *first, const json_t *second, reason *why) {
    static const char *const keys[] = {"rowcert_version", "suite",       "seed",
                                       "vectors_sha256",  "backend",     "device",
                                       "wave_size",       "compiler",    "plugin_sha256",
                                       "filters",         "shard_count", "weakened_by"};
    for (size_t i = 0; i < sizeof keys / sizeof keys[0]; i++) {
        if (same_field(first, second, keys[i])) {
            continue;
        }
        char *ours = json_dumps(json_object_get(first, keys[i]), JSON_ENCODE_ANY);
        char *theirs = json_dumps(json_object_get(second, keys[i]), JSON_ENCODE_ANY);
        reason_write(why, "its %s is %s, not %s", keys[i], theirs ? theirs : "absent",
                     ours ? ours : "absent");
        free(ours);
        free(theirs);
        return false;
    }
    return true;
}

static bool same_kernels(const json_t *first, const json_t *second, reason *why) {
    static const char *const keys[] = {"name", "op", "dtype", "accuracy", "contract"};
    if (field_size(first, "kernels") != field_size(second, "kernels")) {
        return reason_set(why, "it has %zu kernels, not %zu", field_size(second, "kernels"),
                          field_size(first, "kernels"));
    }
    json_t *kernel;
    FOR_EACH(kernel, first, "kernels") {
        const json_t *other = json_array_get(json_object_get(second, "kernels"), kernel_index);
        for (size_t i = 0; i < sizeof keys / sizeof keys[0]; i++) {
            if (!same_field(kernel, other, keys[i])) {
                return reason_set(why, "its kernel %s has another %s", field_text(other, "name"),
                                  keys[i]);
            }
        }
    }
    return true;
}

static bool same_waivers(const json_t *first, const json_t *second, reason *why) {
    json_t *ours = waivers_of(first), *theirs = waivers_of(second);
    bool same = json_equal(ours, theirs);
    json_decref(ours);
    json_decref(theirs);
    return same || reason_set(why, "it had other waivers; choose some with --waivers");
}

/* Sets holders[I] to the path of the report that has shard I. */
static bool place_shards(const char **holders, const json_t *reports, char *const *paths,
                         bool keeps_waivers, reason *why) {
    const json_t *first = json_array_get(reports, 0);
    for (size_t i = 0; i < json_array_size(reports); i++) {
        const json_t *report = json_array_get(reports, i);
        const json_t *run = json_object_get(report, "run");
        if (!same_run(json_object_get(first, "run"), run, why) ||
            !same_kernels(first, report, why) ||
            (keeps_waivers && !same_waivers(first, report, why))) {
            return reason_set(why, "%s is a foreign shard, not from the same run as %s: %s",
                              paths[i], paths[0], why->text);
        }
        json_t *shard;
        FOR_EACH(shard, run, "shards") {
            json_int_t number = json_integer_value(shard);
            if (holders[number]) {
                return reason_set(why, "shard %lld of %lld is repeated: it is in %s and in %s",
                                  number, field_count(run, "shard_count"), holders[number],
                                  paths[i]);
            }
            holders[number] = paths[i];
        }
    }
    return true;
}

/* Once no shard is missing, the run is a whole one: shard 1 of 1. */
static bool put_shards(json_t *run, const char *const *holders) {
    json_t *present = json_array(), *missing = json_array();
    bool made = true;
    for (json_int_t shard = 1; made && shard <= field_count(run, "shard_count"); shard++) {
        made = list_add(holders[shard] ? present : missing, json_integer(shard));
    }
    if (made && json_array_size(missing) == 0) {
        made = json_array_clear(present) == 0 && list_add(present, json_integer(1)) &&
               field_put(run, "shard_count", json_integer(1));
    }
    made = field_put(run, "shards", present) && made;
    return field_put(run, "missing_shards", missing) && made;
}

static bool add_kernel(json_t *total, const json_t *part) {
    profile sum, more;
    if (!profile_from_json(&sum, json_object_get(total, "profile")) ||
        !profile_from_json(&more, json_object_get(part, "profile"))) {
        return false;
    }
    profile_add(&sum, &more);
    return field_put(total, "profile", profile_to_json(&sum)) &&
           json_array_extend(json_object_get(total, "cases"), json_object_get(part, "cases")) == 0;
}

/* The evidence names every driver that took part. */
static bool add_driver(json_t *run, const char *driver) {
    const char *known = field_text(run, "driver");
    size_t length = strlen(driver);
    for (const char *at = known; length > 0 && (at = strstr(at, driver)); at++) {
        if ((at == known || at[-1] == ' ') && (at[length] == '\0' || at[length] == ';')) {
            return true;
        }
    }
    return length == 0 ||
           field_put(run, "driver", json_sprintf("%s%s%s", known, *known ? "; " : "", driver));
}

/* The joined run started with its first shard, and took the time of them all. */
static bool add_records(json_t *total, const json_t *part) {
    json_t *times = json_object_get(total, "times");
    const json_t *more = json_object_get(part, "times");
    double seconds = field_figure(times, "seconds") + field_figure(more, "seconds");
    bool made = field_put(times, "seconds", figure_to_json(seconds)) &&
                add_driver(json_object_get(total, "run"),
                           field_text(json_object_get(part, "run"), "driver"));
    if (made && strcmp(field_text(more, "started"), field_text(times, "started")) < 0) {
        made = field_put(times, "started", json_string(field_text(more, "started")));
    }
    if (made && field_flag(json_object_get(part, "run"), "interrupted")) {
        made = field_put(json_object_get(total, "run"), "interrupted", json_true());
    }
    json_t *kernel;
    FOR_EACH(kernel, total, "kernels") {
        made = made &&
               add_kernel(kernel, json_array_get(json_object_get(part, "kernels"), kernel_index));
    }
    return made;
}

/* Cases are in order by now, so a repeated one follows itself. */
static bool cases_are_distinct(const json_t *report, reason *why) {
    json_t *kernel, *entry;
    FOR_EACH(kernel, report, "kernels") {
        const json_t *previous = NULL;
        FOR_EACH(entry, kernel, "cases") {
            if (previous && same_field(previous, entry, "id")) {
                return reason_set(why, "the case %s of %s is repeated among the shards",
                                  field_text(entry, "id"), field_text(kernel, "name"));
            }
            previous = entry;
        }
    }
    return true;
}

static json_t *join_placed(const json_t *reports, const char *const *holders,
                           const json_t *waivers) {
    json_t *total = json_array_get(reports, 0);
    json_t *kept = waivers_of(total);
    bool made = kept && put_shards(json_object_get(total, "run"), holders);
    for (size_t i = 1; made && i < json_array_size(reports); i++) {
        made = add_records(total, json_array_get(reports, i));
    }
    json_t *joined = made ? document_assemble(total, waivers ? waivers : kept) : NULL;
    json_decref(kept);
    return joined;
}

int document_join(json_t **joined, const json_t *reports, char *const *paths, const json_t *waivers,
                  reason *why) {
    const json_t *run = json_object_get(json_array_get(reports, 0), "run");
    const char **holders = calloc((size_t)field_count(run, "shard_count") + 1, sizeof *holders);
    bool refused = holders && !place_shards(holders, reports, paths, !waivers, why);
    *joined = holders && !refused ? join_placed(reports, holders, waivers) : NULL;
    free((void *)holders);
    if (!refused && !*joined) {
        reason_write(why, "out of memory");
        return STATUS_ERROR;
    }
    *joined = kept_if(!refused && cases_are_distinct(*joined, why), *joined);
    return *joined ? 0 : STATUS_NO_VERDICT;
}
