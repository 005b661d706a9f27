/* rowcert check: judges results that were computed elsewhere. */
#include "harness/files/check.h"
#include "harness/command/command.h"

#include <omp.h>
#include <string.h>

enum {
    KEY_VECTORS = 0x100,
    KEY_RESULTS,
    KEY_NAME,
    KEY_INPUT, /* from here on, they are for a user's own tensors */
    KEY_OUTPUT,
    KEY_TENSOR,
    KEY_SHAPE,
    KEY_AXIS,
    KEY_AS_WRITTEN,
    KEY_DECIMAL_COMMA,
    KEY_LABELS
};

static const struct argp_option options[] = {
    {.doc = "Results for exported vectors:", .group = 1},
    {"vectors", KEY_VECTORS, "DIR", 0, "The folder that `rowcert export` wrote", 0},
    {"results", KEY_RESULTS, "DIR", 0, "The folder with a CASE.safetensors for each case", 0},
    {.doc = "Your own tensors, for the operation --op:", .group = 2},
    {"input", KEY_INPUT, "[TENSOR=]FILE", 0,
     "Safetensors, .npy, text or raw binary; - is standard input. With TENSOR=, such as lse_in=, "
     "the file holds that tensor alone",
     0},
    {"output", KEY_OUTPUT, "[TENSOR=]FILE", 0, "The kernel's results, likewise", 0},
    {"tensor", KEY_TENSOR, "TENSOR=NAME", 0, "Another name in a safetensors file, such as x=logits",
     0},
    {"shape", KEY_SHAPE, "A,B,...", 0, "The input's shape, for raw binary and flat text", 0},
    {"axis", KEY_AXIS, "N", 0, "The axis that rows run along (default -1, the last)", 0},
    {"as-written", KEY_AS_WRITTEN, NULL, 0,
     "Text: no digits were rounded away, every number is data, and commas part numbers", 0},
    {"decimal-comma", KEY_DECIMAL_COMMA, NULL, 0, "Text: 0,5 is a half", 0},
    {"labels", KEY_LABELS, NULL, 0, "Text: a first row or column that counts up is not data", 0},
    {.doc = "Both:", .group = 3},
    {"name", KEY_NAME, "NAME", 0, "Call the kernels OP.NAME.DTYPE (default: files)", 0},
    {0}};

enum { MOST_TENSOR_FLAGS = 4 * MOST_TENSORS };

typedef struct {
    own_request own;
    struct {
        int key;
        const char *value;
    } tensor_flags[MOST_TENSOR_FLAGS];
    size_t tensor_flag_count;
    vectors_request folders;
    bool is_own;
    declarations declared;
    report_request report;
} arguments;

#define NO_SEED UINT64_MAX

/* Takes "TENSOR=" off the text. A file's name may have a "=" too, so it counts only after the name
 * of some operation's tensor. Returns NO_TENSOR if there is none. */
static tensor_id take_tensor(const char **text, const operation *op, struct argp_state *state) {
    const size_t length = strcspn(*text, "=");
    char name[32] = "";
    bool is_known = false;
    if ((*text)[length] == '=' && text_append(name, sizeof name, "%.*s", (int)length, *text)) {
        for (size_t i = 0; i < operation_count; i++) {
            is_known = is_known || operation_tensor(operations[i], name) != NO_TENSOR;
        }
    }
    if (is_known && operation_tensor(op, name) == NO_TENSOR) {
        argp_error(state, "%s has no tensor '%s'", op->name, name);
    }
    *text += is_known ? length + 1 : 0;
    return is_known ? operation_tensor(op, name) : NO_TENSOR;
}

/* --input, --output and --tensor, once the operation is known. */
static void parse_tensor(own_request *own, int key, const char *value, struct argp_state *state) {
    const tensor_id tensor = take_tensor(&value, own->op, state);
    if (key == KEY_TENSOR && tensor == NO_TENSOR) {
        argp_error(state, "--tensor takes a pair such as x=logits, not '%s'", value);
        return;
    }
    if (key == KEY_TENSOR) {
        own->tensor_names[tensor] = value;
        return;
    }
    const bool is_input = key == KEY_INPUT;
    const char *flag = is_input ? "--input" : "--output";
    if (tensor != NO_TENSOR && (tensor < own->op->first_output) != is_input) {
        argp_error(state, "'%s' is not a tensor for %s", own->op->tensors[tensor].name, flag);
    }
    const char **path = tensor != NO_TENSOR ? &own->paths[tensor]
                        : is_input          ? &own->input
                                            : &own->output;
    if (*path != NULL) {
        argp_error(state, "%s names both %s and %s; write TENSOR=FILE for each tensor", flag, *path,
                   value);
    }
    *path = value;
}

