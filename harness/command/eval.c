/* rowcert eval */
#include "harness/command/command.h"

#include "harness/explain/explain.h"
#include "harness/text/pasted.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { KEY_DTYPE = 0x100, KEY_JSON, KEY_INPUT /* and one more for each input after the first */ };
enum { MOST_INPUTS = 32 };

/* Where the values of an input of this name come from. The first is x, which follows the options.
 */
typedef struct {
    const char *tensor, *text;
    char flag[32], help[256];
} input_option;

typedef struct {
    const operation *op;
    format_id format;
    bool json;
    input_option inputs[MOST_INPUTS];
    size_t input_count;
    FILE *values; /* gathers the other arguments, with blanks between */
    declarations declared;
    json_t *roundings;
} eval_request;

static size_t find_input(const eval_request *request, const char *tensor) {
    size_t i = 0;
    while (i < request->input_count && strcmp(request->inputs[i].tensor, tensor) != 0) {
        i++;
    }
    return i;
}

static void list_inputs(eval_request *request) {
    request->inputs[request->input_count++] =
        (input_option){.tensor = "x", .flag = "values after --"};
    for (const operation *const *op = operations; *op != NULL; op++) {
        for (tensor_id tensor = 0;
             tensor < (*op)->first_output && request->input_count < MOST_INPUTS; tensor++) {
            const char *name = (*op)->tensors[tensor].name;
            input_option *option = &request->inputs[find_input(request, name)];
            if (option->tensor == NULL) {
                request->input_count++;
                option->tensor = name;
                text_append(option->flag, sizeof option->flag, "--%s", name);
                text_replace(option->flag, '_', '-');
            }
            const char *joint = *option->help ? "," : "The input of this name, for";
            text_append(option->help, sizeof option->help, "%s %s", joint, (*op)->name);
        }
    }
}

static error_t parse(int key, char *value, struct argp_state *state) {
    eval_request *request = state->input;
    switch (key) {
    case KEY_DTYPE:
        request->format = option_dtype(state, value);
        return 0;
    case KEY_JSON:
        request->json = true;
        return 0;
    case ARGP_KEY_ARG:
        if (state->arg_num == 0) {
            request->op = option_operation(state, value);
        } else {
            fprintf(request->values, "%s ", value);
        }
        return 0;
    case ARGP_KEY_END:
        if (state->arg_num == 0 || request->format == DTYPE_COUNT) {
            argp_error(state, state->arg_num == 0 ? "name an operation" : "--dtype is needed");
        }
        return 0;
    default:
        if (key < KEY_INPUT || key >= KEY_INPUT + MOST_INPUTS) {
            return ARGP_ERR_UNKNOWN;
        }
        request->inputs[key - KEY_INPUT].text = value;
        return 0;
    }
}

static bool parse_arguments(eval_request *request, int argc, char **argv) {
    struct argp_option list[MOST_INPUTS + 2] = {
        {"dtype", KEY_DTYPE, "bf16|f16|f32|f64", 0, "The storage format", 0},
        {"json", KEY_JSON, NULL, 0, "Print `bits`, or for argmax `index`, as JSON", 0}};
    list_inputs(request);
    for (size_t i = 1; i < request->input_count; i++) {
        const input_option *option = &request->inputs[i];
        list[i + 1] =
            (struct argp_option){option->flag + 2, KEY_INPUT + (int)i, "LIST", 0, option->help, 0};
    }
    const struct argp parser = {
        .options = list,
        .parser = parse,
        .args_doc = "OP --dtype D -- VALUE...",
        .doc =
            "Give the exact answer for one row, the rule behind it, and what each accuracy class "
            "allows.\vValues are decimals, hex floats, inf, -inf or nan.\n\nExamples:\n"
            "  rowcert eval softmax --dtype bf16 -- -inf -inf -inf\n"
            "  rowcert eval softmax --dtype f16 --scale 0.125 --mask '1 0 1' --sink 2 -- 8 9 16\n"
            "  rowcert eval merge --dtype f32 --max-in='0 1' --sum-in='3 1'\n"
            "  rowcert eval merge_attention --dtype f16 --lse-in='0 1' -- 1 2  3 4\n"
            "  rowcert eval softmax_backward --dtype bf16 --dy '1 -2' -- 0.25 0.75\n"
            "  rowcert eval cross_entropy --dtype f16 --target 1 --gradient -- 2 0 -1\n"
            "  rowcert eval topk --dtype f32 --k 3 -- -300 -200 0 -150\n"
            "  rowcert eval attention --dtype bf16 --scale 1 --q '1 0' --k '2 0  3 0' --v '1 0  0 "
            "1'"};
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        number_style style;
        const bool may_be_a_value = strncmp(argv[i - 1], "--", 2) == 0;
        if (argv[i][0] == '-' && !may_be_a_value && number_recognize(&style, argv[i])) {
            return !command_fail(EXIT_USAGE, "'%s' reads as an option: put -- before the values",
                                 argv[i]);
        }
    }
    return command_parse(&parser, request, (shared_options){.declared = &request->declared}, argc,
                         argv);
}

