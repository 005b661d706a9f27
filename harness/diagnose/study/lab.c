#include "harness/diagnose/study/lab.h"

#include "harness/base/fields.h"
#include "harness/base/text.h"
#include "harness/diagnose/investigate.h"
#include "harness/judge/judge.h"
#include "vectors/stage.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

/* In values: what any launch costs, and one that ends its process. */
static const double LAUNCH_COST = 2e4, CRASH_COST = 5e5;
enum { MOST_COPIES = 1 << 13 };

void lab_put(lab *on, const char *key, json_t *value) {
    on->is_short_of_memory |= !field_put(on->record, key, value);
}

void lab_note(lab *on, const char *list, const char *format, ...) {
    va_list values;
    va_start(values, format);
    on->is_short_of_memory |=
        !list_add(field_member(on->record, list, json_array), json_vsprintf(format, values));
    va_end(values);
}

void lab_measure(lab *on, cause_id cause, const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(on->measurement, sizeof on->measurement, format, values);
    va_end(values);
    on->measured = cause;
    lab_note(on, "computes", "%s", on->measurement);
}

void lab_note_cap(lab *on, double x) {
    if (stage_takes(&on->row.kind, TERM_SOFTCAP)) {
        const stage_row stage = stage_of(&on->row);
        lab_note(on, "holds", "Scaled, that is %.3g times the softcap.",
                 x * stage.scale / stage.softcap);
    }
}

problem lab_resized(lab *on, const problem *from, axis_id axis, size_t size) {
    const batch *old = &from->data;
    const size_t extent = old->size[axis];
    problem next = *from;
    next.data = batch_sizes(old);
    next.data.size[axis] = size;
    const bool is_wanted = extent > 0 && on->budget > 0;
    if (!is_wanted || !batch_allocate_inputs(&next.data)) {
        on->is_short_of_memory |= is_wanted;
        batch_free(&next.data);
        next.data.rows = 0;
        return next;
    }
    batch_copy(&next.data, 0, old, 0, axis, size < extent ? size : extent);
    for (size_t done = extent; done < size; done *= 2) {
        batch_copy(&next.data, done, &next.data, 0, axis, size - done < done ? size - done : done);
    }
    if (axis == AXIS_COLUMNS && size < extent) {
        stage_cut(&next.data, size, extent - size);
    }
    for (size_t i = 0;
         axis == AXIS_COLUMNS && stage_takes(&old->kind, TERM_LENGTHS) && i < old->rows; i++) {
        if (array_value(stage_array(old, TERM_LENGTHS), i) == (double)extent) {
            array_set(stage_array(&next.data, TERM_LENGTHS), i, (double)size);
        }
    }
    return next;
}

bool lab_serves(const lab *on, size_t width) {
    problem other = *on->base;
    other.data.size[operation_axis(on->row.kind.op)] = width;
    return problem_excluded(&other) == NULL && other.data.k <= width;
}

double lab_cost(const batch *data, uint64_t rows) {
    const double queries = operation_has(data->kind.op, OP_QUERIES) ? (double)data->queries : 1;
    return LAUNCH_COST + (double)rows * ((double)batch_input_width(data) * queries + 64);
}

static bool afford(lab *on, const batch *data, uint64_t rows) {
    const bool can = on->budget > 0 && !on->setup.is_void;
    on->budget -= lab_cost(data, rows);
    return can;
}

int lab_count_failures(lab *on, int launches) {
    int failures = 0;
    for (int i = 0; i < launches; i++) {
        trial_result tried;
        reason unasked;
        const bool fails =
            trial_run(&tried, on->setup.subject, on->base, NULL, &unasked) == TRIAL_JUDGED &&
            tried.found.failed_rows > 0;
        failures += fails;
        if (fails && on->failed.found.failed_rows == 0) {
            on->failed = tried;
        } else {
            trial_result_free(&tried);
        }
    }
    return failures;
}

observation lab_observe_beside(lab *on, const batch *row, const batch *neighbour) {
    observation seen = {0};
    lab_derive(row);
    const size_t rows = (size_t)problem_rows(on->base);
    batch copies = {0};
    if (batch_refusal(row) == NULL && rows <= MOST_COPIES && afford(on, row, rows) &&
        batch_repeat(&copies, neighbour, rows)) {
        batch_copy(&copies, on->failed.evidence_row % rows, row, 0, AXIS_ROWS, 1);
        seen =
            experiment_run(&on->setup, &copies, on->failed.evidence_row % rows, on->failed.style);
        on->budget -= seen.has_outputs ? 0 : CRASH_COST;
    }
    batch_free(&copies);
    return seen;
}

