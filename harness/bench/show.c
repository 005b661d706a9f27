#include "harness/bench/show.h"

#include "harness/base/fields.h"
#include "harness/report/console.h"
#include "harness/report/sentence.h"

static const char *const yardstick_names[] = {[YARDSTICK_COPY] = "copy", [YARDSTICK_READ] = "read"};

json_t *bench_document(const target_description *described, size_t samples) {
    return json_pack("{si so so so so sI s[]}", "format_version", BENCH_FORMAT_VERSION, "backend",
                     text_to_json(described->backend), "device",
                     text_to_json(described->device.name), "driver",
                     text_to_json(described->device.driver), "compiler",
                     text_to_json(described->compiler), "samples", (json_int_t)samples, "results");
}

static json_t *timed_to_json(const timed *taken) {
    return json_pack("{so so so so}", "bytes", count_to_json(taken->bytes), "seconds",
                     figure_to_json(taken->median), "least", figure_to_json(taken->least), "most",
                     figure_to_json(taken->most));
}

static double rate_of(const timed *taken) {
    return (double)taken->bytes / taken->median;
}

static bool put_timing(json_t *result, const timing *taken) {
    return field_put(result, "time", timed_to_json(&taken->kernel)) &&
           field_put(result, "cached", json_boolean(taken->cached)) &&
           (taken->yardstick == YARDSTICK_NONE ||
            (field_put(result, "yardstick", json_string(yardstick_names[taken->yardstick])) &&
             field_put(result, "yardstick_time", timed_to_json(&taken->plain)) &&
             field_put(result, "rate_ratio",
                       figure_to_json(rate_of(&taken->kernel) / rate_of(&taken->plain)))));
}

json_t *bench_result(const char *kernel, const contract *claim, const measurement *made) {
    char shape[BENCH_SHAPE_TEXT_SIZE];
    bench_shape_format(shape, made->shape);
    json_t *result = json_pack("{so ss ss ss ss sb ss}", "kernel", text_to_json(kernel), "op",
                               claim->kind.op->name, "dtype", dtypes[claim->kind.format].name,
                               "accuracy", accuracy_names[claim->accuracy], "shape", shape,
                               "claimed", made->claimed, "verdict", verdict_names[made->verdict]);
    return kept_if(made->verdict == VERDICT_PASS
                       ? put_timing(result, &made->timing)
                       : field_put(result, "reason", text_to_json(made->cause.text)),
                   result);
}

void bench_print_head(page *out, const json_t *document) {
    page_print(out, "%s on %s: medians of %s\n\n", field_text(document, "backend"),
               field_text(document, "device"),
               phrase_count(field_count(document, "samples"), "sample").text);
    fprintf(out->stream, "  %-20s %12s %7s %9s %18s %8s\n", "shape", "microseconds", "spread",
            "GB/s", "plain copy or read", "its rate");
}

static void print_timing(FILE *stream, const json_t *result) {
    const json_t *time = json_object_get(result, "time");
    const double seconds = field_figure(time, "seconds");
    fprintf(stream, "%12.2f %6.1f%% %9.2f", seconds * 1e6,
            100 * (field_figure(time, "most") - field_figure(time, "least")) / seconds,
            (double)field_count(time, "bytes") / seconds / 1e9);
    const json_t *plain = json_object_get(result, "yardstick_time");
    if (plain != NULL) {
        fprintf(stream, " %13.2f %4s %7.1f%%", field_figure(plain, "seconds") * 1e6,
                field_text(result, "yardstick"), 100 * field_figure(result, "rate_ratio"));
    }
    fputs(field_flag(result, "cached") ? "  (in cache)\n" : "\n", stream);
}

void bench_print_result(page *out, const json_t *result, const json_t *before) {
    if (!field_is(before, "kernel", field_text(result, "kernel"))) {
        page_print(out, "%s\n", field_text(result, "kernel"));
    }
    const phrase label = phrase_format("  %-20s ", field_text(result, "shape"));
    if (json_object_get(result, "time") != NULL) {
        fputs(label.text, out->stream);
        print_timing(out->stream, result);
    } else {
        console_paragraph(out, label.text,
                          json_sprintf("%s, not timed: %s", field_text(result, "verdict"),
                                       field_text(result, "reason")));
    }
    (void)fflush(out->stream); /* the stream keeps its error for the end */
}
