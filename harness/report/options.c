/* The options of every command that makes a report. */
#include "harness/report/report.h"

enum { KEY_OUT = 0x2000, KEY_WAIVERS };

static error_t parse(int key, char *argument, struct argp_state *state) {
    report_request *request = state->input;
    if (key == KEY_OUT) {
        request->out = argument;
    } else if (key == KEY_WAIVERS && request->waiver_path) {
        argp_error(state, "--waivers is given twice; put all waivers in one file");
    } else if (key == KEY_WAIVERS) {
        request->waiver_path = argument;
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

const struct argp *options_report(void) {
    static const struct argp_option options[] = {
        {.doc = "The report:"},
        {"out", KEY_OUT, "DIR", 0,
         "Write report.json, report.html, report.md, junit.xml and reproducers here", 0},
        {"waivers", KEY_WAIVERS, "FILE", 0,
         "Known failures, in JSON: they stay in the report, but not in the exit status", 0},
        {0}};
    static const struct argp parser = {.options = options, .parser = parse};
    return &parser;
}
