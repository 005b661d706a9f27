/* The verdict of a whole run, from those of its kernels. */
#include "harness/report/document.h"
#include "harness/report/grounds.h"
#include "harness/report/reach.h"
#include "harness/report/sentence.h"
#include "harness/report/waivers.h"

typedef struct {
    json_int_t kernels, verdicts[VERDICT_COUNT];
    json_int_t waived;               /* kernels whose failures all are */
    json_int_t held[VERDICT_COUNT];  /* kernels that are not excused */
    json_int_t limited;              /* kernels that pass up to some limit */
    json_int_t not_claimed, skipped; /* cases */
    double magnitude;                /* the least that a kernel declares, or 0 */
    json_int_t stale_waivers;
    grounds grounds;
} census;

static census census_take(const json_t *kernels, const json_t *reviewed_waivers) {
    census count = {.kernels = (json_int_t)json_array_size(kernels)};
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        const json_t *kernel = json_array_get(kernels, i);
        /* A name that is none of the others counts as the last, skipped. */
        size_t verdict = names_find(verdict_names, VERDICT_SKIPPED, field_text(kernel, "verdict"));
        count.verdicts[verdict]++;
        count.held[verdict] += !field_flag(kernel, "excused");
        count.waived += field_flag(kernel, "waived");
        reach limits = reach_of_kernel(kernel);
        grounds_add(&count.grounds, kernel);
        const double magnitude = kernel_magnitude(kernel);
        count.magnitude = magnitude > 0 && (count.magnitude == 0 || magnitude < count.magnitude)
                              ? magnitude
                              : count.magnitude;
        count.limited += reach_is_limited(&limits);
        count.not_claimed += field_count(json_object_get(kernel, "counts"), "not_claimed");
        count.skipped += field_count(json_object_get(kernel, "counts"), "skipped");
    }
    for (size_t i = 0; i < json_array_size(reviewed_waivers); i++) {
        count.stale_waivers += field_is(json_array_get(reviewed_waivers, i), "status", "stale");
    }
    return count;
}

static bool is_complete(const census *count, const json_t *run) {
    return count->skipped == 0 && !field_flag(run, "interrupted") &&
           field_size(run, "missing_shards") == 0;
}

/* What the verdict would be if no failure counted. */
static verdict_id verdict_of_the_rest(const census *count, const json_t *run) {
    if (!is_complete(count, run) || count->held[VERDICT_SKIPPED] > 0) {
        return VERDICT_SKIPPED;
    }
    if (count->held[VERDICT_INCONCLUSIVE] > 0) {
        return VERDICT_INCONCLUSIVE;
    }
    if (count->verdicts[VERDICT_PASS] + count->verdicts[VERDICT_FAIL] == 0) {
        return count->verdicts[VERDICT_INCONCLUSIVE] > 0 ? VERDICT_INCONCLUSIVE : VERDICT_SKIPPED;
    }
    return VERDICT_PASS;
}

/* A waiver changes the exit status, and never the verdict. */
static int exit_status(const census *count, const json_t *run) {
    if (field_size(run, "missing_shards") > 0) {
        return STATUS_NO_VERDICT;
    }
    if (count->verdicts[VERDICT_FAIL] > count->waived) {
        return STATUS_DOES_NOT_CONFORM;
    }
    return verdict_of_the_rest(count, run) == VERDICT_PASS ? STATUS_CONFORMS : STATUS_NO_VERDICT;
}

static void tell_kernels(sentence *words, const census *count) {
    json_int_t failing = count->verdicts[VERDICT_FAIL];
    json_int_t excused = count->kernels;
    for (size_t verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        excused -= count->held[verdict];
    }
    sentence_add(words, " ", "%lld of %s passed", count->verdicts[VERDICT_PASS],
                 phrase_count(count->kernels, "kernel").text);
    if (count->limited > 0) {
        sentence_add(words, " ", "(%lld only up to a stated limit)", count->limited);
    }
    if (failing > 0) {
        sentence_add(words, ", ", "%lld failed", failing);
    }
    if (count->waived > 0) {
        sentence_add(words, " ", "(%lld waived)", count->waived);
    }
    if (count->held[VERDICT_INCONCLUSIVE] > 0) {
        sentence_add(words, ", ", "%lld inconclusive", count->held[VERDICT_INCONCLUSIVE]);
    }
    if (count->held[VERDICT_SKIPPED] > 0) {
        sentence_add(words, ", ", "%lld skipped", count->held[VERDICT_SKIPPED]);
    }
    if (excused > 0) {
        sentence_add(words, ", ", "%lld had no case here that could be judged", excused);
    }
    sentence_add(words, "", ".");
}

