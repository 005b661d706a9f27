/* rowcert list */
#include "harness/command/command.h"

#include "harness/base/text.h"
#include "harness/judge/profiles.h"
#include "harness/run/loader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { KEY_KERNEL = 0x100 };

typedef struct {
    int topic;
    target_request where;
    selection chosen;
    declarations declared;
} list_request;

static int nothing_matched(size_t listed) {
    return listed > 0 ? EXIT_CONFORMS : command_fail(EXIT_NO_VERDICT, "nothing matched");
}

/* For a plugin's own words. */
static void print_visibly(const char *text, size_t least_width) {
    char *visible = text_visible(text);
    const char *shown = visible != NULL ? visible : "(out of memory)";
    const size_t width = text_width(shown);
    printf("%s%*s", shown, width < least_width ? (int)(least_width - width) : 0, "");
    free(visible);
}

static int list_kernels(const list_request *request) {
    target *subject;
    reason why;
    const target_status status = target_open(&subject, &request->where, &why);
    if (subject == NULL) {
        return command_fail(command_status_of(status), "%s", why.text);
    }
    const target_description *described = target_describe(subject);
    size_t listed = 0;
    for (size_t i = 0; i < described->kernel_count; i++) {
        const target_kernel *kernel = &described->kernels[i];
        if (selection_takes(&request->chosen, kernel->name, &kernel->claim.kind)) {
            char declared[CONTRACT_TEXT_SIZE];
            contract_format(declared, &kernel->claim);
            print_visibly(kernel->name, 44);
            printf(" %-15s %-4s %s\n", kernel->claim.kind.op->name,
                   dtypes[kernel->claim.kind.format].name, declared);
            listed++;
        }
    }
    target_close(subject);
    return nothing_matched(listed);
}

static bool print_cases(size_t *listed, const list_request *request, const operation *op,
                        format_id format, reason *why) {
    const selection *chosen = &request->chosen;
    contract claim = contract_default(op, format);
    case_list cases = {0};
    if (!selection_takes(chosen, NULL, &claim.kind)) {
        return true;
    }
    if (!contract_parse(&claim, request->declared.text, why) ||
        !reason_take(why, suite_list(&cases, chosen->suite, &claim.kind, &claim.columns))) {
        return false;
    }
    for (size_t i = 0; i < cases.count; i++) {
        const case_spec *spec = &cases.cases[i];
        if (text_matches(chosen->case_glob, spec->id)) {
            printf("%-52s %s\n", spec->id, case_hunts(spec));
            ++*listed;
        }
    }
    free(cases.cases);
    return true;
}

static int list_cases(const list_request *request) {
    size_t listed = 0;
    reason why;
    for (size_t i = 0; i < operation_count; i++) {
        for (format_id format = 0; format < DTYPE_COUNT; format++) {
            if (!print_cases(&listed, request, operations[i], format, &why)) {
                return command_fail(EXIT_USAGE, "%s", why.text);
            }
        }
    }
    return nothing_matched(listed);
}

static int list_operations(const list_request *request) {
    (void)request;
    for (size_t i = 0; i < operation_count; i++) {
        printf("%-16s %s\n", operations[i]->name, operations[i]->summary);
    }
    return EXIT_CONFORMS;
}

static int list_backends(const list_request *request) {
    for (const char *const *name = target_backends; *name != NULL; name++) {
        target_request where = request->where;
        where.backend = *name;
        where.plugin = NULL;
        target *subject;
        reason why;
        const bool is_ready = target_open(&subject, &where, &why) == TARGET_READY;
        printf("%-6s %-7s ", *name, is_ready ? "ready" : "absent");
        print_visibly(is_ready ? target_describe(subject)->device.name : why.text, 0);
        putchar('\n');
        target_close(subject);
    }
    return EXIT_CONFORMS;
}

static int list_profiles(const list_request *request) {
    (void)request;
    for (const named_profile *entry = named_profiles; entry->name != NULL; entry++) {
        printf("%-16s %s\n%16s %s\n", entry->name, entry->help, "", entry->declarations);
    }
    return EXIT_CONFORMS;
}

static const char *const topics[] = {"kernels",  "cases",    "operations",
                                     "backends", "profiles", NULL};
static int (*const listers[])(const list_request *) = {list_kernels, list_cases, list_operations,
                                                       list_backends, list_profiles};

static error_t parse(int key, char *value, struct argp_state *state) {
    list_request *request = state->input;
    switch (key) {
    case KEY_KERNEL:
        request->chosen.kernel_glob = value;
        return 0;
    case ARGP_KEY_ARG:
        request->topic = text_find(topics, value);
        if (request->topic < 0 || state->arg_num > 0) {
            argp_error(state,
                       "list takes one of kernels|cases|operations|backends|profiles, not '%s'",
                       value);
        }
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

int command_list(int argc, char **argv) {
    static const struct argp_option list[] = {
        {"kernel", KEY_KERNEL, "GLOB", 0, "Only the kernels whose names match", 0}, {0}};
    const struct argp parser = {
        .options = list,
        .parser = parse,
        .args_doc = "[kernels|cases|operations|backends|profiles]",
        .doc = "List kernels with what they declare (the default), a suite's cases with the faults "
               "they hunt, the operations, the back ends, or the profiles."};
    list_request request = {.chosen.suite = SUITE_STANDARD};
    const shared_options shared = {&request.where, &request.chosen, &request.declared, NULL};
    return command_parse(&parser, &request, shared, argc, argv) ? listers[request.topic](&request)
                                                                : EXIT_USAGE;
}
