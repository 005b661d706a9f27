/* Reading stored documents, which may have been damaged or edited. */
#include "harness/report/document.h"
#include "harness/report/waivers.h"

#include <stdlib.h>
#include <sys/stat.h>

static bool has_shape(json_t *value, const char *format, reason *why, ...) {
    json_error_t error;
    va_list keys;
    va_start(keys, why);
    int status = json_vunpack_ex(value, &error, JSON_VALIDATE_ONLY, format, keys);
    va_end(keys);
    return status == 0 || reason_set(why, "%s", error.text);
}

static bool case_check(json_t *entry, reason *why) {
    if (!has_shape(entry, "{ss ss sI sI s?I s?I s?F s?F s?F}", why, "id", "verdict", "rows",
                   "columns", "elements", "correctly_rounded", "max_ulp", "mean_ulp",
                   "bound_used")) {
        return false;
    }
    const char *key;
    json_t *value;
    json_object_foreach(entry, key, value) {
        if (json_number_value(value) < 0) {
            return reason_set(why, "\"%s\" is negative", key);
        }
    }
    size_t verdict = names_find(verdict_names, VERDICT_COUNT, field_text(entry, "verdict"));
    if (verdict == VERDICT_FAIL) {
        return has_shape(entry, "{s{ss ss ss s?{}}}", why, "failure", "kind", "text", "cause",
                         "reproducer");
    }
    if (json_object_get(entry, "failure")) {
        return reason_set(why, "it has a failure, but its verdict is not \"fail\"");
    }
    return verdict < VERDICT_COUNT ||
           reason_set(why, "unknown verdict \"%s\"", field_text(entry, "verdict"));
}

static bool kernel_check(json_t *kernel, reason *why) {
    profile measured;
    if (!has_shape(kernel, "{ss ss ss ss ss s{} s[]}", why, "name", "op", "dtype", "accuracy",
                   "declares", "contract", "cases")) {
        return false;
    }
    if (!profile_from_json(&measured, json_object_get(kernel, "profile"))) {
        return reason_set(why, "its profile is not valid");
    }
    json_t *entry;
    FOR_EACH(entry, kernel, "cases") {
        if (!case_check(entry, why)) {
            return reason_set(why, "case %zu: %s", entry_index + 1, why->text);
        }
    }
    return true;
}

static bool shards_check(const json_t *run, reason *why) {
    enum { MOST_SHARDS = 1 << 20 };
    json_int_t count = field_count(run, "shard_count");
    bool valid = field_size(run, "shards") > 0 && count <= MOST_SHARDS;
    json_t *shard;
    FOR_EACH(shard, run, "shards") {
        valid = valid && json_integer_value(shard) >= 1 && json_integer_value(shard) <= count;
    }
    return valid || reason_set(why, "its shards do not fit its shard_count");
}

static bool records_check(json_t *report, reason *why) {
    json_t *run = json_object_get(report, "run");
    if (!has_shape(report, "{s[] s{} s{ss sF} s[]}", why, "kernels", "run", "times", "started",
                   "seconds", "waivers") ||
        !has_shape(run, "{ss ss ss sI s{} s[] sI s[] s[] sb}", why, "rowcert_version", "seed",
                   "backend", "wave_size", "filters", "filtered_kernels", "shard_count", "shards",
                   "missing_shards", "interrupted") ||
        !shards_check(run, why)) {
        return false;
    }
    json_t *kernel;
    FOR_EACH(kernel, report, "kernels") {
        if (!kernel_check(kernel, why)) {
            return reason_set(why, "kernel %zu: %s", kernel_index + 1, why->text);
        }
    }
    json_t *waivers = waivers_of(report);
    bool valid =
        waivers ? waivers_check(waivers, why) : reason_set(why, "its waivers are not valid");
    json_decref(waivers);
    return valid;
}

json_t *document_load(const char *path, reason *why) {
    struct stat status;
    bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    char *file;
    if (asprintf(&file, "%s%s", path, is_folder ? "/report.json" : "") < 0) {
        reason_write(why, "out of memory");
        return NULL;
    }
    json_t *report = stored_load(file, "report", REPORT_FORMAT_VERSION, why);
    bool valid = report && (records_check(report, why) ||
                            reason_set(why, "%s is not a valid report: %s", file, why->text));
    free(file);
    return kept_if(valid, report);
}
