/* A kernel's verdict, scope and figures, from its cases. */
#include "harness/report/document.h"
#include "harness/report/grounds.h"
#include "harness/report/reach.h"
#include "harness/report/sentence.h"
#include "harness/report/waivers.h"

#include <stdlib.h>

typedef struct {
    json_int_t columns;
    const char *id;
    json_t *entry;
} case_key;

static int compare_cases(const void *first, const void *second) {
    const case_key *a = first, *b = second;
    return a->columns != b->columns ? (a->columns < b->columns ? -1 : 1) : strcmp(a->id, b->id);
}

static json_t *cases_in_order(const json_t *records) {
    size_t count = field_size(records, "cases");
    case_key *keys = calloc(count + 1, sizeof *keys);
    if (!keys) {
        return NULL;
    }
    json_t *entry;
    FOR_EACH(entry, records, "cases") {
        keys[entry_index] =
            (case_key){field_count(entry, "columns"), field_text(entry, "id"), entry};
    }
    qsort(keys, count, sizeof *keys, compare_cases);
    json_t *cases = json_array();
    bool made = true;
    for (size_t i = 0; made && i < count; i++) {
        made = list_add(cases, json_incref(keys[i].entry));
    }
    free(keys);
    return kept_if(made, cases);
}

typedef struct {
    json_int_t verdicts[VERDICT_COUNT]; /* of the claimed cases */
    json_int_t not_claimed, waived;
    json_t *limits, *skip_reasons; /* cases counted by why they were not judged */
    json_int_t narrowest, widest;  /* of the judged cases */
    size_t strictest;
    figures figures;
    grounds grounds;
    json_int_t with_values; /* judged cases in which the kernel had something to give */
} tally;

static json_int_t tally_judged(const tally *sum) {
    return sum->verdicts[VERDICT_PASS] + sum->verdicts[VERDICT_FAIL] +
           sum->verdicts[VERDICT_INCONCLUSIVE];
}

static figures case_figures(const json_t *entry) {
    uint64_t elements = (uint64_t)field_count(entry, "elements");
    return (figures){.elements = elements,
                     .correctly_rounded = (uint64_t)field_count(entry, "correctly_rounded"),
                     .max_ulp = field_figure(entry, "max_ulp"),
                     .sum_ulp = field_figure(entry, "mean_ulp") * (double)elements,
                     .elements_apart = (uint64_t)field_count(entry, "elements_apart"),
                     .max_ulp_apart = field_figure(entry, "max_ulp_apart"),
                     .bound_used = field_figure(entry, "bound_used")};
}

/* `op` is NULL if a newer rowcert wrote the report. */
static bool has_values(const json_t *entry, const operation *op) {
    const batch sizes = {.kind.op = op, .rows = 1, .parts = 1};
    return field_count(entry, "rows") > 0 &&
           (field_count(entry, "columns") > 0 || (op != NULL && batch_output_width(&sizes) > 0));
}

/* Cases come narrowest first. */
static bool tally_add(tally *sum, const json_t *entry, const operation *op) {
    size_t verdict = names_find(verdict_names, VERDICT_COUNT, field_text(entry, "verdict"));
    if (verdict >= VERDICT_SKIPPED && json_object_get(entry, "not_claimed")) {
        sum->not_claimed++;
        return field_increment(sum->limits, field_text(entry, "not_claimed"));
    }
    if (verdict >= VERDICT_SKIPPED) {
        sum->verdicts[VERDICT_SKIPPED]++;
        return field_increment(sum->skip_reasons, field_text(entry, "skip_reason"));
    }
    sum->widest = field_count(entry, "columns");
    if (tally_judged(sum) == 0) {
        sum->narrowest = sum->widest;
    }
    sum->verdicts[verdict]++;
    sum->with_values += has_values(entry, op);
    grounds_add(&sum->grounds, entry);
    sum->waived += json_object_get(entry, "waiver") != NULL;
    size_t strictest = names_find(accuracy_names, ACCURACY_COUNT, field_text(entry, "strictest"));
    sum->strictest = strictest > sum->strictest ? strictest : sum->strictest;
    figures measured = case_figures(entry);
    figures_add(&sum->figures, &measured);
    return true;
}

