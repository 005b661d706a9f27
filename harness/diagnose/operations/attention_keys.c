#include "harness/diagnose/operations/attention_keys.h"

#include "harness/base/text.h"

#include <stdlib.h>

enum { LONGEST_RUN = 8192, MOST_SUSPECTS = 4096, KEYS_A_LAUNCH = 8 };

typedef struct {
    failed_query *seen;
    double times;
    double *right, *share,
        *value;          /* the right results, a run's part in them, and those without it */
    double misfit;       /* the least so far */
    key_range *suspects; /* the runs that have about that */
    size_t count;
} search;

static void add_key(const search *on, const batch *view, size_t key, double *weight) {
    failed_query *seen = on->seen;
    const double own = seen->weights[key] / seen->sum;
    const double scale =
        attention_scale_of(view, ATTENTION_V_SCALE) * signature_out_scale(&view->kind, ATTENTION_O);
    *weight += own;
    array_decode(seen->vector, attention_vector(view, ATTENTION_V, key));
    for (size_t d = 0; own > 0 && d < view->dim; d++) {
        on->share[d] += own * scale * seen->vector[d];
    }
}

static void try_run(search *on, key_range run, double weight) {
    failed_query *seen = on->seen;
    const size_t dim = seen->row->dim;
    const double extra = on->times - 1, factor = 1 + extra * weight;
    /* The failing result alone rules out most runs. */
    const size_t failing = seen->wrong->tensor == ATTENTION_O ? seen->wrong->column % dim : dim;
    if (weight == 0 || (failing < dim && on->share[failing] == 0 && on->right[failing] == 0)) {
        return;
    }
    for (size_t d = 0; d < dim; d++) {
        on->value[d] = (on->right[d] + extra * on->share[d]) / factor;
    }
    const bool is_base_2 = seen->row->kind.convention[CONVENTION_LSE_BASE] == LSE_IN_BASE_2;
    on->value[dim] = on->right[dim] + (is_base_2 ? log2(factor) : log(factor));
    double misfit = failed_query_misfit(seen, on->value);
    if (factor < 1e-6 && run.end - run.first <= 256) { /* too little is left to take the run from */
        supposition how = seen->right;
        how.run = run;
        misfit = failed_query_average(seen, how);
        (void)failed_query_average(seen, seen->right);
    }
    const double alike = seen->misfit / 64;
    on->count = misfit < on->misfit - alike ? 0 : on->count;
    on->misfit = fmin(misfit, on->misfit);
    const bool is_as_short =
        on->count == 0 || run.end - run.first <= on->suspects[0].end - on->suspects[0].first;
    if (misfit <= on->misfit + alike && is_as_short && on->count < MOST_SUSPECTS) {
        on->suspects[on->count++] = run;
    }
}

static void clear(const search *on, double *weight) {
    *weight = 0;
    for (size_t d = 0; d < on->seen->row->dim; d++) {
        on->share[d] = 0;
    }
}

/* Aligned runs of each power of two, the shortest first; then any run at the end. */
static void try_runs(search *on) {
    const failed_query *seen = on->seen;
    const key_range keys = seen->right.keys;
    const batch view =
        attention_view(seen->row, seen->head, seen->query, (key_range){0, seen->row->columns});
    double weight;
    for (size_t length = 1; length <= LONGEST_RUN && length < 2 * (keys.end - keys.first) &&
                            on->misfit > seen->misfit / 64;
         length *= length == 1 ? 4 : 2) {
        for (size_t first = keys.first, end; first < keys.end; first = end) {
            end =
                (first / length + 1) * length < keys.end ? (first / length + 1) * length : keys.end;
            clear(on, &weight);
            for (size_t key = first; key < end; key++) {
                add_key(on, &view, key, &weight);
            }
            try_run(on, (key_range){first, end}, weight);
        }
    }
    clear(on, &weight);
    for (size_t first = keys.end;
         first > keys.first && keys.end - first < LONGEST_RUN && on->misfit > seen->misfit / 64;
         first--) {
        add_key(on, &view, first - 1, &weight);
        try_run(on, (key_range){first - 1, keys.end}, weight);
    }
}

