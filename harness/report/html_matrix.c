/* The matrix of kernels by formats. Kernels whose names differ only in the format share a row. */
#include "harness/report/html.h"

#include "harness/base/fields.h"
#include "harness/report/reach.h"
#include "harness/report/wording.h"
#include "vectors/batch.h"

#include <ctype.h>

/* The name without the operation in front, and with a star for the format. */
static json_t *family_of(const json_t *kernel) {
    const char *name = field_text(kernel, "name"), *format = field_text(kernel, "dtype");
    size_t length = strlen(field_text(kernel, "op"));
    if (strncmp(name, field_text(kernel, "op"), length) == 0 && name[length] == '.') {
        name += length + 1;
    }
    length = strlen(format);
    for (const char *at = name; length > 0 && (at = strstr(at, format)); at++) {
        if ((at == name || !isalnum((unsigned char)at[-1])) &&
            !isalnum((unsigned char)at[length])) {
            return json_sprintf("%.*s*%s", (int)(at - name), name, at + length);
        }
    }
    return json_string(name);
}

/* By operation and then by family, the places of the kernels; and the formats that occur. */
static bool arrange(json_t *tables, json_t *formats, const json_t *report) {
    bool made = true;
    for (size_t op = 0; op < operation_count; op++) {
        made = made && field_put(tables, operations[op]->name, json_object()); /* for their order */
    }
    json_t *kernel;
    FOR_EACH(kernel, report, "kernels") {
        json_t *family = family_of(kernel);
        json_t *rows = field_member(tables, field_text(kernel, "op"), json_object);
        made =
            made && family && field_put(formats, field_text(kernel, "dtype"), json_true()) &&
            list_add(field_member(rows, text_of(family), json_array), count_to_json(kernel_index));
        json_decref(family);
    }
    return made;
}

static void print_cell(page *out, const json_t *report, const json_t *places, const char *format) {
    page_print(out, "<td>");
    for (size_t i = 0; i < json_array_size(places); i++) {
        size_t place = (size_t)json_integer_value(json_array_get(places, i));
        const json_t *kernel = json_array_get(json_object_get(report, "kernels"), place);
        if (!field_is(kernel, "dtype", format)) {
            continue;
        }
        phrase cells[CELL_COUNT];
        wording_cells(cells, kernel);
        page_print(out, "<a class=\"chip %s\" href=\"#kernel-%zu\" title=\"%s\">%s",
                   wording_tone(kernel), place, field_text(kernel, "scope"),
                   cells[CELL_VERDICT].text);
        reach limits = reach_of_kernel(kernel);
        /* A failing kernel's error can be small, where its fault is of another kind. */
        if (field_is(kernel, "verdict", "pass") && field_count(kernel, "elements") > 0 &&
            !reach_is_limited(&limits)) {
            page_print(out, " <small>%s</small>", cells[CELL_WORST].text);
        }
        page_print(out, "</a>");
    }
    page_print(out, "</td>");
}

static void print_table(page *out, const json_t *report, const char *op, json_t *rows,
                        json_t *formats) {
    const char *family, *format;
    json_t *places, *occurs;
    page_print(out, "<div class=\"card\"><table><thead><tr><th>%s</th>", op);
    json_object_foreach(formats, format, occurs) {
        page_print(out, "<th>%s</th>", format);
    }
    page_print(out, "</tr></thead><tbody>\n");
    json_object_foreach(rows, family, places) {
        page_print(out, "<tr><th class=\"name\" scope=\"row\">%s</th>", family);
        json_object_foreach(formats, format, occurs) {
            print_cell(out, report, places, format);
        }
        page_print(out, "</tr>\n");
    }
    page_print(out, "</tbody></table></div>\n");
}

void html_matrix(page *out, const json_t *report) {
    json_t *tables = json_object(), *formats = json_object();
    if (!arrange(tables, formats, report)) {
        out->failed = true;
    }
    page_print(out, "<p class=\"dim\">Beside a pass stands its worst error, in ULP. "
                    "&ldquo;Pass to N&rdquo; holds up to N columns.</p>\n"
                    "<div class=\"matrix\">\n");
    const char *op;
    json_t *rows;
    json_object_foreach(tables, op, rows) {
        if (json_object_size(rows) > 0) {
            print_table(out, report, op, rows, formats);
        }
    }
    page_print(out, "</div>\n");
    json_decref(tables);
    json_decref(formats);
}
