/* rowcert compare: what changed between two reports. */
#include "harness/command/command.h"
#include "harness/report/comparison.h"
#include "harness/report/document.h"
#include "harness/report/render.h"
#include "harness/report/waivers.h"

enum { KEY_FAIL_ON = 0x100, KEY_GROWTH, KEY_WAIVERS, KEY_JSON };

typedef struct {
    const char *paths[2];
    report_request request;
    comparison_rules rules;
    bool json;
} arguments;

static unsigned parse_gates(struct argp_state *state, char *list) {
    unsigned gates = 0;
    for (char *rest, *word = strtok_r(list, ", ", &rest); word;
         word = strtok_r(NULL, ", ", &rest)) {
        size_t change = names_find(change_names, CHANGE_GATES, word);
        if (change == CHANGE_GATES) {
            argp_error(state, "--fail-on takes failing, vanished, weakened and grown, not '%s'",
                       word);
        }
        gates |= 1U << change;
    }
    if (gates == 0) {
        argp_error(state, "--fail-on needs at least one kind of change");
    }
    return gates;
}

static error_t parse(int key, char *argument, struct argp_state *state) {
    arguments *given = state->input;
    switch (key) {
    case KEY_FAIL_ON:
        given->rules.gates = parse_gates(state, argument);
        return 0;
    case KEY_GROWTH:
        given->rules.growth =
            (double)option_number(state, "--growth", argument, 0, UINT32_MAX) / 100;
        return 0;
    case KEY_WAIVERS:
        given->request.waiver_path = argument;
        return 0;
    case KEY_JSON:
        given->json = true;
        return 0;
    case ARGP_KEY_ARG:
        if (state->arg_num < 2) {
            given->paths[state->arg_num] = argument;
        }
        return 0;
    case ARGP_KEY_END:
        if (state->arg_num != 2) {
            argp_error(state, "name two reports: the old, then the new");
        }
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

/* Summaries are made anew, as the waivers may be. With `waivers` NULL, the report's own hold. */
static json_t *load_summarized(const char *path, const json_t *waivers, reason *why) {
    json_t *stored = document_load(path, why);
    if (!stored) {
        return NULL;
    }
    json_t *own = waivers_of(stored);
    json_t *report = own ? document_assemble(stored, waivers ? waivers : own) : NULL;
    json_decref(own);
    json_decref(stored);
    if (!report) {
        reason_write(why, "out of memory");
    }
    return report;
}

static int compare(const arguments *given, reason *why) {
    json_t *before = load_summarized(given->paths[0], NULL, why);
    json_t *after = before ? load_summarized(given->paths[1], given->request.waivers, why) : NULL;
    json_t *comparison = after ? comparison_make(before, after, &given->rules) : NULL;
    bool printed = false;
    if (comparison && !given->json) {
        printed = comparison_print(stdout, comparison, why);
    } else if (after) {
        printed = (comparison && render_json(stdout, comparison)) || reason_no_memory(why);
    }
    int status = printed ? report_status(comparison) : command_fail(EXIT_USAGE, "%s", why->text);
    json_decref(comparison);
    json_decref(after);
    json_decref(before);
    return status;
}

int command_compare(int argc, char **argv) {
    static const struct argp_option options[] = {
        {"fail-on", KEY_FAIL_ON, "LIST", 0,
         "The changes that give exit status 1, of failing, vanished, weakened and grown (default: "
         "failing,vanished,weakened)",
         0},
        {"growth", KEY_GROWTH, "PERCENT", 0,
         "By how much a case's worst error may grow before it counts as grown (default 10)", 0},
        {"waivers", KEY_WAIVERS, "FILE", 0, "Known failures, in place of NEW's own waivers", 0},
        {"json", KEY_JSON, NULL, 0, "Print JSON, which names every case that changed", 0},
        {0}};
    const struct argp parser = {
        .options = options,
        .parser = parse,
        .args_doc = "OLD NEW",
        .doc = "Tell what newly fails, what is mended, what vanished and where the error grew.\v"
               "OLD and NEW are each a report.json, or the folder that holds one. They may come "
               "from two commits or from two back ends: kernels are matched by name.\n\n"
               "The exit status is 1 for a regression, or else 3 if NEW is incomplete or has no "
               "verdict. A case that fails in both is no regression."};
    arguments given = {
        .rules = {.gates = 1U << CHANGE_FAILING | 1U << CHANGE_VANISHED | 1U << CHANGE_WEAKENED,
                  .growth = 0.1}};
    if (argp_parse(&parser, argc, argv, 0, NULL, &given) != 0) {
        return EXIT_USAGE;
    }
    reason why;
    if (!report_prepare(&given.request, &why)) {
        return command_fail(EXIT_USAGE, "%s", why.text);
    }
    int status = compare(&given, &why);
    report_request_clear(&given.request);
    return status;
}
