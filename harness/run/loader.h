/* Finds, loads and checks a plugin and its device, in the process that will run it. */
#pragma once

#include "harness/run/description.h"

#include <stdio.h>

extern const char *const target_backends[]; /* rowcert's own; ends with NULL */

typedef struct {
    const rowcert_plugin *plugin;
    const rowcert_device *device; /* NULL if it is absent */
    rowcert_device_info info;
} loaded_plugin;

/* What has that name in the folder of modules, to be freed; NULL if nothing has. */
char *loader_find(const char *name);

/* The file of one of rowcert's own modules, to be freed; NULL if it was not built. */
char *loader_find_module(const char *backend, bool faulty);

/* With TARGET_ABSENT, loaded->plugin is set. */
target_status loader_open(loaded_plugin *loaded, const char *path, int device, reason *why);
target_status loader_adopt(loaded_plugin *loaded, const rowcert_plugin *plugin, int device,
                           reason *why);

/* The device of back end "host": the C library's memory, and launches that finish by themselves. */
extern const rowcert_device host_device;
