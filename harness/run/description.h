/* A plugin's description as bytes, so that it can leave the process that loaded the plugin. */
#ifndef HARNESS_RUN_DESCRIPTION_H
#define HARNESS_RUN_DESCRIPTION_H

#include "harness/run/loader.h"

/* *bytes is to be freed. */
bool description_write(char **bytes, size_t *size, const loaded_plugin *loaded);

/* Checks each kernel's name, op, dtype and declarations. description_free() it in either case. */
bool description_read(target_description *described, const char *bytes, size_t size, reason *why);

void description_free(target_description *described);

#endif
