/* Findings: the failures of one kernel that share a cause, told through their narrowest case. */
#include "harness/report/document.h"
#include "harness/report/sentence.h"
#include "vectors/digest.h"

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
    DIGEST(sha256, SHA256, &context, hash);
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

/* The case that tells a finding has a study, and is of that very cause if one is. Without a cause,
 * it is one on which a probe has found something: best where noise fails, and best a formula. */
static const json_t *choose_teller(const json_t *own, const char *cause) {
    const json_t *teller = NULL;
    int best = -1;
    for (size_t i = 0; i < json_array_size(own); i++) {
        const json_t *wrong = json_object_get(json_array_get(own, i), "failure");
        const json_t *study = json_object_get(wrong, "study");
        const size_t facts = json_array_size(json_object_get(study, "computes"));
        const bool says_more = strcmp(cause, "unknown") == 0 && facts > 1;
        const int rank = says_more ? 8 + 4 * field_flag(study, "is_common") +
                                         2 * field_flag(study, "has_formula") +
                                         field_is(wrong, "cause", cause)
                                   : 4 * field_is(study, "cause", cause) + 2 * (study != NULL) +
                                         field_is(wrong, "cause", cause);
        teller = rank > best ? json_array_get(own, i) : teller;
        best = rank > best ? rank : best;
    }
    return teller;
}

/* The cause that most of the cases name for themselves, if that is a quarter of them. */
static bool put_guess(json_t *finding, const json_t *own) {
    json_t *counts = json_object();
    const json_t *best = NULL;
    bool made = true;
    for (size_t i = json_array_size(own); made && i-- > 0;) {
        const json_t *wrong = json_object_get(json_array_get(own, i), "failure");
        const char *cause = field_text(wrong, "cause");
        made = field_increment(counts, cause);
        const bool leads =
            field_count(counts, cause) >= field_count(counts, field_text(best, "cause"));
        best = leads && strcmp(cause, "unknown") != 0 ? wrong : best;
    }
    if (made &&
        4 * (size_t)field_count(counts, field_text(best, "cause")) >= json_array_size(own)) {
        made = field_put(finding, "guess",
                         json_pack("{ss ss}", "cause", field_text(best, "cause"), "explanation",
                                   field_text(best, "explanation")));
    }
    json_decref(counts);
    return made;
}

static bool put_cause(json_t *finding, const json_t *own, const json_t *wrong,
                      const json_t *kernel) {
    const char *cause = field_text(finding, "cause");
    const json_t *study = json_object_get(wrong, "study");
    const bool is_studied =
        field_is(study, "cause", cause) && json_object_get(study, "explanation");
    json_t *advice = advice_gather(own, cause, kernel), *value;
    sentence words = {0};
    sentence_add(&words, "", "%s",
                 is_studied                        ? field_text(study, "explanation")
                 : field_is(wrong, "cause", cause) ? field_text(wrong, "explanation")
                                                   : "No known cause explains all of this.");
    const char *option, *joint = " These cases pass with ";
    json_object_foreach(advice, option, value) {
        sentence_add(&words, joint, strcmp(text_of(value), "yes") == 0 ? "--%s" : "--%s %s", option,
                     text_of(value));
        joint = " ";
    }
    sentence_add(&words, "", "%s", advice ? "." : "");
    const bool made = field_put(finding, "explanation", sentence_end(&words));
    return (!advice || field_put(finding, "passes_with", advice)) && made &&
           (!is_studied ||
            (field_put(finding, "grounds", json_string(field_text(study, "grounds"))) &&
             field_put(finding, "fix", json_string(field_text(study, "fix"))))) &&
           (strcmp(cause, "unknown") != 0 || put_guess(finding, own));
}

/* A probe's measurement says more than the row that led to it, and so comes first. */
static bool put_description(json_t *finding, const json_t *wrong, json_t *holds) {
    const json_t *facts = json_object_get(json_object_get(wrong, "study"), "computes");
    const bool is_of_a_query = json_object_get(wrong, "query") != NULL;
    sentence words = {0};
    for (size_t i = 0, count = json_array_size(facts); i < count; i++) {
        sentence_add(&words, " ", "%s",
                     text_of(json_array_get(facts, is_of_a_query ? i : count - 1 - i)));
    }
    if (json_array_size(facts) == 0) {
        const char *text = field_text(wrong, "text"), *stop = strrchr(text, '.');
        sentence_add(&words, "", "In its narrowest case, %s%s", text, stop && !stop[1] ? "" : ".");
    }
    const bool made = field_put(finding, "computes", sentence_end(&words));
    return field_put(finding, "holds", holds) && made &&
           field_put(finding, "description",
                     json_sprintf("%s%s%s", field_text(finding, "computes"),
                                  *text_of(holds) ? " " : "", text_of(holds)));
}

static bool put_input(json_t *finding, const json_t *wrong, const json_t *kernel) {
    const json_t *reproducer = json_object_get(wrong, "reproducer");
    const char *values = field_text(json_object_get(wrong, "study"), "shrunk_values");
    return !reproducer ||
           (field_put(finding, "shrunk_input",
                      json_sprintf("%lld x %lld: %s", field_count(reproducer, "rows"),
                                   field_count(reproducer, "columns"),
                                   field_text(reproducer, "summary"))) &&
            (!*values || field_put(finding, "shrunk_values", json_string(values))) &&
            field_put(finding, "reproducer",
                      reproducer_path(field_text(kernel, "name"), field_text(finding, "cause"))) &&
            (!*field_text(reproducer, "plugin") ||
             field_put(finding, "plugin", json_string(field_text(reproducer, "plugin")))));
}

static json_t *finding_of(const json_t *own, const json_t *all, const json_t *kernel,
                          const json_t *run, const json_t *waivers) {
    const char *cause = cause_counted(json_object_get(json_array_get(own, 0), "failure"));
    const json_t *entry = choose_teller(own, cause), *wrong = json_object_get(entry, "failure");
    const json_t *waiver = json_object_get(entry, "waiver")
                               ? json_array_get(waivers, (size_t)field_count(entry, "waiver"))
                               : NULL;
    json_t *finding =
        json_pack("{ss ss ss so ss so ss so}", "description", "", "cause", cause, "kind",
                  field_text(wrong, "kind"), "cases", count_to_json(json_array_size(own)), "case",
                  field_text(entry, "id"), "where", tell_where(entry, kernel, run), "what",
                  field_text(wrong, "text"), "values", tell_values(wrong));
    return kept_if(
        put_description(finding, wrong,
                        extent_tell(own, all, kernel, json_object_get(wrong, "study"))) &&
            put_cause(finding, own, wrong, kernel) && put_input(finding, wrong, kernel) &&
            (!waiver || field_put(finding, "waived", json_string(field_text(waiver, "reason")))),
        finding);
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
    json_t *findings = json_array(), *groups = json_object(), *own;
    bool made = true;
    for (size_t i = 0; made && i < json_array_size(cases); i++) {
        json_t *entry = json_array_get(cases, i);
        if (field_is(entry, "verdict", "fail")) {
            json_t *key = json_sprintf(
                "%lld %s", json_object_get(entry, "waiver") ? field_count(entry, "waiver") : -1,
                cause_counted(json_object_get(entry, "failure")));
            made =
                key && list_add(field_member(groups, text_of(key), json_array), json_incref(entry));
            json_decref(key);
        }
    }
    const char *key;
    json_object_foreach(groups, key, own) {
        made = made && list_add(findings, finding_of(own, cases, kernel, run, waivers));
    }
    json_decref(groups);
    return in_order(kept_if(made, findings));
}