/* Sets the sizes from the lengths of the inputs. */
static bool shape_row(problem *posed, const pasted *lists, const eval_request *request,
                      reason *why) {
    const operation *op = request->op;
    batch *row = &posed->data;
    unsigned at_hand = 0;
    row->rows = 1;
    FOR_INPUTS(tensor, row) {
        const input_option *option =
            &request->inputs[find_input(request, op->tensors[tensor].name)];
        at_hand |= (unsigned)(option->text != NULL) << tensor;
        row->parts = op->tensors[tensor].axes == (ROWS | PARTS) ? lists[tensor].count : row->parts;
        if (row->parts == 0) {
            return reason_set(why, "%s needs %s", op->name, option->flag);
        }
    }
    (void)problem_provide(posed, at_hand); /* one that is missing has too few numbers */
    const pasted *leading = &lists[LEADING_INPUT];
    const bool is_a_query = operation_has(op, OP_QUERIES);
    if (is_a_query && leading->count == 0) {
        return reason_set(why, "%s needs --%s", op->name, op->tensors[LEADING_INPUT].name);
    }
    row->heads = row->key_heads = row->queries = is_a_query;
    row->dim = is_a_query ? leading->count : 0;
    row->columns = is_a_query ? lists[KEYS_INPUT].count / row->dim : leading->count / row->parts;
    if (operation_has(op, OP_SELECTS)) {
        const size_list *ks = &posed->claim.columns.ks;
        if (ks->count != 1 || ks->ranges[0].first != ks->ranges[0].last) {
            return reason_set(why, "%s needs --k, with one number", op->name);
        }
        row->k = ks->ranges[0].first;
    }
    FOR_INPUTS(tensor, row) {
        if (lists[tensor].count != batch_width(row, tensor)) {
            return reason_set(why, "%s: there are %zu numbers, and %s needs %zu here",
                              request->inputs[find_input(request, op->tensors[tensor].name)].flag,
                              lists[tensor].count, op->name, batch_width(row, tensor));
        }
    }
    if (!is_a_query && leading->columns != leading->count && leading->columns != row->columns) {
        return reason_set(why, "these are several rows, and eval takes one");
    }
    /* An empty row has an answer of its own only where the result is not a row itself. */
    if (row->columns == 0 && !is_a_query &&
        (!operation_has(op, OP_EMPTY_ROWS) || operation_has(op, OP_ELEMENTS))) {
        return reason_set(why, "%s needs at least one value after --", op->name);
    }
    return problem_validate(posed, why) &&
           ((batch_allocate_inputs(row) && batch_allocate_outputs(row)) || reason_no_memory(why));
}

static bool fill_tensor(batch *row, tensor_id tensor, const pasted *list,
                        const eval_request *request, reason *why) {
    const format_id format = signature_format(&row->kind, tensor);
    for (size_t i = 0; i < list->count; i++) {
        typed_number number;
        if (!number_parse(&number, list->words[i], format, why)) {
            return false;
        }
        array_set_bits(batch_array(row, tensor), i, number.bits);
        if (!number.exact &&
            json_array_append_new(
                request->roundings,
                json_sprintf("%s is not a value of %s: rounded to %.*g (0x%0*" PRIx64 ").",
                             list->words[i], dtypes[format].name, dtype_digits(format),
                             dtype_decode(format, number.bits), 2 * (int)dtypes[format].bytes,
                             number.bits)) != 0) {
            return reason_no_memory(why);
        }
    }
    return true;
}

