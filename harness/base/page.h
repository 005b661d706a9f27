/* Users' text: any bytes, kept as text wherever they are shown. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* A JSON string in which bytes that are not UTF-8 read \xNN. JSON's null for NULL. */
json_t *text_to_json(const char *bytes);

/* A copy in which whatever does not print, or steers a terminal, reads \xNN too. free() it. */
char *text_visible(const char *bytes);

/* The columns that visible text takes, and how many of its bytes fit in `columns`. */
size_t text_width(const char *visible);
size_t text_fit(const char *visible, size_t columns);

/* A document being written in some markup. */
typedef struct page {
    FILE *stream;
    void (*escape)(struct page *out, const char *visible);
    bool failed; /* memory was short; the stream keeps its own errors */
} page;

/* The format is markup, and each %s is text: made visible, then escaped. So no caller can forget
 * to. The other conversions are %d, %zu, %lld and %%. */
void page_print(page *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The escape of plain text: none. */
void page_plain(page *out, const char *visible);
