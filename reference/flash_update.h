/* flash_update: one tile folded into an earlier state. */
#ifndef REFERENCE_FLASH_UPDATE_H
#define REFERENCE_FLASH_UPDATE_H

#include "reference/state.h"

typedef struct {
    answer max;      /* in the format of a state's m */
    answer sum;      /* in that of its s */
    answer rescale;  /* likewise */
    answer tile_max; /* in that of its m */
} flash_answers;

/* Fills p[0 .. length), in `format`. For a first tile, pass 0 as `old_max` and `old_sum`. */
bool reference_flash_update(answer *p, flash_answers *out, state_formats state, uint32_t old_max,
                            uint32_t old_sum, format_id format, const uint32_t *x,
                            const uint32_t *counts, size_t length);

#endif
