#include "harness/files/claim.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

bool claim_declare(contract *claim, const char *declares, reason *why) {
    if (!contract_parse(claim, declares, why)) {
        return false;
    }
    const struct {
        bool claimed;
        const char *flag;
    } unseen[] = {{claim->strided, "strided"},
                  {claim->in_place, "in-place"},
                  {claim->padded, "padded"},
                  {claim->nz_layout, "layout nz"},
                  {claim->repeated_state, "repeated-state"}};
    for (size_t i = 0; i < sizeof unseen / sizeof *unseen; i++) {
        if (unseen[i].claimed) {
            return reason_set(why,
                              "files hold dense rows, and cannot show that --%s is met. Leave it "
                              "out, or use a plugin",
                              unseen[i].flag);
        }
    }
    return true;
}

char *claim_kernel_name(const char *family, op_id op, format_id format) {
    char *name;
    return asprintf(&name, "%s.%s.%s", operations[op].name, family != NULL ? family : "files",
                    dtypes[format].name) < 0
               ? NULL
               : name;
}

bool claim_start_result(run_result *result, size_t most_kernels, reason *why) {
    *result = (run_result){.backend = strdup("files"),
                           .shard = 1,
                           .shard_count = 1,
                           .started = time(NULL),
                           .kernels = calloc(most_kernels, sizeof(kernel_result))};
    return (result->backend != NULL && result->kernels != NULL) || reason_no_memory(why);
}

kernel_result *claim_add_kernel(run_result *result, const char *family, const contract *claim,
                                size_t most_cases, reason *why) {
    kernel_result *kernel = &result->kernels[result->kernel_count++];
    kernel->claim = *claim;
    kernel->name = claim_kernel_name(family, claim->kind.op, claim->kind.format);
    kernel->cases = calloc(most_cases, sizeof *kernel->cases);
    if (kernel->name == NULL || kernel->cases == NULL) {
        reason_write(why, "out of memory");
        return NULL;
    }
    return kernel;
}
