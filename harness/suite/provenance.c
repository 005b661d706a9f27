#include "harness/suite/provenance.h"

#include "harness/base/hash.h"

#include <stdlib.h>
#include <string.h>

bool provenance_record(run_result *result, const target_description *described,
                       const run_settings *settings, reason *why) {
    const selection *chosen = &settings->chosen;
    if (!run_result_start(result, described->backend, described->kernel_count, why)) {
        return false;
    }
    result->wave_size = described->device.wave_size;
    result->seed = chosen->seed;
    result->weakened_by = settings->no_guards ? "no-guards" : NULL;
    result->shard = settings->shard_count > 0 ? settings->shard : 1;
    result->shard_count = settings->shard_count > 0 ? settings->shard_count : 1;
    char hash[SHA256_TEXT_SIZE] = "";
    if (described->path != NULL && !hash_file(hash, &(uint64_t){0}, described->path, why)) {
        return false;
    }
    const struct {
        char **field;
        const char *text;
    } texts[] = {{&result->device, described->device.name},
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
