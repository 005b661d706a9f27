#include "harness/report/console.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The bytes of the next line: up to the last blank that fits, if there is one. */
static size_t line_length(const char *visible, size_t columns) {
    size_t fits = text_fit(visible, columns);
    size_t length = fits;
    while (visible[fits] && length > 0 && visible[length] != ' ') {
        length--;
    }
    return length > 0 ? length : fits;
}

void console_paragraph(page *out, const char *label, json_t *text) {
    char *visible = text ? text_visible(json_string_value(text)) : NULL;
    json_decref(text);
    if (!visible) {
        out->failed = true;
        return;
    }
    size_t indent = strlen(label);
    const char *rest = visible;
    do {
        size_t length = line_length(rest, CONSOLE_COLUMNS - indent);
        fprintf(out->stream, "%-*s%.*s\n", (int)indent, rest == visible ? label : "", (int)length,
                rest);
        rest += length + strspn(rest + length, " ");
    } while (*rest);
    free(visible);
}

void console_colour(page *out, const char *tone) {
    const char *refused = getenv("NO_COLOR");
    if ((refused && *refused) || !isatty(fileno(out->stream))) {
        return;
    }
    const char *code = !tone                       ? "0"
                       : strcmp(tone, "pass") == 0 ? "32"
                       : strcmp(tone, "fail") == 0 ? "1;31"
                                                   : "33";
    fprintf(out->stream, "\033[%sm", code);
}

bool console_finish(page *out, reason *why) {
    if (fflush(out->stream) != 0 || ferror(out->stream)) {
        return reason_set(why, "cannot print the summary: %s", strerror(errno));
    }
    return !out->failed || reason_no_memory(why);
}

static size_t width_of(const char *text) {
    char *visible = text_visible(text);
    const size_t width = visible ? text_width(visible) : 0;
    free(visible);
    return width;
}

/* The column of names has the title NULL. */
static size_t column_width(const json_t *grid, const char *title) {
    size_t widest = width_of(title ? title : field_text(grid, "corner"));
    const char *name;
    json_t *row;
    json_object_foreach(json_object_get(grid, "rows"), name, row) {
        const size_t width =
            width_of(title ? field_text(json_object_get(row, title), "text") : name);
        widest = width > widest ? width : widest;
    }
    return widest;
}

/* The row NULL is that of the titles. */
static void print_row(page *out, const json_t *widths, size_t first_width, const char *name,
                      const json_t *row) {
    page_print(out, "%s", name);
    size_t padding = first_width - width_of(name);
    const char *title;
    json_t *width;
    json_object_foreach((json_t *)widths, title, width) {
        const json_t *cell = json_object_get(row, title);
        const char *text = !row ? title : cell ? field_text(cell, "text") : "-";
        fprintf(out->stream, "%*s", (int)padding + 3, "");
        console_colour(out, cell ? field_text(cell, "tone") : NULL);
        page_print(out, "%s", text);
        console_colour(out, NULL);
        padding = (size_t)json_integer_value(width) - width_of(text);
    }
    fputc('\n', out->stream);
}

void console_grid(page *out, const json_t *grid) {
    json_t *widths = json_object(), *value;
    const char *key;
    json_object_foreach(json_object_get(grid, "columns"), key, value) {
        out->failed |= !field_put(widths, key, count_to_json(column_width(grid, key)));
    }
    const size_t first_width = column_width(grid, NULL);
    print_row(out, widths, first_width, field_text(grid, "corner"), NULL);
    json_object_foreach(json_object_get(grid, "rows"), key, value) {
        print_row(out, widths, first_width, key, value);
    }
    json_decref(widths);
}
