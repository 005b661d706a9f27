/* Text in nested brackets: JSON, Python, C and MATLAB literals, and what tensor libraries print. */
#include "harness/text/layout.h"

#include "harness/base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

typedef struct {
    text_layout *layout;
    lexer *text;
    text_visitor visitor;
    int nesting;    /* of lists and calls */
    int leaf_depth; /* the lists around every number; -1 until one is met */
    int deepest;
    uint64_t extent[SHAPE_MAX_RANK];
    uint64_t first_line[SHAPE_MAX_RANK]; /* 0 until a list of that depth has ended */
    uint64_t matlab_columns;             /* 0 unless semicolons cut the one list into rows */
} parser;

static bool ends_with(const char *text, const char *ending) {
    const size_t length = strlen(text);
    return length >= strlen(ending) && strcasecmp(text + length - strlen(ending), ending) == 0;
}

/* tensor(...), np.array(...), float('inf') and np.float32(...) stand for their first argument. */
static bool wraps_value(const token *read) {
    static const char *const names[] = {"tensor",  "array",   "float", "float16",
                                        "float32", "float64", "int32", "int64"};
    for (size_t i = 0; i < sizeof names / sizeof *names && read->kind == TOKEN_CALL; i++) {
        if (ends_with(read->text, names[i])) {
            return true;
        }
    }
    return false;
}

bool text_brackets_begin(const lexer *text) {
    const token *read = &text->now;
    if (read->kind != TOKEN_OPEN) {
        return wraps_value(read);
    }
    /* In a title, brackets hold a remark, a unit or a shape. Of the words that can begin a list,
     * these are the first letters: inf, nan, np.float32, float, math.inf, tensor, array, true,
     * false. */
    static const char *const starts[] = {"in", "na", "np", "fl", "ma",
                                         "te", "ar", "tr", "fa", NULL};
    const char start[] = {(char)tolower(text->next), (char)tolower(text->after_next), '\0'};
    return (read->starts_line || read->text[0] != '(') &&
           (!isalpha(text->next) || text_find(starts, start) >= 0);
}

static void skip_newlines(lexer *text) {
    while (text->now.kind == TOKEN_NEWLINE) {
        lexer_advance(text);
    }
}

static void note_length(parser *state, uint64_t *expected, uint64_t length, uint64_t first_line) {
    if (length != *expected && !state->layout->is_ragged) {
        state->layout->is_ragged = true;
        reason_write(&state->layout->raggedness,
                     "line %" PRIu64 ": a list has %" PRIu64
                     " entries, but the one on line %" PRIu64 " has %" PRIu64,
                     state->text->now.line, length, first_line, *expected);
    }
}

static bool refuse_depth(const parser *state, reason *why) {
    return reason_set(why, "line %" PRIu64 ": numbers and lists stand side by side",
                      state->text->now.line);
}

static bool read_number(parser *state, int depth, reason *why) {
    if (depth != state->deepest || (state->leaf_depth >= 0 && depth != state->leaf_depth)) {
        return refuse_depth(state, why);
    }
    state->leaf_depth = depth;
    state->layout->count++;
    const text_visitor visitor = state->visitor;
    if (visitor.visit != NULL && !visitor.visit(visitor.context, &state->text->now, why)) {
        return false;
    }
    lexer_advance(state->text);
    return true;
}

/* Passes over the rest of a call, such as ", device='cuda:0', dtype=torch.bfloat16)". */
static bool skip_arguments(parser *state, reason *why) {
    const token *read = &state->text->now;
    bool is_dtype = false;
    for (uint64_t open = 1; open > 0; lexer_advance(state->text)) {
        if (read->kind == TOKEN_END) {
            return token_refuse(read, why);
        }
        open += read->kind == TOKEN_OPEN || read->kind == TOKEN_CALL;
        open -= read->kind == TOKEN_CLOSE;
        if (read->kind == TOKEN_WORD) {
            const char *dot = strrchr(read->text, '.');
            if (is_dtype) {
                (void)snprintf(state->layout->dtype, sizeof state->layout->dtype, "%.31s",
                               dot != NULL ? dot + 1 : read->text);
            }
            is_dtype = strcmp(read->text, "dtype") == 0;
        }
    }
    return true;
}

static bool read_value(parser *state, int depth, reason *why);

static bool read_call(parser *state, int depth, reason *why) {
    token *read = &state->text->now;
    const bool negated = read->text[0] == '-';
    /* Source code says torch.tensor or np.array. */
    state->layout->is_printout |= strcasecmp(read->text, "tensor") == 0 ||
                                  strcasecmp(read->text, "array") == 0 ||
                                  strcmp(read->text, "tf.Tensor") == 0;
    lexer_advance(state->text);
    skip_newlines(state->text);
    if (negated) {
        const size_t length = strlen(read->text);
        if (read->kind != TOKEN_NUMBER || !isalnum((unsigned char)read->text[0]) ||
            length + 2 > sizeof read->text) {
            return reason_set(why, "line %" PRIu64 ": a minus stands before a call", read->line);
        }
        memmove(read->text + 1, read->text, length + 1);
        read->text[0] = '-';
    }
    if (!read_value(state, depth, why)) {
        return false;
    }
    skip_newlines(state->text);
    if (read->kind != TOKEN_COMMA && read->kind != TOKEN_CLOSE) {
        return token_refuse(read, why);
    }
    return skip_arguments(state, why);
}

