/* flash_update: one tile folded into an earlier state. */
#pragma once

#include "reference/state.h"

typedef struct {
    answer max, sum, rescale;
    answer tile_max; /* in the format of a state's m */
} flash_answers;

typedef struct {
    state_formats state;
    format_id rescale;
    scaled_format p;
} flash_formats;

#ifdef __FRAMAC__
#include "proofs/logic/flash_update.h"
#endif

/* Fills p[0 .. length). For a first tile, pass 0 as `old_max` and `old_sum`. */
/*@ requires is_row(x, counts, length) && are_flash_outputs(p, out, x, length);
    requires exact(to.p.scale) > 0;
    assigns p[0 .. length - 1], UPDATED(out), FIELDS(&out->tile_max);
    ensures update: \result != 0 ==> is_flash_update{Pre, Post}(p, out, to, old_max, old_sum,
                                                                COUNTED(format, x, counts), length);
    ensures tile_max: \result != 0 ==>
      is_tile_max{Pre, Post}(&out->tile_max, to.state.max, COUNTED(format, x, counts), length);
*/
bool reference_flash_update(answer *p, flash_answers *out, flash_formats to, uint64_t old_max,
                            uint64_t old_sum, format_id format, const uint64_t *x,
                            const uint64_t *counts, size_t length);