static verdict_id kernel_verdict(const tally *sum, bool has_pass, const json_t *run) {
    if (sum->verdicts[VERDICT_FAIL] > 0) {
        return VERDICT_FAIL;
    }
    if (sum->verdicts[VERDICT_SKIPPED] > 0 || sum->with_values == 0 ||
        field_size(run, "missing_shards") > 0) {
        return VERDICT_SKIPPED;
    }
    return has_pass ? VERDICT_PASS : VERDICT_INCONCLUSIVE;
}

/* A kernel is not to blame if a shard, or a choice of cases, gave it nothing to show. */
static bool is_excused(const tally *sum, verdict_id verdict, const json_t *run) {
    if (verdict == VERDICT_PASS || verdict == VERDICT_FAIL || sum->verdicts[VERDICT_SKIPPED] > 0 ||
        field_size(run, "missing_shards") > 0) {
        return false;
    }
    return field_count(run, "shard_count") > 1 ||
           (verdict == VERDICT_SKIPPED && *field_text(json_object_get(run, "filters"), "case"));
}

static json_t *tell_scope(const tally *sum, const reach *limits, double magnitude) {
    sentence words = {0};
    sentence_add(&words, "", "%s judged", phrase_count(tally_judged(sum), "case").text);
    if (tally_judged(sum) > 0 && sum->narrowest < sum->widest) {
        sentence_add(&words, ", ", "of %lld to %lld columns", sum->narrowest, sum->widest);
    } else if (tally_judged(sum) > 0) {
        sentence_add(&words, ", ", "of %s", phrase_count(sum->widest, "column").text);
    }
    if (tally_judged(sum) > 0 && sum->with_values == 0) {
        sentence_add(&words, ", ", "with no value to judge");
    }
    if (magnitude > 0) {
        sentence_add(&words, ", ", "with finite logits up to %g in size", magnitude);
    }
    if (sum->verdicts[VERDICT_INCONCLUSIVE] > 0) {
        sentence_add(&words, "; ", "%lld inconclusive, since the class's bound says nothing there",
                     sum->verdicts[VERDICT_INCONCLUSIVE]);
    }
    reach_tell(&words, limits);
    if (sum->not_claimed > 0) {
        sentence_add(&words, "; ", "%lld not claimed (", sum->not_claimed);
        sentence_add_counts(&words, sum->limits);
        sentence_add(&words, "", ")");
    }
    if (json_object_size(sum->skip_reasons) == 1) {
        sentence_add(&words, "; ", "%lld skipped (%s)", sum->verdicts[VERDICT_SKIPPED],
                     json_object_iter_key(json_object_iter(sum->skip_reasons)));
    } else if (sum->verdicts[VERDICT_SKIPPED] > 0) {
        sentence_add(&words, "; ", "%lld skipped (the first: %s)", sum->verdicts[VERDICT_SKIPPED],
                     json_object_iter_key(json_object_iter(sum->skip_reasons)));
    }
    return sentence_end(&words);
}

static bool put_verdict(json_t *kernel, const tally *sum, const json_t *cases, const json_t *run) {
    reach limits;
    verdict_id verdict = kernel_verdict(sum, reach_of_cases(&limits, cases), run);
    limits = verdict == VERDICT_PASS ? limits : (reach){0};
    bool measured = sum->figures.elements > 0 || sum->figures.elements_apart > 0;
    bool meets_a_class = measured && sum->strictest < ACCURACY_COUNT &&
                         (verdict == VERDICT_PASS || verdict == VERDICT_FAIL);
    return field_put(kernel, "verdict", json_string(verdict_names[verdict])) &&
           field_put(kernel, "waived",
                     json_boolean(sum->waived > 0 && sum->waived == sum->verdicts[VERDICT_FAIL])) &&
           field_put(kernel, "excused", json_boolean(is_excused(sum, verdict, run))) &&
           reach_put(kernel, &limits) &&
           field_put(kernel, "scope", tell_scope(sum, &limits, kernel_magnitude(kernel))) &&
           field_put(kernel, "counts",
                     json_pack("{sI sI sI sI sI sI}", "pass", sum->verdicts[VERDICT_PASS], "fail",
                               sum->verdicts[VERDICT_FAIL], "inconclusive",
                               sum->verdicts[VERDICT_INCONCLUSIVE], "skipped",
                               sum->verdicts[VERDICT_SKIPPED], "not_claimed", sum->not_claimed,
                               "waived", sum->waived)) &&
           field_put(kernel, "strictest",
                     meets_a_class ? json_string(accuracy_names[sum->strictest]) : json_null());
}

