#include "harness/text/pasted.h"

#include "harness/text/layout.h"

#include <stdlib.h>
#include <string.h>

static bool keep_word(void *context, const token *number, reason *why) {
    pasted *list = context;
    list->words[list->count] = strdup(number->text);
    return list->words[list->count++] != NULL || reason_no_memory(why);
}

static bool split_file(pasted *list, FILE *file, reason *why) {
    text_layout layout;
    if (!text_layout_find(&layout, file, &(text_options){0}, why)) {
        return false;
    }
    list->words = calloc(layout.count + 1, sizeof *list->words);
    if (list->words == NULL) {
        return reason_no_memory(why);
    }
    list->columns = layout.form.rank > 0 ? layout.form.extent[layout.form.rank - 1] : 1;
    memcpy(list->dtype, layout.dtype, sizeof list->dtype);
    return text_layout_visit(&layout, file, (text_visitor){keep_word, list}, why);
}

bool pasted_split(pasted *list, const char *text, reason *why) {
    *list = (pasted){0};
    if (text[strspn(text, " \t\r\n")] == '\0') {
        return true;
    }
    FILE *file = fmemopen((void *)text, strlen(text), "r");
    if (file == NULL) {
        return reason_no_memory(why);
    }
    const bool done = split_file(list, file, why);
    (void)fclose(file);
    return done;
}

void pasted_free(pasted *list) {
    for (size_t i = 0; i < list->count; i++) {
        free(list->words[i]);
    }
    free(list->words);
    *list = (pasted){0};
}
