/* Real rows, recorded from GPT-2 (OpenAI, MIT licence) by vectors/recorded/record.py. */
#include "vectors/recipes/recipe.h"

#include <endian.h>

/* vectors/recorded/record.py gives the layout of the two files. */
__asm__(".pushsection .rodata\n"
        ".balign 4\n"
        "gpt2_recording: .incbin \"" GPT2_RECORDING "\"\n"
        "gpt2_heads: .incbin \"" GPT2_HEADS_RECORDING "\"\n"
        ".popsection");
extern const uint16_t gpt2_heads[] __attribute__((visibility("hidden")));
extern const uint32_t gpt2_recording[] __attribute__((visibility("hidden")));

/* Fills the first `visible` columns from `count` recorded values, again and again if need be. */
static void replay(draft *row, size_t visible, const uint32_t *recorded, size_t count) {
    for (size_t i = 0; i < visible; i++) {
        row->values[i] = number_convert(row->format, FORMAT_F32, le32toh(recorded[i % count]));
    }
    draft_mask(row, visible, row->length);
}

static void draw_logits(draft *row) {
    replay(row, row->length, gpt2_recording + row->index % GPT2_LOGIT_ROWS * GPT2_VOCABULARY,
           GPT2_VOCABULARY);
}

const recipe recipe_gpt2_logits = {
    .name = "gpt2-logits",
    .hunts = "Any loss of accuracy on the next-token logits of a real model.",
    .least_rows = GPT2_LOGIT_ROWS,
    .ample_rows = GPT2_LOGIT_ROWS,
    .draw = draw_logits};

/* At another width, the same share of the row is masked. */
static void draw_attention(draft *row) {
    const uint32_t *scores = gpt2_recording + (size_t)GPT2_LOGIT_ROWS * GPT2_VOCABULARY +
                             row->index % GPT2_SCORE_ROWS * GPT2_CONTEXT;
    size_t count = 1;
    while (count < GPT2_CONTEXT && number_is_finite(FORMAT_F32, le32toh(scores[count]))) {
        count++;
    }
    replay(row, (count * row->length + GPT2_CONTEXT - 1) / GPT2_CONTEXT, scores, count);
}

const recipe recipe_gpt2_attention = {
    .name = "gpt2-attention",
    .hunts = "Any loss of accuracy on the causally masked attention scores of a real model.",
    .least_rows = 4,
    .ample_rows = GPT2_SCORE_ROWS,
    .draw = draw_attention};

double gpt2_head_value(size_t head, size_t tensor, size_t position, size_t d) {
    const size_t vector = (head % GPT2_HEADS * 3 + tensor) * GPT2_CONTEXT + position % GPT2_CONTEXT;
    return dtype_decode(FORMAT_F16, le16toh(gpt2_heads[vector * GPT2_HEAD_SIZE + d]));
}
