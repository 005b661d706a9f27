/* Judges a folder of results against a folder of exported vectors. Only the vectors' inputs are
 * read: the judge works out the truth again. */
#include "harness/files/check.h"

#include "harness/base/atomic.h"
#include "harness/base/text.h"
#include "harness/files/case_file.h"
#include "harness/files/export.h"
#include "vectors/suite.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A case, and the kernel's result that it goes into. */
typedef struct {
    const listed_case *entry;
    kernel_result *kernel;
    case_result *result;
    bool is_repeat; /* for the sake of a reproducer */
} task;

typedef struct {
    source inputs, outputs;
    stored_problem stored;
    readings_verdict verdict;
    profile seen;
    bool is_golden; /* the results are rowcert's own file */
} case_check;

/* A result may be bit patterns, for frameworks that lack the format; nothing else is converted. */
static bool attach(stored_problem *files, tensor_id tensor, const source *opened, reason *why) {
    const signature *kind = &files->posed.claim.kind;
    stored_tensor stored;
    if (!source_tensor(&stored, opened, kind->op->tensors[tensor].name, why)) {
        return false;
    }
    const element_type *type = &stored.type;
    const format_id format = signature_format(kind, tensor);
    const bool is_index = dtype_is_integer(format);
    const bool fits = element_is_integer(type)
                          ? is_index || (type->bytes <= 2 && type->bytes == dtypes[format].bytes)
                          : type->kind == ELEMENT_FORMAT && type->format == format;
    return fits ? stored_attach(files, tensor, &stored, why)
                : reason_set(why, "%s: it holds %s, but this case needs %s", stored.label,
                             type->name, is_index ? "I64 or I32 indices" : dtypes[format].name);
}

static bool pose(case_check *check, const contract *claim, const case_spec *spec, reason *why) {
    const operation *op = claim->kind.op;
    stored_problem *files = &check->stored;
    unsigned at_hand = 0;
    for (tensor_id tensor = 0; tensor < op->first_output; tensor++) {
        at_hand |= (unsigned)safetensors_has(&check->inputs.header, op->tensors[tensor].name)
                   << tensor;
    }
    files->posed = problem_given(claim, NULL);
    files->is_of_a_suite = true;
    (void)problem_provide(&files->posed, at_hand); /* attach() names one that is missing */
    stored_tensor leading, keys;
    bool posed =
        source_tensor(&leading, &check->inputs, op->tensors[LEADING_INPUT].name, why) &&
        (operation_has(op, OP_QUERIES)
             ? source_tensor(&keys, &check->inputs, op->tensors[KEYS_INPUT].name, why) &&
                   stored_measure_heads(files, &leading.form, &keys.form, why)
             : stored_measure(files, &leading.form, -1, (spec->rows + !spec->rows) * spec->k, why));
    FOR_TENSORS(tensor, &files->posed.data) {
        posed = posed && attach(files, tensor,
                                tensor < op->first_output ? &check->inputs : &check->outputs, why);
    }
    return posed;
}

static bool open_safetensors(source *opened, const char *path, reason *why) {
    return source_open(opened, path, &(text_options){0}, why) &&
           (opened->kind == SOURCE_SAFETENSORS ||
            reason_set(why, "%s: it is not safetensors", path));
}

static bool is_unchanged(const source *vector, const listed_case *entry, reason *why) {
    char sha256[SHA256_TEXT_SIZE];
    if (!hash_stream(sha256, vector->file, why)) {
        return reason_set(why, "%s: %s", vector->path, why->text);
    }
    return strcmp(sha256, entry->sha256) == 0 ||
           reason_set(why,
                      "%s: it has changed since it was exported. Export it again, and write "
                      "results to a folder of their own",
                      vector->path);
}

static bool is_absent(const char *path) {
    return access(path, F_OK) != 0 && errno == ENOENT;
}