static void parse_own(arguments *given, int key, const char *value, struct argp_state *state) {
    own_request *own = &given->own;
    reason why;
    if (key <= KEY_TENSOR && given->tensor_flag_count == MOST_TENSOR_FLAGS) {
        argp_error(state, "--input, --output and --tensor name more tensors than there are");
    } else if (key <= KEY_TENSOR) {
        given->tensor_flags[given->tensor_flag_count].key = key;
        given->tensor_flags[given->tensor_flag_count++].value = value;
    } else if (key == KEY_SHAPE) {
        own->has_shape = true;
        if (!shape_parse(&own->form, value, &why)) {
            argp_error(state, "--shape: %s", why.text);
        }
    } else if (key == KEY_AXIS) {
        const bool negative = value[0] == '-';
        own->axis = (int)option_number(state, "--axis, less its sign,", value + negative, 0,
                                       SHAPE_MAX_RANK) *
                    (negative ? -1 : 1);
    }
    own->text.as_written |= key == KEY_AS_WRITTEN;
    own->text.decimal_comma |= key == KEY_DECIMAL_COMMA;
    own->text.labels |= key == KEY_LABELS;
}

static void finish(arguments *given, struct argp_state *state) {
    selection *chosen = &given->folders.chosen;
    const bool has_folder = given->folders.vectors != NULL || given->folders.results != NULL;
    if (given->is_own == has_folder) {
        argp_error(state, "give either --vectors and --results, or --op, --input and --output");
    } else if (has_folder && (given->folders.vectors == NULL || given->folders.results == NULL)) {
        argp_error(state, "--vectors and --results go together");
    } else if (given->is_own && chosen->op == NULL) {
        argp_error(state, "name the operation with --op");
    } else if (given->is_own &&
               (chosen->suite != SUITE_COUNT || chosen->seed != NO_SEED || chosen->case_glob)) {
        argp_error(state, "--suite, --seed and --case do not apply to your own tensors");
    } else if (given->is_own) {
        given->own.op = operation_find(chosen->op);
        for (size_t i = 0; i < given->tensor_flag_count; i++) {
            parse_tensor(&given->own, given->tensor_flags[i].key, given->tensor_flags[i].value,
                         state);
        }
        given->own.has_format =
            chosen->dtype != NULL && dtype_find(&given->own.format, chosen->dtype);
    }
    chosen->declares = given->own.declares = given->declared.text;
}

static error_t parse(int key, char *value, struct argp_state *state) {
    arguments *given = state->input;
    if (key >= KEY_INPUT && key <= KEY_LABELS) {
        given->is_own = true;
        parse_own(given, key, value, state);
        return 0;
    }
    switch (key) {
    case KEY_VECTORS:
        given->folders.vectors = value;
        return 0;
    case KEY_RESULTS:
        given->folders.results = value;
        return 0;
    case KEY_NAME:
        given->own.name = given->folders.name = value;
        return 0;
    case ARGP_KEY_END:
        finish(given, state);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

/* The folder decides the suite and the seed. Flags for them only confirm it. */
static bool is_the_suite_asked_for(const run_result *result, const selection *chosen, reason *why) {
    return ((chosen->suite == SUITE_COUNT ||
             strcmp(result->suite, suite_names[chosen->suite]) == 0) &&
            (chosen->seed == NO_SEED || chosen->seed == result->seed)) ||
           reason_set(why, "the vectors are the %s suite with seed %ju", result->suite,
                      (uintmax_t)result->seed);
}

int command_check(int argc, char **argv) {
    const struct argp parser = {
        .options = options,
        .parser = parse,
        .args_doc = "--vectors DIR --results DIR\n--op OP --input FILE --output FILE",
        .doc = "Judge results that were computed elsewhere.\vThe exit status is 2 for a file that "
               "is ambiguous, cut short or inconsistent, and 3 if a result is missing."};
    arguments given = {.own.axis = -1, .folders.chosen = {.suite = SUITE_COUNT, .seed = NO_SEED}};
    const shared_options shared = {NULL, &given.folders.chosen, &given.declared, &given.report};
    if (!command_parse(&parser, &given, shared, argc, argv)) {
        return EXIT_USAGE;
    }
    given.own.omits_plot = given.report.out == NULL;
    reason why;
    const double started = omp_get_wtime();
    run_result result;
    const bool judged = given.is_own
                            ? check_own_files(&result, &given.own, stderr, &why)
                            : check_vectors(&result, &given.folders, stderr, &why) &&
                                  is_the_suite_asked_for(&result, &given.folders.chosen, &why);
    result.seconds = omp_get_wtime() - started;
    const int status =
        judged ? report_deliver(&result, &given.report, &why) : command_status_of_error(&why);
    run_result_free(&result);
    report_request_clear(&given.report);
    return !judged || status == EXIT_USAGE ? command_fail(status, "%s", why.text) : status;
}
