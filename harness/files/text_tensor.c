#include "harness/files/text_tensor.h"

#include "harness/files/scratch.h"

#include <string.h>

typedef struct {
    text_tensor *text;
    print_precision *precision;
    size_t last_length;
    size_t shortest_before; /* of the numbers with many digits; 0 if there is none */
    bool last_is_long;
} transcript;

static bool transcribe(void *context, const token *read, reason *why) {
    enum { MANY_DIGITS = 5 };
    transcript *state = context;
    typed_number typed;
    if (!number_parse(&typed, read->text, FORMAT_END, why)) {
        return false;
    }
    state->text->has_truths |= typed.is_truth;
    precision_add(state->precision, &typed);
    if (state->last_is_long &&
        (state->shortest_before == 0 || state->last_length < state->shortest_before)) {
        state->shortest_before = state->last_length;
    }
    state->last_length = typed.style.is_decimal ? strlen(read->text) : SIZE_MAX;
    state->last_is_long = typed.style.digits >= MANY_DIGITS;
    const printed_number number = printed_from(&typed);
    for (format_id format = 0; format < DTYPE_COUNT; format++) {
        state->text->misfits[format] += !printed_fits(&number, format);
    }
    (void)fwrite_unlocked(&number, sizeof number, 1, state->text->numbers);
    return true;
}

bool text_tensor_open(text_tensor *text, stored_tensor *found, FILE *file,
                      const text_options *options, reason *why) {
    *text = (text_tensor){0};
    if (!text_layout_find(&text->layout, file, options, why)) {
        return false;
    }
    text->numbers = scratch_open(why);
    if (text->numbers == NULL) {
        return false;
    }
    found->file = text->numbers;
    found->form = text->layout.form;
    found->type =
        (element_type){.kind = ELEMENT_PRINTED, .bytes = sizeof(printed_number), .name = "text"};
    found->precision = (print_precision){.as_written = options->as_written};
    transcript state = {.text = text, .precision = &found->precision};
    if (!text_layout_visit(&text->layout, file, (text_visitor){transcribe, &state}, why) ||
        !scratch_flush(text->numbers, why)) {
        return false;
    }
    /* A printer that drops trailing zeros leaves some numbers a digit shorter. */
    text->may_be_cut = text->layout.ends_in_number && !options->as_written &&
                       state.shortest_before > 0 && state.last_length < state.shortest_before - 1;
    return true;
}
