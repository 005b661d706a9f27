/* What each column weighs in the kernel's sum, and whether it counts for the maximum. A row with
 * one live column shows both, however long it is. */
#include "harness/diagnose/study/sum_probe.h"

#include "harness/base/fields.h"
#include "harness/base/text.h"
#include "harness/diagnose/study/changes.h"
#include "vectors/stage.h"

#include <math.h>

enum { FAR = 40, OVERFLOWING = 120, ALL_TRIED = 160, SOME_TRIED = 48, LONGEST_TURN = 1 << 15 };

typedef struct {
    size_t width;
    bool is_for_maximum;
    reading first; /* of the first column that was found to be off */
} search;

static reading read_column(lab *on, const search *with, size_t column) {
    if (!lab_carries_logits(&on->row)) {
        return sum_probe(on, with->width, column, 1, 0);
    }
    /* A logarithm has most digits near 0, and a search may start from 0. */
    const bool is_search = on->failed.found.first_failure.kind == FAILURE_INDEX;
    reading read = with->is_for_maximum ? sum_probe(on, with->width, column, OVERFLOWING, 0)
                                        : sum_probe(on, with->width, column, is_search, -FAR);
    /* The later places of top-k say nothing of this column. */
    read.result = is_search && read.index == (int64_t)column ? PASSES : read.result;
    return read;
}

static const char *noun_of(const lab *on) {
    return operation_has(on->row.kind.op, OP_PARTS) ? "part" : "column";
}

/* FAILS if the column is like the first: off by as much, or right as that is. */
static outcome try_column(lab *on, int64_t column, void *context) {
    const search *with = context;
    const reading read = read_column(on, with, (size_t)column);
    const bool differs =
        read.result != with->first.result || fabs(read.sum - with->first.sum) > 0.1;
    return read.result == UNTRIED ? UNTRIED : differs ? PASSES : FAILS;
}

/* Whether the failing input still fails with nothing of weight outside these columns. */
static bool fails_within(lab *on, size_t first, size_t end) {
    problem next = lab_copy(on);
    bool has_weight = !lab_carries_logits(&on->row);
    for (size_t row = 0; row < next.data.rows; row++) {
        const batch one = batch_rows(&next.data, row, 1);
        const array values = batch_array(&one, lab_carrier(&one));
        const double top = change_top(values);
        const double blank = lab_carries_logits(&one) ? top - fmax(FAR, fabs(top) / 8) : 0;
        for (size_t i = first; !has_weight && i < end; i++) {
            has_weight = !(array_value(values, i) <= blank);
        }
        const uint64_t bits =
            dtype_encode(values.format, fmax(blank, -dtype_largest(values.format)));
        array_fill(array_slice(values, 0, first), bits);
        array_fill(array_slice(values, end, values.count - end), bits);
    }
    /* Without any, the row is flat, and fails for a column anywhere. */
    return lab_try(on, next, NULL) == FAILS && has_weight;
}

static size_t halve_to_suspect(lab *on, size_t end) {
    size_t first = 0;
    while (end - first > 1) {
        const size_t middle = first + (end - first) / 2;
        *(fails_within(on, first, middle) ? &end : &first) = middle;
    }
    return first;
}

/* A column that is off, or the width. */
static size_t find_column(lab *on, search *with, size_t suspect) {
    const size_t width = with->width, seen_at = on->failed.found.first_failure.column % width;
    const size_t usual[] = {suspect, seen_at, width - 1, 0};
    const size_t spread = width <= ALL_TRIED ? width : with->is_for_maximum ? 0 : SOME_TRIED;
    for (size_t i = 0; i < 4 + spread; i++) {
        const size_t column = i < 4 ? usual[i] : (i - 4) * width / spread;
        with->first = read_column(on, with, column);
        if (with->first.result == FAILS) {
            return column;
        }
    }
    return width;
}

