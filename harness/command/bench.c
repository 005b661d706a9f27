/* rowcert bench */
#include "harness/base/fields.h"
#include "harness/bench/show.h"
#include "harness/command/command.h"
#include "harness/report/console.h"
#include "harness/report/render.h"

enum { KEY_KERNEL = 0x100, KEY_OP, KEY_DTYPE, KEY_SHAPE, KEY_SAMPLES, KEY_JSON };
enum { MOST_SHAPES = 256, DEFAULT_SAMPLES = 11 };

typedef struct {
    target_request where;
    selection chosen;
    declarations declared;
    bench_shape shapes[MOST_SHAPES];
    size_t shape_count;
    size_t samples;
    bool json;
} bench_request;

static void add_shape(bench_request *request, const char *text, struct argp_state *state) {
    reason why;
    if (request->shape_count == MOST_SHAPES) {
        argp_error(state, "--shape can be given at most %d times", MOST_SHAPES);
    } else if (!bench_shape_parse(&request->shapes[request->shape_count++], text, &why)) {
        argp_error(state, "--shape: %s", why.text);
    }
}

static error_t parse(int key, char *value, struct argp_state *state) {
    bench_request *request = state->input;
    switch (key) {
    case KEY_KERNEL:
        request->chosen.kernel_glob = value;
        return 0;
    case KEY_OP:
        request->chosen.op = option_operation(state, value)->name;
        return 0;
    case KEY_DTYPE:
        request->chosen.dtype = dtypes[option_dtype(state, value)].name;
        return 0;
    case KEY_SHAPE:
        add_shape(request, value, state);
        return 0;
    case KEY_SAMPLES:
        request->samples = option_number(state, "--samples", value, 1, TIMING_MOST_SAMPLES);
        return 0;
    case KEY_JSON:
        request->json = true;
        return 0;
    case ARGP_KEY_ARG:
        argp_error(state, "'%s' is not an option; see --shape and --plugin", value);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static bool parse_arguments(bench_request *request, int argc, char **argv) {
    static const struct argp_option list[] = {
        {"kernel", KEY_KERNEL, "GLOB", 0, "Only the kernels whose names match", 0},
        {"op", KEY_OP, "OP", 0, "One operation; `rowcert list operations` names them", 0},
        {"dtype", KEY_DTYPE, "bf16|f16|f32", 0, "One storage format", 0},
        {"shape", KEY_SHAPE, "ROWSxCOLUMNS", 0,
         "For merge_attention, ROWSxPARTSxCOLUMNS. Give it once for each shape", 0},
        {"samples", KEY_SAMPLES, "N", 0, "How many timings a median is taken of (default 11)", 0},
        {"json", KEY_JSON, NULL, 0, "Print JSON", 0},
        {0}};
    const struct argp parser = {
        .options = list,
        .parser = parse,
        .doc = "Time kernels beside a plain copy, on each shape that they pass."
               "\vWithout --kernel, it takes all kernels of a plugin, or rowcert's `auto` kernels "
               "with the default conventions. The exit status is 1 if a kernel fails on a shape, "
               "or else 3 if a claimed shape could not be timed, or none was.\n\nExamples:\n"
               "  rowcert bench --op softmax --dtype bf16 --shape 1024x131072\n"
               "  rowcert bench --plugin ./mine.so --json"};
    return command_parse(&parser, request,
                         (shared_options){.where = &request->where, .declared = &request->declared},
                         argc, argv);
}

static bool takes(const bench_request *request, const target_kernel *kernel) {
    selection chosen = request->chosen;
    if (chosen.kernel_glob == NULL && request->where.plugin == NULL && !request->where.faulty) {
        /* Other conventions add a suffix to the class, or where there is none to the format. */
        chosen.kernel_glob =
            operation_has(kernel->claim.kind.op, OP_SUMS) ? "*.auto.*.precise" : "*.auto.*[0-9]";
    }
    return selection_takes(&chosen, kernel->name, &kernel->claim.kind);
}

/* Adds to `results`, and to the table if there is one. */
static bool bench_kernel(json_t *document, page *table, const bench_request *request,
                         const device_kernel *subject, const contract *claim, reason *why) {
    const target_description *described = target_describe(subject->device.owner);
    json_t *results = json_object_get(document, "results");
    size_t count = request->shape_count;
    const bench_shape *shapes =
        count > 0 ? request->shapes : bench_default_shapes(&count, described->device.is_cpu);
    for (size_t i = 0; i < count; i++) {
        if (!bench_shape_suits(shapes[i], claim->kind.op)) {
            continue;
        }
        measurement made;
        if (!bench_measure(&made, subject, claim, shapes[i], request->samples, why)) {
            return false;
        }
        const size_t earlier = json_array_size(results);
        json_t *result = bench_result(described->kernels[subject->kernel].name, claim, &made);
        if (!list_add(results, result)) {
            return reason_no_memory(why);
        }
        if (table != NULL && earlier == 0) {
            bench_print_head(table, document);
        }
        if (table != NULL) {
            bench_print_result(table, result,
                               earlier > 0 ? json_array_get(results, earlier - 1) : NULL);
        }
    }
    return true;
}

static int status_of(const json_t *document) {
    size_t claimed = 0;
    size_t passed = 0;
    const json_t *result;
    FOR_EACH(result, document, "results") {
        if (field_is(result, "verdict", verdict_names[VERDICT_FAIL])) {
            return EXIT_DOES_NOT_CONFORM;
        }
        claimed += field_flag(result, "claimed");
        passed += field_is(result, "verdict", verdict_names[VERDICT_PASS]);
    }
    if (claimed == 0) {
        return command_fail(EXIT_NO_VERDICT,
                            "nothing to time: no kernel matches and claims one of the shapes. "
                            "`rowcert list kernels` names them");
    }
    return passed == claimed ? EXIT_CONFORMS : EXIT_NO_VERDICT;
}

static int bench_target(json_t *document, const bench_request *request, target *opened) {
    const target_description *described = target_describe(opened);
    page out = {.stream = stdout, .escape = page_plain};
    reason why;
    for (size_t i = 0; i < described->kernel_count; i++) {
        if (!takes(request, &described->kernels[i])) {
            continue;
        }
        contract claim = described->kernels[i].claim;
        if (!contract_parse(&claim, request->declared.text, &why)) {
            return command_fail(EXIT_USAGE, "%s", why.text);
        }
        const device_kernel subject = {.device = {.owner = opened}, .kernel = i};
        if (!bench_kernel(document, request->json ? NULL : &out, request, &subject, &claim, &why)) {
            return command_fail(EXIT_NO_VERDICT, "%s", why.text);
        }
    }
    if (request->json && !render_json(stdout, document)) {
        out.failed = true;
    }
    return console_finish(&out, &why) ? status_of(document)
                                      : command_fail(EXIT_USAGE, "%s", why.text);
}

int command_bench(int argc, char **argv) {
    bench_request request = {.samples = DEFAULT_SAMPLES};
    if (!parse_arguments(&request, argc, argv)) {
        return EXIT_USAGE;
    }
    target *opened;
    reason why;
    const target_status ready = target_open(&opened, &request.where, &why);
    int status;
    if (ready == TARGET_READY) {
        json_t *document = bench_document(target_describe(opened), request.samples);
        status = document != NULL ? bench_target(document, &request, opened)
                                  : command_fail(EXIT_NO_VERDICT, "out of memory");
        json_decref(document);
    } else {
        status = command_fail(command_status_of(ready), "%s", why.text);
    }
    target_close(opened);
    return status;
}
