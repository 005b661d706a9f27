/* Findings: the failures of one kernel that share a cause, told through their narrowest case. */
#include "harness/report/document.h"
#include "harness/report/sentence.h"
#include "vectors/sha256.h"

/* Copies what is safe in a file name and a shell line. False if that is not all of `name`. */
static bool copy_safely(char *safe, size_t size, const char *name, const char *punctuation) {
    bool same = true;
    size_t length = 0;
    for (; name[length] && length + 1 < size; length++) {
        char next = name[length];
        bool plain = (next >= 'a' && next <= 'z') || (next >= '0' && next <= '9') ||
                     (length > 0 && strchr(punctuation, next));
        safe[length] = (char)(plain ? next : next >= 'A' && next <= 'Z' ? next - 'A' + 'a' : '_');
        same = same && plain;
    }
    safe[length] = '\0';
    return same && length > 0 && name[length] == '\0';
}

json_t *reproducer_path(const char *kernel, const char *cause) {
    char safe_kernel[64], safe_cause[48];
    bool same = copy_safely(safe_kernel, sizeof safe_kernel, kernel, "._-");
    if (copy_safely(safe_cause, sizeof safe_cause, cause, "_-") && same) {
        return json_sprintf("reproducers/%s.%s.json", safe_kernel, safe_cause);
    }
    /* Names that were changed could meet, so a hash of the real ones keeps them apart. */
    struct sha256_ctx context;
    uint8_t hash[SHA256_DIGEST_SIZE];
    sha256_init(&context);
    sha256_update(&context, strlen(kernel) + 1, (const uint8_t *)kernel);
    sha256_update(&context, strlen(cause), (const uint8_t *)cause);
    sha256_finish(&context, hash);
    return json_sprintf("reproducers/%02x%02x%02x%02x%02x+%s.%s.json", hash[0], hash[1], hash[2],
                        hash[3], hash[4], safe_kernel, safe_cause);
}

static void add_offsets(sentence *words, json_int_t column, json_int_t columns, json_int_t wave) {
    static const json_int_t tiles[] = {128, 256, 1024, 4096};
    if (wave > 0) {
        sentence_add(words, ", ", "lane %lld of %lld", column % wave, wave);
    }
    for (size_t i = 0; i < sizeof tiles / sizeof tiles[0] && tiles[i] < columns; i++) {
        sentence_add(words, ", ", i == 0 ? "tile offsets %lld of %lld" : "%lld of %lld",
                     column % tiles[i], tiles[i]);
    }
}

static bool has_value_per_column(const json_t *kernel, const char *name) {
    const operation *op = operation_find(field_text(kernel, "op"));
    const tensor_id tensor = op != NULL ? operation_tensor(op, name) : NO_TENSOR;
    return tensor != NO_TENSOR && tensor_has_axis(op, tensor, AXIS_COLUMNS);
}

static json_t *tell_where(const json_t *entry, const json_t *kernel, const json_t *run) {
    const json_t *wrong = json_object_get(entry, "failure");
    const json_t *index = json_object_get(json_object_get(wrong, "expected"), "index");
    const char *tensor = field_text(wrong, "tensor");
    json_int_t columns = field_count(entry, "columns");
    sentence words = {0};
    sentence_add(&words, "", "case %s (%lld x %lld)", field_text(entry, "id"),
                 field_count(entry, "rows"), columns);
    if (*tensor) {
        sentence_add(&words, ": ", "%s, row %lld", tensor, field_count(wrong, "row"));
    }
    static const char *const places[] = {"head", "query", "dimension"};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        if (json_object_get(wrong, places[i])) {
            sentence_add(&words, ", ", "%s %lld", places[i], field_count(wrong, places[i]));
        }
    }
    if (index || has_value_per_column(kernel, tensor)) {
        json_int_t column = index ? json_integer_value(index) : field_count(wrong, "column");
        sentence_add(&words, ", ", index ? "maximum in column %lld" : "column %lld", column);
        add_offsets(&words, column, columns, field_count(run, "wave_size"));
    }
    return sentence_end(&words);
}

static json_t *tell_values(const json_t *wrong) {
    static const char *const roles[] = {"input", "expected", "got"};
    sentence words = {0};
    for (size_t i = 0; i < sizeof roles / sizeof roles[0]; i++) {
        const json_t *value = json_object_get(wrong, roles[i]);
        if (json_object_get(value, "index")) {
            sentence_add(&words, ", ", "%s index %lld", roles[i], field_count(value, "index"));
        } else if (value) {
            sentence_add(&words, ", ", "%s %s (%s)", roles[i], field_text(value, "bits"),
                         field_text(value, "value"));
        }
    }
    if (json_object_get(wrong, "error_ulp")) {
        sentence_add(&words, "; ", "error %s ULP",
                     phrase_ulp(field_figure(wrong, "error_ulp")).text);
    }
    if (json_object_get(wrong, "bound_ulp")) {
        sentence_add(&words, ", ", "bound %s ULP",
                     phrase_ulp(field_figure(wrong, "bound_ulp")).text);
    }
    return sentence_end(&words);
}

