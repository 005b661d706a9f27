/* report.html: one file, with no script and nothing to fetch. */
#include "harness/report/html.h"

#include "harness/base/fields.h"
#include "harness/report/render.h"
#include "harness/report/wording.h"

#include <libxml/entities.h>
#include <libxml/globals.h>

static const unsigned char style[] = {
#include "report_style.inc"
};

static void escape(page *out, const char *visible) {
    xmlChar *escaped = xmlEncodeSpecialChars(NULL, BAD_CAST visible);
    if (!escaped) {
        out->failed = true;
        return;
    }
    fputs((const char *)escaped, out->stream);
    xmlFree(escaped);
}

void html_lines(page *out, json_t *lines) {
    out->failed = out->failed || !lines;
    page_print(out, "<dl>");
    const char *label;
    json_t *line;
    json_object_foreach(lines, label, line) {
        page_print(out,
                   strcmp(label, "replay") == 0 ? "<dt>%s</dt><dd><code>%s</code></dd>"
                                                : "<dt>%s</dt><dd>%s</dd>",
                   label, text_of(line));
    }
    page_print(out, "</dl>\n");
    json_decref(lines);
}

static void print_head(page *out, const json_t *report) {
    page_print(out,
               "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
               "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
               "<meta http-equiv=\"Content-Security-Policy\" "
               "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
               "<title>rowcert: %s</title>\n<style>\n",
               wording_headline(report));
    fwrite(style, 1, sizeof style, out->stream);
    page_print(out, "</style></head><body>\n");
}

static bool has_findings(const json_t *report) {
    return field_is(report, "verdict", "fail");
}

static void print_verdict(page *out, const json_t *report) {
    json_t *subject = wording_subject(report);
    out->failed = out->failed || !subject;
    page_print(out,
               "<header class=\"%s\"><h1>%s</h1><p>%s</p><p class=\"dim\">rowcert %s: %s</p><nav>",
               wording_tone(report), wording_headline(report), field_text(report, "statement"),
               field_text(json_object_get(report, "run"), "rowcert_version"), text_of(subject));
    json_decref(subject);
    if (has_findings(report)) {
        page_print(out, "<a href=\"#findings\">Findings</a>");
    }
    if (field_size(report, "waivers") > 0) {
        page_print(out, "<a href=\"#waivers\">Waivers</a>");
    }
    page_print(
        out, "<a href=\"#kernels\">Kernels</a><a href=\"#evidence\">Evidence</a></nav></header>\n");
}

static void print_findings(page *out, const json_t *report, bool waived) {
    json_t *kernel, *finding;
    FOR_EACH(kernel, report, "kernels") {
        FOR_EACH(finding, kernel, "findings") {
            if ((json_object_get(finding, "waived") != NULL) != waived) {
                continue;
            }
            page_print(
                out,
                "<article class=\"card finding %s\"><h3><a class=\"name\" href=\"#kernel-%zu\">"
                "%s</a> <span class=\"chip\">%s <small>in %s</small></span></h3>",
                waived ? "waived" : "fail", kernel_index, field_text(kernel, "name"),
                field_text(finding, "cause"),
                phrase_count(field_count(finding, "cases"), "case").text);
            html_lines(out, wording_finding(finding, ""));
            page_print(out, "</article>\n");
        }
    }
}

static void print_waivers(page *out, const json_t *report) {
    page_print(out, "<h2 id=\"waivers\">Waivers</h2><div class=\"card\">");
    json_t *waiver;
    FOR_EACH(waiver, report, "waivers") {
        json_t *line = wording_waiver(waiver);
        out->failed = out->failed || !line;
        page_print(out, "<p><span class=\"chip %s\">%s</span> %s</p>\n",
                   field_is(waiver, "status", "stale") ? "open" : "waived",
                   field_text(waiver, "status"), text_of(line));
        json_decref(line);
    }
    page_print(out, "</div>\n");
}

static void print_evidence(page *out, const json_t *report) {
    const json_t *run = json_object_get(report, "run");
    page_print(out, "<h2 id=\"evidence\">Evidence</h2><div class=\"card\">");
    html_lines(out, wording_evidence(report));
    if (field_size(run, "filtered_kernels") > 0) {
        page_print(out, "<details><summary>%s filtered out</summary><p class=\"name\">",
                   phrase_count((json_int_t)field_size(run, "filtered_kernels"), "kernel").text);
        json_t *name;
        FOR_EACH(name, run, "filtered_kernels") {
            page_print(out, "%s%s", name_index > 0 ? ", " : "", text_of(name));
        }
        page_print(out, "</p></details>");
    }
    page_print(out, "</div>\n");
}

bool render_html(FILE *stream, const json_t *report) {
    page out = {.stream = stream, .escape = escape};
    print_head(&out, report);
    print_verdict(&out, report);
    html_matrix(&out, report);
    if (has_findings(report)) {
        page_print(&out, "<h2 id=\"findings\">Findings</h2>\n<p class=\"dim\">Run a replay line in "
                         "this report's folder.</p>\n");
        print_findings(&out, report, false);
        print_findings(&out, report, true);
    }
    if (field_size(report, "waivers") > 0) {
        print_waivers(&out, report);
    }
    page_print(&out, "<h2 id=\"kernels\">Kernels</h2>\n<p class=\"dim\">%s.</p>\n", cell_legend);
    json_t *kernel;
    FOR_EACH(kernel, report, "kernels") {
        html_kernel(&out, kernel, kernel_index);
    }
    print_evidence(&out, report);
    page_print(&out, "</body></html>\n");
    return !out.failed;
}

bool render_matrix_html(FILE *stream, const json_t *matrix) {
    page out = {.stream = stream, .escape = escape};
    const json_t *grid = json_object_get(matrix, "grid");
    const char *title, *name;
    json_t *unused, *row;
    print_head(&out, matrix);
    page_print(&out, "<header class=\"%s\"><h1>%s</h1>", wording_tone(matrix),
               wording_headline(matrix));
    html_lines(&out, json_incref(json_object_get(matrix, "runs")));
    page_print(&out, "</header>\n<div class=\"card\"><table><thead><tr><th>kernel</th>");
    json_object_foreach(json_object_get(grid, "columns"), title, unused) {
        page_print(&out, "<th>%s</th>", title);
    }
    page_print(&out, "</tr></thead><tbody>\n");
    json_object_foreach(json_object_get(grid, "rows"), name, row) {
        page_print(&out, "<tr><th class=\"name\" scope=\"row\">%s</th>", name);
        json_object_foreach(json_object_get(grid, "columns"), title, unused) {
            const json_t *cell = json_object_get(row, title);
            page_print(&out, "<td><span class=\"chip %s\">%s</span></td>", field_text(cell, "tone"),
                       field_text(cell, "text"));
        }
        page_print(&out, "</tr>\n");
    }
    page_print(&out, "</tbody></table></div></body></html>\n");
    return !out.failed;
}