/* The last column of the run, going from `column` in one direction. */
static size_t find_end(lab *on, search *with, size_t column, int64_t direction) {
    const int64_t outside = direction < 0 ? -1 : (int64_t)with->width;
    int64_t failing = (int64_t)column, passing = failing + direction;
    while ((outside - passing) * direction > 0 && try_column(on, passing, with) == FAILS) {
        failing = passing;
        passing += with->width <= ALL_TRIED ? direction : passing - (int64_t)column;
    }
    passing = (outside - passing) * direction > 0 ? passing : outside;
    lab_bisect(on, &passing, &failing, try_column, with);
    return (size_t)failing;
}

/* The least power of two at which the run comes again; 0 if there is none. */
static size_t find_period(lab *on, search *with, size_t first, size_t last) {
    for (size_t period = 2; period < with->width; period *= 2) {
        const bool goes_up = last + period < with->width;
        const int64_t again = goes_up ? (int64_t)(last + period) : (int64_t)last - (int64_t)period;
        if (period > last - first + 1 && again >= 0 && try_column(on, again, with) == FAILS) {
            return period;
        }
    }
    return 0;
}

/* Lanes take turns, so the first of them comes again in a wider row, at some power of two. It FAILS
 * if none of those columns counts. */
static outcome try_later_turns(lab *on, search with, size_t first) {
    outcome result = UNTRIED;
    for (size_t column = LONGEST_TURN; result != PASSES && column > first; column /= 2) {
        with.width = 2 * column;
        result = lab_serves(on, with.width) ? read_column(on, &with, column).result : result;
    }
    /* A row of that width may take another path, on which no column is missing. */
    return result == PASSES && read_column(on, &with, first).result == PASSES ? UNTRIED : result;
}

static void tell_run(lab *on, const search *with, size_t column, const char *places) {
    const double weight = with->first.sum;
    if (with->first.index != (int64_t)column) {
        lab_measure(on, CAUSE_DROPPED, "A lone peak is missed in %s: at %s, index %lld is given.",
                    places, lab_number(column).text, (long long)with->first.index);
    } else if (with->is_for_maximum && !(weight > 0 && weight < INFINITY)) {
        lab_measure(on, CAUSE_PARTIAL_MAXIMUM, "The sum has %s, and the maximum does not.", places);
    } else if (fabs(weight) < 0.01) {
        lab_measure(on, CAUSE_DROPPED, "The sum leaves out %s.", places);
    } else if (weight > 1 && lab_carries_logits(&on->row) &&
               sum_probe(on, with->width, column, 0, -INFINITY).result == PASSES) {
        lab_measure(on, CAUSE_UNKNOWN,
                    "With a lone peak in %s, the other entries weigh %.3g in the sum, though they "
                    "are far below it.",
                    places, weight - 1);
    } else if (weight > 1.5 && weight < 1e4 && fabs(weight - round(weight)) < 0.1) {
        lab_measure(on, CAUSE_COUNTED_TWICE, "The sum counts %s as %.0f terms each.", places,
                    weight);
    } else if (fabs(weight - 1) > 0.05 && weight < 1e4) {
        lab_measure(on, CAUSE_UNKNOWN, "The sum has %s with the weight %.3g.", places, weight);
    } else {
        lab_measure(on, CAUSE_UNKNOWN, "A lone peak gives a wrong result in %s, and not beside.",
                    places);
    }
}

/* Where the columns beside a run are off too, the first few runs are told with their weights. */
static void tell_weights(lab *on, search with) {
    enum { MOST_RUNS = 4 };
    char text[300] = "";
    size_t column = 0, runs = 0;
    for (; column < with.width && runs < MOST_RUNS; runs++) {
        with.first = read_column(on, &with, column);
        if (with.first.result == UNTRIED || isnan(with.first.sum)) {
            return;
        }
        const size_t last = find_end(on, &with, column, 1);
        /* A peak whose probability is 0 reads as an infinite sum. */
        text_append(text, sizeof text, "%s%.3g in %s", runs > 0 ? ", " : "",
                    fabs(with.first.sum) < 0.01 || isinf(with.first.sum) ? 0 : with.first.sum,
                    lab_places(noun_of(on), column, last).text);
        column = last + 1;
    }
    if (runs > 1 && on->budget > 0) {
        lab_put(on, "has_formula", json_true());
        lab_note(on, "computes",
                 "In a row of %s, a lone peak counts in the sum with the weight %s%s.",
                 lab_number(with.width).text, text, column < with.width ? ", and so on" : "");
    }
}

