/* The subcommands, and the options that they share. */
#pragma once

#include "harness/base/page.h"
#include "harness/report/report.h"
#include "harness/suite/run.h"
#include "vectors/golden.h"
#include "vectors/suite.h"

#include <argp.h>
#include <string.h>

enum { EXIT_CONFORMS = 0, EXIT_DOES_NOT_CONFORM = 1, EXIT_USAGE = 2, EXIT_NO_VERDICT = 3 };

/* argv[0] is "rowcert NAME". Each returns the exit status. */
int command_run(int argc, char **argv);
int command_compile(int argc, char **argv);
int command_list(int argc, char **argv);
int command_eval(int argc, char **argv);
int command_export(int argc, char **argv);
int command_check(int argc, char **argv);
int command_report(int argc, char **argv);
int command_matrix(int argc, char **argv);
int command_compare(int argc, char **argv);
int command_replay(int argc, char **argv);
int command_bench(int argc, char **argv);

/* Prints "rowcert: " and the message, made visible, to standard error, and returns `status`. */
int command_fail(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The value of a whole-number option, or a usage error that names it. */
uint64_t option_number(struct argp_state *state, const char *option, const char *text,
                       uint64_t least, uint64_t most);

/* Likewise for the name of an operation and of a format. */
const operation *option_operation(struct argp_state *state, const char *text);
format_id option_dtype(struct argp_state *state, const char *text);

/* Checked text for contract_parse(). */
typedef struct {
    char text[CONTRACT_TEXT_SIZE];
} declarations;

/* Where the options that commands share go. A command does not take those that are NULL. */
typedef struct {
    target_request *where;  /* --backend, --plugin, --faulty, --device and --timeout */
    selection *chosen;      /* --op, --dtype, --suite, --seed and --case */
    declarations *declared; /* every contract option, and --profile */
    report_request *report; /* --out and --waivers. It is prepared, to be cleared by the caller */
} shared_options;

/* Parses a command's own options, whose keys are below 0x1000, into `input`, and the shared ones.
 * False if it has told of a usage error. */
bool command_parse(const struct argp *own, void *input, shared_options shared, int argc,
                   char **argv);

/* The exit status for an error in judging: the input's fault, unless it is an internal one. */
static inline int command_status_of_error(const reason *why) {
    return strncmp(why->text, INTERNAL_ERROR, strlen(INTERNAL_ERROR)) == 0 ? EXIT_NO_VERDICT
                                                                           : EXIT_USAGE;
}

/* The exit status for a target that did not open. */
static inline int command_status_of(target_status opened) {
    return opened == TARGET_ABSENT ? EXIT_NO_VERDICT : EXIT_USAGE;
}