static bool read_row(problem *posed, const eval_request *request, reason *why) {
    pasted lists[MOST_TENSORS + 1] = {0}; /* the last is for an input that the operation lacks */
    bool read = true;
    for (size_t i = 0; read && i < request->input_count; i++) {
        const input_option *option = &request->inputs[i];
        tensor_id tensor = operation_tensor(request->op, option->tensor);
        tensor = tensor < request->op->first_output && batch_has(&posed->data, tensor) ? tensor
                                                                                       : NO_TENSOR;
        read = (option->text == NULL || pasted_split(&lists[tensor], option->text, why)) &&
               (lists[NO_TENSOR].count == 0 ||
                reason_set(why, "%s takes no %s; see --help", request->op->name, option->flag));
        pasted_free(&lists[NO_TENSOR]);
    }
    read = read && shape_row(posed, lists, request, why);
    for (tensor_id tensor = 0; tensor < request->op->first_output; tensor++) {
        read = read && fill_tensor(&posed->data, tensor, &lists[tensor], request, why);
        pasted_free(&lists[tensor]);
    }
    return read;
}

static bool print_json(const batch *row, const eval_request *request, reason *why) {
    json_t *document = explain_json(row);
    const bool printed = (json_object_set(document, "rounded", request->roundings) == 0 &&
                          json_dumpf(document, stdout, 0) == 0 && putchar('\n') != EOF) ||
                         reason_set(why, "the answer could not be printed");
    json_decref(document);
    return printed;
}

/* An option may be an input of one operation and a claim of another, as k is. The values after --
 * are a gradient's y. */
static bool sort_options(eval_request *request, contract *claim, reason *why) {
    const operation *op = request->op;
    input_option *values = &request->inputs[0];
    input_option *leading = &request->inputs[find_input(request, op->tensors[LEADING_INPUT].name)];
    if (operation_has(op, OP_GRADIENT) && leading->text == NULL) {
        leading->text = values->text;
        values->text = NULL;
    }
    input_option *k = &request->inputs[find_input(request, axis_names[AXIS_K])];
    const char *size = operation_has(op, OP_SELECTS) ? k->text : NULL;
    k->text = size != NULL ? NULL : k->text;
    return size == NULL || contract_set(claim, k->tensor, size, why);
}

static bool answer_request(eval_request *request, reason *why) {
    contract claim = contract_default(request->op, request->format);
    if (!sort_options(request, &claim, why)) {
        return false;
    }
    unsigned at_hand = 0;
    for (tensor_id tensor = 0; tensor < request->op->first_output; tensor++) {
        const size_t input = find_input(request, request->op->tensors[tensor].name);
        at_hand |= (unsigned)(request->inputs[input].text != NULL) << tensor;
    }
    if (!contract_parse(&claim, request->declared.text, why) ||
        !contract_bring(&claim, at_hand, why)) {
        return false;
    }
    problem posed = problem_given(&claim, NULL);
    const batch *row = &posed.data;
    golden_row found = {0};
    bool answered = read_row(&posed, request, why);
    answered = answered && reason_take(why, golden_find(&found, row, 0));
    if (answered) {
        golden_store(row, 0, &found);
    }
    for (size_t i = 0; answered && i < json_array_size(request->roundings); i++) {
        fprintf(request->json ? stderr : stdout, "%s\n",
                json_string_value(json_array_get(request->roundings, i)));
    }
    const batch shown = answered && batch_queries(row) > 0 ? row->kind.op->query(row, 0) : *row;
    claim.kind = shown.kind;
    answered = answered && (request->json ? print_json(row, request, why)
                                          : explain_print(stdout, &shown, &found, &claim, why));
    golden_free(&found);
    batch_free(&posed.data);
    return answered;
}

int command_eval(int argc, char **argv) {
    char *values = NULL;
    size_t size = 0;
    eval_request request = {
        .format = DTYPE_COUNT, .values = open_memstream(&values, &size), .roundings = json_array()};
    if (request.values == NULL) {
        json_decref(request.roundings);
        return command_fail(EXIT_USAGE, "out of memory");
    }
    const bool parsed = parse_arguments(&request, argc, argv) && request.op != NULL;
    reason why = {"out of memory"};
    const bool gathered = !ferror(request.values);
    int status = EXIT_USAGE;
    if (fclose(request.values) == 0 && gathered && parsed) {
        request.inputs[0].text = values;
        status = answer_request(&request, &why) ? EXIT_CONFORMS : command_status_of_error(&why);
    }
    free(values);
    json_decref(request.roundings);
    return parsed && status != EXIT_CONFORMS ? command_fail(status, "%s", why.text) : status;
}
