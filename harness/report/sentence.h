/* Short phrases and longer sentences, the same in every kind of report. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct {
    char text[40];
} phrase;

phrase phrase_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Three or four digits, in at most seven columns. */
phrase phrase_ulp(double ulp);
/* "1 case", "2 cases". */
phrase phrase_number(json_int_t number); /* as in "33,024" */
phrase phrase_count(json_int_t count, const char *noun);

/* Text of any length, made clause by clause. It starts zeroed. */
typedef struct {
    json_t *text;
    bool failed;
} sentence;

/* Appends, with `joint` in front unless the sentence is still empty. */
void sentence_add(sentence *words, const char *joint, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Appends the members of an object of counts: "width: 3, stride: 1". */
void sentence_add_counts(sentence *words, const json_t *counts);

/* Hands over the JSON string; NULL if memory was short. */
json_t *sentence_end(sentence *words);
