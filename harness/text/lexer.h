/* Cuts text into words and punctuation, one token at a time. */
#pragma once

#include "harness/text/number.h"

#include <stdio.h>

typedef enum {
    TOKEN_END,
    TOKEN_NEWLINE,
    TOKEN_NUMBER,
    TOKEN_WORD,
    TOKEN_CALL, /* a word and the parenthesis that follows it */
    TOKEN_OPEN,
    TOKEN_CLOSE,
    TOKEN_COMMA,
    TOKEN_SEMICOLON, /* or a bar */
    TOKEN_EQUALS,
    TOKEN_BINARY /* a byte that text does not have */
} token_kind;

typedef struct {
    token_kind kind;
    char text[NUMBER_TEXT_SIZE]; /* without quotes */
    number_style style;          /* TOKEN_NUMBER */
    uint64_t line;
    bool starts_line, after_blank, after_tab, quoted;
} token;

typedef struct {
    FILE *file;
    bool decimal_comma; /* a comma between digits is a decimal point */
    int next, after_next;
    uint64_t line;
    token now;
} lexer;

/* Goes to the first token of the file. */
void lexer_start(lexer *text, FILE *file, bool decimal_comma);
void lexer_advance(lexer *text);

static inline bool token_ends_line(const token *read) {
    return read->kind == TOKEN_NEWLINE || read->kind == TOKEN_END;
}

/* "...", as printers put in place of the middle of a long tensor. */
bool token_is_elision(const token *read);

/* Says why the token cannot stand where a number belongs. Returns false. */
bool token_refuse(const token *read, reason *why);
