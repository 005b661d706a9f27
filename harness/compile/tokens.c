#include "harness/compile/tokens.h"

#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static bool is_in_word(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static const char *after_quoted(const char *at) {
    const char quote = *at++;
    while (*at != '\0' && *at != '\n' && *at != quote) {
        at += at[0] == '\\' && at[1] != '\0' ? 2 : 1;
    }
    return at + (*at == quote);
}

/* From the quote of R"tag(...)tag". */
static const char *after_raw(const char *at) {
    const char *tag = at + 1;
    const size_t length = strcspn(tag, "(");
    for (at = tag + length; *at != '\0'; at++) {
        if (*at == ')' && strncmp(at + 1, tag, length) == 0 && at[1 + length] == '"') {
            return at + length + 2;
        }
    }
    return at;
}

static const char *after_token(const char *start) {
    const char *at = start;
    if (*at == '"' || *at == '\'') {
        return after_quoted(at);
    }
    const bool is_number = isdigit((unsigned char)*at);
    while (is_in_word(*at) || (is_number && (*at == '.' || (*at == '\'' && is_in_word(at[1]))))) {
        at++;
    }
    const bool is_raw = at > start && at[-1] == 'R' && *at == '"' &&
                        strspn(start, "uUL8") == (size_t)(at - 1 - start);
    return is_raw ? after_raw(at) : at + (at == start);
}

/* A line marker is # LINE "FILE" FLAGS, and the flag 3 stands for a system header. */
static const char *after_directive(const char *at, bool *is_system) {
    const char *end = strchrnul(at, '\n');
    const char *quote = memrchr(at, '"', end - at);
    if (at[1] == ' ' && isdigit((unsigned char)at[2]) && quote != NULL) {
        *is_system = memchr(quote, '3', end - quote) != NULL;
    }
    return end;
}

/* With `all` NULL, it only counts. */
static size_t scan(token *all, const char *text) {
    size_t count = 1;
    bool is_system = false;
    const char *at = text;
    while (*at != '\0') {
        if (isspace((unsigned char)*at)) {
            at++;
        } else if (*at == '#' && (at == text || at[-1] == '\n')) {
            at = after_directive(at, &is_system);
        } else {
            const char *start = at;
            at = after_token(at);
            if (all != NULL) {
                all[count] = (token){start, (int)(at - start), is_system, false, NULL};
            }
            count++;
        }
    }
    if (all != NULL) {
        all[0].text = text;
        all[count].text = at;
    }
    return count + 1;
}

bool tokens_read(token_list *list, const char *text) {
    const size_t count = scan(NULL, text);
    *list = (token_list){.all = strlen(text) <= INT_MAX ? calloc(count, sizeof(token)) : NULL};
    list->count = list->all != NULL ? scan(list->all, text) : 0;
    return list->all != NULL;
}

bool tokens_write(FILE *stream, const token_list *list) {
    for (const token *one = list->all; one + 1 < list->all + list->count; one++) {
        const char *after = one->text + one->length;
        /* Spaces keep the columns of a line that gains nothing. */
        fprintf(stream, "%*.*s%s%.*s", one->length, one->is_dropped ? 0 : one->length, one->text,
                one->added != NULL ? one->added : "", (int)(one[1].text - after), after);
    }
    return !ferror(stream);
}

void tokens_free(token_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        free(list->all[i].added);
    }
    free(list->all);
}

bool token_is(const token *one, const char *text) {
    return strncmp(one->text, text, one->length) == 0 && text[one->length] == '\0';
}

bool token_is_one_of(const token *one, const char *marks) {
    return one->length == 1 && strchr(marks, one->text[0]) != NULL;
}

bool token_is_word(const token *one) {
    return one->length > 0 && is_in_word(one->text[0]) && !isdigit((unsigned char)one->text[0]);
}

token *token_end(token *opening) {
    token *at = opening;
    for (size_t depth = token_is_one_of(at, "([{"); depth > 0 && at->length > 0;) {
        at++;
        depth += token_is_one_of(at, "([{");
        depth -= token_is_one_of(at, ")]}");
    }
    return at;
}

void token_add(token_list *list, token *to, const char *format, ...) {
    char *more = NULL, *joined = NULL;
    va_list arguments;
    va_start(arguments, format);
    const bool is_made = vasprintf(&more, format, arguments) >= 0;
    va_end(arguments);
    if (is_made && asprintf(&joined, "%s%s", to->added != NULL ? to->added : "", more) >= 0) {
        free(to->added);
        to->added = joined;
    } else {
        list->is_short_of_memory = true;
    }
    free(is_made ? more : NULL);
}

void token_add_copy(token_list *list, token *to, const token *first, const token *end) {
    for (const token *one = first; one < end; one++) {
        const bool touches_next = one->text + one->length == one[1].text;
        token_add(list, to, "%.*s%s", one->length, one->text, touches_next ? "" : " ");
    }
}

void tokens_drop(token *first, const token *last) {
    for (token *one = first; one <= last; one++) {
        one->is_dropped = true;
    }
}
