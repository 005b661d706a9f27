/* Host memory that a thread of rowcert shares with a worker. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    int file;
    unsigned char *memory;
    size_t bytes;
} window;

bool window_create(window *shared);

/* Makes the file `bytes` long, and maps it. What it held is kept; its address may change. */
bool window_resize(window *shared, size_t bytes);

/* The same for the other side, which leaves the file as it is. */
bool window_map(window *shared, size_t bytes);

void window_destroy(window *shared);
