/* From a run's result to the records of its report. */
#include "harness/base/page.h"
#include "harness/report/document.h"
#include "vectors/suite.h"

#include <inttypes.h>
#include <math.h>
#include <time.h>

static json_t *value_to_json(const signature *kind, tensor_id tensor, uint64_t bits) {
    const format_id format = signature_format(kind, tensor);
    if (dtype_is_integer(format)) {
        return json_pack("{sI}", "index", (json_int_t)dtype_integer(format, bits));
    }
    double value = dtype_decode(format, bits);
    return json_pack("{so so}", "bits",
                     json_sprintf("0x%0*" PRIx64, (int)dtypes[format].bytes * 2, bits), "value",
                     isnan(value) ? json_string("nan")
                                  : json_sprintf("%.*g", dtype_digits(format), value));
}

static bool put_unless_nan(json_t *entry, const char *key, double figure) {
    return isnan(figure) || field_put(entry, key, figure_to_json(figure));
}

static bool put_query(json_t *entry, const case_result *result, const operation *op) {
    const failure *wrong = &result->diagnosis->failure;
    if (!wrong->has_values || !operation_has(op, OP_QUERIES)) {
        return true;
    }
    const bool has_dim = tensor_has_axis(op, wrong->tensor, AXIS_DIM);
    const uint64_t query = has_dim ? wrong->column / result->dim : wrong->column;
    return field_put(entry, "head", count_to_json(query / result->queries)) &&
           field_put(entry, "query", count_to_json(query % result->queries)) &&
           (!has_dim || field_put(entry, "dimension", count_to_json(wrong->column % result->dim)));
}

static bool put_values(json_t *entry, const failure *wrong, const signature *kind) {
    return field_put(entry, "tensor", json_string(kind->op->tensors[wrong->tensor].name)) &&
           field_put(entry, "row", count_to_json(wrong->row)) &&
           field_put(entry, "column", count_to_json(wrong->column)) &&
           (!wrong->has_input ||
            field_put(entry, "input", value_to_json(kind, kind->op->logits, wrong->input))) &&
           field_put(entry, "expected", value_to_json(kind, wrong->tensor, wrong->expected)) &&
           field_put(entry, "got", value_to_json(kind, wrong->tensor, wrong->got)) &&
           (wrong->kind == FAILURE_SPECIAL ||
            (put_unless_nan(entry, "error_ulp", wrong->error_ulp) &&
             put_unless_nan(entry, "bound_ulp", wrong->bound_ulp))) &&
           (wrong->kind != FAILURE_NORMALIZER ||
            put_unless_nan(entry, "factor_minus_one", wrong->factor - 1));
}

static bool put_causes(json_t *entry, const char *key, const char *const causes[OTHER_CAUSES]) {
    bool made = !causes[0] || field_put(entry, key, json_array());
    for (size_t i = 0; made && i < OTHER_CAUSES && causes[i]; i++) {
        made = list_add(json_object_get(entry, key), json_string(causes[i]));
    }
    return made;
}

/* For each cause, an object of options and their values. */
static bool put_advice(json_t *entry, const diagnosis *found) {
    bool made = true;
    for (size_t i = 0; i < MOST_ADVICE; i++) {
        char text[sizeof found->advice[i].declares], *rest = text, *value;
        memcpy(text, found->advice[i].declares, sizeof text);
        while (made && *text != '\0' && (value = strsep(&rest, " ")) != NULL) {
            const char *option = strsep(&value, "=");
            json_t *own = field_member(field_member(entry, "passes_with", json_object),
                                       found->advice[i].cause, json_object);
            made = field_put(own, option, json_string(value));
        }
    }
    return made;
}

static json_t *failure_to_json(const diagnosis *found, const signature *kind) {
    const failure *wrong = &found->failure;
    json_t *entry = json_pack("{ss so so so}", "kind", failure_names[wrong->kind], "text",
                              text_to_json(wrong->text), "cause", text_to_json(found->cause),
                              "explanation", text_to_json(found->explanation));
    bool made =
        put_causes(entry, "also_fits", found->also_fits) &&
        put_causes(entry, "not_ruled_out", found->not_ruled_out) && put_advice(entry, found) &&
        (!wrong->has_values || put_values(entry, wrong, kind)) &&
        (!found->study || field_put(entry, "study", json_incref(found->study))) &&
        (!found->reproducer || field_put(entry, "reproducer", json_incref(found->reproducer)));
    return kept_if(made, entry);
}

