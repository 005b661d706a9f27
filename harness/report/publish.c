/* Getting a report to its reader: the folder of files, and the summary. */
#include "harness/base/atomic.h"
#include "harness/report/document.h"
#include "harness/report/render.h"
#include "harness/report/waivers.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* report.json is replaced last: once it is new, the others are. */
static const struct {
    const char *name;
    bool (*render)(FILE *stream, const json_t *report);
} renderings[] = {{"report.html", render_html},
                  {"report.md", render_markdown},
                  {"junit.xml", render_junit},
                  {"report.json", render_json}};

enum { RENDERING_COUNT = sizeof renderings / sizeof renderings[0] };

static bool open_in(atomic_file *file, const char *folder, const char *name, reason *why) {
    char *path;
    if (asprintf(&path, "%s/%s", folder, name) < 0) {
        return reason_no_memory(why);
    }
    bool opened = atomic_open(file, path, why);
    free(path);
    return opened;
}

static bool is_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* One that fails, or has no verdict, misleads nobody. */
static bool may_be_green(const char *folder) {
    reason unasked;
    json_t *earlier = document_load(folder, &unasked);
    const bool is_green = earlier == NULL || report_status(earlier) == 0;
    json_decref(earlier);
    return is_green;
}

bool report_withdraw(const char *folder, char *const *inputs, reason *why) {
    char *paths[RENDERING_COUNT] = {0};
    bool done = true, stays = *folder == '\0';
    for (size_t i = 0; done && i < RENDERING_COUNT; i++) {
        if (asprintf(&paths[i], "%s/%s", folder, renderings[i].name) < 0) {
            paths[i] = NULL;
            done = reason_no_memory(why);
        }
        for (char *const *input = inputs; done && input != NULL && *input != NULL; input++) {
            stays |= *input != folder &&
                     (paths_are_one_file(*input, folder) || paths_are_one_file(*input, paths[i]));
        }
    }
    stays = stays || !done || (is_file(paths[RENDERING_COUNT - 1]) && !may_be_green(folder));
    for (size_t i = RENDERING_COUNT; i-- > 0;) {
        if (done && !stays && is_file(paths[i]) && unlink(paths[i]) != 0 && errno != ENOENT) {
            done = reason_set(why, "cannot remove the earlier %s: %s", paths[i], strerror(errno));
        }
        free(paths[i]);
    }
    return done;
}

bool report_prepare(report_request *request, reason *why) {
    request->waivers = NULL;
    if (request->waiver_path && !(request->waivers = waivers_load(request->waiver_path, why))) {
        return false;
    }
    bool ready = !request->out || folder_prepare(request->out, why);
    for (size_t i = 0; ready && request->out && i < RENDERING_COUNT; i++) {
        atomic_file trial = {0};
        ready = open_in(&trial, request->out, renderings[i].name, why);
        atomic_discard(&trial);
    }
    if (!ready) {
        report_request_clear(request);
    }
    return ready;
}

void report_request_clear(report_request *request) {
    json_decref(request->waivers);
    request->waivers = NULL;
}

/* The reproducers of a report, by their paths in its folder. */
static json_t *reproducers_of(const json_t *report) {
    json_t *by_path = json_object();
    bool made = true;
    json_t *kernel, *finding, *entry;
    FOR_EACH(kernel, report, "kernels") {
        FOR_EACH(finding, kernel, "findings") {
            FOR_EACH(entry, kernel, "cases") {
                json_t *reproducer =
                    json_object_get(json_object_get(entry, "failure"), "reproducer");
                if (made && reproducer && field_is(entry, "id", field_text(finding, "case"))) {
                    made = field_put(by_path, field_text(finding, "reproducer"),
                                     json_incref(reproducer));
                }
            }
        }
    }
    return kept_if(made, by_path);
}

static bool stage(atomic_file *file, const char *folder, const char *name,
                  bool (*render)(FILE *, const json_t *), const json_t *content, reason *why) {
    return open_in(file, folder, name, why) &&
           (render(file->stream, content) || reason_no_memory(why)) && atomic_flush(file, why);
}

static bool stage_all(atomic_file *files, const json_t *report, json_t *reproducers,
                      const char *folder, reason *why) {
    bool staged = folder_prepare(folder, why);
    if (staged && json_object_size(reproducers) > 0) {
        char *inner;
        if (asprintf(&inner, "%s/reproducers", folder) < 0) {
            return reason_no_memory(why);
        }
        staged = folder_prepare(inner, why);
        free(inner);
    }
    const char *path;
    json_t *reproducer;
    json_object_foreach(reproducers, path, reproducer) {
        staged = staged && stage(files++, folder, path, render_json, reproducer, why);
    }
    for (size_t i = 0; staged && i < RENDERING_COUNT; i++) {
        staged = stage(files++, folder, renderings[i].name, renderings[i].render, report, why);
    }
    return staged;
}

bool report_write(const json_t *report, const char *folder, reason *why) {
    json_t *reproducers = reproducers_of(report);
    size_t count = json_object_size(reproducers) + RENDERING_COUNT;
    atomic_file *files = reproducers ? calloc(count, sizeof *files) : NULL;
    bool written =
        files ? stage_all(files, report, reproducers, folder, why) : reason_no_memory(why);
    for (size_t i = 0; files && i < count; i++) {
        written = written && atomic_commit(&files[i], why);
        atomic_discard(&files[i]);
    }
    free(files);
    json_decref(reproducers);
    return written;
}

int report_publish(const json_t *report, const report_request *request, reason *why) {
    bool written = !request->out || report_write(report, request->out, why);
    reason lesser;
    bool printed = report_print(stdout, report, written ? request->out : NULL, request->is_verbose,
                                written ? why : &lesser);
    return written && printed ? report_status(report) : STATUS_ERROR;
}

int report_deliver(const run_result *result, const report_request *request, reason *why) {
    json_t *report = report_build(result, request->waivers, why);
    int status = report ? report_publish(report, request, why) : STATUS_ERROR;
    json_decref(report);
    return status;
}
