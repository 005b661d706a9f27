#include "harness/report/matrix.h"

#include "harness/base/atomic.h"
#include "harness/report/console.h"
#include "harness/report/document.h"
#include "harness/report/render.h"
#include "harness/report/wording.h"

#include <stdlib.h>

static json_t *tell_run(const json_t *report, const char *path) {
    const json_t *run = json_object_get(report, "run");
    json_t *subject = wording_subject(report), *file = text_to_json(path);
    json_t *line = json_sprintf("%s: %s%s%s. %s.", text_of(file), field_text(run, "plugin_path"),
                                *field_text(run, "plugin_path") ? ", " : "", text_of(subject),
                                wording_headline(report));
    line = kept_if(subject && file, line);
    json_decref(subject);
    json_decref(file);
    return line;
}

static bool add_column(json_t *matrix, const json_t *report, const char *path) {
    json_t *runs = json_object_get(matrix, "runs"), *grid = json_object_get(matrix, "grid");
    json_t *title = json_sprintf("%zu: %s", json_object_size(runs) + 1,
                                 field_text(json_object_get(report, "run"), "backend"));
    bool made = title && field_put(runs, text_of(title), tell_run(report, path));
    json_t *kernel;
    FOR_EACH(kernel, report, "kernels") {
        phrase cells[CELL_COUNT];
        wording_cells(cells, kernel);
        const json_t *finding = json_array_get(json_object_get(kernel, "findings"), 0);
        const phrase text = phrase_format(
            "%s%s%s", finding && !field_flag(kernel, "waived") ? "FAIL" : cells[CELL_VERDICT].text,
            finding ? ": " : "", field_text(finding, "cause"));
        made = made && grid_put(grid, field_text(kernel, "name"), text_of(title), text.text,
                                wording_tone(kernel));
    }
    json_decref(title);
    return made;
}

/* A failure outweighs a missing verdict, and that a waived failure. */
static int gravity(const json_t *report) {
    const int status = report_status(report);
    return status == STATUS_CONFORMS ? field_is(report, "verdict", "fail")
                                     : 2 + (status == STATUS_DOES_NOT_CONFORM);
}

static json_t *matrix_build(const json_t *reports, char *const *paths, reason *why) {
    json_t *matrix = json_pack("{s{} so}", "runs", "grid", grid_create("kernel"));
    bool made = matrix != NULL;
    for (size_t i = 0; made && i < json_array_size(reports); i++) {
        /* Joined with nothing, a lone shard shows that its run is incomplete. */
        json_t *alone = json_pack("[O]", json_array_get(reports, i)), *whole = NULL;
        made = alone && document_join(&whole, alone, paths + i, NULL, why) == 0 &&
               add_column(matrix, whole, paths[i]);
        if (made && (i == 0 || gravity(whole) > gravity(matrix))) {
            made = field_put(matrix, "verdict", json_string(field_text(whole, "verdict"))) &&
                   field_put(matrix, "exit_status", json_integer(report_status(whole)));
        }
        json_decref(alone);
        json_decref(whole);
    }
    return kept_if(made, matrix);
}

static bool write_file(const json_t *matrix, const char *folder, const char *name,
                       bool (*render)(FILE *, const json_t *), reason *why) {
    char *path;
    if (asprintf(&path, "%s/%s", folder, name) < 0) {
        return reason_no_memory(why);
    }
    atomic_file file = {0};
    const bool written = atomic_open(&file, path, why) &&
                         (render(file.stream, matrix) || reason_no_memory(why)) &&
                         atomic_commit(&file, why);
    atomic_discard(&file);
    free(path);
    return written;
}

static bool print(const json_t *matrix, reason *why) {
    page out = {.stream = stdout, .escape = page_plain};
    const char *title;
    json_t *line;
    json_object_foreach(json_object_get(matrix, "runs"), title, line) {
        console_paragraph(&out, "", json_sprintf("%s is %s", title, text_of(line)));
    }
    fputc('\n', out.stream);
    console_grid(&out, json_object_get(matrix, "grid"));
    page_print(&out, "\n%s.\n", wording_headline(matrix));
    return console_finish(&out, why);
}

int matrix_publish(const json_t *reports, char *const *paths, const char *folder, reason *why) {
    reason_write(why, "out of memory");
    json_t *matrix = matrix_build(reports, paths, why);
    const bool done =
        matrix && print(matrix, why) &&
        (!folder || (folder_prepare(folder, why) &&
                     write_file(matrix, folder, "matrix.html", render_matrix_html, why) &&
                     write_file(matrix, folder, "matrix.md", render_matrix_markdown, why)));
    const int status = done ? report_status(matrix) : STATUS_ERROR;
    json_decref(matrix);
    return status;
}
