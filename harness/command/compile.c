/* rowcert compile */
#include "harness/compile/compile.h"
#include "harness/command/command.h"

#include "harness/base/atomic.h"
#include "harness/base/text.h"
#include "harness/run/loader.h"

#include <errno.h>
#include <unistd.h>

enum { KEY_BACKEND = 0x100, KEY_WORST, KEY_DEPFILE };

static void check_request(const compile_request *request, struct argp_state *state) {
    if (request->backend == NULL || request->output == NULL) {
        argp_error(state, "give --backend and -o");
    }
    if (request->has_worst_intrinsics && !text_matches("sim*", request->backend)) {
        argp_error(state, "--worst-intrinsics is for sim32 and sim64");
    }
    for (char *const *file = request->files; *file != NULL; file++) {
        if (access(*file, R_OK) != 0) {
            argp_failure(state, EXIT_USAGE, errno, "%s", *file);
        }
        if (paths_are_one_file(*file, request->output) ||
            (request->depfile != NULL && paths_are_one_file(*file, request->depfile))) {
            argp_error(state, "%s is a source, and would be overwritten", *file);
        }
    }
}

static error_t parse(int key, char *value, struct argp_state *state) {
    compile_request *request = state->input;
    switch (key) {
    case KEY_BACKEND:
        if (text_find(target_backends, value) < 0) {
            argp_error(state, "--backend takes cuda|hip|sim32|sim64, not '%s'", value);
        }
        request->backend = value;
        return 0;
    case 'o':
        request->output = value;
        return 0;
    case KEY_WORST:
        request->has_worst_intrinsics = true;
        return 0;
    case KEY_DEPFILE:
        request->depfile = value;
        return 0;
    case ARGP_KEY_ARGS:
        request->files = state->argv + state->next;
        check_request(request, state);
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name the source files");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

int command_compile(int argc, char **argv) {
    static const struct argp_option list[] = {
        {"backend", KEY_BACKEND, "cuda|hip|sim32|sim64", 0,
         "A card, or the CPU executor with 32 or 64 lanes a wave", 0},
        {"output", 'o', "FILE", 0, "The plugin to write", 0},
        {"worst-intrinsics", KEY_WORST, NULL, 0,
         "On the executor, make __expf and its kin as wrong as their documentation allows", 0},
        {"depfile", KEY_DEPFILE, "FILE", 0, "Also write make's rules for the plugin", 0},
        {0}};
    const struct argp parser = {
        .options = list,
        .parser = parse,
        .args_doc = "FILE... [-- COMPILER-FLAG...]",
        .doc =
            "Build CUDA or HIP source, unchanged, into a plugin."
            "\vOne of the files defines rowcert_plugin_entry(). The compiler is $CXX, $CUDACXX or "
            "$HIPCXX, or else c++, nvcc or hipcc.\n\nExample:\n"
            "  rowcert compile softmax.cu plugin.cu --backend sim64 -o mine.so\n"
            "  rowcert run --plugin ./mine.so"};
    int own = 0;
    while (own < argc && strcmp(argv[own], "--") != 0) {
        own++;
    }
    compile_request request = {.flags = argv + own + (own < argc)};
    char *separator = argv[own];
    argv[own] = NULL; /* ends the list of files */
    if (argp_parse(&parser, own, argv, 0, NULL, &request) != 0) {
        return EXIT_USAGE;
    }
    reason why;
    const compile_status status = compile_plugin(&request, &why);
    argv[own] = separator;
    return status == COMPILE_DONE
               ? EXIT_CONFORMS
               : command_fail(status == COMPILE_REJECTED ? EXIT_USAGE : EXIT_NO_VERDICT, "%s",
                              why.text);
}
