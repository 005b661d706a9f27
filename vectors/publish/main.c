#include "vectors/publish/publish.h"

#include <argp.h>
#include <errno.h>
#include <error.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

typedef struct {
    bool is_manifest;
    const char *glob;
    op_id op;
} request;

static error_t parse(int key, char *argument, struct argp_state *state) {
    request *asked = state->input;
    if (key == ARGP_KEY_ARG && state->arg_num == 0) {
        asked->is_manifest = strcmp(argument, "manifest") == 0;
        if (!asked->is_manifest && strcmp(argument, "golden") != 0) {
            argp_error(state, "'%s' is neither manifest nor golden", argument);
        }
    } else if (key == ARGP_KEY_ARG && state->arg_num == 1) {
        asked->glob = argument;
        if (!asked->is_manifest && !operation_find(&asked->op, argument)) {
            argp_error(state, "there is no operation '%s'", argument);
        }
    } else if (key == ARGP_KEY_END && state->arg_num < (asked->is_manifest ? 1U : 2U)) {
        argp_usage(state);
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

int main(int argc, char **argv) {
    const struct argp usage = {
        .parser = parse,
        .args_doc = "manifest [GLOB]\ngolden OP",
        .doc = "Prints vectors/manifest.txt, or its lines with a key like 'smoke.*.inputs', or "
               "vectors/golden/OP.json, as this build makes them."};
    request asked = {0};
    argp_err_exit_status = EXIT_USAGE;
    if (argp_parse(&usage, argc, argv, 0, NULL, &asked) != 0) {
        return EXIT_USAGE;
    }
    const char *failure =
        asked.is_manifest ? manifest_write(stdout, asked.glob) : readable_write(stdout, asked.op);
    if (failure != NULL) {
        error(EXIT_FAILURE, 0, "%s", failure);
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        error(EXIT_FAILURE, errno, "cannot write the output");
    }
    return EXIT_SUCCESS;
}
