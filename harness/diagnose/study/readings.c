/* Whether the kernel's results are the right ones for another reading of an input. This needs no
 * formula, so it serves every operation, with indices and special values too. */
#include "harness/diagnose/study/lab.h"

#include "harness/diagnose/study/fresh.h"
#include "harness/judge/judge.h"
#include "vectors/stage.h"

enum { MOST_ROWS = 24, ENOUGH_FAILURES = 6 };

typedef double reading(double value, double amount);

static double for_nan(double value, double amount) {
    return isnan(value) ? amount : value;
}

static double for_plus_infinity(double value, double amount) {
    return value == INFINITY ? amount : value;
}

static double for_minus_infinity(double value, double amount) {
    return value == -INFINITY ? amount : value;
}

static double for_all_specials(double value, double amount) {
    return isfinite(value) ? value : amount;
}

static double rounded(double value, double format) {
    return dtype_round((format_id)format, value);
}

static double truncated(double value, double amount) {
    (void)amount;
    return trunc(value);
}

static double times(double value, double amount) {
    return isfinite(value) ? value * amount : value;
}

static double plus(double value, double amount) {
    return value + amount;
}

static double raised(double value, double amount) {
    return isfinite(value) ? pow(fabs(value), amount) : value;
}

static const struct {
    reading *read;
    double amount;
    const char *words;
} readings[] = {{for_nan, -INFINITY, "with -inf in place of NaN"},
                {for_nan, 0, "with 0 in place of NaN"},
                {for_plus_infinity, -INFINITY, "with -inf in place of +inf"},
                {for_plus_infinity, 0, "with 0 in place of +inf"},
                {for_plus_infinity, 6e4, "with a large number in place of +inf"},
                {for_minus_infinity, 0, "with 0 in place of -inf"},
                {for_all_specials, -INFINITY, "with -inf in place of NaN and +inf"},
                {for_all_specials, 0, "with 0 in place of NaN and the infinities"},
                {rounded, FORMAT_F32, "rounded to f32"},
                {rounded, FORMAT_F16, "rounded to f16"},
                {rounded, FORMAT_BF16, "rounded to bf16"},
                {truncated, 0, "cut to integers"},
                {times, 0, "set to 0"},
                {raised, 0, "set to 1"},
                {times, -1, "negated"},
                {times, 2, "doubled"},
                {times, 0.5, "halved"},
                {times, M_LN2, "times ln 2"},
                {times, M_LOG2E, "times log2(e)"},
                {plus, 0x1p40, "made huge"},
                {plus, 1, "plus 1"},
                {plus, -1, "less 1"},
                {raised, 1, "without its sign"},
                {raised, 2, "squared"},
                {raised, -1, "inverted"}};

/* Gives each input of `row` one of every special value that it has in the failing row. */
static void plant_specials(const batch *row, const batch *failing, size_t seed) {
    FOR_INPUTS(tensor, row) {
        const array from = batch_array(failing, tensor), to = batch_array(row, tensor);
        for (size_t i = 0; to.count > 2 && i < from.count; i++) {
            const double value = array_value(from, i);
            if (!isfinite(value)) {
                array_set(to, (5 * seed + (size_t)(value > 0) + 2 * (size_t)(value < 0)) % to.count,
                          value);
            }
        }
    }
}

/* The rows that pass count too, since a reading must leave them right. */
typedef struct {
    observation rows[MOST_ROWS];
    size_t count, failures;
} evidence;

static void gather(evidence *found, lab *on) {
    for (size_t seed = 0; seed < MOST_ROWS && found->failures < ENOUGH_FAILURES; seed++) {
        batch row;
        observation seen = {0};
        if (fresh_draw(&row, on, NOISE, seed)) {
            if (seed % 3 != 2) { /* a reading of special values must not excuse plain noise */
                plant_specials(&row, &on->row, seed);
            }
            seen = lab_observe(on, &row);
        }
        batch_free(&row);
        if (seen.has_outputs) {
            found->rows[found->count++] = seen;
            found->failures += !seen.passes;
        } else {
            batch_free(&seen.row);
        }
    }
}

/* Whether the outputs of `results` pass for the inputs of `row`, with one of them read anew. */
static bool passes_as_read(lab *on, const batch *row, const batch *results, tensor_id input,
                           size_t way) {
    batch other;
    const bool is_made = batch_repeat(&other, row, 1);
    bool passes = false;
    on->is_short_of_memory |= !is_made;
    for (size_t i = 0; is_made && i < batch_width(row, input); i++) {
        const array values = batch_array(&other, input);
        const double value = readings[way].read(array_value(values, i), readings[way].amount);
        if (!dtype_is_integer(values.format) || (value >= 0 && value == floor(value))) {
            array_set(values, i, value);
        }
    }
    if (is_made && on->budget > 0 && batch_refusal(&other) == NULL) {
        batch mixed = other;
        FOR_OUTPUTS(output, results) {
            mixed.tensors[output] = results->tensors[output];
        }
        on->budget -= lab_cost(row, 1) / 8; /* nothing is launched */
        passes = judge_passes(on->setup.claim, &mixed, NULL);
    }
    batch_free(&other);
    return passes;
}

/* A reading under which another row's results pass as well shows nothing. */
static bool explains(lab *on, const evidence *found, tensor_id input, size_t way) {
    const observation *rows = found->rows;
    size_t telling = 0;
    for (size_t i = 0; i < found->count; i++) {
        if (!passes_as_read(on, &rows[i].row, &rows[i].row, input, way)) {
            return false;
        }
    }
    for (size_t i = 1; i < found->count; i++) {
        telling += !passes_as_read(on, &rows[i].row, &rows[i - 1].row, input, way);
    }
    return 2 * telling >= found->count && on->budget > 0;
}

static void tell_reading(lab *on, const evidence *found) {
    for (size_t way = 0; way < sizeof readings / sizeof *readings; way++) {
        FOR_INPUTS(input, &found->rows[0].row) {
            if (explains(on, found, input, way)) {
                lab_note(on, "computes", "On noise, its results are those for %s %s.",
                         on->row.kind.op->tensors[input].name, readings[way].words);
                on->has_gross_error |= readings[way].read != rounded;
                return;
            }
        }
    }
}

void readings_measure(lab *on) {
    evidence found = {0};
    gather(&found, on);
    if (found.failures == ENOUGH_FAILURES) {
        tell_reading(on, &found);
    }
    for (size_t i = 0; i < found.count; i++) {
        batch_free(&found.rows[i].row);
    }
}
