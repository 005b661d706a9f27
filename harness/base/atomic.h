/* Files that appear whole or not at all. */
#pragma once

#include "harness/base/reason.h"

#include <stdio.h>

typedef struct {
    FILE *stream; /* write here; errors are found by atomic_flush() or atomic_commit() */
    char *path, *temporary;
} atomic_file;

/* Opens a hidden file beside `path`. On failure there is nothing to discard. */
bool atomic_open(atomic_file *file, const char *path, reason *why);

/* Optional: closes the stream with everything on the disk, but does not yet replace `path`. That
 * lets several files change together. On failure the file is discarded. */
bool atomic_flush(atomic_file *file, reason *why);

/* Flushes, and replaces `path`. Either way the file is done with. */
bool atomic_commit(atomic_file *file, reason *why);

/* Leaves `path` as it was. Harmless on a file that is zeroed or done with. */
void atomic_discard(atomic_file *file);

/* Makes the folder and its parents, and shows that a file can be written in it. */
bool folder_prepare(const char *path, reason *why);

/* False unless both exist. */
bool paths_are_one_file(const char *left, const char *right);
