/* What a plugin offers. As bytes, it can leave the process that loaded the plugin. */
#pragma once

#include "harness/judge/contract.h"
#include "harness/judge/selection.h"

#include <rowcert/plugin.h>

typedef enum { TARGET_READY, TARGET_INVALID, TARGET_ABSENT } target_status;

typedef struct {
    char *name;
    contract claim;
    bool has_scratch;
} target_kernel;

typedef struct {
    char *backend, *compiler, *path;
    rowcert_device_info device;
    bool can_schedule; /* the device can run waves in other orders */
    target_kernel *kernels;
    size_t kernel_count;
} target_description;

/* `device` is NULL if it is absent. *bytes is to be freed. */
bool description_write(char **bytes, size_t *size, const rowcert_plugin *plugin,
                       const rowcert_device *device, const rowcert_device_info *info);

/* Checks each kernel's name, op, dtype and declarations. description_free() it in either case. */
bool description_read(target_description *described, const char *bytes, size_t size, reason *why);

/* The chosen kernel that most likely shares its code in another format, or else `kernel` itself. */
size_t description_sibling(const target_description *described, size_t kernel,
                           const selection *chosen);

void description_free(target_description *described);
