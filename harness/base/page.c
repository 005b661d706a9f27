#include "harness/base/page.h"

#include <locale.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

/* Reports are UTF-8 whatever the locale of the program that makes them. */
static locale_t utf8;

static void load_utf8(void) {
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

typedef struct {
    size_t bytes, columns;
    bool valid, prints;
} character;

static bool reorders_text(wchar_t code) {
    return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static character character_at(const char *text) {
    if (*text >= ' ' && *text <= '~') {
        return (character){.bytes = 1, .columns = 1, .valid = true, .prints = true};
    }
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8);
    locale_t before = uselocale(utf8);
    character found = {.bytes = 1};
    wchar_t code;
    size_t bytes = mbrtowc(&code, text, strnlen(text, 4), &(mbstate_t){0});
    if (bytes >= 1 && bytes <= 4 && code <= 0x10ffff) {
        found.bytes = bytes;
        found.valid = true;
        found.prints = iswprint((wint_t)code) && !reorders_text(code);
        found.columns = found.prints ? (size_t)wcwidth(code) : 0;
    }
    uselocale(before);
    return found;
}

static char *escaped_copy(const char *text, bool must_print) {
    char *copy = reallocarray(NULL, strlen(text) + 1, sizeof "\\xNN");
    if (!copy) {
        return NULL;
    }
    char *end = copy;
    while (*text) {
        character next = character_at(text);
        for (size_t i = 0; i < next.bytes; i++, text++) {
            if (must_print ? next.prints : next.valid) {
                *end++ = *text;
            } else {
                end += sprintf(end, "\\x%02x", (unsigned char)*text);
            }
        }
    }
    *end = '\0';
    return copy;
}

json_t *text_to_json(const char *bytes) {
    if (!bytes) {
        return json_null();
    }
    char *valid = escaped_copy(bytes, false);
    json_t *string = json_string(valid);
    free(valid);
    return string;
}

char *text_visible(const char *bytes) {
    return escaped_copy(bytes, true);
}

size_t text_width(const char *visible) {
    size_t columns = 0;
    while (*visible) {
        character next = character_at(visible);
        columns += next.columns;
        visible += next.bytes;
    }
    return columns;
}

size_t text_fit(const char *visible, size_t columns) {
    size_t bytes = 0;
    while (visible[bytes]) {
        character next = character_at(visible + bytes);
        if (next.columns > columns) {
            break;
        }
        columns -= next.columns;
        bytes += next.bytes;
    }
    return bytes;
}

static void print_text(page *out, const char *text) {
    char *visible = text_visible(text);
    if (visible) {
        out->escape(out, visible);
    } else {
        out->failed = true;
    }
    free(visible);
}

void page_print(page *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    while (*format) {
        size_t length = strcspn(format, "%");
        if (length > 0) {
            fwrite(format, 1, length, out->stream);
        } else if (strncmp(format, "%s", length = 2) == 0) {
            print_text(out, va_arg(arguments, const char *));
        } else if (strncmp(format, "%%", length = 2) == 0) {
            fputc('%', out->stream);
        } else if (strncmp(format, "%d", length = 2) == 0) {
            fprintf(out->stream, "%d", va_arg(arguments, int));
        } else if (strncmp(format, "%zu", length = 3) == 0) {
            fprintf(out->stream, "%zu", va_arg(arguments, size_t));
        } else if (strncmp(format, "%lld", length = 4) == 0) {
            fprintf(out->stream, "%lld", va_arg(arguments, long long));
        } else {
            out->failed = true;
            break;
        }
        format += length;
    }
    va_end(arguments);
}

void page_plain(page *out, const char *visible) {
    fputs(visible, out->stream);
}