static bool check_case(case_check *check, const task *job, const vectors_request *request,
                       reason *why) {
    char vector_path[PATH_MAX];
    char result_path[PATH_MAX];
    if (!folder_path(vector_path, request->vectors, job->entry->spec.id, FOLDER_EXTENSION, why) ||
        !folder_path(result_path, request->results, job->entry->spec.id, FOLDER_EXTENSION, why)) {
        return false;
    }
    if (is_absent(vector_path)) {
        return case_result_skip(job->result, "the vector file is missing", why);
    }
    if (!open_safetensors(&check->inputs, vector_path, why) ||
        !is_unchanged(&check->inputs, job->entry, why)) {
        return false;
    }
    if (is_absent(result_path)) {
        return case_result_skip(job->result, "the result file is missing", why);
    }
    if (paths_are_one_file(vector_path, result_path)) {
        return reason_set(why,
                          "%s: it is the vector file itself, whose results are rowcert's own. Give "
                          "--results the folder that your kernel's results are in",
                          result_path);
    }
    if (!open_safetensors(&check->outputs, result_path, why)) {
        return false;
    }
    check->is_golden = safetensors_metadata(&check->outputs.header, CASE_FILE_MARK) != NULL;
    return pose(check, &job->kernel->claim, &job->entry->spec, why) &&
           stored_judge(&check->verdict, &check->stored, why) &&
           stored_record(job->result, &check->seen, &check->stored, &check->verdict.found,
                         job->is_repeat ? job->kernel->name : NULL, why);
}

/* Of several bad files, the first in the manifest is named, however many threads there are. */
static bool check_cases(size_t *golden, const task *tasks, size_t count,
                        const vectors_request *request, reason *why) {
    atomic_size_t first_error = count;
#pragma omp parallel for schedule(dynamic)
    for (size_t i = 0; i < count; i++) {
        if (i > atomic_load(&first_error)) {
            continue;
        }
        reason own;
        case_check *check = calloc(1, sizeof *check);
        const bool done =
            check != NULL ? check_case(check, &tasks[i], request, &own) : reason_no_memory(&own);
#pragma omp critical(check_cases)
        if (done && !tasks[i].is_repeat) {
            profile_add(&tasks[i].kernel->profile, &check->seen);
            *golden += check->is_golden;
        } else if (!done && i < atomic_load(&first_error)) {
            atomic_store(&first_error, i);
            *why = own;
        }
        if (check != NULL) {
            source_close(&check->inputs);
            source_close(&check->outputs);
        }
        free(check);
    }
    return atomic_load(&first_error) == count;
}

/* The export's declarations, then the command's. These may change how results are judged, and
 * narrow a scope that was left open, but not what the vectors were made for. */
static bool make_claim(contract *claim, const listing *list, const char *declares, reason *why) {
    static const char *const scope[] = {"columns", "column-multiple", "rows",    "parts",
                                        "dims",    "groups",          "queries", NULL};
    static const char *const fixed[] = {
        "state",  "max-dtype", "sum-dtype",  "empty-lse", "edges",     "takes",
        "scales", "bias-rows", "bias-dtype", "mask-true", "mask-fill", "fill",
        "hidden", "magnitude", "kv-dtype",   "causal",    "window",    NULL};
    const contract plain = *claim;
    if (!stored_declare(claim, list->declares, why)) {
        return false;
    }
    const contract exported = *claim;
    if (!stored_declare(claim, declares, why)) {
        return false;
    }
    for (size_t i = 0; i < contract_option_count(); i++) {
        const char *name = contract_option_at(i).name;
        char usual[CONTRACT_TEXT_SIZE];
        char before[CONTRACT_TEXT_SIZE];
        char now[CONTRACT_TEXT_SIZE];
        if (contract_get(usual, &plain, i) && contract_get(before, &exported, i) &&
            contract_get(now, claim, i) && strcmp(before, now) != 0 &&
            (text_find(fixed, name) >= 0 ||
             (text_find(scope, name) >= 0 && strcmp(before, usual) != 0))) {
            return reason_set(why,
                              "the vectors were exported for --%s %s, not %s. Export them "
                              "with the same flag",
                              name, before, now);
        }
    }
    return true;
}

typedef struct {
    task *tasks;
    size_t count;
} task_list;

