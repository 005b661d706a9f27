/* Text with a row on each line, under any title and heading. */
#include "harness/text/layout.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* What one line holds. */
typedef struct {
    uint64_t line;
    uint64_t numbers, words;
    bool has_corner; /* its first cell is empty, or names an index */
    bool counts;     /* its numbers are 0, 1, 2, ... or 1, 2, 3, ... */
    bool starts_with_integer;
    long long first;        /* that integer */
    bool has_other_integer; /* after its first number */
    bool has_fraction;
    bool has_elision;
    char first_word[64];
} line_summary;

static bool is_separator(const token *read) {
    return read->kind == TOKEN_COMMA || read->kind == TOKEN_SEMICOLON;
}

static bool names_index(const token *read) {
    static const char *const names[] = {"index", "idx", "id", "i", "row", "Unnamed:"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcasecmp(read->text, names[i]) == 0) {
            return true;
        }
    }
    return false;
}

static void summarize_number(line_summary *line, const token *read) {
    const long long value = read->style.is_integer ? strtoll(read->text, NULL, 10) : -1;
    if (line->numbers == 0) {
        line->starts_with_integer = value >= 0;
        line->first = value;
        line->counts = value == 0 || value == 1;
    } else {
        line->has_other_integer |= read->style.is_integer;
        line->counts = line->counts && value == line->first + (long long)line->numbers;
    }
    line->has_fraction |= read->style.is_decimal && !read->style.is_integer;
    line->numbers++;
}

/* Reads the next line that has a number or a word. False at the end of the text. */
static bool summarize_line(line_summary *line, lexer *text) {
    const token *read = &text->now;
    while (read->kind != TOKEN_END) {
        *line = (line_summary){.line = read->line,
                               .has_corner = is_separator(read) || names_index(read)};
        for (; !token_ends_line(read); lexer_advance(text)) {
            if (read->kind == TOKEN_NUMBER) {
                summarize_number(line, read);
            } else if (!is_separator(read) && (line->words++ == 0 || token_is_elision(read))) {
                line->has_elision = token_is_elision(read);
                (void)snprintf(line->first_word, sizeof line->first_word, "%.60s",
                               line->has_elision ? "..." : read->text);
            }
        }
        lexer_advance(text);
        if (line->numbers + line->words > 0) {
            return true;
        }
    }
    return false;
}

static bool refuse_line(const line_summary *line, reason *why) {
    token word = {.kind = TOKEN_WORD, .line = line->line};
    memcpy(word.text, line->first_word, sizeof line->first_word);
    return token_refuse(&word, why);
}

/* A row with a slip in it must not pass for a heading, nor a title such as "Run 7" for a row. */
static bool is_damaged_row(const line_summary *line, uint64_t columns) {
    const bool like_number = line->words > 0 && strspn(line->first_word, "+-.0123456789") > 0;
    const bool is_as_wide = line->numbers + line->words == columns ||
                            (line->has_fraction && line->numbers + 1 >= columns);
    return is_as_wide && !line->counts &&
           line->numbers + (like_number && line->numbers > 0) > line->words;
}

/* Finds the first line of bare numbers, and the line above it. */
static bool pass_heading(line_summary *first, line_summary *above, lexer *text, reason *why) {
    line_summary most = {0}; /* the line that comes nearest to being data */
    while (summarize_line(first, text)) {
        if (first->words == 0) {
            return !is_damaged_row(above, first->numbers) || refuse_line(above, why);
        }
        if (first->has_elision && first->numbers > 0) {
            return refuse_line(first, why);
        }
        if (most.line == 0 || first->numbers > most.numbers) {
            most = *first;
        }
        *above = *first;
    }
    return most.line > 0 ? refuse_line(&most, why) : reason_set(why, "it holds no numbers");
}

/* The lines from some line on. */
typedef struct {
    uint64_t rows;
    bool first_column_rises;
    bool first_column_has_integer;
    bool other_columns_have_integer;
    long long last;
} body_summary;

static void body_add(body_summary *body, const line_summary *line) {
    body->first_column_rises =
        line->starts_with_integer &&
        (body->rows == 0 || (body->first_column_rises && line->first > body->last));
    body->first_column_has_integer |= line->starts_with_integer;
    body->other_columns_have_integer |= line->has_other_integer;
    body->last = line->first;
    body->rows++;
}

