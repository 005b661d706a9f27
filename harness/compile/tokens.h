/* Preprocessed C++ as tokens, which can be dropped and added to while every line stays in place. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* A word, a number, a literal, or one character of punctuation. */
typedef struct {
    const char *text;
    int length;
    bool is_system; /* it comes from a system header */
    bool is_dropped;
    char *added; /* is written after it; NULL for nothing */
} token;

/* An empty token stands before the first and after the last, so that a search can stop there. */
typedef struct {
    token *all;
    size_t count;
    bool is_short_of_memory;
} token_list;

/* `text` must outlast the list. False if memory is short. */
bool tokens_read(token_list *list, const char *text);
bool tokens_write(FILE *stream, const token_list *list);
void tokens_free(token_list *list);

bool token_is(const token *one, const char *text);
bool token_is_one_of(const token *one, const char *marks);
bool token_is_word(const token *one);

/* The bracket that closes (, [ or {, or else the token after the last. Any other token is its own
 * end. */
token *token_end(token *opening);

void token_add(token_list *list, token *to, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Adds the text of the tokens from `first` up to `end`, on one line. */
void token_add_copy(token_list *list, token *to, const token *first, const token *end);

void tokens_drop(token *first, const token *last);
