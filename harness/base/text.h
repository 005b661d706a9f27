/* Short texts in buffers of a fixed size, and whole numbers as people type them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Appends to the string in `text`, cutting what does not fit. False if it had to. */
bool text_append(char *text, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Appends a number as in "33,024". */
void text_append_grouped(char *text, size_t size, uint64_t number);

/* Reads the decimal digits at *cursor and moves past them. False if there are none, or too many. */
bool text_read_number(uint64_t *number, const char **cursor);

/* The place of `word` in a list that ends with NULL, or -1. */
int text_find(const char *const *words, const char *word);

/* Whether a glob takes `name`. NULL takes every name, and a name takes itself even if it holds a
 * pattern's characters, as softmax[f16] does. */
bool text_matches(const char *glob, const char *name);

void text_replace(char *text, char from, char to);

/* Steps over `mark`, if that is next. */
bool text_skip(const char **cursor, char mark);