bool text_table_locate(text_layout *layout, lexer *text, const text_options *options, reason *why) {
    line_summary first;
    line_summary above = {0};
    if (!pass_heading(&first, &above, text, why)) {
        return false;
    }
    line_summary second = {0};
    body_summary whole = {0};
    body_summary rest = {0};
    body_add(&whole, &first);
    for (line_summary line; summarize_line(&line, text);) {
        if (rest.rows == 0) {
            second = line;
        }
        body_add(&whole, &line);
        body_add(&rest, &line);
    }
    /* pandas heads its columns 0, 1, 2, and leaves the cell above its index empty. */
    const bool counts = first.counts && rest.rows > 0;
    const bool heads_index = counts && rest.first_column_rises && !second.has_corner &&
                             second.numbers == first.numbers + 1;
    const bool has_header = heads_index || (counts && options->labels);
    const body_summary *body = has_header ? &rest : &whole;
    const bool rises = body->first_column_rises && (has_header ? second : first).numbers > 1;
    const bool is_named =
        above.has_corner && !first.has_corner && above.numbers + above.words + 1 >= first.numbers;
    const bool stands_out = rises && !body->other_columns_have_integer;
    layout->first_line = has_header ? second.line : first.line;
    layout->has_heading = has_header || above.line > 0;
    layout->has_index = heads_index || (rises && is_named) || (stands_out && options->labels);
    if (!options->as_written) {
        layout->may_have_header = counts && !has_header && !rest.other_columns_have_integer &&
                                  (first.numbers > 1 || !rest.first_column_has_integer);
        layout->may_have_index = stands_out && !layout->has_index && body->rows > 1;
    }
    return true;
}

/* `indent` counts the empty cells before the first number. Those after the last are harmless:
 * a value that is missing there makes the table ragged. */
static bool read_row(uint64_t *numbers, uint64_t *indent, text_layout *layout, lexer *text,
                     text_visitor visitor, reason *why) {
    uint64_t separators = 0;
    bool is_index = layout->has_index;
    for (const token *read = &text->now; !token_ends_line(read); lexer_advance(text)) {
        layout->ends_in_number = read->kind == TOKEN_NUMBER && text->next == EOF;
        if (is_separator(read)) {
            separators++;
            continue;
        }
        if (read->kind != TOKEN_NUMBER) {
            return token_refuse(read, why);
        }
        if (*numbers == 0 && is_index == layout->has_index) {
            *indent = separators;
        } else if (separators > 1) {
            return token_refuse(&(token){.kind = TOKEN_COMMA, .line = read->line}, why);
        }
        separators = 0;
        if (!is_index && visitor.visit != NULL && !visitor.visit(visitor.context, read, why)) {
            return false;
        }
        *numbers += !is_index;
        is_index = false;
    }
    layout->has_empty_column &= *numbers == 0 || separators > 0;
    return true;
}

bool text_table_read(text_layout *layout, lexer *text, text_visitor visitor, reason *why) {
    while (text->now.kind != TOKEN_END && text->now.line < layout->first_line) {
        lexer_advance(text);
    }
    layout->has_empty_column = true;
    uint64_t rows = 0;
    uint64_t columns = 0;
    uint64_t first_indent = 0;
    for (; text->now.kind != TOKEN_END; lexer_advance(text)) {
        const uint64_t line = text->now.line;
        uint64_t numbers = 0;
        uint64_t indent = 0;
        if (!read_row(&numbers, &indent, layout, text, visitor, why)) {
            return false;
        }
        if (numbers == 0) {
            continue;
        }
        layout->count += numbers;
        if (rows++ == 0) {
            columns = numbers;
            first_indent = indent;
        } else if (indent != first_indent) {
            const uint64_t at = indent > first_indent ? line : layout->first_line;
            return token_refuse(&(token){.kind = TOKEN_COMMA, .line = at}, why);
        } else if (numbers != columns && !layout->is_ragged) {
            layout->is_ragged = true;
            reason_write(&layout->raggedness,
                         "line %" PRIu64 " has %" PRIu64 " numbers, but line %" PRIu64
                         " has %" PRIu64,
                         line, numbers, layout->first_line, columns);
        }
    }
    /* One line and one column are both how a vector is saved. */
    if (layout->is_ragged || rows == 1 || columns == 1) {
        return shape_append(&layout->form, layout->count, why);
    }
    return shape_append(&layout->form, rows, why) && shape_append(&layout->form, columns, why);
}
