/* merge_attention: parts (output vector, log-sum-exp) to one. Log-sum-exps are f32.
 *
 * For a row, call reference_attention_lse and reference_attention_groups once, and
 * reference_attention_output for each column. */
#ifndef REFERENCE_MERGE_ATTENTION_H
#define REFERENCE_MERGE_ATTENTION_H

#include "reference/answer.h"
#include "reference/base.h"
#include "reference/format.h"

#include <stddef.h>

enum { ATTENTION_MOST_PARTS = 65535 };

/* A part whose log-sum-exp is -inf is empty under every marker. */
typedef enum { MARKER_MINUS_INFINITY, MARKER_PLUS_INFINITY, MARKER_EITHER } empty_marker;

typedef struct {
    log_base base;
    empty_marker marker;
} attention_rules;

/* If every part is empty, MARKER_EITHER gives -inf. */
bool reference_attention_lse(answer *merged, const uint32_t *lse, size_t parts,
                             attention_rules rules);

/* Fills groups[0 .. parts): which parts can cancel each other exactly. */
void reference_attention_groups(uint16_t *groups, const uint32_t *lse, size_t parts, log_base base);

/* One column: outputs[j] is part j's value in it. An infinite output of a part that is not empty
 * gives that infinity; a NaN, or both infinities, give NaN. */
bool reference_attention_output(answer *y, format_id format, const uint32_t *outputs,
                                const uint32_t *lse, const uint16_t *groups, size_t parts,
                                attention_rules rules);

#endif