static bool put_figures(json_t *entry, const case_result *judged, bool is_of_a_suite) {
    const figures *measured = &judged->figures;
    bool made = true;
    if (measured->elements > 0) {
        made = field_put(entry, "elements", count_to_json(measured->elements)) &&
               field_put(entry, "correctly_rounded", count_to_json(measured->correctly_rounded)) &&
               field_put(entry, "max_ulp", figure_to_json(measured->max_ulp)) &&
               field_put(entry, "mean_ulp",
                         figure_to_json(measured->sum_ulp / (double)measured->elements)) &&
               field_put(entry, "p99_ulp", figure_to_json(judged->p99_ulp));
    }
    if (made && measured->elements_apart > 0) {
        made = field_put(entry, "elements_apart", count_to_json(measured->elements_apart)) &&
               field_put(entry, "max_ulp_apart", figure_to_json(measured->max_ulp_apart));
    }
    /* A suite's cases are made to show what its bounds would not see on other tensors. */
    if (made && !is_of_a_suite && measured->weight_allowed > 0) {
        made = field_put(entry, "weight_allowed", figure_to_json(measured->weight_allowed)) &&
               field_put(entry, "output_allowed", figure_to_json(measured->output_allowed));
    }
    return made &&
           (measured->bound_used == 0 ||
            field_put(entry, "bound_used", figure_to_json(measured->bound_used))) &&
           (measured->normalizer_allowed == 0 ||
            field_put(entry, "normalizer_allowed", figure_to_json(measured->normalizer_allowed)));
}

static bool put_unjudged(json_t *entry, const inconclusive_from *least) {
    return (least->length == 0 ||
            field_put(entry, "too_long_from", count_to_json(least->length))) &&
           (least->maximum == 0 ||
            field_put(entry, "too_large_from", figure_to_json(least->maximum)));
}

static bool put_confirmed(json_t *entry, const case_result *result) {
    const confirmation *rows = &result->confirmed;
    return (rows->whole == 0 ||
            field_put(entry, result->is_by_reference ? "by_reference" : "confirmed",
                      count_to_json(rows->whole))) &&
           (rows->in_part == 0 ||
            field_put(entry, "confirmed_in_part", count_to_json(rows->in_part)));
}

static bool put_outcome(json_t *entry, const case_result *result, const signature *kind,
                        bool is_of_a_suite) {
    if (result->verdict == VERDICT_SKIPPED && result->excluded) {
        return field_put(entry, "not_claimed", text_to_json(result->excluded));
    }
    if (result->verdict == VERDICT_SKIPPED) {
        const char *cause = result->skip_reason ? result->skip_reason : "no result";
        return field_put(entry, "skip_reason", text_to_json(cause));
    }
    if (result->strictest < ACCURACY_COUNT && !signature_gives_index(kind) &&
        !field_put(entry, "strictest", json_string(accuracy_names[result->strictest]))) {
        return false;
    }
    if (result->verdict == VERDICT_FAIL &&
        !(field_put(entry, "failed_rows", count_to_json(result->failed_rows)) &&
          field_put(entry, "failure", failure_to_json(result->diagnosis, kind)) &&
          put_query(json_object_get(entry, "failure"), result, kind->op))) {
        return false;
    }
    if (result->verdict == VERDICT_INCONCLUSIVE && !put_unjudged(entry, &result->unjudged)) {
        return false;
    }
    return put_confirmed(entry, result) &&
           (signature_gives_index(kind) || put_figures(entry, result, is_of_a_suite));
}

static json_t *cases_to_json(const kernel_result *kernel, bool is_of_a_suite) {
    json_t *cases = json_array();
    bool made = true;
    for (size_t i = 0; made && i < kernel->case_count; i++) {
        const case_result *result = &kernel->cases[i];
        json_t *entry =
            json_pack("{so ss so so}", "id", text_to_json(result->id), "verdict",
                      verdict_names[result->verdict], "rows", count_to_json(result->rows),
                      "columns", count_to_json(result->columns));
        made = list_add(cases, entry);
        for (axis_id axis = AXIS_ROWS + 1; made && axis < AXIS_COUNT; axis++) {
            made = !operation_has_axis(kernel->claim.kind.op, axis) ||
                   field_put(entry, axis_names[axis], count_to_json(result->size[axis]));
        }
        made = made && put_outcome(entry, result, &kernel->claim.kind, is_of_a_suite);
    }
    return kept_if(made, cases);
}

