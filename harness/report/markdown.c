/* report.md, for a CI job's summary page. GitHub drops a summary of over 1 MiB, so the lists stop
 * well before that, and say so. */
#include "harness/base/fields.h"
#include "harness/base/page.h"
#include "harness/report/render.h"
#include "harness/report/wording.h"

#include <ctype.h>

enum { MOST_TEXT_BYTES = 1000, MOST_FINDINGS = 40, SECTION_BYTES = 200 * 1024 };

/* Whether the character could start markup, a link, an emoji or a mention where it stands. No
 * text starts a line, so those of lists and rules need no care. */
static bool needs_backslash(const char *text, size_t at) {
    switch (text[at]) {
    case '_':
        return at == 0 || !isalnum((unsigned char)text[at - 1]) ||
               !isalnum((unsigned char)text[at + 1]);
    case ':':
        return text[at + 1] != ' ';
    case '.':
        return at >= 3 && strncasecmp(text + at - 3, "www", 3) == 0;
    default:
        return strchr("\\`*[]|~#!$@", text[at]) != NULL;
    }
}

static void escape(page *out, const char *visible) {
    for (size_t at = 0; visible[at]; at++) {
        bool continues_a_character = ((unsigned char)visible[at] & 0xc0) == 0x80;
        if (at >= MOST_TEXT_BYTES && !continues_a_character) {
            fputs("...", out->stream);
            return;
        }
        if (strchr("<>&", visible[at])) {
            fputs(visible[at] == '<' ? "&lt;" : visible[at] == '>' ? "&gt;" : "&amp;", out->stream);
        } else {
            fprintf(out->stream, "%s%c", needs_backslash(visible, at) ? "\\" : "", visible[at]);
        }
    }
}

static bool has_room(page *out, long section_start) {
    return ftell(out->stream) - section_start < SECTION_BYTES;
}

static void print_rest(page *out, size_t left_out) {
    if (left_out > 0) {
        page_print(out, "\n%zu more are in report.html and report.json.\n", left_out);
    }
}

static void print_lines(page *out, json_t *lines) {
    const char *label;
    json_t *line;
    out->failed = out->failed || !lines;
    json_object_foreach(lines, label, line) {
        if (strcmp(label, "replay") == 0) {
            page_print(out, "- **replay**, in the report's folder: <code>%s</code>\n",
                       text_of(line));
        } else {
            page_print(out, "- **%s**: %s\n", label, text_of(line));
        }
    }
    json_decref(lines);
}

/* Those that are not waived come first. */
static void print_findings(page *out, const json_t *report) {
    long start = ftell(out->stream);
    size_t shown = 0, left_out = 0;
    json_t *kernel, *finding;
    for (int waived = 0; waived <= 1; waived++) {
        FOR_EACH(kernel, report, "kernels") {
            FOR_EACH(finding, kernel, "findings") {
                if ((json_object_get(finding, "waived") != NULL) != waived) {
                    continue;
                }
                if (shown == MOST_FINDINGS || !has_room(out, start)) {
                    left_out++;
                    continue;
                }
                fputs(shown++ == 0 ? "\n## Findings\n" : "", out->stream);
                page_print(out, "\n### %s: %s, in %s\n\n", field_text(kernel, "name"),
                           field_text(finding, "cause"),
                           phrase_count(field_count(finding, "cases"), "case").text);
                print_lines(out, wording_finding(finding, ""));
            }
        }
    }
    print_rest(out, left_out);
}

static void print_waivers(page *out, const json_t *report) {
    long start = ftell(out->stream);
    json_t *waiver;
    FOR_EACH(waiver, report, "waivers") {
        if (!has_room(out, start)) {
            print_rest(out, field_size(report, "waivers") - waiver_index);
            return;
        }
        json_t *line = wording_waiver(waiver);
        out->failed = out->failed || !line;
        fputs(waiver_index == 0 ? "\n## Waivers\n\n" : "", out->stream);
        page_print(out, "- %s\n", text_of(line));
        json_decref(line);
    }
}

static void print_kernel(page *out, const json_t *kernel) {
    phrase cells[CELL_COUNT];
    wording_cells(cells, kernel);
    json_t *met = wording_conventions(kernel);
    out->failed = out->failed || !met;
    page_print(out, "| %s |", field_text(kernel, "name"));
    for (size_t i = 0; i < CELL_COUNT; i++) {
        page_print(out, " %s |", cells[i].text);
    }
    page_print(out, " %s | %s |\n", text_of(met), field_text(kernel, "declares"));
    json_decref(met);
}

static void print_table(page *out, const json_t *report, bool passing) {
    long start = ftell(out->stream);
    page_print(out, "\n| kernel |");
    for (size_t i = 0; i < CELL_COUNT; i++) {
        page_print(out, " %s |", cell_titles[i]);
    }
    page_print(out,
               " conventions met | declares |\n|---|---|--:|--:|--:|--:|--:|--:|---|---|---|\n");
    size_t left_out = 0;
    json_t *kernel;
    FOR_EACH(kernel, report, "kernels") {
        if (field_is(kernel, "verdict", "pass") != passing) {
            continue;
        }
        if (has_room(out, start)) {
            print_kernel(out, kernel);
        } else {
            left_out++;
        }
    }
    print_rest(out, left_out);
    page_print(out, "\n%s.\n", cell_legend);
}

bool render_markdown(FILE *stream, const json_t *report) {
    json_t *subject = wording_subject(report);
    page out = {.stream = stream, .escape = escape, .failed = !subject};
    page_print(&out, "# rowcert: %s\n\n%s\n\nRun with %s.\n", wording_headline(report),
               field_text(report, "statement"), text_of(subject));
    json_decref(subject);
    json_int_t passing = field_count(json_object_get(report, "counts"), "pass");
    if ((size_t)passing < field_size(report, "kernels")) {
        print_table(&out, report, false);
    }
    print_findings(&out, report);
    print_waivers(&out, report);
    if (passing > 0) {
        page_print(&out, "\n<details><summary>%s passed</summary>\n",
                   phrase_count(passing, "kernel").text);
        print_table(&out, report, true);
        page_print(&out, "\n</details>\n");
    }
    page_print(&out, "\n<details><summary>Evidence</summary>\n\n");
    print_lines(&out, wording_evidence(report));
    page_print(&out, "\n</details>\n");
    return !out.failed;
}

bool render_matrix_markdown(FILE *stream, const json_t *matrix) {
    page out = {.stream = stream, .escape = escape};
    json_t *columns = json_object_get(json_object_get(matrix, "grid"), "columns"), *unused, *row;
    const char *title, *name;
    page_print(&out, "# rowcert: %s\n\n", wording_headline(matrix));
    print_lines(&out, json_incref(json_object_get(matrix, "runs")));
    page_print(&out, "\n| kernel |");
    json_object_foreach(columns, title, unused) {
        page_print(&out, " %s |", title);
    }
    for (size_t i = 0; i <= json_object_size(columns); i++) {
        page_print(&out, i == 0 ? "\n|---|" : "---|");
    }
    json_object_foreach(json_object_get(json_object_get(matrix, "grid"), "rows"), name, row) {
        page_print(&out, "\n| %s |", name);
        json_object_foreach(columns, title, unused) {
            page_print(&out, " %s |", field_text(json_object_get(row, title), "text"));
        }
    }
    page_print(&out, "\n");
    return !out.failed;
}
