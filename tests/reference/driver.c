/* Lets test_operations.py call the reference. Requests are 64-bit words on standard input: the
 * header below, then `length` words of x and as many of a second array. Each reply is a line of
 * whether the call succeeded, and five numbers for each answer. */
#include "reference/reference.h"
#include "vectors/golden.h"

#include <inttypes.h>
#include <stdio.h>

enum { SOFTMAX, LOG_SOFTMAX, LOGSUMEXP, NORMALIZER, MERGE, FLASH_UPDATE, ATTENTION, ARGMAX };
enum { LONGEST = 1024 };

typedef struct {
    uint64_t op, format, max_format, sum_format, length, has_counts;
    uint64_t options[3];
} header;

static void print(const answer *answers, size_t count) {
    for (const answer *y = answers; y < answers + count; y++) {
        printf(" %" PRIu64 " %d %d %" PRIu64 " %" PRId32, y->bits, y->is_real, y->negative,
               y->significand, y->exponent);
    }
}

static void attend(const header *call, const uint64_t *outputs, const uint64_t *lse) {
    batch row = {.kind = {.op = &merge_attention_operation, .format = call->format},
                 .rows = 1,
                 .parts = call->length,
                 .columns = 1};
    row.kind.convention[CONVENTION_LSE_BASE] = (int)call->options[0];
    row.kind.convention[CONVENTION_EMPTY_LSE] = (int)call->options[1];
    golden_row found = {0};
    bool is_settled = batch_allocate_inputs(&row);
    if (is_settled) {
        array_pack(batch_array(&row, 0), outputs);
        array_pack(batch_array(&row, 1), lse);
        is_settled = golden_find(&found, &row, 0) == NULL;
    }
    printf("%d", is_settled);
    FOR_OUTPUTS(tensor, &row) {
        print(found.of[tensor], is_settled);
    }
    golden_free(&found);
    batch_free(&row);
}

/* A row with no term of the stage. */
static logits plain_logits(format_id format, const uint64_t *x, const uint64_t *counts,
                           size_t length) {
    static logit_entry entries[LONGEST];
    for (size_t i = 0; i < length; i++) {
        entries[i] = (logit_entry){.x_low = (uint32_t)x[i],
                                   .x_high = x[i] >> 32,
                                   .count = counts != NULL ? (uint32_t)counts[i] : 1};
    }
    const logit_stage stage = {
        .format = format, .scale = {1, 0}, .softcap = {1, 0}, .slope = {1, 0}, .cap = CAP_NONE};
    return (logits){stage, entries, length};
}

static void reply(const header *call, const uint64_t *x, const uint64_t *second) {
    static answer y[LONGEST];
    const format_id format = call->format;
    const state_formats state = {call->max_format, call->sum_format};
    const uint64_t *counts = call->has_counts ? second : NULL;
    const uint64_t *options = call->options;
    const size_t length = call->length;
    const logits row = plain_logits(format, x, counts, length);
    const scaled_format unscaled = {format, {1, 0}};
    flash_answers flash = {0};
    switch (call->op) {
    case SOFTMAX:
    case LOG_SOFTMAX:
        printf("%d", reference_softmax(y, unscaled, row, logits_top(row), options[0],
                                       call->op == LOG_SOFTMAX));
        print(y, length);
        break;
    case LOGSUMEXP:
        printf("%d", reference_logsumexp(y, format, row, logits_top(row)));
        print(y, 1);
        break;
    case NORMALIZER:
        printf("%d", reference_normalizer(y, y + 1, state, row, logits_top(row)));
        print(y, 2);
        break;
    case MERGE:
        printf("%d", reference_merge(y, y + 1, state, x, second, length));
        print(y, 2);
        break;
    case FLASH_UPDATE:
        printf("%d", reference_flash_update(y, &flash, (flash_formats){state, state.sum, unscaled},
                                            options[0], options[1], format, x, counts, length));
        print((answer[]){flash.max, flash.sum, flash.rescale, flash.tile_max}, 4);
        print(y, length);
        break;
    case ATTENTION:
        attend(call, x, second);
        break;
    default:
        printf("1 %zu 0 0 0 0",
               reference_argmax(format, x, length,
                                (argmax_rules){options[0], options[1], options[2]}));
    }
    printf("\n");
}

int main(void) {
    header call;
    uint64_t x[LONGEST];
    uint64_t second[LONGEST];
    while (fread(&call, sizeof call, 1, stdin) == 1) {
        if (call.length > LONGEST || fread(x, sizeof *x, call.length, stdin) != call.length ||
            fread(second, sizeof *second, call.length, stdin) != call.length) {
            return 1;
        }
        reply(&call, x, second);
        if (fflush(stdout) != 0) {
            return 1;
        }
    }
    return 0;
}
