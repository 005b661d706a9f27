/* rowcert report, which joins shards and renders a report again, and rowcert matrix. */
#include "harness/command/command.h"
#include "harness/report/document.h"
#include "harness/report/matrix.h"

enum { KEY_FOLDER = 0x100 };

typedef struct {
    report_request request;
    char **paths;
    int path_count;
} arguments;

static error_t parse(int key, char *argument, struct argp_state *state) {
    arguments *given = state->input;
    switch (key) {
    case KEY_FOLDER:
        given->request.out = argument;
        return 0;
    case ARGP_KEY_ARGS:
        given->paths = state->argv + state->next;
        given->path_count = state->argc - state->next;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name at least one report.json");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static json_t *load_all(const arguments *given, reason *why) {
    json_t *reports = json_array();
    bool loaded = true;
    for (int i = 0; loaded && i < given->path_count; i++) {
        json_t *report = document_load(given->paths[i], why);
        loaded = report && (list_add(reports, report) || reason_no_memory(why));
    }
    return kept_if(loaded, reports);
}

static int join_and_publish(const arguments *given, reason *why) {
    json_t *reports = load_all(given, why), *joined = NULL;
    int status = reports
                     ? document_join(&joined, reports, given->paths, given->request.waivers, why)
                     : EXIT_USAGE;
    json_decref(reports);
    if (!joined) {
        return command_fail(status, "%s", why->text);
    }
    status = report_publish(joined, &given->request, why);
    json_decref(joined);
    return status == EXIT_USAGE ? command_fail(status, "%s", why->text) : status;
}

int command_report(int argc, char **argv) {
    const struct argp parser = {
        .parser = parse,
        .args_doc = "FILE...",
        .doc = "Join the shards of a run into the report that one run gives, or render a report "
               "again.\vEach FILE is a report.json, or the folder that holds one. The shards' own "
               "waivers are kept unless --waivers is given.\n\n"
               "The exit status is that of the whole run, or 3 if a shard is missing, repeated or "
               "from another run."};
    arguments given = {0};
    if (!command_parse(&parser, &given, (shared_options){.report = &given.request}, argc, argv)) {
        return EXIT_USAGE;
    }
    reason why;
    int status = join_and_publish(&given, &why);
    report_request_clear(&given.request);
    return status;
}

int command_matrix(int argc, char **argv) {
    static const struct argp_option list[] = {
        {"out", KEY_FOLDER, "DIR", 0, "Write matrix.html and matrix.md here", 0}, {0}};
    const struct argp parser = {
        .options = list,
        .parser = parse,
        .args_doc = "FILE...",
        .doc =
            "Put the reports of different plugins and back ends side by side."
            "\vEach FILE is a report.json, or the folder that holds one. The exit status is 1 if "
            "any run does not conform, or else 3 if any has no verdict."};
    arguments given = {0};
    if (argp_parse(&parser, argc, argv, 0, NULL, &given) != 0) {
        return EXIT_USAGE;
    }
    reason why;
    json_t *reports = load_all(&given, &why);
    const int status =
        reports ? matrix_publish(reports, given.paths, given.request.out, &why) : EXIT_USAGE;
    json_decref(reports);
    return status == EXIT_USAGE ? command_fail(status, "%s", why.text) : status;
}
