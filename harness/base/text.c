#include "harness/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool text_append(char *text, size_t size, const char *format, ...) {
    const size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    const int added = vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
    return added >= 0 && (size_t)added < size - used;
}

bool text_read_number(uint64_t *number, const char **cursor) {
    if (!isdigit((unsigned char)**cursor)) {
        return false;
    }
    char *end;
    errno = 0;
    *number = strtoumax(*cursor, &end, 10);
    *cursor = end;
    return errno == 0;
}

int text_find(const char *const *words, const char *word) {
    for (int i = 0; words[i] != NULL; i++) {
        if (strcmp(words[i], word) == 0) {
            return i;
        }
    }
    return -1;
}

bool text_matches(const char *glob, const char *name) {
    return glob == NULL || strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

void text_replace(char *text, char from, char to) {
    while ((text = strchr(text, from)) != NULL) {
        *text++ = to;
    }
}

bool text_skip(const char **cursor, char mark) {
    if (**cursor != mark) {
        return false;
    }
    ++*cursor;
    return true;
}

void text_append_grouped(char *text, size_t size, uint64_t number) {
    uint64_t unit = 1;
    while (number / unit >= 1000) {
        unit *= 1000;
    }
    for (const char *format = "%u"; unit > 0; unit /= 1000, format = ",%03u") {
        text_append(text, size, format, (unsigned)(number / unit % 1000));
    }
}
