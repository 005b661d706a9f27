/* A target: a plugin's kernels and the device that they run on. */
#pragma once

#include "harness/run/description.h"

typedef struct target target;

typedef struct {
    const char *backend; /* NULL: the plugin's, or else a GPU if there is one, or else sim32 */
    const char *plugin;  /* NULL: the back end's own kernels */
    bool faulty;         /* the back end's faulty kernels instead of its sound ones */
    int device;
    double timeout; /* seconds for one launch */
} target_request;

/* Loads the plugin in worker processes, so that no kernel can harm this one. With TARGET_ABSENT,
 * *opened is still set if the plugin loaded: it can be described, but not run. */
target_status target_open(target **opened, const target_request *request, reason *why);

/* Takes a plugin that lives in this process, with a device of its own or for "host". Its functions
 * are called on the thread that calls run_suite(). */
target_status target_adopt(target **opened, const rowcert_plugin *plugin, reason *why);

const target_description *target_describe(const target *subject);
void target_close(target *subject);