static bool put_figures(json_t *kernel, const figures *total, const json_t *stored_profile) {
    profile measured;
    if (!profile_from_json(&measured, stored_profile)) {
        return false;
    }
    unsigned met[CONVENTION_COUNT];
    for (size_t id = 0; id < CONVENTION_COUNT; id++) {
        met[id] = measured.shown[id] & ~measured.contradicted[id];
    }
    bool any = total->elements > 0;
    return field_put(kernel, "conventions_met", conventions_to_json(met)) &&
           field_put(kernel, "elements", count_to_json(total->elements)) &&
           field_put(kernel, "correctly_rounded", count_to_json(total->correctly_rounded)) &&
           field_put(kernel, "max_ulp", figure_to_json(total->max_ulp)) &&
           field_put(kernel, "mean_ulp",
                     figure_to_json(any ? total->sum_ulp / (double)total->elements : 0)) &&
           field_put(kernel, "p99_ulp",
                     figure_to_json(any ? histogram_p99(measured.histogram, total->max_ulp) : 0)) &&
           field_put(kernel, "elements_apart", count_to_json(total->elements_apart)) &&
           field_put(kernel, "max_ulp_apart", figure_to_json(total->max_ulp_apart)) &&
           field_put(kernel, "bound_used", figure_to_json(total->bound_used));
}

/* A kernel that fails meets a convention only if declarations make all its cases pass. */
static bool correct_conventions(json_t *kernel) {
    json_t *met = json_object_get(kernel, "conventions_met"), *advised = json_object(), *finding;
    bool all_pass = advised != NULL;
    FOR_EACH(finding, kernel, "findings") {
        all_pass = all_pass && advice_merge(advised, json_object_get(finding, "passes_with"));
    }
    bool made = all_pass || json_object_clear(met) == 0;
    for (size_t id = 0; all_pass && id < CONVENTION_COUNT; id++) {
        json_t *value = json_object_get(advised, conventions[id].name);
        made = made && (!value || field_put(met, conventions[id].name, json_pack("[O]", value)));
    }
    json_decref(advised);
    return made;
}

static bool copy_field(json_t *to, const json_t *from, const char *key) {
    return field_put(to, key, json_incref(json_object_get(from, key)));
}

json_t *kernel_summarize(const json_t *records, const json_t *run, const json_t *waivers) {
    json_t *cases = cases_in_order(records);
    tally sum = {.limits = json_object(), .skip_reasons = json_object()};
    bool made = cases != NULL && causes_fold(cases);
    for (size_t i = 0; made && i < json_array_size(cases); i++) {
        json_t *entry = json_array_get(cases, i);
        made = waivers_mark(entry, waivers, records, run) &&
               tally_add(&sum, entry, operation_find(field_text(records, "op")));
    }
    json_t *kernel = json_object();
    made = made && copy_field(kernel, records, "name") && copy_field(kernel, records, "op") &&
           copy_field(kernel, records, "dtype") && copy_field(kernel, records, "accuracy") &&
           copy_field(kernel, run, "backend") && copy_field(kernel, records, "declares") &&
           put_verdict(kernel, &sum, cases, run) &&
           put_figures(kernel, &sum.figures, json_object_get(records, "profile")) &&
           grounds_put(kernel, &sum.grounds) &&
           field_put(kernel, "findings", findings_gather(records, cases, run, waivers)) &&
           correct_conventions(kernel) && copy_field(kernel, records, "contract") &&
           copy_field(kernel, records, "profile") && field_put(kernel, "cases", json_incref(cases));
    json_decref(cases);
    json_decref(sum.limits);
    json_decref(sum.skip_reasons);
    return kept_if(made, kernel);
}
