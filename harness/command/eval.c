/* rowcert eval */
#include "harness/command/command.h"

#include "harness/explain/explain.h"
#include "harness/text/pasted.h"

#include <stdlib.h>
#include <string.h>

enum { KEY_DTYPE = 0x100, KEY_JSON, KEY_MAX_IN, KEY_SUM_IN, KEY_LSE_IN };

typedef struct {
    op_id op;
    format_id format;
    bool json;
    const char *texts[SLOT_FIRST_OUTPUT]; /* the inputs that options give */
    FILE *values;                         /* gathers the other arguments, with blanks between */
    declarations declared;
    json_t *roundings;
} eval_request;

static error_t parse(int key, char *value, struct argp_state *state) {
    eval_request *request = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &request->declared;
        return 0;
    case KEY_DTYPE:
        request->format = option_dtype(state, value);
        return 0;
    case KEY_JSON:
        request->json = true;
        return 0;
    case KEY_MAX_IN:
    case KEY_SUM_IN:
    case KEY_LSE_IN:
        request->texts[SLOT_MAX_IN + (key - KEY_MAX_IN)] = value;
        return 0;
    case ARGP_KEY_ARG:
        if (state->arg_num == 0) {
            request->op = option_operation(state, value);
        } else {
            fprintf(request->values, "%s ", value);
        }
        return 0;
    case ARGP_KEY_END:
        if (state->arg_num == 0 || request->format == FORMAT_COUNT) {
            argp_error(state, state->arg_num == 0 ? "name an operation" : "--dtype is needed");
        }
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static bool parse_arguments(eval_request *request, int argc, char **argv) {
    static const struct argp_option list[] = {
        {"dtype", KEY_DTYPE, "bf16|f16|f32", 0, "The storage format", 0},
        {"json", KEY_JSON, NULL, 0, "Print `bits`, or for argmax `index`, as JSON", 0},
        {"max-in", KEY_MAX_IN, "LIST", 0, "The states' maxima, for merge and flash_update", 0},
        {"sum-in", KEY_SUM_IN, "LIST", 0, "The states' sums", 0},
        {"lse-in", KEY_LSE_IN, "LIST", 0, "The parts' log-sum-exps, for merge_attention", 0},
        {0}};
    const struct argp_child children[] = {{options_contract(), 0, NULL, 1}, {0}};
    const struct argp parser = {
        .options = list,
        .parser = parse,
        .children = children,
        .args_doc = "OP --dtype D -- VALUE...",
        .doc =
            "Give the exact answer for one row, the rule behind it, and what each accuracy class "
            "allows.\vValues are decimals, hex floats, inf, -inf or nan.\n\nExamples:\n"
            "  rowcert eval softmax --dtype bf16 -- -inf -inf -inf\n"
            "  rowcert eval merge --dtype f32 --max-in='0 1' --sum-in='3 1'\n"
            "  rowcert eval merge_attention --dtype f16 --lse-in='0 1' -- 1 2  3 4"};
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        number_style style;
        const bool may_be_a_value = strncmp(argv[i - 1], "--", 2) == 0;
        if (argv[i][0] == '-' && !may_be_a_value && number_recognize(&style, argv[i])) {
            return !command_fail(EXIT_USAGE, "'%s' reads as an option: put -- before the values",
                                 argv[i]);
        }
    }
    return argp_parse(&parser, argc, argv, 0, NULL, request) == 0;
}

static const char *source_of(slot_id slot) {
    static const char *const sources[] = {"values after --", "--max-in", "--sum-in", "--lse-in"};
    return sources[slot];
}