static outcome run_trial(lab *on, const problem *next, diagnosis *found) {
    trial_result tried;
    reason unasked;
    const device_kernel *subject = on->setup.subject;
    const trial_status status = found != NULL
                                    ? investigate_trial(&tried, found, subject, next, &unasked)
                                    : trial_run(&tried, subject, next, NULL, &unasked);
    const verdict_id verdict = judgement_verdict(&tried.found);
    const failure_id kind = tried.found.first_failure.kind;
    trial_result_free(&tried);
    on->budget -= kind == FAILURE_CRASH || kind == FAILURE_DEVICE_ERROR ? CRASH_COST : 0;
    on->setup.is_void |= kind == FAILURE_TIMEOUT;
    if (status != TRIAL_JUDGED || verdict == VERDICT_SKIPPED) {
        return UNTRIED;
    }
    return verdict == VERDICT_FAIL ? FAILS : PASSES;
}

outcome lab_try(lab *on, problem next, diagnosis *found) {
    reason unasked;
    outcome result = UNTRIED;
    if (next.data.rows > 0) {
        lab_derive(&next.data);
    }
    const bool is_valid =
        next.data.rows > 0 && problem_excluded(&next) == NULL && problem_validate(&next, &unasked);
    /* One launch and the quick judge serve for a lone row with wrong values. */
    const bool is_plain = found == NULL && problem_rows(&next) == 1 && next.chain_steps == 0 &&
                          next.placement == on->base->placement &&
                          !(next.placement & PLACED_REUSED) &&
                          on->failed.found.first_failure.has_values;
    if (is_valid && afford(on, &next.data, problem_rows(&next))) {
        if (is_plain) {
            result = observation_passes(experiment_run(&on->setup, &next.data, 0, on->failed.style))
                         ? PASSES
                         : FAILS;
        } else {
            result = run_trial(on, &next, found);
        }
    }
    batch_free(&next.data);
    return on->setup.is_void ? UNTRIED : result;
}

bool lab_bisect(lab *on, int64_t *passing, int64_t *failing,
                outcome (*try_at)(lab *on, int64_t at, void *context), void *context) {
    while (imaxabs(*failing - *passing) > 1) {
        const int64_t middle = *passing + (*failing - *passing) / 2;
        const outcome result = try_at(on, middle, context);
        if (result == UNTRIED) {
            return false;
        }
        *(result == PASSES ? passing : failing) = middle;
    }
    return true;
}

size_t lab_last_wrong_query(const lab *on, const batch *row) {
    contract claim = *on->setup.claim;
    for (size_t i = batch_queries(row); i-- > 0;) {
        const batch query = row->kind.op->query(row, i);
        claim.kind = query.kind;
        if (!judge_passes(&claim, &query, NULL)) {
            return i;
        }
    }
    return SIZE_MAX;
}

span *lab_allowed(lab *on, const contract *claim, const batch *row, tensor_id output) {
    const size_t count = batch_width(row, output);
    double *ends = calloc(2 * count + 1, sizeof *ends);
    span *allowed = calloc(count + 1, sizeof *allowed);
    bool is_conclusive;
    reason unasked;
    on->is_short_of_memory |= ends == NULL || allowed == NULL;
    if (ends != NULL && allowed != NULL &&
        judge_range(ends, ends + count, &is_conclusive, claim, row, output, &unasked)) {
        for (size_t i = 0; i < count; i++) {
            allowed[i] = (span){ends[i], ends[count + i]};
        }
    } else {
        free(allowed);
        allowed = NULL;
    }
    free(ends);
    return allowed;
}

bool lab_is_wrong(array got, size_t i, span allowed) {
    const double value = array_value(got, i);
    const bool is_open = allowed.low == -INFINITY && allowed.high == INFINITY;
    return !is_open && (isnan(allowed.low) ? !isnan(value)
                                           : !(dtype_round(got.format, allowed.low) <= value &&
                                               value <= dtype_round(got.format, allowed.high)));
}

tensor_id lab_carrier(const batch *data) {
    const operation *op = data->kind.op;
    const tensor_id linear = operation_tensor(op, operation_has(op, OP_QUERIES) ? "v" : "dy");
    return linear != NO_TENSOR ? linear : op->logits;
}

lab_words lab_number(uint64_t number) {
    lab_words words = {""};
    text_append_grouped(words.text, sizeof words.text, number);
    return words;
}

lab_words lab_places(const char *noun, size_t first, size_t last) {
    lab_words words = {""};
    text_append(words.text, sizeof words.text, last > first ? "%ss %s to %s" : "%s %s", noun,
                lab_number(first).text, lab_number(last).text);
    return words;
}
