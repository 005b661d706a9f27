/* rowcert export: a suite's inputs and golden values, as files. */
#include "harness/files/export.h"
#include "harness/command/command.h"

typedef struct {
    const char *folder;
    selection chosen;
    declarations declared;
} arguments;

static error_t parse(int key, char *value, struct argp_state *state) {
    arguments *given = state->input;
    switch (key) {
    case ARGP_KEY_ARG:
        if (given->folder != NULL) {
            argp_error(state, "name one folder, not also '%s'", value);
        }
        given->folder = value;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name the folder to write to");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

int command_export(int argc, char **argv) {
    const struct argp parser = {
        .parser = parse,
        .args_doc = "DIR",
        .doc =
            "Write a suite's inputs and golden values to DIR/CASE.safetensors, and their list to "
            "DIR/manifest.json.\vThe suite is smoke unless --suite names another. f64 and "
            "merge_partials are there only if --dtype or --op names them. Run your "
            "kernel on each file, save its results under the same file name in a second folder, "
            "and judge them with `rowcert check --vectors DIR --results DIR2`."};
    arguments given = {.chosen.suite = SUITE_SMOKE};
    if (!command_parse(&parser, &given,
                       (shared_options){.chosen = &given.chosen, .declared = &given.declared}, argc,
                       argv)) {
        return EXIT_USAGE;
    }
    given.chosen.declares = given.declared.text;
    export_totals totals;
    reason why;
    if (!export_vectors(&totals, given.folder, &given.chosen, &why)) {
        return command_fail(EXIT_USAGE, "%s", why.text);
    }
    if (totals.written == 0) {
        return command_fail(EXIT_NO_VERDICT, "no case matches, so nothing was written");
    }
    printf("Wrote %zu case%s of the %s suite, %.1f MB, to %s\n", totals.written,
           totals.written == 1 ? "" : "s", suite_names[given.chosen.suite],
           (double)totals.bytes / 1e6, given.folder);
    return EXIT_CONFORMS;
}
