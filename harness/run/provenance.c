#include "harness/run/provenance.h"

#include <errno.h>
#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { HEX_SIZE = BASE16_ENCODE_LENGTH(SHA256_DIGEST_SIZE) + 1 };

static bool hash_file(char hex[HEX_SIZE], const char *path, reason *why) {
    FILE *file = fopen(path, "rbe");
    if (file == NULL) {
        return reason_set(why, "%s cannot be read: %s", path, strerror(errno));
    }
    struct sha256_ctx hash;
    sha256_init(&hash);
    uint8_t bytes[1 << 16];
    for (size_t count; (count = fread(bytes, 1, sizeof bytes, file)) > 0;) {
        sha256_update(&hash, count, bytes);
    }
    const bool complete = !ferror(file);
    sha256_digest(&hash, SHA256_DIGEST_SIZE, bytes);
    base16_encode_update(hex, SHA256_DIGEST_SIZE, bytes);
    return (fclose(file) == 0 && complete) || reason_set(why, "%s cannot be read", path);
}

bool provenance_record(run_result *result, const target_description *described,
                       const run_settings *settings, reason *why) {
    const selection *chosen = &settings->chosen;
    *result = (run_result){.wave_size = described->device.wave_size,
                           .seed = chosen->seed,
                           .shard = settings->shard_count > 0 ? settings->shard : 1,
                           .shard_count = settings->shard_count > 0 ? settings->shard_count : 1,
                           .started = time(NULL)};
    char hash[HEX_SIZE] = "";
    if (described->path != NULL && !hash_file(hash, described->path, why)) {
        return false;
    }
    const struct {
        char **field;
        const char *text;
    } texts[] = {{&result->backend, described->backend},
                 {&result->device, described->device.name},
                 {&result->driver, described->device.driver},
                 {&result->compiler, described->compiler},
                 {&result->plugin_path, described->path},
                 {&result->plugin_sha256, hash},
                 {&result->suite, suite_names[chosen->suite]},
                 {&result->kernel_filter, chosen->kernel_glob},
                 {&result->op_filter, chosen->op},
                 {&result->dtype_filter, chosen->dtype},
                 {&result->case_filter, chosen->case_glob}};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        if (texts[i].text != NULL && texts[i].text[0] != '\0') {
            *texts[i].field = strdup(texts[i].text);
            if (*texts[i].field == NULL) {
                return reason_no_memory(why);
            }
        }
    }
    return true;
}
