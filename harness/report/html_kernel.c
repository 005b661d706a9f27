/* A kernel's section of report.html. */
#include "harness/report/html.h"

#include "harness/report/document.h"
#include "harness/report/plots.h"
#include "harness/report/wording.h"

static void print_figures(page *out, const phrase cells[CELL_COUNT]) {
    page_print(out, "<table><thead><tr>");
    for (size_t i = CELL_CASES; i < CELL_COUNT; i++) {
        page_print(out, "<th>%s</th>", cell_titles[i]);
    }
    page_print(out, "</tr></thead><tbody><tr>");
    for (size_t i = CELL_CASES; i < CELL_COUNT; i++) {
        page_print(out, "<td>%s</td>", cells[i].text);
    }
    page_print(out, "</tr></tbody></table>\n");
}

static json_t *tell_contract(const json_t *kernel) {
    sentence words = {0};
    const char *name;
    json_t *value;
    json_object_foreach(json_object_get(kernel, "contract"), name, value) {
        sentence_add(&words, ", ", "%s=%s", name, text_of(value));
    }
    return sentence_end(&words);
}

static json_t *claim_lines(const json_t *kernel) {
    json_t *lines = json_pack("{ss so}", "scope", field_text(kernel, "scope"), "declared",
                              tell_contract(kernel));
    bool made = json_object_size(json_object_get(kernel, "conventions_met")) == 0 ||
                field_put(lines, "conventions met", wording_conventions(kernel));
    if (made && field_count(kernel, "elements_apart") > 0) {
        made = field_put(
            lines, "counted apart",
            json_sprintf("%s where a ULP says little, off by at most %s ULP",
                         phrase_count(field_count(kernel, "elements_apart"), "result").text,
                         phrase_ulp(field_figure(kernel, "max_ulp_apart")).text));
    }
    return kept_if(made, lines);
}

static void print_special_rows(page *out, const json_t *kernel) {
    json_t *special = json_object_get(json_object_get(kernel, "profile"), "special");
    if (json_object_size(special) == 0) {
        return;
    }
    page_print(out, "<table class=\"special\"><thead><tr><th>special row</th><th>what it gave</th>"
                    "<th>rows</th></tr></thead><tbody>");
    const char *kind, *outcome;
    json_t *seen, *count;
    json_object_foreach(special, kind, seen) {
        page_print(out, "<tr><td>%s</td><td>", kind);
        json_object_foreach(json_object_get(seen, "outcomes"), outcome, count) {
            page_print(out, "<div>%s <span class=\"dim\">(%lld)</span></div>", outcome,
                       json_integer_value(count));
        }
        if (field_count(seen, "wrong") > 0) {
            page_print(out,
                       "</td><td><span class=\"chip fail\">%lld of %lld wrong</span></td></tr>",
                       field_count(seen, "wrong"), field_count(seen, "rows"));
        } else {
            page_print(out, "</td><td><span class=\"chip pass\">%lld right</span></td></tr>",
                       field_count(seen, "rows"));
        }
    }
    page_print(out, "</tbody></table>\n");
}

/* `count` is the name of their number in the kernel's `counts`. */
static bool is_counted_as(const json_t *entry, const char *count) {
    return json_object_get(entry, "not_claimed") ? strcmp(count, "not_claimed") == 0
                                                 : field_is(entry, "verdict", count);
}

/* Lists stop early enough for the page of a whole standard run to stay small, however it went. */
static void print_cases(page *out, const json_t *kernel, const char *count, const char *title) {
    enum { MOST_BYTES = 1500 };
    json_int_t remaining = field_count(json_object_get(kernel, "counts"), count);
    if (remaining == 0) {
        return;
    }
    page_print(out, "<details><summary>%s %s</summary><p class=\"name\">",
               phrase_count(remaining, "case").text, title);
    size_t bytes = 0;
    const char *previous_cause = "";
    json_t *entry;
    FOR_EACH(entry, kernel, "cases") {
        if (!is_counted_as(entry, count) || bytes > MOST_BYTES) {
            continue;
        }
        const char *cause =
            json_object_get(entry, "failure")
                ? cause_counted(json_object_get(entry, "failure"))
                : field_text(entry,
                             json_object_get(entry, "not_claimed") ? "not_claimed" : "skip_reason");
        if (strcmp(cause, previous_cause) != 0) {
            page_print(out, bytes > 0 ? "<br><b>%s:</b>" : "<b>%s:</b>", cause);
            bytes += strlen(cause) + sizeof "<br><b>:</b>";
        }
        page_print(out, " %s", field_text(entry, "id"));
        bytes += strlen(field_text(entry, "id")) + 1;
        previous_cause = cause;
        remaining--;
    }
    if (remaining > 0) {
        page_print(out, "<br>and %lld more, which report.json lists", remaining);
    }
    page_print(out, "</p></details>\n");
}

void html_kernel(page *out, const json_t *kernel, size_t index) {
    phrase cells[CELL_COUNT];
    wording_cells(cells, kernel);
    page_print(out,
               "<section class=\"card\" id=\"kernel-%zu\"><h3><span class=\"name\">%s</span> "
               "<span class=\"chip %s\">%s</span></h3>\n",
               index, field_text(kernel, "name"), wording_tone(kernel), cells[CELL_VERDICT].text);
    print_figures(out, cells);
    page_print(out, "<div class=\"plots\">");
    plot_failures(out, kernel);
    plot_histogram(out, kernel);
    plot_distance(out, kernel);
    plot_row_length(out, kernel);
    page_print(out, "</div><div class=\"facts\">");
    html_lines(out, claim_lines(kernel));
    print_special_rows(out, kernel);
    page_print(out, "</div>\n");
    print_cases(out, kernel, "fail", "failed");
    print_cases(out, kernel, "inconclusive", "inconclusive");
    print_cases(out, kernel, "skipped", "skipped");
    print_cases(out, kernel, "not_claimed", "not claimed");
    page_print(out, "</section>\n");
}