static void end_matlab_row(parser *state, uint64_t *in_row, uint64_t first_line) {
    state->matlab_columns = state->matlab_columns > 0 ? state->matlab_columns : *in_row;
    note_length(state, &state->matlab_columns, *in_row, first_line);
    *in_row = 0;
}

static bool read_list(parser *state, int depth, reason *why) {
    const token *read = &state->text->now;
    const int closer = read->text[0] == '(' ? ')' : read->text[0] == '[' ? ']' : '}';
    const uint64_t line = read->line;
    if (depth == state->leaf_depth) {
        return refuse_depth(state, why);
    }
    state->deepest = depth + 1 > state->deepest ? depth + 1 : state->deepest;
    uint64_t length = 0;
    uint64_t in_row = 0;
    lexer_advance(state->text);
    for (skip_newlines(state->text); read->kind != TOKEN_CLOSE; skip_newlines(state->text)) {
        if (!read_value(state, depth + 1, why)) {
            return false;
        }
        length++;
        in_row++;
        skip_newlines(state->text);
        if (read->kind == TOKEN_SEMICOLON && depth == 0 && state->leaf_depth == 1) {
            end_matlab_row(state, &in_row, line);
        }
        if (read->kind == TOKEN_COMMA || read->kind == TOKEN_SEMICOLON) {
            lexer_advance(state->text);
        }
    }
    if (read->text[0] != closer) {
        return reason_set(why, "line %" PRIu64 ": '%s' does not close the bracket of line %" PRIu64,
                          read->line, read->text, line);
    }
    if (state->matlab_columns > 0 && in_row > 0) {
        end_matlab_row(state, &in_row, line);
    }
    if (state->first_line[depth] == 0) {
        state->first_line[depth] = line;
        state->extent[depth] = length;
    }
    note_length(state, &state->extent[depth], length, state->first_line[depth]);
    lexer_advance(state->text);
    return true;
}

static bool read_value(parser *state, int depth, reason *why) {
    const token *read = &state->text->now;
    if (read->kind == TOKEN_NUMBER) {
        return read_number(state, depth, why);
    }
    if (read->kind != TOKEN_OPEN && !wraps_value(read)) {
        return token_refuse(read, why);
    }
    if (state->nesting == SHAPE_MAX_RANK) {
        return reason_set(why, "line %" PRIu64 ": the rank is over the limit of %d", read->line,
                          SHAPE_MAX_RANK);
    }
    state->nesting++;
    const bool done =
        read->kind == TOKEN_OPEN ? read_list(state, depth, why) : read_call(state, depth, why);
    state->nesting--;
    return done;
}

/* Values that follow each other, as when each row is printed by itself, are the rows of one. */
static bool read_values(uint64_t *values, parser *state, reason *why) {
    const token *read = &state->text->now;
    bool words_between = false;
    while (read->kind != TOKEN_END) {
        if (read->kind == TOKEN_OPEN || wraps_value(read)) {
            if (words_between) {
                return reason_set(why, "line %" PRIu64 ": a second tensor begins; give each a file",
                                  read->line);
            }
            if (!read_value(state, 0, why)) {
                return false;
            }
            ++*values;
        } else if (read->kind == TOKEN_NUMBER || read->kind == TOKEN_CLOSE ||
                   token_is_elision(read)) {
            return token_refuse(read, why);
        } else {
            const bool is_method = read->kind == TOKEN_CALL; /* such as .cuda() */
            words_between |= is_method || read->kind == TOKEN_WORD;
            lexer_advance(state->text);
            if (is_method && !skip_arguments(state, why)) {
                return false;
            }
        }
    }
    return true;
}

bool text_brackets_read(text_layout *layout, lexer *text, text_visitor visitor, reason *why) {
    parser state = {.layout = layout, .text = text, .visitor = visitor, .leaf_depth = -1};
    while (text->now.kind != TOKEN_END && !text_brackets_begin(text)) {
        lexer_advance(text);
    }
    uint64_t values = 0;
    if (!read_values(&values, &state, why)) {
        return false;
    }
    if (layout->is_ragged) {
        return true;
    }
    if (values > 1 && !shape_append(&layout->form, values, why)) {
        return false;
    }
    if (state.matlab_columns > 1) {
        return shape_append(&layout->form, state.extent[0] / state.matlab_columns, why) &&
               shape_append(&layout->form, state.matlab_columns, why);
    }
    for (int depth = 0; depth < state.deepest; depth++) {
        if (!shape_append(&layout->form, state.extent[depth], why)) {
            return false;
        }
    }
    return true;
}
