/* Hands the command line to a subcommand. */
#include "harness/command/command.h"

#include "harness/run/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"run", command_run, "Judge kernels: rowcert's own, or a plugin's"},
    {"compile", command_compile, "Build CUDA or HIP source into a plugin, for a card or the CPU"},
    {"eval", command_eval, "Give the exact answer for one row, and the reason"},
    {"list", command_list, "List kernels, cases, operations or back ends"},
    {"export", command_export, "Write a suite's inputs and golden values as files"},
    {"check", command_check, "Judge results that were computed elsewhere"},
    {"report", command_report, "Join shards, and render reports again"},
    {"matrix", command_matrix, "Put reports of different plugins and back ends side by side"},
    {"compare", command_compare, "Tell what changed between two reports"},
    {"replay", command_replay, "Run a saved failing input again"},
    {"bench", command_bench, "Time kernels that pass, beside a plain copy"},
};

enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static error_t parse(int key, char *value, struct argp_state *state) {
    if (key == ARGP_KEY_NO_ARGS) {
        argp_state_help(state, stderr, ARGP_HELP_STD_HELP & ~ARGP_HELP_EXIT_OK);
        argp_error(state, "name a command");
    }
    if (key != ARGP_KEY_ARG) {
        return ARGP_ERR_UNKNOWN;
    }
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (strcmp(value, commands[i].name) == 0) {
            static char name[32];
            snprintf(name, sizeof name, "rowcert %s", value);
            const int first = state->next - 1;
            state->argv[first] = name;
            state->next = state->argc;
            *(int *)state->input = commands[i].run(state->argc - first, state->argv + first);
            return 0;
        }
    }
    argp_error(state, "'%s' is not a command", value);
    return EINVAL;
}

static void print_version(FILE *stream, struct argp_state *state) {
    (void)state;
    fputs("rowcert " ROWCERT_VERSION "\n", stream);
}

/* A file that took the number of a closed stream would get what is printed to it. Standard input
 * and output are opened the wrong way round, so that using them is still an error. */
static bool fill_closed_streams(void) {
    const int modes[] = {
        [STDIN_FILENO] = O_WRONLY, [STDOUT_FILENO] = O_RDONLY, [STDERR_FILENO] = O_WRONLY};
    bool filled = true;
    for (int stream = STDIN_FILENO; filled && stream <= STDERR_FILENO; stream++) {
        filled = fcntl(stream, F_GETFD) >= 0 || open("/dev/null", modes[stream]) == stream;
    }
    return filled;
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], WORKER_ARGUMENT) == 0) {
        return worker_main();
    }
    if (!fill_closed_streams()) {
        return command_fail(EXIT_USAGE, "a standard stream is closed, and /dev/null is missing");
    }
    argp_err_exit_status = EXIT_USAGE;
    argp_program_version_hook = print_version;
    struct argp_option list[COMMAND_COUNT + 3] = {{.doc = "Commands:"}};
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        list[i + 1] = (struct argp_option){.name = commands[i].name,
                                           .flags = OPTION_DOC | OPTION_NO_USAGE,
                                           .doc = commands[i].summary,
                                           .group = (int)i + 1};
    }
    list[COMMAND_COUNT + 1] = (struct argp_option){.doc = "Options:", .group = -1};
    const struct argp parser = {
        .options = list,
        .parser = parse,
        .args_doc = "COMMAND [ARGUMENT...]",
        .doc = "Conformance suite for softmax, online-normalizer and argmax kernels."
               "\v`rowcert COMMAND --help` describes a command.\n\n"
               "Exit status: 0 conforms; 1 does not; 2 wrong usage or unreadable input; "
               "3 no verdict."};
    int status = EXIT_USAGE;
    if (argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &status) != 0) {
        return EXIT_USAGE;
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        return command_fail(EXIT_USAGE, "standard output could not be written");
    }
    return status;
}
