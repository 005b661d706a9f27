/* Sizes, and ranges and lists of them, as a claim spells them. */
#pragma once

#include "vectors/case.h"

enum { CONTRACT_TEXT_SIZE = 2048 };

/* Each reads from *cursor on, and leaves it after what was read. */
bool sizes_read_one(size_t *size, const char **cursor);
/* "A", "A-B" or "A-". A range that holds nothing but 0 claims nothing. */
bool sizes_read_range(size_range *range, const char **cursor);
bool sizes_read_list(size_list *list, const char **cursor);
bool sizes_read_widths(widths *served, const char **cursor);
/* "none", or a number, which is kept as one more. */
bool sizes_read_window(size_t *keys, const char **cursor);
bool sizes_read_edges(widths *served, const char **cursor);
bool sizes_read_alignment(size_t *bytes, const char **cursor);

/* Each adds to a list, which has room for CONTRACT_TEXT_SIZE characters. */
void sizes_write_range(char *text, size_t first, size_t last);
void sizes_write_widths(char *text, const widths *served);
