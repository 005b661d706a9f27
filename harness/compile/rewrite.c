#include "harness/compile/rewrite.h"

#include "harness/compile/tokens.h"

#include <stddef.h>

static bool is_the_end(const token *one) {
    return one->length == 0;
}

/* The token after `one`, and after all that it encloses. */
static token *next(token *one) {
    token *end = token_end(one);
    return is_the_end(end) ? end : end + 1;
}

/* Spaces may come between the three, as some formatters put them. */
static bool is_triple(const token *one, const char *mark) {
    return token_is(one, mark) && token_is(one + 1, mark) && token_is(one + 2, mark);
}

static token *statement_start(token *within) {
    while (!is_the_end(within - 1) && !token_is_one_of(within - 1, ";{}")) {
        within--;
    }
    return within;
}

static void rewrite_launch(token_list *list, token *opening) {
    token *closing = opening + 3;
    while (!(is_triple(closing, ">") && token_is(closing + 3, "("))) {
        if (is_the_end(closing) || token_is(closing, ";")) {
            return;
        }
        closing = next(closing);
    }
    token *last = token_end(closing + 3);
    tokens_drop(opening, closing + 2);
    token_add(list, last, ", ::sim_start(");
    token_add_copy(list, last, opening + 3, closing);
    token_add(list, last, ")");
}

static void rewrite_kernel(token_list *list, token *keyword) {
    keyword->is_dropped = true;
    token *body = statement_start(keyword), *bounds = NULL;
    for (; !is_the_end(body) && (body < keyword || !token_is_one_of(body, ";{"));
         body = next(body)) {
        bounds = token_is(body, "__launch_bounds__") ? body + 1 : bounds;
    }
    if (!token_is(body, "{")) {
        return;
    }
    token_add(list, body, " ::sim_kernel(%s", bounds != NULL ? "::sim_launch_bound" : "0");
    if (bounds != NULL) {
        token_add_copy(list, body, bounds, next(bounds));
    }
    token_add(list, body, ", [=]() mutable {");
    token_add(list, token_end(body), "); }");
}

/* Whether a word outside all brackets is the name that a declarator declares. */
static bool is_declared(token *word) {
    token *after = word + 1;
    const bool is_attribute = token_is(after, "__attribute__") || token_is(after, "alignas");
    after = is_attribute ? next(after + 1) : after;
    return token_is_word(word) && token_is_one_of(after, ",;[");
}

static void rewrite_shared(token_list *list, token *keyword) {
    token *first = statement_start(keyword), *last = first;
    bool is_extern = false;
    for (; !token_is(last, ";"); last = next(last)) {
        if (is_the_end(last)) {
            return;
        }
        is_extern |= token_is(last, "extern");
        last->is_dropped |= last == keyword || token_is(last, "extern") || token_is(last, "static");
    }
    const ptrdiff_t id = keyword - list->all;
    token_add(list, first - 1, " struct sim_shared_%td { ", id);
    token_add(list, last, " };");
    int angles = 0;
    for (token *name = first; name < last; name = next(name)) {
        angles += token_is(name, "<") - token_is(name, ">");
        if (angles > 0 || !is_declared(name)) {
            continue;
        }
        if (token_is(name + 1, "[") && token_is(name + 2, "]")) {
            token_add(list, name + 1, "1");
        }
        token_add(
            list, last,
            " [[maybe_unused]] static auto &%.*s = ::sim_%sshared<decltype(sim_shared_%td::%.*s)>"
            "(\"%.*s\");",
            name->length, name->text, is_extern ? "extern_" : "", id, name->length, name->text,
            name->length, name->text);
    }
}

/* One without instructions only holds the compiler back, and stays. */
static void rewrite_assembly(token_list *list, token *keyword) {
    token *opening = keyword + 1;
    while (token_is_word(opening)) {
        opening++;
    }
    if (token_is(opening, "(") &&
        !(token_is(opening + 1, "\"\"") && token_is_one_of(opening + 2, ":)"))) {
        tokens_drop(keyword, token_end(opening));
        token_add(list, keyword, " ::sim_inline_assembly()");
    }
}

static void rewrite_at(token_list *list, token *one) {
    if (is_triple(one, "<") && !token_is(one - 1, "operator")) {
        rewrite_launch(list, one);
    } else if (token_is(one, "__global__")) {
        rewrite_kernel(list, one);
    } else if (token_is(one, "__shared__")) {
        rewrite_shared(list, one);
    } else if (token_is(one, "__launch_bounds__")) {
        tokens_drop(one, token_end(one + 1));
    } else if (token_is(one, "__noinline__")) {
        /* No macro can do this, since the standard library has an attribute of that name. */
        one->is_dropped = !token_is_one_of(one - 1, "(,:");
    } else if (!one->is_system &&
               (token_is(one, "asm") || token_is(one, "__asm__") || token_is(one, "__asm"))) {
        rewrite_assembly(list, one);
    }
}

bool rewrite_source(FILE *stream, const char *preprocessed) {
    token_list list;
    if (!tokens_read(&list, preprocessed)) {
        return false;
    }
    for (token *one = list.all + 1; !is_the_end(one); one++) {
        rewrite_at(&list, one);
    }
    const bool written = !list.is_short_of_memory && tokens_write(stream, &list);
    tokens_free(&list);
    return written;
}
