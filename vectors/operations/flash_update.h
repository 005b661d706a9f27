/* The tensors of flash_update. */
#pragma once

enum {
    FLASH_X,
    FLASH_MAX_IN,
    FLASH_SUM_IN,
    FLASH_Y,
    FLASH_MAX,
    FLASH_SUM,
    FLASH_RESCALE,
    FLASH_TILE_MAX
};
