#include "harness/text/layout.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define DIGITS "0123456789"

/* What the text shows about its commas. A tight comma has a digit on each side. */
typedef struct {
    bool has_point;
    bool has_cells;    /* semicolons, tabs or quotes part the numbers, so a comma need not */
    bool has_blanks;   /* blanks alone part two numbers */
    bool has_series;   /* a tight comma on each side of one number */
    bool not_grouping; /* some tight comma cannot be a thousands separator */
    bool like_decimal; /* 0,268 or 1,05 */
    uint64_t line;     /* of the first tight comma; 0 if there is none */
    char example[48];
} comma_evidence;

static void note_tight_comma(comma_evidence *seen, const char *left, const char *right,
                             uint64_t line) {
    const char *whole = left + strcspn(left, DIGITS);
    const size_t fraction = strspn(right, DIGITS);
    const bool like_decimal =
        (whole[0] == '0' && fraction >= 3) || (right[0] == '0' && fraction > 1);
    if (seen->line == 0 || (like_decimal && !seen->like_decimal)) {
        seen->line = line;
        (void)snprintf(seen->example, sizeof seen->example, "%.20s,%.20s", left, right);
    }
    seen->like_decimal |= like_decimal;
    seen->not_grouping |= whole[0] == '0' || strlen(whole) > 3 || strlen(right) != 3;
}

static void note_quoted_comma(comma_evidence *seen, const token *read) {
    char left[NUMBER_TEXT_SIZE];
    memcpy(left, read->text, sizeof left);
    char *comma = strchr(left, ',');
    number_style style;
    if (comma != NULL) {
        *comma = '.';
        if (number_recognize(&style, left)) {
            *comma = '\0';
            note_tight_comma(seen, left, comma + 1, read->line);
            seen->has_cells = true;
        }
    }
}

/* Takes in one line, unless it has words: a title may hold any numbers and punctuation. */
static void survey_line(comma_evidence *total, lexer *text) {
    comma_evidence seen = *total;
    char previous[24] = "";
    token_kind between = TOKEN_NEWLINE; /* the token before this one */
    bool was_tight = false;
    bool has_words = false;
    for (const token *read = &text->now; !token_ends_line(read); lexer_advance(text)) {
        if (read->kind == TOKEN_NUMBER) {
            const bool tight = between == TOKEN_COMMA && previous[0] != '\0' &&
                               !read->after_blank && !read->quoted &&
                               strspn(read->text, DIGITS) > 0;
            if (tight) {
                note_tight_comma(&seen, previous, read->text, read->line);
            }
            seen.has_series |= tight && was_tight;
            was_tight = tight;
            seen.has_point |= read->style.is_decimal && strchr(read->text, '.') != NULL;
            seen.has_cells |=
                between == TOKEN_SEMICOLON || (between == TOKEN_NUMBER && read->after_tab);
            seen.has_blanks |= between == TOKEN_NUMBER;
            (void)snprintf(previous, sizeof previous, "%.20s",
                           read->style.is_decimal && !read->quoted ? read->text : "");
        } else if (read->kind == TOKEN_WORD && read->quoted && strchr(read->text, ',') != NULL) {
            note_quoted_comma(&seen, read);
        } else if (read->kind != TOKEN_COMMA || read->after_blank || between != TOKEN_NUMBER) {
            previous[0] = '\0';
            has_words |= read->kind == TOKEN_WORD;
        }
        between = read->kind;
    }
    if (!has_words) {
        *total = seen;
    }
    lexer_advance(text);
}

static bool settle_commas(bool *decimal_comma, lexer *text, reason *why) {
    comma_evidence seen = {0};
    while (text->now.kind != TOKEN_END) {
        survey_line(&seen, text);
    }
    if (seen.line == 0) {
        return true;
    }
    const bool could_be_decimal = !seen.has_point && !seen.has_series;
    if (could_be_decimal && seen.has_cells && seen.not_grouping) {
        *decimal_comma = true;
        return true;
    }
    if (seen.has_cells || seen.has_blanks || (!seen.has_point && seen.like_decimal)) {
        return reason_set(why,
                          "line %" PRIu64 ": the comma in '%s' could be a decimal comma, part two "
                          "numbers or group thousands. Write decimal points and one kind of "
                          "separator, or tell `rowcert check` --decimal-comma or --as-written",
                          seen.line, seen.example);
    }
    return true;
}

static bool is_text(lexer *text, reason *why) {
    for (; text->now.kind != TOKEN_END; lexer_advance(text)) {
        if (text->now.kind == TOKEN_BINARY) {
            return reason_set(why, "it is not safetensors, .npy or UTF-8 text. Raw binary needs "
                                   "--shape and --dtype; UTF-16 text must be saved as UTF-8");
        }
    }
    return true;
}

/* Brackets hold the data if they begin before any line of bare numbers. */
static bool finds_brackets(lexer *text) {
    while (text->now.kind != TOKEN_END) {
        bool has_numbers = false;
        bool has_words = false;
        for (const token *read = &text->now; !token_ends_line(read); lexer_advance(text)) {
            if ((has_words || !has_numbers) && text_brackets_begin(text)) {
                return true;
            }
            has_numbers |= read->kind == TOKEN_NUMBER;
            has_words |= read->kind == TOKEN_WORD || read->kind == TOKEN_CALL;
        }
        if (has_numbers && !has_words) {
            return false;
        }
        lexer_advance(text);
    }
    return false;
}

static bool read_data(text_layout *layout, FILE *file, text_visitor visitor, reason *why) {
    lexer text;
    lexer_start(&text, file, layout->decimal_comma);
    layout->count = 0;
    layout->form.rank = 0;
    layout->is_ragged = false;
    const bool done = layout->bracketed ? text_brackets_read(layout, &text, visitor, why)
                                        : text_table_read(layout, &text, visitor, why);
    if (ferror(file)) {
        return reason_set(why, "%s", strerror(errno));
    }
    if (layout->is_ragged) {
        layout->form = (shape){1, {layout->count}};
    }
    return done;
}

bool text_layout_find(text_layout *layout, FILE *file, const text_options *options, reason *why) {
    *layout = (text_layout){.decimal_comma = options->decimal_comma};
    lexer text;
    lexer_start(&text, file, false);
    if (!is_text(&text, why)) {
        return false;
    }
    lexer_start(&text, file, layout->decimal_comma);
    layout->bracketed = finds_brackets(&text);
    if (!layout->bracketed) {
        lexer_start(&text, file, false);
        if (!options->decimal_comma && !options->as_written &&
            !settle_commas(&layout->decimal_comma, &text, why)) {
            return false;
        }
        lexer_start(&text, file, layout->decimal_comma);
        if (!text_table_locate(layout, &text, options, why)) {
            return false;
        }
    }
    return read_data(layout, file, (text_visitor){0}, why);
}

bool text_layout_visit(const text_layout *layout, FILE *file, text_visitor visitor, reason *why) {
    text_layout again = *layout;
    return read_data(&again, file, visitor, why) &&
           (again.count == layout->count || reason_set(why, "it changed while it was read"));
}