static void tell_shards(sentence *words, const json_t *run) {
    enum { MOST_NAMED = 16 };
    size_t missing = field_size(run, "missing_shards");
    const json_t *shards = json_object_get(run, missing > 0 ? "missing_shards" : "shards");
    sentence_add(words, " ", "%s",
                 missing > 1   ? "Incomplete: missing shards"
                 : missing > 0 ? "Incomplete: missing shard"
                               : "This is only shard");
    for (size_t i = 0; i < json_array_size(shards) && i < MOST_NAMED; i++) {
        sentence_add(words, i > 0 ? ", " : " ", "%lld",
                     json_integer_value(json_array_get(shards, i)));
    }
    sentence_add(words, "", "%s of %lld.", missing > MOST_NAMED ? " and more" : "",
                 field_count(run, "shard_count"));
}

static json_t *tell_statement(const census *count, const json_t *run) {
    sentence words = {0};
    if (count->kernels == 0) {
        sentence_add(&words, " ", "No kernel matched.");
    } else {
        tell_kernels(&words, count);
    }
    if (field_flag(run, "interrupted")) {
        sentence_add(&words, " ", "Incomplete: the run was interrupted.");
    }
    if (count->skipped > 0) {
        sentence_add(&words, " ", "There is no result for %s.",
                     phrase_count(count->skipped, "claimed case").text);
    }
    if (field_count(run, "shard_count") > 1) {
        tell_shards(&words, run);
    }
    if (count->not_claimed > 0) {
        sentence_add(&words, " ", "The verdict is for the shapes that are claimed: %s left out.",
                     phrase_count(count->not_claimed, "case").text);
    }
    if (count->magnitude > 0) {
        sentence_add(&words, " ", "%s for finite logits up to %g in size.",
                     count->kernels > 1 ? "For some kernels it is only" : "It is only",
                     count->magnitude);
    }
    if (*field_text(json_object_get(run, "filters"), "case")) {
        sentence_add(&words, " ", "Only the cases that match the filter were run.");
    }
    if (field_size(run, "filtered_kernels") > 0) {
        sentence_add(&words, " ", "Filters left out %s.",
                     phrase_count((json_int_t)field_size(run, "filtered_kernels"), "kernel").text);
    }
    json_t *flag;
    FOR_EACH(flag, run, "weakened_by") {
        sentence_add(&words, " ", "Under --%s, %s.", text_of(flag),
                     strcmp(text_of(flag), "no-guards") == 0
                         ? "reads and writes beyond a tensor went unchecked"
                         : "the input was taken on trust");
    }
    grounds_tell(&words, &count->grounds);
    if (count->stale_waivers > 0) {
        sentence_add(&words, " ", "%s no longer %s.",
                     phrase_count(count->stale_waivers, "waiver").text,
                     count->stale_waivers == 1 ? "applies" : "apply");
    }
    return sentence_end(&words);
}

static json_t *counts_to_json(const census *count) {
    return json_pack("{sI sI sI sI sI}", "pass", count->verdicts[VERDICT_PASS], "fail",
                     count->verdicts[VERDICT_FAIL], "inconclusive",
                     count->verdicts[VERDICT_INCONCLUSIVE], "skipped",
                     count->verdicts[VERDICT_SKIPPED], "waived", count->waived);
}

json_t *document_assemble(const json_t *records, const json_t *waivers) {
    json_t *run = json_object_get(records, "run");
    json_t *kernels = json_array();
    json_t *kernel;
    FOR_EACH(kernel, records, "kernels") {
        if (!list_add(kernels, kernel_summarize(kernel, run, waivers))) {
            return kept_if(false, kernels);
        }
    }
    json_t *reviewed = waivers_review(waivers, kernels, run);
    census count = census_take(kernels, reviewed);
    verdict_id verdict =
        count.verdicts[VERDICT_FAIL] > 0 ? VERDICT_FAIL : verdict_of_the_rest(&count, run);
    return json_pack("{si ss sb si so so sO sO so so}", "format_version", REPORT_FORMAT_VERSION,
                     "verdict", verdict_names[verdict], "complete", is_complete(&count, run),
                     "exit_status", exit_status(&count, run), "statement",
                     tell_statement(&count, run), "counts", counts_to_json(&count), "run", run,
                     "times", json_object_get(records, "times"), "waivers", reviewed, "kernels",
                     kernels);
}

int report_status(const json_t *report) {
    const json_t *status = json_object_get(report, "exit_status");
    return json_is_integer(status) ? (int)json_integer_value(status) : STATUS_NO_VERDICT;
}
