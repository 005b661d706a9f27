#include "harness/run/loader.h"

#include "harness/base/text.h"

#include <dlfcn.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

const char *const target_backends[] = {"cuda", "hip", "sim32", "sim64", NULL};

enum { MOST_KERNELS = 100000 };

char *loader_find(const char *name) {
    static const char *const folders[] = {"modules", "../lib/rowcert"}; /* built, installed */
    char *program = realpath("/proc/self/exe", NULL);
    const char *home = program != NULL ? dirname(program) : NULL;
    char *found = NULL;
    for (size_t i = 0; home != NULL && found == NULL && i < sizeof folders / sizeof *folders; i++) {
        char *path;
        if (asprintf(&path, "%s/%s/%s", home, folders[i], name) >= 0) {
            found = realpath(path, NULL);
            free(path);
        }
    }
    free(program);
    return found;
}

char *loader_find_module(const char *backend, bool faulty) {
    char name[64];
    snprintf(name, sizeof name, "rowcert-%s%s.so", backend, faulty ? "-faulty" : "");
    return loader_find(name);
}

static bool check_kernels(const rowcert_plugin *plugin, reason *why) {
    if (plugin->kernel_count > MOST_KERNELS || plugin->kernel_count == 0 ||
        plugin->kernels == NULL) {
        return reason_set(why, "it lists %zu kernels%s; a plugin has 1 to %d", plugin->kernel_count,
                          plugin->kernels == NULL ? " at NULL" : "", MOST_KERNELS);
    }
    for (size_t i = 0; i < plugin->kernel_count; i++) {
        const rowcert_kernel *kernel = &plugin->kernels[i];
        if (kernel->name == NULL || kernel->name[0] == '\0') {
            return reason_set(why, "kernel %zu has no name", i);
        }
        if (kernel->op == NULL || kernel->dtype == NULL || kernel->launch == NULL) {
            return reason_set(why, "kernel '%s' lacks its op, dtype or launch function",
                              kernel->name);
        }
    }
    return true;
}

static bool check_plugin(const rowcert_plugin *plugin, reason *why) {
    if (plugin == NULL) {
        return reason_set(why, "its rowcert_plugin_entry() returned NULL");
    }
    if (plugin->version != ROWCERT_PLUGIN_VERSION) {
        return reason_set(why, "it is for plugin interface version %u, and this rowcert loads %d",
                          (unsigned)plugin->version, ROWCERT_PLUGIN_VERSION);
    }
    if (plugin->backend == NULL || plugin->backend[0] == '\0') {
        return reason_set(why, "it names no back end");
    }
    const rowcert_device *device = plugin->device;
    if (device != NULL &&
        (device->open == NULL || device->allocate == NULL || device->release == NULL ||
         device->upload == NULL || device->download == NULL || device->wait == NULL)) {
        return reason_set(why,
                          "its device lacks open, allocate, release, upload, download or wait");
    }
    return check_kernels(plugin, why);
}

/* The library stays loaded for the life of the process. */
static bool load(const rowcert_plugin **plugin, const char *path, reason *why) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (library == NULL) {
        return reason_set(why, "it cannot be loaded: %s", dlerror());
    }
    const rowcert_plugin *(*entry)(void) =
        (const rowcert_plugin *(*)(void))dlsym(library, "rowcert_plugin_entry");
    if (entry == NULL) {
        return reason_set(why, "it does not export rowcert_plugin_entry(); include "
                               "<rowcert/plugin.h> where that is defined");
    }
    *plugin = entry();
    return true;
}

static target_status find_device(const rowcert_device **device, const rowcert_plugin *plugin,
                                 reason *why) {
    *device = plugin->device;
    if (*device == NULL && strcmp(plugin->backend, "host") == 0) {
        *device = &host_device;
    }
    if (*device != NULL) {
        return TARGET_READY;
    }
    if (text_find(target_backends, plugin->backend) < 0) {
        reason_write(why, "its back end '%s' is not cuda, hip or host, and it brings no device",
                     plugin->backend);
        return TARGET_INVALID;
    }
    char *path = loader_find_module(plugin->backend, false);
    const rowcert_plugin *module = NULL;
    if (path == NULL) {
        reason_write(why, "this rowcert was built without the %s back end", plugin->backend);
    } else if (load(&module, path, why) && check_plugin(module, why)) {
        *device = module->device;
    }
    free(path);
    return *device != NULL ? TARGET_READY : TARGET_ABSENT;
}

target_status loader_adopt(loaded_plugin *loaded, const rowcert_plugin *plugin, int device,
                           reason *why) {
    *loaded = (loaded_plugin){0};
    if (!check_plugin(plugin, why)) {
        return TARGET_INVALID;
    }
    loaded->plugin = plugin;
    const rowcert_device *found;
    const target_status status = find_device(&found, plugin, why);
    if (status != TARGET_READY) {
        return status;
    }
    const char *error = found->open(device, &loaded->info);
    if (error != NULL) {
        reason_write(why, "%s", error);
        return TARGET_ABSENT;
    }
    loaded->info.name[sizeof loaded->info.name - 1] = '\0';
    loaded->info.driver[sizeof loaded->info.driver - 1] = '\0';
    loaded->device = found;
    return TARGET_READY;
}

/* HIP's run time ends the process at a launch with no code for the card, which would look like the
 * kernel's crash. So the file is searched for the names of its targets, unless they are packed. */
static bool lacks_code_for(const char *path, const char *card) {
    static const char prefix[] = "amdhsa--";
    FILE *file = fopen(path, "rbe");
    bool has_any = false, has_own = false;
    char *piece = NULL;
    size_t size = 0;
    for (ssize_t length; file != NULL && (length = getdelim(&piece, &size, '\0', file)) > 0;) {
        const char *name = memmem(piece, (size_t)length, prefix, strlen(prefix));
        has_any |= name != NULL;
        has_own |= name != NULL && (strstr(name, card) != NULL || strstr(name, "generic") != NULL ||
                                    strstr(name, "spirv") != NULL);
    }
    free(piece);
    return file != NULL && fclose(file) == 0 && has_any && !has_own;
}

target_status loader_open(loaded_plugin *loaded, const char *path, int device, reason *why) {
    const rowcert_plugin *plugin;
    *loaded = (loaded_plugin){0};
    const target_status status =
        load(&plugin, path, why) ? loader_adopt(loaded, plugin, device, why) : TARGET_INVALID;
    const char *named = status == TARGET_READY ? strstr(loaded->info.driver, "gfx") : NULL;
    char card[16];
    if (named != NULL && strcmp(plugin->backend, "hip") == 0 &&
        sscanf(named, "%15[0-9a-z]", card) == 1 && lacks_code_for(path, card)) {
        reason_write(why,
                     "it has no code for this card. Build it with --offload-arch=%s, or rowcert's "
                     "own kernels with -DROWCERT_HIP_ARCHITECTURES=%s",
                     card, card);
        loaded->device = NULL;
        return TARGET_ABSENT;
    }
    return status;
}
