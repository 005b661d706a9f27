#include "harness/judge/rules.h"

const rules *rules_of(op_id op) {
    static const rules *const table[OP_COUNT] = {
        [OP_SOFTMAX] = &softmax_rules,
        [OP_LOG_SOFTMAX] = &log_softmax_rules,
        [OP_LOGSUMEXP] = &logsumexp_rules,
        [OP_NORMALIZER] = &normalizer_rules,
        [OP_MERGE] = &merge_rules,
        [OP_FLASH_UPDATE] = &flash_update_rules,
        [OP_MERGE_ATTENTION] = &merge_attention_rules,
    };
    return table[op];
}
