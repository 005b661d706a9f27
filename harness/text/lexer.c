#include "harness/text/lexer.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

static int take(lexer *text) {
    const int taken = text->next;
    text->next = text->after_next;
    text->after_next = getc_unlocked(text->file);
    return taken;
}

static token_kind classify(int byte) {
    switch (byte) {
    case EOF:
        return TOKEN_END;
    case '\n':
    case '\r':
        return TOKEN_NEWLINE;
    case '[':
    case '(':
    case '{':
        return TOKEN_OPEN;
    case ']':
    case ')':
    case '}':
        return TOKEN_CLOSE;
    case ',':
        return TOKEN_COMMA;
    case ';':
    case '|':
        return TOKEN_SEMICOLON;
    case '=':
        return TOKEN_EQUALS;
    default:
        return byte < '\t' ? TOKEN_BINARY : TOKEN_WORD;
    }
}

static bool within_line(int byte) {
    const token_kind kind = classify(byte);
    return kind != TOKEN_END && kind != TOKEN_NEWLINE && kind != TOKEN_BINARY;
}

static bool is_blank(int byte) {
    return byte <= ' ' && within_line(byte);
}

static void skip_blanks(lexer *text) {
    while (is_blank(text->next)) {
        text->now.after_blank = true;
        text->now.after_tab |= take(text) == '\t';
    }
}

/* A Markdown fence is as good as a comment. A spreadsheet's #NUM! or #N/A is none. */
static bool starts_comment(const char *word) {
    if (word[0] == '#') {
        return !isupper((unsigned char)word[1]) ||
               (strpbrk(word, "!?") == NULL && strcmp(word, "#N/A") != 0);
    }
    return strncmp(word, "//", 2) == 0 || strncmp(word, "```", 3) == 0;
}

/* A word too long for a token keeps its start, and ends so that it is no number. */
static void append(lexer *text, size_t *length) {
    char *word = text->now.text;
    const bool is_point = text->decimal_comma && text->next == ',';
    const int byte = take(text);
    if (*length + 1 < sizeof text->now.text) {
        word[(*length)++] = (char)(is_point ? '.' : byte);
    } else {
        word[*length - 1] = '?';
    }
    word[*length] = '\0';
}

static void append_through(lexer *text, size_t *length, char last) {
    while (within_line(text->next) && text->now.text[*length - 1] != last) {
        append(text, length);
    }
}

/* Takes off the blank that a web page or an editor left: a no-break, thin or zero-width space, or
 * a byte order mark. */
static bool drop_wide_blank(char *word, size_t *length) {
    static const char *const blanks[] = {"\u00a0", "\u2009", "\u200b", "\u202f", "\ufeff"};
    for (size_t i = 0; i < sizeof blanks / sizeof *blanks; i++) {
        const size_t size = strlen(blanks[i]);
        if (*length >= size && memcmp(word + *length - size, blanks[i], size) == 0) {
            *length -= size;
            word[*length] = '\0';
            return true;
        }
    }
    return false;
}

static void read_quoted(lexer *text) {
    const int quote = take(text);
    size_t length = 0;
    while (within_line(text->next) && text->next != quote) {
        if (length == 0 && is_blank(text->next)) {
            (void)take(text);
        } else {
            append(text, &length);
            (void)drop_wide_blank(text->now.text, &length);
        }
    }
    while (length > 0 && is_blank((unsigned char)text->now.text[length - 1])) {
        text->now.text[--length] = '\0';
    }
    if (text->next == quote) {
        (void)take(text);
    }
    text->now.quoted = true;
}

static void read_word(lexer *text) {
    char *word = text->now.text;
    size_t length = 0;
    for (;;) {
        const int last = length > 0 ? (unsigned char)word[length - 1] : 0;
        if (text->next == '[' && (isalpha(last) || last == ']')) { /* a subscript: x[0] */
            append(text, &length);
            append_through(text, &length, ']');
        } else if (text->next == '(' && length >= 3 && strcasecmp(word + length - 3, "nan") == 0) {
            append_through(text, &length, ')');
        } else if ((classify(text->next) == TOKEN_WORD && !is_blank(text->next)) ||
                   (text->decimal_comma && text->next == ',' && isdigit(last) &&
                    isdigit(text->after_next))) {
            const bool is_ascii = isascii(text->next);
            append(text, &length);
            if (!is_ascii && drop_wide_blank(word, &length)) {
                return;
            }
        } else {
            return;
        }
    }
}

/* False if there was only a comment, a wide blank or an empty pair of quotes. */
static bool read_token(lexer *text) {
    token *read = &text->now;
    skip_blanks(text);
    read->line = text->line;
    read->kind = classify(text->next);
    read->quoted = false;
    read->text[0] = '\0';
    if (read->kind != TOKEN_WORD) {
        const int byte = take(text);
        read->text[0] = (char)byte;
        read->text[1] = '\0';
        if (byte == '\r' && text->next == '\n') {
            (void)take(text);
        }
        text->line += read->kind == TOKEN_NEWLINE;
        return true;
    }
    if (text->next == '"' || text->next == '\'') {
        read_quoted(text);
    } else {
        read_word(text);
    }
    if (!read->quoted && starts_comment(read->text)) {
        while (within_line(text->next)) {
            (void)take(text);
        }
        return false;
    }
    if (number_recognize(&read->style, read->text)) {
        read->kind = TOKEN_NUMBER;
    } else if (read->text[0] != '\0' && !read->quoted && text->next == '(') {
        read->kind = TOKEN_CALL;
        (void)take(text);
    }
    return read->text[0] != '\0';
}

void lexer_advance(lexer *text) {
    text->now.starts_line = text->now.kind == TOKEN_NEWLINE;
    text->now.after_blank = false;
    text->now.after_tab = false;
    while (!read_token(text)) {
        text->now.after_blank = true;
    }
}

void lexer_start(lexer *text, FILE *file, bool decimal_comma) {
    rewind(file);
    *text =
        (lexer){.file = file, .decimal_comma = decimal_comma, .line = 1, .now.kind = TOKEN_NEWLINE};
    (void)take(text);
    (void)take(text);
    lexer_advance(text);
}

bool token_is_elision(const token *read) {
    return read->kind == TOKEN_WORD &&
           (strcmp(read->text, "..") == 0 || strstr(read->text, "...") != NULL ||
            strstr(read->text, "\u2026") != NULL);
}

bool token_refuse(const token *read, reason *why) {
    typed_number unused;
    if (token_is_elision(read)) {
        reason_write(why, "'...' stands for values that were left out. Print them all, as "
                          "print(x.tolist()) does, or save the tensor as .npy");
    } else if (read->kind == TOKEN_END) {
        reason_write(why, "the text is cut short: it ends inside a bracket");
    } else if (read->kind == TOKEN_COMMA || read->kind == TOKEN_SEMICOLON) {
        reason_write(why, "a value is missing. If it is NaN, write nan");
    } else if (number_parse(&unused, read->text, FORMAT_F32, why)) {
        reason_write(why, "'%.40s' stands outside the brackets", read->text);
    }
    return reason_set(why, "line %" PRIu64 ": %s", read->line, why->text);
}
