#include "vectors/publish/publish.h"

#include <argp.h>
#include <errno.h>
#include <error.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

typedef enum { MANIFEST, GOLDEN, TIMING, JOB_COUNT } job_id;

typedef struct {
    job_id job;
    const char *glob;
    const operation *op;
} request;

static error_t parse(int key, char *argument, struct argp_state *state) {
    const char *const jobs[JOB_COUNT] = {"manifest", "golden", "timing"};
    request *asked = state->input;
    if (key == ARGP_KEY_ARG && state->arg_num == 0) {
        while (asked->job < JOB_COUNT && strcmp(argument, jobs[asked->job]) != 0) {
            asked->job++;
        }
        if (asked->job == JOB_COUNT) {
            argp_error(state, "'%s' is not manifest, golden or timing", argument);
        }
    } else if (key == ARGP_KEY_ARG && state->arg_num == 1 && asked->job != TIMING) {
        asked->glob = argument;
        if (asked->job == GOLDEN && (asked->op = operation_find(argument)) == NULL) {
            argp_error(state, "there is no operation '%s'", argument);
        }
    } else if (key == ARGP_KEY_END && state->arg_num < (asked->job == GOLDEN ? 2U : 1U)) {
        argp_usage(state);
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

int main(int argc, char **argv) {
    const struct argp usage = {
        .parser = parse,
        .args_doc = "manifest [GLOB]\ngolden OP\ntiming",
        .doc = "Prints vectors/manifest.txt, or its lines with a key like 'smoke.*.inputs', or "
               "vectors/golden/OP.json, as this build makes them; or how fast it makes goldens."};
    request asked = {0};
    argp_err_exit_status = EXIT_USAGE;
    if (argp_parse(&usage, argc, argv, 0, NULL, &asked) != 0) {
        return EXIT_USAGE;
    }
    const char *failure = asked.job == MANIFEST ? manifest_write(stdout, asked.glob)
                          : asked.job == GOLDEN ? readable_write(stdout, asked.op)
                                                : timing_write(stdout);
    if (failure != NULL) {
        error(EXIT_FAILURE, 0, "%s", failure);
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        error(EXIT_FAILURE, errno, "cannot write the output");
    }
    return EXIT_SUCCESS;
}
