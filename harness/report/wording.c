#include "harness/report/wording.h"

#include "harness/base/fields.h"
#include "harness/report/reach.h"

#include <math.h>

const char *wording_headline(const json_t *report) {
    if (field_is(report, "verdict", "pass")) {
        return "Conforms";
    }
    if (!field_is(report, "verdict", "fail")) {
        return "No verdict";
    }
    return field_count(report, "exit_status") == 0 ? "Does not conform, but every failure is waived"
                                                   : "Does not conform";
}

const char *wording_tone(const json_t *report_or_kernel) {
    if (!field_is(report_or_kernel, "verdict", "fail")) {
        return field_is(report_or_kernel, "verdict", "pass") ? "pass" : "open";
    }
    const json_t *status = json_object_get(report_or_kernel, "exit_status");
    bool waived = status ? json_integer_value(status) == 0 : field_flag(report_or_kernel, "waived");
    return waived ? "waived" : "fail";
}

const char *const cell_titles[CELL_COUNT] = {"verdict", "judged",  "worst", "mean",
                                             "p99",     "rounded", "bound", "meets"};

const char cell_legend[] =
    "judged: how many cases; worst, mean, p99: error in ULP; rounded: results "
    "correctly rounded; bound: how much of it was used; meets: the "
    "strictest class met; pass to N: up to N columns";

static phrase verdict_cell(const json_t *kernel) {
    if (field_is(kernel, "verdict", "pass")) {
        reach limits = reach_of_kernel(kernel);
        return reach_cell(&limits);
    }
    if (field_is(kernel, "verdict", "fail")) {
        return field_flag(kernel, "waived")
                   ? phrase_format("FAIL, waived")
                   : phrase_format(
                         "FAIL in %s",
                         phrase_count(field_count(json_object_get(kernel, "counts"), "fail"),
                                      "case")
                             .text);
    }
    return phrase_format("%s", field_text(kernel, "verdict"));
}

/* Rounded down, so that 100% means all. */
static phrase rounded_cell(json_int_t rounded, json_int_t elements) {
    if (rounded == elements) {
        return phrase_format("100%%");
    }
    return phrase_format("%.2f%%",
                         fmin(floor(1e4 * (double)rounded / (double)elements), 9999) / 100);
}

/* Rounded up, so that 100% is within the bound. */
static phrase bound_cell(double used) {
    return used > 9.99 ? phrase_format(">999%%")
                       : phrase_format("%.0f%%", fabs(ceil(100 * used - 1e-9)));
}

json_int_t wording_judged(const json_t *kernel) {
    const json_t *counts = json_object_get(kernel, "counts");
    return field_count(counts, "pass") + field_count(counts, "fail") +
           field_count(counts, "inconclusive");
}

void wording_cells(phrase cells[CELL_COUNT], const json_t *kernel) {
    for (size_t i = 0; i < CELL_COUNT; i++) {
        cells[i] = phrase_format("-");
    }
    cells[CELL_VERDICT] = verdict_cell(kernel);
    cells[CELL_CASES] = phrase_format("%lld", wording_judged(kernel));
    json_int_t elements = field_count(kernel, "elements");
    if (elements > 0) {
        cells[CELL_WORST] = phrase_ulp(field_figure(kernel, "max_ulp"));
        cells[CELL_MEAN] = phrase_ulp(field_figure(kernel, "mean_ulp"));
        cells[CELL_P99] = phrase_ulp(field_figure(kernel, "p99_ulp"));
        cells[CELL_ROUNDED] = rounded_cell(field_count(kernel, "correctly_rounded"), elements);
    }
    if (elements > 0 || field_count(kernel, "elements_apart") > 0) {
        cells[CELL_BOUND] = bound_cell(field_figure(kernel, "bound_used"));
    }
    if (*field_text(kernel, "strictest")) {
        cells[CELL_MEETS] = phrase_format("%s", field_text(kernel, "strictest"));
    }
}

json_t *wording_subject(const json_t *report) {
    const json_t *run = json_object_get(report, "run");
    sentence words = {0};
    sentence_add(&words, "", "back end %s", field_text(run, "backend"));
    if (*field_text(run, "device")) {
        sentence_add(&words, " ", "on %s", field_text(run, "device"));
    }
    if (*field_text(run, "suite")) {
        sentence_add(&words, "; ", "suite %s, seed %s", field_text(run, "suite"),
                     field_text(run, "seed"));
    }
    return sentence_end(&words);
}

json_t *wording_conventions(const json_t *kernel) {
    sentence words = {0};
    const char *name;
    json_t *values;
    json_object_foreach(json_object_get(kernel, "conventions_met"), name, values) {
        sentence_add(&words, ", ", "%s", name);
        for (size_t i = 0; i < json_array_size(values); i++) {
            sentence_add(&words, i > 0 ? " or " : " ", "%s", text_of(json_array_get(values, i)));
        }
    }
    return sentence_end(&words);
}

