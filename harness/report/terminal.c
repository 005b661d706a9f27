/* The summary on a terminal. The verdict comes last, where the eye is when a run ends. */
#include "harness/report/console.h"
#include "harness/report/document.h"
#include "harness/report/wording.h"

#include <stdlib.h>

/* So few kernels get their figures without being asked, and so many findings are told in full or
 * at least named. */
enum { FEW_KERNELS = 6, TOLD_FINDINGS = 3, NAMED_FINDINGS = 12 };

typedef struct {
    int name, cells[CELL_COUNT];
} column_widths;

static int wider(int width, size_t other) {
    return other > (size_t)width ? (int)other : width;
}

static column_widths measure(const json_t *report) {
    column_widths sizes = {.name = (int)strlen("kernel")};
    json_t *kernel;
    FOR_EACH(kernel, report, "kernels") {
        phrase cells[CELL_COUNT];
        wording_cells(cells, kernel);
        sizes.name = wider(sizes.name, strnlen(field_text(kernel, "name"), CONSOLE_COLUMNS) + 1);
        for (size_t i = 0; i < CELL_COUNT; i++) {
            sizes.cells[i] = wider(sizes.cells[i], strlen(cells[i].text));
        }
    }
    int room = CONSOLE_COLUMNS;
    for (size_t i = 0; i < CELL_COUNT; i++) {
        sizes.cells[i] = wider(sizes.cells[i], strlen(cell_titles[i]));
        room -= sizes.cells[i] + 1;
    }
    for (size_t i = CELL_CASES; i < CELL_MEETS && room > sizes.name; i++, room--) {
        sizes.cells[i]++;
    }
    sizes.name = sizes.name < room ? sizes.name : room;
    return sizes;
}

/* A long name takes what room the verdict leaves, or else gets a line of its own. Returns the
 * columns that it took from the verdict. */
static int print_name(page *out, const char *name, int column, int spare) {
    char *visible = text_visible(name);
    size_t width = visible ? text_width(visible) : 0;
    free(visible);
    if (width > (size_t)column + (size_t)spare) {
        console_paragraph(out, "", json_string(name));
        width = 0;
    } else {
        page_print(out, "%s", name);
    }
    int padding = column - (int)width;
    fprintf(out->stream, "%*s", padding > 0 ? padding : 0, "");
    return padding > 0 ? 0 : -padding;
}

static void print_row(page *out, const column_widths *sizes, const char *name,
                      const phrase cells[CELL_COUNT], const char *tone) {
    int room = sizes->cells[CELL_VERDICT];
    room -= print_name(out, name, sizes->name, room - (int)strlen(cells[CELL_VERDICT].text));
    console_colour(out, tone);
    fprintf(out->stream, " %-*s", room, cells[CELL_VERDICT].text);
    console_colour(out, NULL);
    for (size_t i = CELL_CASES; i < CELL_MEETS; i++) {
        fprintf(out->stream, " %*s", sizes->cells[i], cells[i].text);
    }
    fprintf(out->stream, " %s\n", cells[CELL_MEETS].text);
}

static void print_table(page *out, const json_t *report) {
    column_widths sizes = measure(report);
    phrase cells[CELL_COUNT];
    for (size_t i = 0; i < CELL_COUNT; i++) {
        cells[i] = phrase_format("%s", cell_titles[i]);
    }
    fputc('\n', out->stream);
    print_row(out, &sizes, "kernel", cells, NULL);
    const json_t *previous = NULL;
    json_t *kernel;
    FOR_EACH(kernel, report, "kernels") {
        if (previous && field_size(report, "kernels") > DTYPE_COUNT * operation_count &&
            !field_is(kernel, "op", field_text(previous, "op"))) {
            fputc('\n', out->stream);
        }
        wording_cells(cells, kernel);
        print_row(out, &sizes, field_text(kernel, "name"), cells, wording_tone(kernel));
        previous = kernel;
    }
    fputc('\n', out->stream);
    console_paragraph(out, "", json_string(cell_legend));
}

static void print_finding(page *out, const json_t *kernel, const json_t *finding,
                          const char *folder, bool is_in_full) {
    console_colour(out, json_object_get(finding, "waived") ? "waived" : "fail");
    console_paragraph(out, "",
                      json_sprintf("%s fails %lld of its %lld cases: %s",
                                   field_text(kernel, "name"), field_count(finding, "cases"),
                                   wording_judged(kernel), field_text(finding, "cause")));
    console_colour(out, NULL);
    json_t *lines = is_in_full ? wording_finding(finding, folder) : json_object();
    out->failed = out->failed || !lines;
    const char *label;
    json_t *line;
    json_object_foreach(lines, label, line) {
        if (strcmp(label, "replay") == 0) {
            page_print(out, "  replay  %s\n", text_of(line)); /* unbroken, to be copied */
        } else {
            console_paragraph(out, phrase_format("  %-8s", label).text, json_incref(line));
        }
    }
    json_decref(lines);
}