/* Launches the row with values that show the weights of the suspects' first keys, a few to a
 * dimension. Keeps those of a dimension that is off, or if none is, those that were not shown. */
static bool narrow_down(search *on, experiments *setup) {
    const failed_query *seen = on->seen;
    const batch inputs = batch_inputs(seen->row);
    const size_t dim = inputs.dim,
                 shown = on->count < KEYS_A_LAUNCH * dim ? on->count : KEYS_A_LAUNCH * dim;
    batch marked = {0};
    observation result = {0};
    if (dim > 0 && batch_repeat(&marked, &inputs, 1)) {
        const batch view =
            attention_view(&marked, seen->head, seen->query, (key_range){0, inputs.columns});
        array_fill(batch_array(&marked, ATTENTION_V), 0);
        for (size_t i = 0; i < shown; i++) {
            array_set(attention_vector(&view, ATTENTION_V, on->suspects[i].first), i % dim, 128);
        }
        result = experiment_run_alone(setup, &marked, 0, (launch_style){.poison = POISON_LARGE});
    }
    failed_query again = {0};
    const bool is_read =
        result.has_outputs && failed_query_read(&again, seen->claim, &result.row, seen->wrong);
    size_t worst = dim;
    double off = 0.5 / KEYS_A_LAUNCH;
    for (size_t d = 0; is_read && d < dim && d < shown; d++) {
        const double own = (again.got[d] / again.value[d] - 1) * (on->times - 1);
        worst = own > off ? d : worst;
        off = fmax(own, off);
    }
    size_t kept = 0;
    for (size_t i = 0; is_read && i < on->count; i++) {
        if (worst == dim ? i >= shown : i < shown && i % dim == worst) {
            on->suspects[kept++] = on->suspects[i];
        }
    }
    const bool has_narrowed = kept > 0 && kept < on->count;
    on->count = has_narrowed ? kept : on->count;
    failed_query_free(&again);
    batch_free(&result.row);
    batch_free(&marked);
    return has_narrowed;
}

void attention_consider_keys(ranking *list, failed_query *seen, experiments *setup) {
    const size_t room = seen->row->dim + 1;
    double *vectors = calloc(3 * room, sizeof *vectors);
    key_range *suspects = calloc(MOST_SUSPECTS, sizeof *suspects);
    (void)failed_query_suppose(seen, seen->right);
    for (size_t d = 0; vectors != NULL && d < room; d++) {
        vectors[d] = seen->value[d];
    }
    for (int times = 0; vectors != NULL && suspects != NULL && times <= 2; times += 2) {
        search on = {seen,         times,    vectors, vectors + room, vectors + 2 * room,
                     seen->misfit, suspects, 0};
        try_runs(&on);
        fit how = on.count > 0 ? failed_query_fit(seen, on.misfit) : RULED_OUT;
        const size_t before = on.count;
        while (how == FITS && on.count > 1 && setup != NULL &&
               list->fits[list->leader] < CONFIRMED && narrow_down(&on, setup)) {
        }
        how = before > 1 && on.count == 1 ? CONFIRMED : how;
        char keys[128] = "";
        const key_range run = suspects[0];
        text_append(keys, sizeof keys, run.end - run.first > 1 ? "keys %zu to %zu" : "key %zu",
                    run.first, run.end - 1);
        if (on.count > 1) {
            text_append(keys, sizeof keys, ", or one of %zu others that would look the same,",
                        on.count - 1);
        }
        ranking_add(list, times == 0 ? CAUSE_DROPPED : CAUSE_COUNTED_TWICE, how,
                    "The results of head %zu, query %zu are those with %s %s.", seen->head,
                    seen->query, keys, times == 0 ? "left out" : "counted twice");
    }
    free(vectors);
    free(suspects);
}