static bool shape_row(batch *row, const pasted *lists, const eval_request *request, reason *why) {
    const operation *op = &operations[request->op];
    row->rows = 1;
    row->parts = op->extents[SLOT_LSE_IN] != EXTENT_NONE ? lists[SLOT_LSE_IN].count : 1;
    row->first_tile = request->op == OP_FLASH_UPDATE && request->texts[SLOT_MAX_IN] == NULL &&
                      request->texts[SLOT_SUM_IN] == NULL;
    if (row->parts == 0) {
        return reason_set(why, "%s needs --lse-in", op->name);
    }
    row->columns = lists[batch_has(row, SLOT_X) ? SLOT_X : SLOT_MAX_IN].count / row->parts;
    for (slot_id slot = 0; slot < SLOT_FIRST_OUTPUT; slot++) {
        if (!batch_has(row, slot) && lists[slot].count > 0) {
            return reason_set(why, "%s takes no %s; see --help", op->name, source_of(slot));
        }
        if (lists[slot].count != batch_width(row, slot)) {
            return reason_set(why, "%s: there are %zu numbers, and %s needs %zu here",
                              source_of(slot), lists[slot].count, op->name, batch_width(row, slot));
        }
    }
    if (lists[SLOT_X].columns != lists[SLOT_X].count && lists[SLOT_X].columns != row->columns) {
        return reason_set(why, "these are several rows, and eval takes one");
    }
    /* An empty row has an answer of its own only where the result is not a row itself. */
    if (row->columns == 0 && (!op->takes_empty_rows || op->extents[SLOT_Y] == EXTENT_COLUMNS)) {
        return reason_set(why, "%s needs at least one value after --", op->name);
    }
    return batch_allocate_inputs(row) || reason_no_memory(why);
}

static bool fill_tensor(batch *row, slot_id slot, const pasted *list, const eval_request *request,
                        reason *why) {
    const format_id format = signature_format(&row->kind, slot);
    for (size_t i = 0; i < list->count; i++) {
        typed_number number;
        if (!number_parse(&number, list->words[i], format, why)) {
            return false;
        }
        row->bits[slot][i] = number.bits;
        if (!number.exact &&
            json_array_append_new(request->roundings,
                                  json_sprintf("%s is not a value of %s: rounded to %.9g (0x%0*x).",
                                               list->words[i], dtypes[format].name,
                                               dtype_decode(format, number.bits),
                                               2 * (int)dtypes[format].bytes, number.bits)) != 0) {
            return reason_no_memory(why);
        }
    }
    return true;
}

static bool read_row(batch *row, const eval_request *request, reason *why) {
    pasted lists[SLOT_FIRST_OUTPUT] = {0};
    bool read = true;
    for (slot_id slot = 0; read && slot < SLOT_FIRST_OUTPUT; slot++) {
        const char *text = request->texts[slot];
        read = text == NULL || text[strspn(text, " ")] == '\0' ||
               pasted_split(&lists[slot], text, why);
    }
    read = read && shape_row(row, lists, request, why);
    for (slot_id slot = 0; slot < SLOT_FIRST_OUTPUT; slot++) {
        read = read && fill_tensor(row, slot, &lists[slot], request, why);
        pasted_free(&lists[slot]);
    }
    return read;
}

static bool print_json(const batch *row, const eval_request *request, reason *why) {
    json_t *document = explain_json(row, why);
    const bool printed =
        document != NULL && ((json_object_set(document, "rounded", request->roundings) == 0 &&
                              json_dumpf(document, stdout, 0) == 0 && putchar('\n') != EOF) ||
                             reason_set(why, "the answer could not be printed"));
    json_decref(document);
    return printed;
}

static bool answer_request(const eval_request *request, reason *why) {
    contract claim = contract_default(request->op, request->format);
    if (!contract_parse(&claim, request->declared.text, why)) {
        return false;
    }
    batch row = {.kind = claim.kind};
    bool answered = read_row(&row, request, why);
    for (size_t i = 0; answered && i < json_array_size(request->roundings); i++) {
        fprintf(request->json ? stderr : stdout, "%s\n",
                json_string_value(json_array_get(request->roundings, i)));
    }
    answered = answered && (request->json ? print_json(&row, request, why)
                                          : explain_print(stdout, &row, &claim, why));
    batch_free(&row);
    return answered;
}

int command_eval(int argc, char **argv) {
    char *values = NULL;
    size_t size = 0;
    eval_request request = {.format = FORMAT_COUNT,
                            .values = open_memstream(&values, &size),
                            .roundings = json_array()};
    if (request.values == NULL) {
        json_decref(request.roundings);
        return command_fail(EXIT_USAGE, "out of memory");
    }
    const bool parsed = parse_arguments(&request, argc, argv);
    reason why = {"out of memory"};
    const bool gathered = !ferror(request.values);
    int status = EXIT_USAGE;
    if (fclose(request.values) == 0 && gathered && parsed) {
        request.texts[SLOT_X] = values;
        status = answer_request(&request, &why) ? EXIT_CONFORMS : EXIT_USAGE;
    }
    free(values);
    json_decref(request.roundings);
    return parsed && status != EXIT_CONFORMS ? command_fail(status, "%s", why.text) : status;
}
