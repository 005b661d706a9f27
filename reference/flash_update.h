/* flash_update: one tile folded into an earlier state. */
#pragma once

#include "reference/state.h"

typedef struct {
    answer max;      /* in the format of a state's m */
    answer sum;      /* in that of its s */
    answer rescale;  /* likewise */
    answer tile_max; /* in that of its m */
} flash_answers;

#ifdef __FRAMAC__
#include "proofs/logic/flash_update.h"
#endif

/* Fills p[0 .. length), in `format`. For a first tile, pass 0 as `old_max` and `old_sum`. */
/*@ requires is_row(x, counts, length) && are_flash_outputs(p, out, x, length);
    assigns p[0 .. length - 1], UPDATED(out), FIELDS(&out->tile_max);
    ensures update: \result != 0 ==> is_flash_update{Pre, Post}(p, out, state, old_max, old_sum,
                                                                COUNTED(format, x, counts), length);
    ensures tile_max: \result != 0 ==>
      is_tile_max{Pre, Post}(&out->tile_max, state.max, COUNTED(format, x, counts), length);
*/
bool reference_flash_update(answer *p, flash_answers *out, state_formats state, uint32_t old_max,
                            uint32_t old_sum, format_id format, const uint32_t *x,
                            const uint32_t *counts, size_t length);
