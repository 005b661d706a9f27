/* rowcert replay */
#include "harness/command/command.h"

#include "harness/diagnose/reproducer.h"
#include "harness/diagnose/study/study.h"
#include "harness/explain/replay.h"
#include "harness/files/case_file.h"

#include <stdlib.h>
#include <string.h>

enum { KEY_KERNEL = 0x100, KEY_NO_GUARDS, KEY_SAVE_INPUT };

typedef struct {
    const char *path, *kernel, *input_path;
    bool no_guards;
    target_request where;
    declarations declared;
} replay_request;

static error_t parse(int key, char *value, struct argp_state *state) {
    replay_request *request = state->input;
    switch (key) {
    case KEY_KERNEL:
        request->kernel = value;
        return 0;
    case KEY_NO_GUARDS:
        request->no_guards = true;
        return 0;
    case KEY_SAVE_INPUT:
        request->input_path = value;
        return 0;
    case ARGP_KEY_ARG:
        if (request->path != NULL) {
            argp_error(state, "one reproducer at a time; '%s' is a second", value);
        }
        request->path = value;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name a file from a report's folder reproducers/");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static bool parse_arguments(replay_request *request, int argc, char **argv) {
    static const struct argp_option list[] = {
        {"kernel", KEY_KERNEL, "NAME", 0, "Try the input on this kernel instead", 0},
        {"no-guards", KEY_NO_GUARDS, NULL, 0, "Allocate tensors exactly, for memory checkers", 0},
        {"save-input", KEY_SAVE_INPUT, "FILE", 0, "Write the input as safetensors; run nothing", 0},
        {0}};
    const struct argp parser = {
        .options = list,
        .parser = parse,
        .args_doc = "FILE",
        .doc = "Run a saved failing input again."
               "\vExits with 1 if it still fails, and 0 if it passes. A plugin is loaded only if "
               "--plugin names it.\n\nExamples:\n"
               "  rowcert replay report/reproducers/mine.masked-group.json --plugin ./mine.so\n"
               "  rowcert replay saved.json --backend sim64 --kernel softmax.looped.f32.precise"};
    return command_parse(&parser, request,
                         (shared_options){.where = &request->where, .declared = &request->declared},
                         argc, argv);
}

static size_t find_kernel(const target_description *described, const char *name) {
    for (size_t i = 0; i < described->kernel_count; i++) {
        /* A name that is not UTF-8 is kept in the form that reports show. */
        json_t *shown = text_to_json(described->kernels[i].name);
        const bool same = strcmp(described->kernels[i].name, name) == 0 ||
                          (shown != NULL && strcmp(json_string_value(shown), name) == 0);
        json_decref(shown);
        if (same) {
            return i;
        }
    }
    return described->kernel_count;
}

static int try_on(const reproducer *kept, const replay_request *request, target *subject,
                  page *out) {
    const target_description *described = target_describe(subject);
    const char *name = request->kernel != NULL ? request->kernel : kept->kernel;
    const size_t kernel = find_kernel(described, name);
    reason why;
    if (kernel == described->kernel_count) {
        reason_write(&why, "%s has no kernel '%s'; pick one of `rowcert list` with --kernel",
                     described->path, name);
        return command_fail(EXIT_NO_VERDICT, "%s", why.text);
    }
    /* The kernel's declarations are read afresh, since changing them may be the fix. */
    contract claim = described->kernels[kernel].claim;
    problem posed;
    if (!contract_parse(&claim, kept->overrides, &why) ||
        !contract_parse(&claim, request->declared.text, &why) ||
        !reproducer_pose(&posed, kept, &claim, &why)) {
        return command_fail(EXIT_USAGE, "%s", why.text);
    }
    const char *limit = problem_excluded(&posed);
    if (limit != NULL) {
        return command_fail(EXIT_NO_VERDICT, "the kernel does not claim this input (%s)", limit);
    }
    page_print(out, "%s on %s\n", name, described->backend);
    const device_kernel on_device = {
        .device.owner = subject, .kernel = kernel, .no_guards = request->no_guards};
    trial_result tried;
    diagnosis found;
    bool judged = investigate_trial(&tried, &found, &on_device, &posed, &why) == TRIAL_JUDGED;
    const verdict_id verdict = judgement_verdict(&tried.found);
    if (judged && verdict == VERDICT_FAIL) {
        study_advice(&found, &on_device, &posed, NULL, &tried.found);
        judged = study_run(&found, &on_device, &posed, NULL) || reason_no_memory(&why);
    }
    judged = judged && replay_show_trial(out, &posed, &tried, &found, &why);
    json_decref(found.study);
    trial_result_free(&tried);
    if (!judged) {
        return command_fail(EXIT_NO_VERDICT, "%s", why.text);
    }
    if (verdict == VERDICT_INCONCLUSIVE) {
        return EXIT_NO_VERDICT;
    }
    return verdict == VERDICT_FAIL ? EXIT_DOES_NOT_CONFORM : EXIT_CONFORMS;
}

static int run_on_target(const reproducer *kept, const replay_request *request, page *out) {
    target_request where = request->where;
    if (where.plugin == NULL) {
        where.backend =
            where.backend != NULL || kept->source > SOURCE_FAULTY ? where.backend : kept->backend;
        where.faulty = where.faulty || kept->source == SOURCE_FAULTY;
    }
    target *subject;
    reason why;
    target_status opened = target_open(&subject, &where, &why);
    /* --kernel may name the sound counterpart of a faulty kernel. */
    if (opened == TARGET_READY && where.faulty && !request->where.faulty &&
        request->kernel != NULL &&
        find_kernel(target_describe(subject), request->kernel) ==
            target_describe(subject)->kernel_count) {
        target_close(subject);
        where.faulty = false;
        opened = target_open(&subject, &where, &why);
    }
    const int status = opened == TARGET_READY
                           ? try_on(kept, request, subject, out)
                           : command_fail(command_status_of(opened), "%s", why.text);
    target_close(subject);
    return status;
}

static int show_without_kernel(const reproducer *kept, page *out) {
    reason why;
    page_print(out, "%s, computed outside rowcert\n", kept->kernel);
    if (!replay_show_answer(out, &kept->posed, &why)) {
        return command_fail(EXIT_NO_VERDICT, "%s", why.text);
    }
    char declares[CONTRACT_TEXT_SIZE];
    contract_format(declares, &kept->posed.claim);
    page_print(out,
               "\nThere is no kernel to load. To try yours on this input:\n"
               "  1. Replay with --save-input input.safetensors\n"
               "  2. Compute, and save the results as output.safetensors\n"
               "  3. rowcert check --op %s --input input.safetensors --output output.safetensors",
               kept->posed.claim.kind.op->name);
    char *rest;
    for (char *word = strtok_r(declares, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        page_print(out, " --%s", word);
    }
    page_print(out, "\nOr name a kernel with --kernel, and --plugin or --backend.\n");
    return EXIT_NO_VERDICT;
}

static int replay(const reproducer *kept, const replay_request *request) {
    page out = {.stream = stdout, .escape = page_plain};
    const bool is_aimed = request->where.plugin != NULL || request->kernel != NULL;
    reason why;
    if (request->input_path != NULL) {
        return case_file_write_inputs(request->input_path, &kept->posed.data, &why)
                   ? EXIT_SUCCESS
                   : command_fail(EXIT_USAGE, "%s", why.text);
    }
    if (kept->source == SOURCE_PLUGIN && !is_aimed) {
        reason_write(&why,
                     "the kernel is in the plugin %s. Loading a plugin runs its code, so a "
                     "reproducer cannot ask for that: add --plugin FILE if you trust it",
                     kept->plugin != NULL ? kept->plugin : "that failed");
        return command_fail(EXIT_USAGE, "%s", why.text);
    }
    const int status = kept->source == SOURCE_ELSEWHERE && !is_aimed
                           ? show_without_kernel(kept, &out)
                           : run_on_target(kept, request, &out);
    return out.failed ? command_fail(EXIT_NO_VERDICT, "out of memory") : status;
}

int command_replay(int argc, char **argv) {
    replay_request request = {0};
    if (!parse_arguments(&request, argc, argv)) {
        return EXIT_USAGE;
    }
    reproducer kept;
    reason why;
    const int status = reproducer_load(&kept, request.path, &why)
                           ? replay(&kept, &request)
                           : command_fail(EXIT_USAGE, "%s", why.text);
    reproducer_free(&kept);
    return status;
}
