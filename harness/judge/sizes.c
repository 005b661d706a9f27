#include "harness/judge/sizes.h"

#include "harness/base/text.h"

#include <string.h>

enum { LARGEST_ALIGNMENT = 256 };
#define LARGEST_SIZE ((uint64_t)1 << 48)

bool sizes_read_one(size_t *size, const char **cursor) {
    uint64_t number;
    if (!text_read_number(&number, cursor) || number > LARGEST_SIZE) {
        return false;
    }
    *size = number;
    return true;
}

bool sizes_read_range(size_range *range, const char **cursor) {
    if (!sizes_read_one(&range->first, cursor)) {
        return false;
    }
    range->last = range->first;
    if (text_skip(cursor, '-')) {
        range->last = SIZE_MAX;
        if (**cursor != '\0' && **cursor != ',' && !sizes_read_one(&range->last, cursor)) {
            return false;
        }
    }
    return range->first <= range->last && range->last > 0;
}

/* "50,257" is one width to a person and two to this parser, so it is refused: a list in which a
 * bare group of three digits follows at most three others. */
static bool has_thousands_separator(const char *text) {
    for (const char *comma = strchr(text, ','); comma != NULL; comma = strchr(comma + 1, ',')) {
        const char *start = comma;
        while (start > text && start[-1] != ',' && start[-1] != '-') {
            start--;
        }
        const bool group = strspn(comma + 1, "0123456789") == 3;
        if (group && (comma[1] == '0' || (comma - start <= 3 && strchr(text, ',') == comma &&
                                          strchr(comma + 1, ',') == NULL && comma[4] == '\0'))) {
            return true;
        }
    }
    return false;
}

static bool read_ranges(size_range ranges[WIDTHS_MAX_RANGES], size_t *count, const char **cursor) {
    *count = 0;
    do {
        if (*count == WIDTHS_MAX_RANGES || !sizes_read_range(&ranges[(*count)++], cursor)) {
            return false;
        }
    } while (text_skip(cursor, ','));
    return true;
}

bool sizes_read_list(size_list *list, const char **cursor) {
    return read_ranges(list->ranges, &list->count, cursor) && !size_list_has(list, 0);
}

bool sizes_read_widths(widths *served, const char **cursor) {
    return !has_thousands_separator(*cursor) &&
           read_ranges(served->ranges, &served->range_count, cursor);
}

static bool skip_word(const char **cursor, const char *word) {
    const bool is_there = strcmp(*cursor, word) == 0;
    *cursor += is_there ? strlen(word) : 0;
    return is_there;
}

bool sizes_read_window(size_t *keys, const char **cursor) {
    *keys = 0;
    return skip_word(cursor, "none") || (sizes_read_one(keys, cursor) && ++*keys > 0);
}

bool sizes_read_edges(widths *served, const char **cursor) {
    served->edge_count = 0;
    if (skip_word(cursor, "none")) {
        return true;
    }
    do {
        if (served->edge_count == WIDTHS_MAX_EDGES ||
            !sizes_read_one(&served->edges[served->edge_count++], cursor)) {
            return false;
        }
    } while (text_skip(cursor, ','));
    return true;
}

bool sizes_read_alignment(size_t *bytes, const char **cursor) {
    if (skip_word(cursor, "element")) {
        *bytes = 0;
        return true;
    }
    return sizes_read_one(bytes, cursor) && *bytes >= 1 && *bytes <= LARGEST_ALIGNMENT &&
           (*bytes & (*bytes - 1)) == 0;
}

void sizes_write_range(char *text, size_t first, size_t last) {
    text_append(text, CONTRACT_TEXT_SIZE, "%s%zu", text[0] != '\0' ? "," : "", first);
    if (last == SIZE_MAX) {
        text_append(text, CONTRACT_TEXT_SIZE, "-");
    } else if (last != first) {
        text_append(text, CONTRACT_TEXT_SIZE, "-%zu", last);
    }
}

void sizes_write_widths(char *text, const widths *served) {
    for (size_t i = 0; i < served->range_count; i++) {
        sizes_write_range(text, served->ranges[i].first, served->ranges[i].last);
    }
    if (has_thousands_separator(text)) {
        text_append(text, CONTRACT_TEXT_SIZE, "-%zu", served->ranges[served->range_count - 1].last);
    }
}