static bool add_kernel(run_result *result, task_list *work, const listing *list,
                       const vectors_request *request, const listed_case *kind, reason *why) {
    size_t taken = 0;
    bool is_expected = export_takes(&request->chosen, kind->op, kind->format);
    for (const listed_case *entry = list->cases; entry < list->cases + list->count; entry++) {
        const bool is_own = entry->op == kind->op && entry->format == kind->format;
        is_expected = is_expected || is_own;
        taken += is_own && listed_case_is_chosen(&request->chosen, entry);
    }
    if (!is_expected) {
        return true;
    }
    contract claim = contract_default(kind->op, kind->format);
    if (taken == 0) {
        char *name = stored_kernel_name(request->name, &claim.kind);
        result->filtered_kernels[result->filtered_count++] = name;
        return name != NULL || reason_no_memory(why);
    }
    kernel_result *kernel = make_claim(&claim, list, request->chosen.declares, why)
                                ? stored_add_kernel(result, request->name, &claim, taken, why)
                                : NULL;
    for (const listed_case *entry = list->cases; kernel != NULL && kernel->case_count < taken;
         entry++) {
        if (entry->op != kind->op || entry->format != kind->format ||
            !listed_case_is_chosen(&request->chosen, entry)) {
            continue;
        }
        const problem posed = problem_of_case(&claim, &entry->spec, 0);
        case_result *one = kernel_result_add(kernel, &posed);
        one->rows = entry->spec.rows; /* as the file has them, whatever a launch takes */
        if (one->excluded == NULL) {
            work->tasks[work->count++] = (task){entry, kernel, one, false};
        }
    }
    return kernel != NULL;
}

/* Rows can be long, so only one for each finding is kept. Which one is known only at the end. */
static bool keep_reproducers(task_list *work, const vectors_request *request, reason *why) {
    size_t count = 0;
    for (size_t i = 0; i < work->count; i++) {
        if (kernel_result_is_narrowest(work->tasks[i].kernel, work->tasks[i].result)) {
            work->tasks[count++] = work->tasks[i];
        }
    }
    for (task *job = work->tasks; job < work->tasks + count; job++) {
        job->is_repeat = true;
        case_result_drop_diagnosis(job->result);
    }
    return check_cases(&(size_t){0}, work->tasks, count, request, why);
}

static bool copy(char **to, const char *text) {
    *to = text != NULL && text[0] != '\0' ? strdup(text) : NULL;
    return *to != NULL || text == NULL || text[0] == '\0';
}

static bool describe_run(run_result *result, const listing *list, const selection *chosen,
                         reason *why) {
    const bool both = list->case_glob[0] != '\0' && chosen->case_glob != NULL;
    char case_filter[2 * sizeof list->case_glob] = "";
    (void)text_append(case_filter, sizeof case_filter, "%s%s%s", list->case_glob,
                      both ? " and " : "", chosen->case_glob != NULL ? chosen->case_glob : "");
    result->seed = list->seed;
    memcpy(result->vectors_sha256, list->vectors_sha256, sizeof result->vectors_sha256);

    return (copy(&result->suite, suite_names[list->suite]) &&
            copy(&result->op_filter, chosen->op) && copy(&result->dtype_filter, chosen->dtype) &&
            copy(&result->case_filter, case_filter)) ||
           reason_no_memory(why);
}

static bool check_listed(run_result *result, const listing *list, const vectors_request *request,
                         FILE *notes, reason *why) {
    task_list work = {.tasks = calloc(list->count + 1, sizeof(task))};
    bool done = work.tasks != NULL ? describe_run(result, list, &request->chosen, why)
                                   : reason_no_memory(why);
    for (size_t i = 0; i < operation_count; i++) {
        for (format_id format = 0; done && format < DTYPE_COUNT; format++) {
            const listed_case kind = {.op = operations[i], .format = format};
            done = add_kernel(result, &work, list, request, &kind, why);
        }
    }
    size_t golden = 0;
    done = done && check_cases(&golden, work.tasks, work.count, request, why) &&
           keep_reproducers(&work, request, why);
    free(work.tasks);
    if (done && golden > 0) {
        (void)fprintf(notes,
                      "note: %zu of the results bear the metadata of exported vectors: they "
                      "may be rowcert's golden values, not a kernel's\n",
                      golden);
        done = copy(&result->device, "possibly none: the results are marked as golden values") ||
               reason_no_memory(why);
    }
    return done;
}

bool check_vectors(run_result *result, const vectors_request *request, FILE *notes, reason *why) {
    listing list = {0};
    const bool done = run_result_start(result, "files", operation_count * DTYPE_COUNT, why) &&
                      listing_read(&list, request->vectors, why) &&
                      listing_covers(&list, request->vectors, why) &&
                      check_listed(result, &list, request, notes, why);
    if (done && is_absent(request->results)) {
        (void)fprintf(notes, "note: there is no folder %s\n", request->results);
    }
    free(list.cases);
    return done;
}