static json_t *finding_start(const json_t *entry, const json_t *kernel, const json_t *run,
                             const json_t *waiver) {
    const json_t *wrong = json_object_get(entry, "failure");
    const json_t *reproducer = json_object_get(wrong, "reproducer");
    const char *cause = field_text(wrong, "cause");
    json_t *finding =
        json_pack("{ss ss ss si ss so ss so}", "cause", cause, "explanation",
                  field_text(wrong, "explanation"), "kind", field_text(wrong, "kind"), "cases", 0,
                  "case", field_text(entry, "id"), "where", tell_where(entry, kernel, run), "what",
                  field_text(wrong, "text"), "values", tell_values(wrong));
    bool made = !waiver || field_put(finding, "waived", json_string(field_text(waiver, "reason")));
    if (made && reproducer) {
        made = field_put(finding, "shrunk_input",
                         json_sprintf("%lld x %lld: %s", field_count(reproducer, "rows"),
                                      field_count(reproducer, "columns"),
                                      field_text(reproducer, "summary"))) &&
               field_put(finding, "reproducer", reproducer_path(field_text(kernel, "name"), cause));
    }
    if (made && *field_text(reproducer, "plugin")) {
        made = field_put(finding, "plugin", json_string(field_text(reproducer, "plugin")));
    }
    return kept_if(made, finding);
}

/* Each shard shrinks its own narrowest case of a cause. A single run shrinks only the first. */
static bool keep_first_reproducer(json_t *shrunk_causes, json_t *wrong) {
    if (json_object_get(shrunk_causes, field_text(wrong, "cause"))) {
        json_object_del(wrong, "reproducer");
    }
    return !json_object_get(wrong, "reproducer") ||
           field_put(shrunk_causes, field_text(wrong, "cause"), json_true());
}

static json_int_t weight(const json_t *finding) {
    return field_is(finding, "cause", "unknown") ? 0 : field_count(finding, "cases");
}

/* Most cases first and "unknown" last; among equals, narrowest first. It takes over `findings`. */
static json_t *in_order(json_t *findings) {
    json_t *ordered = json_array();
    bool made = findings != NULL;
    for (size_t i = 0; made && i < json_array_size(findings); i++) {
        json_t *finding = json_array_get(findings, i);
        size_t place = i;
        while (place > 0 && weight(json_array_get(ordered, place - 1)) < weight(finding)) {
            place--;
        }
        made = json_array_insert(ordered, place, finding) == 0;
    }
    json_decref(findings);
    return kept_if(made, ordered);
}

json_t *findings_gather(const json_t *kernel, const json_t *cases, const json_t *run,
                        const json_t *waivers) {
    json_t *findings = json_array();
    json_t *by_key = json_object();
    json_t *shrunk_causes = json_object();
    bool made = true;
    /* A second round takes the folded cases, so that each finding is told by one of its own. */
    const size_t count = json_array_size(cases);
    for (size_t i = 0; made && i < 2 * count; i++) {
        const json_t *entry = json_array_get(cases, i < count ? i : i - count);
        json_t *wrong = json_object_get(entry, "failure");
        if (!field_is(entry, "verdict", "fail") ||
            (json_object_get(wrong, "counted_as") != NULL) != (i >= count)) {
            continue;
        }
        json_int_t mark = json_object_get(entry, "waiver") ? field_count(entry, "waiver") : -1;
        json_t *key = json_sprintf("%lld %s", mark, cause_counted(wrong));
        json_t *finding = json_object_get(by_key, text_of(key));
        made = key && keep_first_reproducer(shrunk_causes, wrong);
        if (made && !finding) {
            const json_t *waiver = mark < 0 ? NULL : json_array_get(waivers, (size_t)mark);
            finding = finding_start(entry, kernel, run, waiver);
            made = list_add(findings, finding) &&
                   field_put(by_key, text_of(key), json_incref(finding));
        }
        made = made && field_increment(finding, "cases");
        json_decref(key);
    }
    json_decref(by_key);
    json_decref(shrunk_causes);
    return in_order(kept_if(made, findings));
}