static json_t *kernels_to_json(const run_result *result) {
    json_t *kernels = json_array();
    bool made = true;
    for (size_t i = 0; made && i < result->kernel_count; i++) {
        const kernel_result *kernel = &result->kernels[i];
        const contract *claim = &kernel->claim;
        char declares[CONTRACT_TEXT_SIZE];
        contract_format(declares, claim);
        made = list_add(kernels,
                        json_pack("{so ss ss ss so so so so}", "name",
                                  text_to_json(kernel->name ? kernel->name : ""), "op",
                                  claim->kind.op->name, "dtype", dtypes[claim->kind.format].name,
                                  "accuracy", accuracy_names[claim->accuracy], "declares",
                                  text_to_json(declares), "contract", contract_to_json(claim),
                                  "profile", profile_to_json(&kernel->profile), "cases",
                                  cases_to_json(kernel, result->suite != NULL)));
    }
    return kept_if(made, kernels);
}

static json_t *filters_to_json(const run_result *result) {
    return json_pack("{so so so so}", "kernel", text_to_json(result->kernel_filter), "op",
                     text_to_json(result->op_filter), "dtype", text_to_json(result->dtype_filter),
                     "case", text_to_json(result->case_filter));
}

static json_t *filtered_to_json(const run_result *result) {
    json_t *names = json_array();
    bool made = true;
    for (size_t i = 0; made && i < result->filtered_count; i++) {
        made = list_add(names, text_to_json(result->filtered_kernels[i]));
    }
    return kept_if(made, names);
}

static const char *digest_of(const run_result *result) {
    if (result->vectors_sha256[0] != '\0') {
        return result->vectors_sha256;
    }
    return result->suite ? suite_digest() : NULL;
}

static json_t *run_to_json(const run_result *result) {
    bool whole = result->shard_count <= 1;
    json_t *run = json_object();
    bool made =
        field_put(run, "rowcert_version", json_string(ROWCERT_VERSION)) &&
        field_put(run, "suite", text_to_json(result->suite)) &&
        /* A string, since most readers of JSON round integers past 2^53. */
        field_put(run, "seed", json_sprintf("%" PRIu64, result->seed)) &&
        field_put(run, "vectors_sha256", text_to_json(digest_of(result))) &&
        field_put(run, "backend", text_to_json(result->backend ? result->backend : "")) &&
        field_put(run, "device", text_to_json(result->device)) &&
        field_put(run, "driver", text_to_json(result->driver)) &&
        field_put(run, "wave_size", json_integer(result->wave_size)) &&
        field_put(run, "compiler", text_to_json(result->compiler)) &&
        field_put(run, "plugin_path", text_to_json(result->plugin_path)) &&
        field_put(run, "plugin_sha256", text_to_json(result->plugin_sha256)) &&
        field_put(run, "filters", filters_to_json(result)) &&
        field_put(run, "filtered_kernels", filtered_to_json(result)) &&
        field_put(run, "shard_count", count_to_json(whole ? 1 : result->shard_count)) &&
        field_put(run, "shards", json_pack("[o]", count_to_json(whole ? 1 : result->shard))) &&
        field_put(run, "missing_shards", json_array()) &&
        field_put(run, "interrupted", json_boolean(result->interrupted)) &&
        (result->weakened_by == NULL ||
         field_put(run, "weakened_by", json_pack("[s]", result->weakened_by)));
    return kept_if(made, run);
}

static json_t *times_to_json(const run_result *result) {
    time_t started = (time_t)result->started;
    struct tm parts = {0};
    char stamp[64] = "";
    if (gmtime_r(&started, &parts)) {
        strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", &parts);
    }
    return json_pack("{ss so}", "started", stamp, "seconds", figure_to_json(result->seconds));
}

json_t *report_build(const run_result *result, const json_t *waivers, reason *why) {
    json_t *records = json_pack("{so so so}", "run", run_to_json(result), "times",
                                times_to_json(result), "kernels", kernels_to_json(result));
    json_t *report = records ? document_assemble(records, waivers) : NULL;
    json_decref(records);
    if (!report) {
        reason_write(why, "out of memory while making the report");
    }
    return report;
}
