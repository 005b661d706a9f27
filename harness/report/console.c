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
