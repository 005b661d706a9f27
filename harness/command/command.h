/* The subcommands, and the options that they share. */
#ifndef HARNESS_COMMAND_COMMAND_H
#define HARNESS_COMMAND_COMMAND_H

#include "harness/suite/run.h"
#include "vectors/suite.h"

#include <argp.h>

enum { EXIT_CONFORMS = 0, EXIT_DOES_NOT_CONFORM = 1, EXIT_USAGE = 2, EXIT_NO_VERDICT = 3 };

/* argv[0] is "rowcert NAME". Each returns the exit status. */
int command_run(int argc, char **argv);
int command_list(int argc, char **argv);
int command_eval(int argc, char **argv);
int command_export(int argc, char **argv);
int command_check(int argc, char **argv);
int command_report(int argc, char **argv);
int command_compare(int argc, char **argv);
int command_replay(int argc, char **argv);
int command_bench(int argc, char **argv);

/* Prints "rowcert: " and the message to standard error, and returns `status`. */
int command_fail(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The value of a whole-number option, or a usage error that names it. */
uint64_t option_number(struct argp_state *state, const char *option, const char *text,
                       uint64_t least, uint64_t most);

/* Likewise for the name of an operation and of a format. */
const operation *option_operation(struct argp_state *state, const char *text);
format_id option_dtype(struct argp_state *state, const char *text);

/* Child parsers. They take keys from 0x1000 up. */

/* Every contract option, and --profile. Its input is a `declarations`, which gets them as checked
 * text for contract_parse(). */
typedef struct {
    char text[CONTRACT_TEXT_SIZE];
} declarations;
const struct argp *options_contract(void);

/* --op, --dtype, --suite, --seed and --case, checked. Its input is a `selection`, whose fields
 * keep their values where no option is given. */
const struct argp *options_selection(void);

/* --backend, --plugin, --faulty, --device and --timeout. Its input is a zeroed `target_request`. */
const struct argp *options_target(void);

#endif
