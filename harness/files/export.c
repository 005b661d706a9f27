#include "harness/files/export.h"

#include "harness/base/atomic.h"
#include "harness/base/text.h"
#include "harness/files/case_file.h"
#include "harness/files/stored_problem.h"
#include "vectors/suite.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool listed_case_is_chosen(const selection *chosen, const listed_case *entry) {
    return text_matches(chosen->op, entry->op->name) &&
           text_matches(chosen->dtype, dtypes[entry->format].name) &&
           text_matches(chosen->case_glob, entry->spec.id);
}

bool export_takes(const selection *chosen, const operation *op, format_id format) {
    return (chosen->op != NULL || !operation_has(op, OP_ON_REQUEST)) &&
           (chosen->dtype != NULL || format != FORMAT_F64);
}

static bool make_room(listing *list, size_t more, reason *why) {
    listed_case *cases = reallocarray(list->cases, list->count + more + 1, sizeof *cases);
    list->cases = cases != NULL ? cases : list->cases;
    return cases != NULL || reason_no_memory(why);
}

/* Other cases are about how a kernel is launched, which a file cannot say. */
static bool fits_a_file(const case_spec *spec) {
    return spec->placement == 0 && spec->chain_steps == 0 && spec->launch_rows == 0;
}

static bool add_cases(listing *list, const selection *chosen, const operation *op, format_id format,
                      reason *why) {
    contract claim = contract_default(op, format);
    case_list all = {0};
    const bool done =
        stored_declare(&claim, list->declares, why) &&
        reason_take(why, suite_list(&all, list->suite, &claim.kind, &claim.columns)) &&
        make_room(list, all.count, why);
    for (size_t i = 0; done && i < all.count; i++) {
        const listed_case entry = {.spec = all.cases[i], .op = op, .format = format};
        const problem posed = problem_of_case(&claim, &entry.spec, 0);
        if (fits_a_file(&entry.spec) && problem_excluded(&posed) == NULL &&
            listed_case_is_chosen(chosen, &entry)) {
            list->cases[list->count++] = entry;
        }
    }
    free(all.cases);
    return done;
}

static bool plan(listing *list, const selection *chosen, reason *why) {
    *list = (listing){.suite = chosen->suite, .seed = chosen->seed};
    const char *declares = chosen->declares != NULL ? chosen->declares : "";
    if (!text_append(list->vectors_sha256, sizeof list->vectors_sha256, "%s", suite_digest()) ||
        !text_append(list->declares, sizeof list->declares, "%s",
                     declares + strspn(declares, " ")) ||
        !text_append(list->case_glob, sizeof list->case_glob, "%s",
                     chosen->case_glob != NULL ? chosen->case_glob : "")) {
        return reason_set(why, "--case or the declarations are too long");
    }
    for (size_t i = 0; i < operation_count; i++) {
        for (format_id format = 0; format < DTYPE_COUNT; format++) {
            if (export_takes(chosen, operations[i], format) &&
                text_matches(chosen->dtype, dtypes[format].name) &&
                !add_cases(list, chosen, operations[i], format, why)) {
                return false;
            }
        }
    }
    return true;
}

/* Appends the cases of an export that the folder already holds. */
static bool keep_earlier(listing *list, const char *folder, reason *why) {
    char path[PATH_MAX];
    if (!folder_path(path, folder, FOLDER_MANIFEST, "", why)) {
        return false;
    }
    if (access(path, F_OK) != 0) {
        return true;
    }
    listing earlier;
    bool done = listing_read(&earlier, folder, why) && make_room(list, earlier.count, why);
    if (done && (earlier.suite != list->suite || earlier.seed != list->seed ||
                 strcmp(earlier.vectors_sha256, list->vectors_sha256) != 0 ||
                 strcmp(earlier.declares, list->declares) != 0 ||
                 strcmp(earlier.case_glob, list->case_glob) != 0)) {
        done = reason_set(why,
                          "%s holds an export with another suite, seed, --case, declarations "
                          "or release of the vectors. Empty it, or name another folder",
                          folder);
    }
    for (size_t i = 0; done && i < earlier.count; i++) {
        if (listing_find(list, earlier.cases[i].spec.id) == NULL) {
            list->cases[list->count++] = earlier.cases[i];
        }
    }
    free(earlier.cases);
    return done;
}

static bool write_cases(export_totals *totals, listing *list, const char *folder, reason *why) {
    atomic_bool failed = false;
    uint64_t total = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : total)
    for (size_t i = 0; i < totals->written; i++) {
        listed_case *entry = &list->cases[i];
        contract claim = contract_default(entry->op, entry->format);
        uint64_t bytes = 0;
        reason own;
        if (!atomic_load(&failed) &&
            !(stored_declare(&claim, list->declares, &own) &&
              case_file_write(entry, &bytes, folder, &claim, list->seed, &own)) &&
            !atomic_exchange(&failed, true)) {
            *why = own;
        }
        total += bytes;
    }
    totals->bytes = total;
    return !atomic_load(&failed);
}

bool export_vectors(export_totals *totals, const char *folder, const selection *chosen,
                    reason *why) {
    listing list;
    bool done = plan(&list, chosen, why);
    *totals = (export_totals){.written = list.count};
    /* The manifest comes last, so that an export that stopped half way is not taken for whole. */
    if (done && list.count > 0) {
        done = folder_prepare(folder, why) && keep_earlier(&list, folder, why) &&
               listing_covers(&list, folder, why) && write_cases(totals, &list, folder, why) &&
               listing_write(&list, folder, why);
    }
    free(list.cases);
    return done;
}