json_t *wording_waiver(const json_t *waiver) {
    static const char *const keys[] = {"kernel", "cause", "case", "backend"};
    sentence words = {0};
    if (field_is(waiver, "status", "applied")) {
        sentence_add(&words, "", "covers %s",
                     phrase_count(field_count(waiver, "cases"), "case").text);
    } else {
        sentence_add(&words, "",
                     field_is(waiver, "status", "stale") ? "STALE, no longer applies"
                                                         : "not tested by this run");
    }
    for (size_t i = 0; i < sizeof keys / sizeof keys[0]; i++) {
        if (json_object_get(waiver, keys[i])) {
            sentence_add(&words, i > 0 ? ", " : ": ", "%s %s", keys[i],
                         field_text(waiver, keys[i]));
        }
    }
    sentence_add(&words, " ", "(%s)", field_text(waiver, "reason"));
    return sentence_end(&words);
}

/* Quoted as a shell needs it. */
static void add_path(sentence *words, const char *path) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./";
    const char *quote = path[strspn(path, plain)] ? "'" : "";
    sentence_add(words, " ", "%s%s", *path == '-' ? "./" : "", quote);
    while (*path) {
        size_t part = strcspn(path, "'");
        sentence_add(words, "", "%.*s%s", (int)part, path, path[part] ? "'\\''" : "");
        path += part + (path[part] != '\0');
    }
    sentence_add(words, "", "%s", quote);
}

/* A reproducer may come from a stranger, so replay loads only a plugin that its line names. */
static json_t *replay_line(const json_t *finding, const char *folder) {
    size_t length = strlen(folder);
    sentence words = {0};
    sentence_add(&words, "", "rowcert replay");
    add_path(&words, folder);
    sentence_add(&words, "", "%s%s", length > 0 && folder[length - 1] != '/' ? "/" : "",
                 field_text(finding, "reproducer"));
    if (*field_text(finding, "plugin")) {
        sentence_add(&words, " ", "--plugin");
        add_path(&words, field_text(finding, "plugin"));
    }
    return sentence_end(&words);
}

static bool put_line(json_t *lines, const char *label, const char *text) {
    return *text == '\0' || field_put(lines, label, json_string(text));
}

json_t *wording_finding(const json_t *finding, const char *folder) {
    json_t *lines = json_object();
    const json_t *guess = json_object_get(finding, "guess");
    const bool is_shrunk = *field_text(finding, "shrunk_input") != '\0';
    const char *where = field_text(finding, "where"),
               *explanation = field_text(finding, "explanation");
    const char *after_case = strncmp(where, "case ", 5) == 0 ? where + 5 : where;
    const bool is_told = strstr(field_text(finding, "computes"), explanation) != NULL;
    bool made =
        put_line(lines, "wrong", field_text(finding, "computes")) &&
        put_line(lines, "input", field_text(finding, is_shrunk ? "shrunk_input" : "where")) &&
        put_line(lines, "values",
                 field_text(finding,
                            *field_text(finding, "shrunk_values") ? "shrunk_values" : "values")) &&
        put_line(lines, "where", field_text(finding, "holds")) &&
        put_line(lines, "case", is_shrunk ? after_case : "") &&
        put_line(lines, "cause", is_told ? field_text(finding, "cause") : explanation) &&
        (!guess || field_put(lines, "guess",
                             json_sprintf("%s, unconfirmed: %s", field_text(guess, "cause"),
                                          field_text(guess, "explanation")))) &&
        put_line(lines, "fix", field_text(finding, "fix")) &&
        put_line(lines, "waived", field_text(finding, "waived"));
    if (made && folder && *field_text(finding, "reproducer")) {
        made = field_put(lines, "replay", replay_line(finding, folder));
    }
    return kept_if(made, lines);
}

static bool put_filters(json_t *lines, const json_t *run) {
    sentence words = {0};
    const char *name;
    json_t *filter;
    json_object_foreach(json_object_get(run, "filters"), name, filter) {
        if (json_is_string(filter)) {
            sentence_add(&words, " ", "--%s %s", name, text_of(filter));
        }
    }
    if (!words.text) {
        sentence_add(&words, "", "none");
    }
    return field_put(lines, "filters", sentence_end(&words));
}

json_t *wording_evidence(const json_t *report) {
    static const struct {
        const char *label, *key;
    } facts[] = {{"rowcert", "rowcert_version"},
                 {"suite", "suite"},
                 {"seed", "seed"},
                 {"vectors SHA-256", "vectors_sha256"},
                 {"back end", "backend"},
                 {"device", "device"},
                 {"driver", "driver"},
                 {"compiler", "compiler"},
                 {"plugin", "plugin_path"},
                 {"plugin SHA-256", "plugin_sha256"}};
    const json_t *run = json_object_get(report, "run");
    const json_t *times = json_object_get(report, "times");
    json_t *lines = json_object();
    bool made = true;
    for (size_t i = 0; made && i < sizeof facts / sizeof facts[0]; i++) {
        made = put_line(lines, facts[i].label, field_text(run, facts[i].key));
    }
    made = made && put_filters(lines, run) &&
           put_line(lines, "started", field_text(times, "started")) &&
           put_line(lines, "took", phrase_format("%.1f s", field_figure(times, "seconds")).text);
    return kept_if(made, lines);
}
