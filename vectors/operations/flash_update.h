/* The tensors of flash_update. */
#ifndef VECTORS_OPERATIONS_FLASH_UPDATE_H
#define VECTORS_OPERATIONS_FLASH_UPDATE_H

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

#endif
