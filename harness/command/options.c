/* The options that several subcommands share. */
#include "harness/command/command.h"

#include "harness/base/text.h"
#include "harness/judge/profiles.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    KEY_OP = 0x1000,
    KEY_DTYPE,
    KEY_SUITE,
    KEY_SEED,
    KEY_CASE,
    KEY_BACKEND,
    KEY_PLUGIN,
    KEY_FAULTY,
    KEY_DEVICE,
    KEY_TIMEOUT,
    KEY_OUT,
    KEY_VERBOSE,
    KEY_WAIVERS,
    KEY_PROFILE,
    KEY_CONTRACT /* and one more for each option after the first */
};

enum { MOST_CONTRACT_OPTIONS = 64, DEFAULT_TIMEOUT = 60 };

int command_fail(int status, const char *format, ...) {
    char *message;
    va_list arguments;
    va_start(arguments, format);
    const bool is_made = vasprintf(&message, format, arguments) >= 0;
    va_end(arguments);
    page_print(&(page){.stream = stderr, .escape = page_plain}, "rowcert: %s\n",
               is_made ? message : "out of memory");
    free(is_made ? message : NULL);
    return status;
}

uint64_t option_number(struct argp_state *state, const char *option, const char *text,
                       uint64_t least, uint64_t most) {
    uint64_t number = least;
    const char *cursor = text;
    if (!text_read_number(&number, &cursor) || *cursor != '\0' || number < least || number > most) {
        argp_error(state, "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                   option, least, most, text);
    }
    return number;
}

const operation *option_operation(struct argp_state *state, const char *text) {
    if (operation_find(text) == NULL) {
        char known[512] = "";
        for (size_t i = 0; i < operation_count; i++) {
            text_append(known, sizeof known, "%s%s", i > 0 ? ", " : "", operations[i]->name);
        }
        argp_error(state, "'%s' is not an operation; there are %s", text, known);
    }
    return operation_find(text);
}

format_id option_dtype(struct argp_state *state, const char *text) {
    format_id format = 0;
    if (!dtype_find(&format, text)) {
        char known[64] = "";
        for (format_id each = 0; each < DTYPE_COUNT; each++) {
            text_append(known, sizeof known, "%s%s", each > 0 ? "|" : "", dtypes[each].name);
        }
        argp_error(state, "--dtype takes %s, not '%s'", known, text);
    }
    return format;
}

static error_t parse_contract(int key, char *value, struct argp_state *state) {
    if (key < KEY_PROFILE || key >= KEY_CONTRACT + (int)contract_option_count()) {
        return ARGP_ERR_UNKNOWN;
    }
    const char *name = key == KEY_PROFILE ? "profile" : contract_option_at(key - KEY_CONTRACT).name;
    contract trial = contract_default(operations[0], FORMAT_F32);
    reason why;
    if (!contract_set(&trial, name, value, &why)) {
        argp_error(state, "--%s", why.text);
    }
    /* A profile goes first, so that the other flags override it wherever they stand. */
    declarations *given = state->input;
    const declarations before = *given;
    const bool first = key == KEY_PROFILE;
    given->text[0] = '\0';
    if (!text_append(given->text, sizeof given->text, "%s %s=%s %s", first ? "" : before.text, name,
                     value != NULL ? value : "yes", first ? before.text : "")) {
        argp_error(state, "too many declarations, at --%s", name);
    }
    return 0;
}

static const struct argp *options_contract(void) {
    static char profile_help[256];
    static struct argp_option list[MOST_CONTRACT_OPTIONS] = {
        {.doc = "What the kernels claim (these override a plugin's own declarations):"},
        {.name = "profile", .key = KEY_PROFILE, .arg = "NAME", .doc = profile_help}};
    static const struct argp parser = {.options = list, .parser = parse_contract};
    profile_help[0] = '\0';
    for (const named_profile *entry = named_profiles; entry->name != NULL; entry++) {
        text_append(profile_help, sizeof profile_help, "%s %s",
                    entry == named_profiles ? "A library's conventions:" : ",", entry->name);
    }
    for (size_t i = 0; i < contract_option_count() && i + 3 < MOST_CONTRACT_OPTIONS; i++) {
        const contract_option shown = contract_option_at(i);
        const bool is_switch = shown.argument == NULL;
        list[i + 2] = (struct argp_option){.name = shown.name,
                                           .key = KEY_CONTRACT + (int)i,
                                           .arg = is_switch ? "yes|no" : shown.argument,
                                           .flags = is_switch ? OPTION_ARG_OPTIONAL : 0,
                                           .doc = shown.help};
    }
    return &parser;
}

static error_t parse_selection(int key, char *value, struct argp_state *state) {
    selection *chosen = state->input;
    switch (key) {
    case KEY_OP:
        chosen->op = option_operation(state, value)->name;
        return 0;
    case KEY_DTYPE:
        chosen->dtype = dtypes[option_dtype(state, value)].name;
        return 0;
    case KEY_SUITE:
        if (text_find(suite_names, value) < 0) {
            argp_error(state, "--suite takes smoke|standard|full|huge, not '%s'", value);
        }
        chosen->suite = (suite_id)text_find(suite_names, value);
        return 0;
    case KEY_SEED:
        chosen->seed = option_number(state, "--seed", value, 0, UINT32_MAX);
        return 0;
    case KEY_CASE:
        chosen->case_glob = value;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp *options_selection(void) {
    static const struct argp_option list[] = {
        {.doc = "Which cases:"},
        {"op", KEY_OP, "OP", 0, "One operation; `rowcert list operations` names them", 0},
        {"dtype", KEY_DTYPE, "bf16|f16|f32|f64", 0, "One storage format", 0},
        {"suite", KEY_SUITE, "smoke|standard|full|huge", 0, "The set of cases", 0},
        {"seed", KEY_SEED, "N", 0, "Other draws of the same recipes (default 0)", 0},
        {"case", KEY_CASE, "GLOB", 0, "Only the cases whose ids match", 0},
        {0}};
    static const struct argp parser = {.options = list, .parser = parse_selection};
    return &parser;
}

static error_t parse_target(int key, char *value, struct argp_state *state) {
    target_request *request = state->input;
    char *end;
    switch (key) {
    case ARGP_KEY_INIT:
        request->timeout = DEFAULT_TIMEOUT;
        return 0;
    case KEY_BACKEND:
        request->backend = value;
        return 0;
    case KEY_PLUGIN:
        request->plugin = value;
        return 0;
    case KEY_FAULTY:
        request->faulty = true;
        return 0;
    case KEY_DEVICE:
        request->device = (int)option_number(state, "--device", value, 0, INT16_MAX);
        return 0;
    case KEY_TIMEOUT:
        request->timeout = strtod(value, &end);
        if (*end != '\0' || !isfinite(request->timeout) || request->timeout <= 0) {
            argp_error(state, "--timeout takes a number of seconds above 0, not '%s'", value);
        }
        return 0;
    case ARGP_KEY_END:
        if (request->faulty && request->plugin != NULL) {
            argp_error(state, "--faulty picks rowcert's own kernels, and --plugin yours");
        }
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp *options_target(void) {
    static const struct argp_option list[] = {
        {.doc = "Where the kernels come from and run:"},
        {"backend", KEY_BACKEND, "cuda|hip|sim32|sim64", 0,
         "Default: a GPU if there is one, or else sim32, the CPU executor", 0},
        {"plugin", KEY_PLUGIN, "FILE", 0, "Your kernels, in place of rowcert's", 0},
        {"faulty", KEY_FAULTY, NULL, 0, "rowcert's deliberately wrong kernels", 0},
        {"device", KEY_DEVICE, "N", 0, "The card, counted from 0", 0},
        {"timeout", KEY_TIMEOUT, "SECONDS", 0, "A launch that takes longer fails (default 60)", 0},
        {0}};
    static const struct argp parser = {.options = list, .parser = parse_target};
    return &parser;
}

static error_t parse_report(int key, char *argument, struct argp_state *state) {
    report_request *request = state->input;
    if (key == KEY_OUT) {
        request->out = argument;
    } else if (key == KEY_VERBOSE) {
        request->is_verbose = true;
    } else if (key == KEY_WAIVERS && request->waiver_path) {
        argp_error(state, "--waivers is given twice; put all waivers in one file");
    } else if (key == KEY_WAIVERS) {
        request->waiver_path = argument;
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp *options_report(void) {
    static const struct argp_option options[] = {
        {.doc = "The report:"},
        {"out", KEY_OUT, "DIR", 0,
         "Write report.json, report.html, report.md, junit.xml and reproducers here", 0},
        {"verbose", KEY_VERBOSE, NULL, 0, "Print every kernel's figures, and every finding", 0},
        {"waivers", KEY_WAIVERS, "FILE", 0,
         "Known failures, in JSON: they stay in the report, but not in the exit status", 0},
        {0}};
    static const struct argp parser = {.options = options, .parser = parse_report};
    return &parser;
}

/* `rowcert report` may be reading the very report that it is to replace. */
static bool withdraw(const char *folder, char **argv) {
    reason why;
    char **inputs = strcmp(argv[0], "rowcert report") == 0 ? argv + 1 : NULL;
    return report_withdraw(folder, inputs, &why) || !command_fail(EXIT_USAGE, "%s", why.text);
}

/* argp ends the program at the first wrong argument, which may come before --out. */
static void withdraw_at_usage_error(int status, void *pending) {
    char **argv = *(char ***)pending;
    for (size_t i = 1; status == EXIT_USAGE && argv != NULL && argv[i] != NULL; i++) {
        const bool is_apart = strcmp(argv[i], "--out") == 0 && argv[i + 1] != NULL;
        if (is_apart || strncmp(argv[i], "--out=", strlen("--out=")) == 0) {
            (void)withdraw(is_apart ? argv[i + 1] : argv[i] + strlen("--out="), argv);
        }
    }
}

static error_t hand_out_inputs(int key, char *value, struct argp_state *state) {
    (void)value;
    void **inputs = state->input;
    for (size_t i = 0; key == ARGP_KEY_INIT && inputs[i] != NULL; i++) {
        state->child_inputs[i] = inputs[i];
    }
    return key == ARGP_KEY_INIT ? 0 : ARGP_ERR_UNKNOWN;
}

bool command_parse(const struct argp *own, void *input, shared_options shared, int argc,
                   char **argv) {
    enum { PARSERS = 5, FIRST_SHARED_GROUP = 10 };
    const struct argp *parsers[PARSERS] = {own, options_target(), options_selection(),
                                           options_contract(), options_report()};
    void *inputs[PARSERS + 1] = {input, shared.where, shared.chosen, shared.declared,
                                 shared.report};
    struct argp_child children[PARSERS + 1] = {0};
    size_t count = 0;
    for (int i = 0; i < PARSERS; i++) {
        if (inputs[i] != NULL) {
            children[count] = (struct argp_child){.argp = parsers[i],
                                                  .group = i > 0 ? FIRST_SHARED_GROUP + i : 0};
            inputs[count++] = inputs[i];
        }
    }
    inputs[count] = NULL;
    static char **being_parsed;
    being_parsed = argv;
    if (shared.report != NULL && on_exit(withdraw_at_usage_error, &being_parsed) != 0) {
        return !command_fail(EXIT_USAGE, "out of memory");
    }
    if (argp_parse(&(struct argp){.parser = hand_out_inputs, .children = children}, argc, argv, 0,
                   NULL, inputs) != 0) {
        return false;
    }
    being_parsed = NULL;
    reason why;
    return shared.report == NULL ||
           ((shared.report->out == NULL || withdraw(shared.report->out, argv)) &&
            (report_prepare(shared.report, &why) || !command_fail(EXIT_USAGE, "%s", why.text)));
}