/* False if no column is off. It says nothing if all are alike. */
static bool measure_run(lab *on, search *with, size_t suspect) {
    const size_t column = find_column(on, with, suspect);
    if (column == with->width) {
        return false;
    }
    const size_t first = find_end(on, with, column, -1), last = find_end(on, with, column, 1);
    const size_t period = find_period(on, with, first, last);
    const size_t beside = first > 0 ? first - 1 : last + 1;
    if (beside >= with->width || read_column(on, with, beside).result != PASSES) {
        on->is_refuted[CAUSE_PARTIAL_MAXIMUM] |= beside >= with->width;
        if (beside < with->width && !with->is_for_maximum) {
            tell_weights(on, *with);
        }
        return true;
    }
    char places[120] = "";
    text_append(places, sizeof places, "%s of %s", lab_places(noun_of(on), first, last).text,
                lab_number(with->width).text);
    if (period > 0) {
        text_append(places, sizeof places, " (and again every %s)", lab_number(period).text);
    }
    const int64_t given[] = {read_column(on, with, first).index, read_column(on, with, last).index};
    const bool is_missed = with->first.index != (int64_t)column;
    /* A peak that is never looked at does not sway the index. */
    if (is_missed &&
        (given[0] != given[1] || given[0] != read_column(on, with, first + (last > first)).index ||
         given[0] != sum_probe(on, with->width, column, -FAR, -FAR).index)) {
        on->is_refuted[CAUSE_DROPPED] = on->is_refuted[CAUSE_MISSING_LANES] = true;
        on->is_refuted[CAUSE_ARGMAX_START] = true;
        lab_measure(on, CAUSE_UNKNOWN,
                    "A lone peak gets a wrong index in %s: %lld for the first of them, and %lld "
                    "for the last.",
                    places, (long long)given[0], (long long)given[1]);
    } else {
        if (period == 0 && last == with->width - 1 && !with->is_for_maximum &&
            (is_missed || fabs(with->first.sum) < 0.01)) {
            const outcome later = try_later_turns(on, *with, first);
            on->is_refuted[CAUSE_MISSING_LANES] = later != PASSES;
            text_append(places, sizeof places, "%s",
                        later == FAILS ? " (and later ones of wider rows)" : "");
        }
        tell_run(on, with, column, places);
    }
    lab_put(on, "run", json_pack("[oo]", count_to_json(first), count_to_json(last)));
    return true;
}

void weights_measure(lab *on) {
    const bool has_logits = lab_carries_logits(&on->row);
    search with = {.width = on->row.size[operation_axis(on->row.kind.op)]};
    if (with.width == 0 || (has_logits && phantoms_measure(on))) {
        return;
    }
    const size_t suspect = halve_to_suspect(on, with.width);
    const bool is_off = measure_run(on, &with, suspect);
    /* Columns that are left out, or counted twice, differ from the others. */
    const bool is_clear = on->budget > 0 && with.width > 1 && !lab_blames_columns(on) &&
                          (is_off || with.width <= ALL_TRIED);
    on->is_refuted[CAUSE_DROPPED] |= is_clear;
    on->is_refuted[CAUSE_COUNTED_TWICE] |= is_clear;
    on->is_refuted[CAUSE_MISSING_LANES] |= is_clear;
    if (!is_off && has_logits && operation_has(on->row.kind.op, OP_SUMS)) {
        with.is_for_maximum = true;
        measure_run(on, &with, suspect);
    }
}
