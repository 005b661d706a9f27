#include "harness/diagnose/probe.h"

#include "harness/diagnose/hypotheses.h"

enum { MOST_SUSPECTS = 4096 };

static const launch_style PLAIN = {.poison = POISON_LARGE};

/* One row shaped like `row`, all of whose values are 0. batch_free() it in either case. */
static bool make_zeros(batch *zeros, const batch *row) {
    *zeros = batch_sizes(row);
    return batch_allocate_inputs(zeros);
}

bool probe_zeros_give_nan(experiments *setup, const batch *row, const failure *wrong) {
    const format_id format = signature_format(&row->kind, wrong->tensor);
    if (!dtype_is_nan(format, wrong->got)) {
        return false;
    }
    batch zeros;
    observation seen = {0};
    if (make_zeros(&zeros, row)) {
        FOR_INPUTS(tensor, row) {
            const array input = batch_array(&zeros, tensor);
            array_fill(input, dtype_encode(input.format, batch_plain(row, tensor)));
        }
        seen = experiment_run_alone(setup, &zeros, 0, PLAIN);
    }
    const bool gives_nan =
        seen.has_outputs && isnan(batch_value(&seen.row, wrong->tensor, wrong->column));
    batch_free(&seen.row);
    batch_free(&zeros);
    return gives_nan;
}

void probe_maximum(ranking *list, experiments *setup, const batch *row) {
    if (list->leader != CAUSE_NO_MAXIMUM || list->fits[CAUSE_PARTIAL_MAXIMUM] == RULED_OUT ||
        !operation_has(row->kind.op, OP_PLAIN_SUM) || row->kind.op->maximum != 0 ||
        observation_passes(experiment_run_alone(setup, row, 0, PLAIN))) {
        return;
    }
    batch flat;
    const bool is_made = make_zeros(&flat, row);
    for (size_t i = 0; is_made && i < row->columns; i++) {
        array_set(batch_array(&flat, row->kind.op->logits), i, 128);
    }
    if (is_made && observation_passes(experiment_run_alone(setup, &flat, 0, PLAIN))) {
        ranking_add(list, CAUSE_PARTIAL_MAXIMUM, CONFIRMED,
                    "An exponential overflows, though a row of equal large values passes: what is "
                    "subtracted is the maximum of only part of the row.");
        list->fits[CAUSE_NO_MAXIMUM] = RULED_OUT;
    }
    batch_free(&flat);
}

/* Whether `cause`, or with CAUSE_UNKNOWN any failure, shows in a row that is -inf but for equal
 * values in `count` columns. Their terms are 1, which any sum adds exactly. */
static bool shows_in(experiments *setup, const batch *row, cause_id cause, const size_t *columns,
                     size_t count) {
    batch sparse;
    observation seen = {0};
    if (make_zeros(&sparse, row)) {
        const array x = batch_array(&sparse, row->kind.op->logits);
        array_fill(x, dtype_minus_infinity(x.format));
        for (size_t i = 0; i < count; i++) { /* a log-sum-exp near 0 has the most digits */
            array_set(x, columns[i], -round(log((double)count)));
        }
        FOR_INPUTS(tensor, row) {
            if (row->kind.op->tensors[tensor].is_column) {
                array_set_bits(batch_array(&sparse, tensor), 0, columns[count - 1]);
            }
        }
        seen = experiment_run_alone(setup, &sparse, 0, PLAIN);
    }
    bool shows = seen.has_outputs && !seen.passes;
    if (shows && cause != CAUSE_UNKNOWN) {
        ranking list = {0};
        const failure wrong = {.kind = FAILURE_VALUE, .tensor = row->kind.op->first_output};
        shows = hypotheses_try(&list, setup->claim, &seen.row, &wrong, NULL) &&
                list.fits[cause] != RULED_OUT;
    }
    batch_free(&seen.row);
    batch_free(&sparse);
    return shows;
}

static size_t list_edges(size_t edges[MOST_SUSPECTS], size_t columns) {
    size_t count = 0;
    edges[count++] = 0;
    for (size_t edge = 4; edge < columns - 1; edge *= 2) {
        edges[count++] = edge - 1;
        edges[count++] = edge;
    }
    edges[count++] = columns - 1;
    return count;
}

/* The columns that hold the row's maximum. */
static size_t list_peaks(size_t peaks[MOST_SUSPECTS], const batch *row) {
    const array x = batch_array(row, row->kind.op->logits);
    size_t count = 0;
    for (size_t i = 0; i < row->columns; i++) {
        count = count > 0 && array_value(x, i) > array_value(x, peaks[0]) ? 0 : count;
        if (count == 0 ||
            (count < MOST_SUSPECTS && array_value(x, i) == array_value(x, peaks[0]))) {
            peaks[count++] = i;
        }
    }
    return count;
}

/* Halves the suspects down to one column that shows `cause`. */
static bool find_column(ranking *list, experiments *setup, const batch *row, cause_id cause,
                        const size_t *first, size_t count) {
    if (!shows_in(setup, row, CAUSE_UNKNOWN, first, count)) {
        return false;
    }
    while (count > 1) {
        const size_t half = count / 2;
        const bool is_in_first = shows_in(setup, row, CAUSE_UNKNOWN, first, half);
        first += is_in_first ? 0 : half;
        count = is_in_first ? half : count - half;
    }
    /* Without its one column a row is masked, which kernels treat apart. A second prevents that. */
    const size_t pair[] = {*first, *first == 0 ? row->columns - 1 : 0};
    if (shows_in(setup, row, cause, pair, 1) || shows_in(setup, row, cause, pair, 2)) {
        /* One column that is left out may be one of many. */
        const cause_id wider[] = {CAUSE_MISSING_LANES, CAUSE_TOO_MANY_PARTIALS};
        for (size_t i = 0; i < 2 && cause == CAUSE_DROPPED; i++) {
            list->fits[wider[i]] = list->fits[wider[i]] == RULED_OUT ? RULED_OUT : FITS;
        }
        ranking_add(list, cause, CONFIRMED,
                    "The sum is %s by a term or a few, and a row that is -inf nearly throughout "
                    "shows that column %zu of %zu is %s.",
                    cause == CAUSE_DROPPED ? "short" : "long", *first, row->columns,
                    cause == CAUSE_DROPPED ? "left out" : "counted more than once");
    }
    return list->fits[cause] == CONFIRMED;
}

void probe_columns(ranking *list, experiments *setup, const batch *row) {
    const cause_id leader = list->leader;
    const bool is_open = list->fits[leader] < FITS || leader == CAUSE_DEEP_SUM ||
                         leader == CAUSE_NARROW_SUM || leader == CAUSE_PRESCALED ||
                         leader == CAUSE_LOG_OF_SOFTMAX;
    const cause_id cause =
        list->fits[CAUSE_DROPPED] != RULED_OUT ? CAUSE_DROPPED : CAUSE_COUNTED_TWICE;
    if (list->fits[cause] == RULED_OUT || row->columns < 2 ||
        !operation_has(row->kind.op, OP_PLAIN_SUM)) {
        return;
    }
    size_t suspects[MOST_SUSPECTS];
    if (is_open &&
        find_column(list, setup, row, cause, suspects, list_edges(suspects, row->columns))) {
        return;
    }
    /* Of equal terms, the sum cannot tell which one is meant. */
    const size_t peaks = list_peaks(suspects, row);
    if (is_open || (peaks > 1 && (leader == cause || leader == CAUSE_SUM_OFFSET))) {
        find_column(list, setup, row, cause, suspects, peaks);
    }
}