static void print_details(page *out, const json_t *kernel) {
    fputc('\n', out->stream);
    console_colour(out, wording_tone(kernel));
    console_paragraph(
        out, "", json_sprintf("%s: %s", field_text(kernel, "name"), field_text(kernel, "verdict")));
    console_colour(out, NULL);
    console_paragraph(out, "  scope    ", json_string(field_text(kernel, "scope")));
    if (*field_text(kernel, "declares")) {
        console_paragraph(out, "  declares ", json_string(field_text(kernel, "declares")));
    }
    if (json_object_size(json_object_get(kernel, "conventions_met")) > 0) {
        console_paragraph(out, "  meets    ", wording_conventions(kernel));
    }
}

/* A kernel without a verdict always says why. */
static void print_all_details(page *out, const json_t *report, bool is_verbose) {
    const bool few = field_size(report, "kernels") <= FEW_KERNELS;
    const size_t most = is_verbose ? FEW_KERNELS : TOLD_FINDINGS;
    size_t without_verdict = 0;
    json_t *kernel;
    FOR_EACH(kernel, report, "kernels") {
        bool open = strcmp(wording_tone(kernel), "open") == 0 && !field_flag(kernel, "excused");
        without_verdict += open;
        if ((is_verbose && (few || field_is(kernel, "verdict", "fail"))) ||
            (open && without_verdict <= most)) {
            print_details(out, kernel);
        }
    }
    if (without_verdict > most) {
        page_print(out, "\n%zu more have no verdict.\n", without_verdict - most);
    }
}

/* Those that are not waived come first. Returns whether any has a reproducer. */
static bool print_findings(page *out, const json_t *report, const char *folder, bool is_verbose) {
    bool reproducible = false;
    size_t count = 0;
    json_t *kernel, *finding;
    for (int waived = 0; waived <= 1; waived++) {
        FOR_EACH(kernel, report, "kernels") {
            FOR_EACH(finding, kernel, "findings") {
                if ((json_object_get(finding, "waived") != NULL) != waived) {
                    continue;
                }
                fputs(is_verbose || count <= TOLD_FINDINGS ? "\n" : "", out->stream);
                if (is_verbose || count < NAMED_FINDINGS) {
                    print_finding(out, kernel, finding, folder,
                                  is_verbose || count < TOLD_FINDINGS);
                }
                reproducible = reproducible || json_object_get(finding, "reproducer");
                count++;
            }
        }
    }
    if (!is_verbose && count > TOLD_FINDINGS) {
        page_print(out, "--verbose tells all %zu findings in full.\n", count);
    }
    return reproducible;
}

static void print_overview(page *out, const json_t *report) {
    json_t *grid = overview_of(report);
    out->failed = out->failed || !grid;
    fputc('\n', out->stream);
    console_grid(out, grid);
    json_decref(grid);
}

bool report_print(FILE *stream, const json_t *report, const char *folder, bool is_verbose,
                  reason *why) {
    page out = {.stream = stream, .escape = page_plain};
    json_t *subject = wording_subject(report);
    json_t *place = text_to_json(folder);
    out.failed = !subject || !place;
    console_paragraph(&out, "",
                      json_sprintf("rowcert %s: %s",
                                   field_text(json_object_get(report, "run"), "rowcert_version"),
                                   text_of(subject)));
    if (field_size(report, "kernels") > 0) {
        print_overview(&out, report);
    }
    if (field_size(report, "kernels") > 0 &&
        (is_verbose || field_size(report, "kernels") <= FEW_KERNELS)) {
        print_table(&out, report);
    }
    print_all_details(&out, report, is_verbose);
    bool reproducible = print_findings(&out, report, json_string_value(place), is_verbose);
    fputc('\n', stream);
    json_t *waiver;
    FOR_EACH(waiver, report, "waivers") {
        console_paragraph(&out, "waiver ", wording_waiver(waiver));
    }
    if (folder) {
        console_paragraph(
            &out, "",
            json_sprintf("Wrote report.html, report.md, report.json and junit.xml in %s",
                         text_of(place)));
    } else if (reproducible) {
        page_print(&out, "With --out DIR, each shrunk input is saved for `rowcert replay`.\n");
    }
    console_colour(&out, wording_tone(report));
    console_paragraph(&out, "",
                      json_sprintf("%s (%s). %s", wording_headline(report), text_of(subject),
                                   field_text(report, "statement")));
    console_colour(&out, NULL);
    json_decref(subject);
    json_decref(place);
    return console_finish(&out, why);
}
