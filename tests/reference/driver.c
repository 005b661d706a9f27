/* Lets test_operations.py call the reference. Requests are 32-bit words on standard input: the
 * header below, then `length` words of x and as many of a second array. Each reply is a line of
 * whether the call succeeded, and five numbers for each answer. */
#include "reference/reference.h"
#include "vectors/operations/merge_attention_golden.h"

#include <inttypes.h>
#include <stdio.h>

enum { SOFTMAX, LOG_SOFTMAX, LOGSUMEXP, NORMALIZER, MERGE, FLASH_UPDATE, ATTENTION, ARGMAX };
enum { LONGEST = 1024 };

typedef struct {
    uint32_t op, format, max_format, sum_format, length, has_counts;
    uint32_t options[3];
} header;

static void print(const answer *answers, size_t count) {
    for (const answer *y = answers; y < answers + count; y++) {
        printf(" %" PRIu32 " %d %d %" PRIu64 " %" PRId32, y->bits, y->is_real, y->negative,
               y->significand, y->exponent);
    }
}

static bool attend(answer *y, const header *call, const uint32_t *outputs, const uint32_t *lse) {
    const attention_rules rules = {call->options[0], call->options[1]};
    const attention_row row = {rules, call->format, outputs, lse, call->length, 1};
    return merge_attention_golden(y, y + 1, row) == NULL;
}

static void reply(const header *call, const uint32_t *x, const uint32_t *second) {
    static answer y[LONGEST];
    const format_id format = call->format;
    const state_formats state = {call->max_format, call->sum_format};
    const uint32_t *counts = call->has_counts ? second : NULL;
    const uint32_t *options = call->options;
    const size_t length = call->length;
    flash_answers flash = {0};
    switch (call->op) {
    case SOFTMAX:
    case LOG_SOFTMAX:
        printf("%d", (call->op == SOFTMAX ? reference_softmax : reference_log_softmax)(
                         y, format, x, counts, length, options[0]));
        print(y, length);
        break;
    case LOGSUMEXP:
        printf("%d", reference_logsumexp(y, format, x, counts, length));
        print(y, 1);
        break;
    case NORMALIZER:
        printf("%d", reference_normalizer(y, y + 1, state, format, x, counts, length));
        print(y, 2);
        break;
    case MERGE:
        printf("%d", reference_merge(y, y + 1, state, x, second, length));
        print(y, 2);
        break;
    case FLASH_UPDATE:
        printf("%d", reference_flash_update(y, &flash, state, options[0], options[1], format, x,
                                            counts, length));
        print((answer[]){flash.max, flash.sum, flash.rescale, flash.tile_max}, 4);
        print(y, length);
        break;
    case ATTENTION:
        printf("%d", attend(y, call, x, second));
        print(y, 2);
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
    uint32_t x[LONGEST];
    uint32_t second[LONGEST];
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
