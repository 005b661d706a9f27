/* How the numbers of a text are arranged: in nested brackets, or as a table with a row a line.
 * A text is read several times over, and never held in memory. */
#pragma once

#include "harness/base/shape.h"
#include "harness/text/lexer.h"

/* The user's answers to what a text leaves open. */
typedef struct {
    bool as_written; /* every number is data, means the nearest value, and commas separate */
    bool decimal_comma;
    bool labels; /* a first row or column that counts up is not data */
} text_options;

typedef struct {
    bool decimal_comma;
    bool bracketed;
    uint64_t first_line;   /* of a table's data */
    bool has_heading;      /* lines before that were passed over */
    bool has_index;        /* so is the first number of each line */
    bool has_empty_column; /* every line of the data ends with a separator */
    /* The first row or column counts up, but nothing shows whether it is data. */
    bool may_have_header, may_have_index;
    bool is_printout;    /* it came out of a tensor library's printer */
    bool ends_in_number; /* not even a newline follows the last one */
    char dtype[32];      /* what a `dtype=` says, without its module; or empty */
    uint64_t count;
    shape form; /* flat, if the text is ragged */
    bool is_ragged;
    reason raggedness;
} text_layout;

bool text_layout_find(text_layout *layout, FILE *file, const text_options *options, reason *why);

typedef struct {
    bool (*visit)(void *context, const token *number, reason *why);
    void *context;
} text_visitor;

/* Shows the visitor each number of the data, in order. */
bool text_layout_visit(const text_layout *layout, FILE *file, text_visitor visitor, reason *why);

/* The two grammars. Each sets the layout's count and shape; the visitor may be empty. */
bool text_brackets_begin(const lexer *text);
bool text_brackets_read(text_layout *layout, lexer *text, text_visitor visitor, reason *why);
bool text_table_locate(text_layout *layout, lexer *text, const text_options *options, reason *why);
bool text_table_read(text_layout *layout, lexer *text, text_visitor visitor, reason *why);
