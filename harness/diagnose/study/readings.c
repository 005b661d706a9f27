/* Whether the kernel's results are the right ones for another reading of an input. This needs no
 * formula, so it serves every operation, with indices and special values too. */
#include "harness/diagnose/study/lab.h"

#include "harness/diagnose/study/changes.h"
#include "harness/diagnose/study/fresh.h"
#include "harness/judge/judge.h"
#include "vectors/stage.h"

enum { MOST_ROWS = 24, ENOUGH_FAILURES = 6, MOST_NORMALIZED = 1024 };

#define HUGE_STEP 0x1p40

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

static double constant(double value, double amount) {
    (void)value;
    return amount;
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

static double exponential(double value, double amount) {
    return amount > 0 ? exp(value) : log(value);
}

static double taken_from(double value, double amount) {
    return amount - value;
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
                {rounded, FORMAT_E4M3, "rounded to e4m3"},
                {constant, -INFINITY, "set to -inf"},
                {truncated, 0, "cut to integers"},
                {constant, 0, "set to 0"},
                {constant, 1, "set to 1"},
                {times, -1, "negated"},
                {times, 2, "doubled"},
                {times, 0.5, "halved"},
                {times, M_LN2, "times ln 2"},
                {times, M_LOG2E, "times log2(e)"},
                {plus, HUGE_STEP, "made huge"},
                {plus, 1, "plus 1"},
                {plus, -1, "less 1"},
                {raised, 1, "without its sign"},
                {raised, 2, "squared"},
                {raised, -1, "inverted"},
                {taken_from, 1, "taken from 1, which inverts a mask"},
                {exponential, 1, "as an exponent"},
                {exponential, -1, "replaced by its logarithm"}};

/* The readings that need more than one value. The last is followed by one for each other input. */
typedef enum {
    NEXT = sizeof readings / sizeof *readings,
    PREVIOUS,
    REVERSED,
    TRANSPOSED,
    TRANSPOSED_BACK,
    FIRST_LINE,
    FIRST_SLICE,
    FIRST_VALUE,
    MODULO_32,
    MODULO_64,
    NORMALIZED,
    OTHER_FORMAT,
    OTHER_INPUT
} rearrangement;

static const char *const rearranged[] = {"read one place further on",
                                         "read one place further back",
                                         "reversed",
                                         "with its last two axes exchanged",
                                         "with its last two axes exchanged",
                                         "with that of the first query, key or part throughout",
                                         "with that of the first head throughout",
                                         "with its first value throughout",
                                         "read at its place modulo 32",
                                         "read at its place modulo 64",
                                         "replaced by its softmax",
                                         "decoded in the other format of that size"};

/* The size of an input's last axis within a row, for `back` = 0, or of one before that. */
static size_t size_along(const batch *row, tensor_id input, int back) {
    for (axis_id axis = AXIS_COUNT - 1; axis > AXIS_ROWS; axis--) {
        if (tensor_has_axis(row->kind.op, input, axis) && back-- == 0) {
            return row->size[axis];
        }
    }
    return 1;
}

/* NaN if an input has no such reading. */
static double rearrange(const batch *row, tensor_id input, size_t i, size_t way) {
    const array values = batch_array(row, input);
    const size_t width = size_along(row, input, 0), lines = size_along(row, input, 1);
    const size_t line = i - i % width, slice = i - i % (width * lines);
    const tensor_id other = (tensor_id)(way - OTHER_INPUT);
    double sum = 0;
    switch (way) {
    case NEXT:
    case PREVIOUS:
        return array_value(values, line + (i + (way == NEXT ? 1 : width - 1)) % width);
    case REVERSED:
        return array_value(values, line + width - 1 - i % width);
    case TRANSPOSED:
        return array_value(values, slice + i % width * lines + i / width % lines);
    case TRANSPOSED_BACK:
        return array_value(values, slice + (i - slice) % lines * width + (i - slice) / lines);
    case FIRST_LINE:
        return array_value(values, slice + i % width);
    case FIRST_SLICE:
        return array_value(values, i - slice);
    case FIRST_VALUE:
        return array_value(values, 0);
    case MODULO_32:
    case MODULO_64:
        return array_value(values, line + i % width % (way == MODULO_32 ? 32 : 64));
    case NORMALIZED:
        for (size_t j = 0; j < width; j++) {
            sum += exp(array_value(values, line + j));
        }
        return exp(array_value(values, i)) / sum;
    default:
        return batch_has(row, other) && batch_width(row, other) == values.count
                   ? batch_value(row, other, i)
                   : NAN;
    }
}

/* Gives each input of `row` one of every special value that it has in the failing row. A mask or a
 * length hides something. */
static void plant_specials(const batch *row, const batch *failing, size_t seed) {
    FOR_INPUTS(tensor, row) {
        const array from = batch_array(failing, tensor), to = batch_array(row, tensor);
        if (dtype_is_integer(to.format)) {
            change_redraw(row, tensor, seed);
        }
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

/* Reads `count` inputs anew, from `first` on. */
typedef struct {
    tensor_id first, count;
    size_t way;
} misreading;

/* False if that reading is outside the input's format. */
static bool read_anew(batch *other, const batch *row, tensor_id input, size_t way) {
    const array from = batch_array(row, input);
    if (way == OTHER_FORMAT) {
        const unsigned rule = row->kind.op->tensors[input].format;
        const bool is_byte = from.format == FORMAT_E4M3 || from.format == FORMAT_E5M2;
        const bool is_own = (rule == AS_KEYS || rule == AS_BIAS) &&
                            (is_byte || from.format == FORMAT_BF16 || from.format == FORMAT_F16);
        if (is_own) {
            const int both = is_byte ? FORMAT_E4M3 + FORMAT_E5M2 : FORMAT_BF16 + FORMAT_F16;
            other->kind.formats[rule] = both - (int)from.format + 1;
        }
        return is_own;
    }
    bool is_defined = way != NORMALIZED || from.count <= MOST_NORMALIZED;
    for (size_t i = 0; is_defined && i < from.count; i++) {
        const double value = way < NEXT
                                 ? readings[way].read(array_value(from, i), readings[way].amount)
                                 : rearrange(row, input, i, way);
        const bool may_be_nan = isnan(array_value(from, i)) || (way >= NEXT && way < NORMALIZED);
        is_defined = dtype_is_integer(from.format)
                         ? value >= 0 && value < 0x1p31 && value == floor(value)
                         : !isnan(value) || may_be_nan;
        if (is_defined) {
            array_set(batch_array(other, input), i, value);
        }
    }
    return is_defined;
}

/* Judges the outputs of `results` for the inputs of `row`, read anew. It is UNTRIED if that reading
 * is outside the operation's definition. */
static outcome try_reading(lab *on, const batch *row, const batch *results, misreading how) {
    batch other;
    bool is_defined = batch_repeat(&other, row, 1);
    outcome result = UNTRIED;
    on->is_short_of_memory |= !is_defined;
    for (tensor_id input = how.first; is_defined && input < how.first + how.count; input++) {
        is_defined = read_anew(&other, row, input, how.way);
    }
    if (is_defined && on->budget > 0 && batch_refusal(&other) == NULL) {
        batch mixed = other;
        FOR_OUTPUTS(output, results) {
            mixed.tensors[output] = results->tensors[output];
        }
        contract claim = *on->setup.claim;
        memcpy(claim.kind.formats, other.kind.formats, sizeof claim.kind.formats);
        on->budget -= lab_cost(row, 1) / 8; /* nothing is launched */
        result = judge_passes(&claim, &mixed, NULL) ? PASSES : FAILS;
    }
    batch_free(&other);
    return result;
}

/* A reading under which another row's results pass as well shows nothing. */
static bool explains(lab *on, const evidence *found, misreading how) {
    const observation *rows = found->rows;
    size_t telling = 0, untried = 0;
    for (size_t i = 0; i < found->count; i++) {
        const outcome result = try_reading(on, &rows[i].row, &rows[i].row, how);
        untried += result == UNTRIED;
        if (result == FAILS || untried > 1) {
            return false;
        }
    }
    for (size_t i = 1; i < found->count; i++) {
        telling += try_reading(on, &rows[i].row, &rows[i - 1].row, how) == FAILS;
    }
    return 2 * telling >= found->count && on->budget > 0;
}

/* Queries and keys may go through the same code, and so may keys and values, or their scales. */
static bool has_twin(const batch *row, tensor_id input) {
    const tensor_spec *specs = row->kind.op->tensors;
    return input + 1 < row->kind.op->first_output && batch_has(row, input + 1) &&
           batch_queries(row) > 0 && strchr("qk", *specs[input].name) != NULL &&
           strchr("kv", *specs[input + 1].name) != NULL;
}

static bool tell_reading(lab *on, const evidence *found, misreading how) {
    const operation *op = on->row.kind.op;
    const size_t way = how.way;
    /* Among huge values all are tied, so any choice would pass. */
    if ((way < NEXT && readings[way].amount == HUGE_STEP && operation_has(op, OP_SELECTS)) ||
        !explains(on, found, how)) {
        return false;
    }
    lab_state_formula(on, "On noise, its results are those for %s%s%s %s%s.",
                      op->tensors[how.first].name, how.count > 1 ? " and " : "",
                      how.count > 1 ? op->tensors[how.first + 1].name : "",
                      way < NEXT          ? readings[way].words
                      : way < OTHER_INPUT ? rearranged[way - NEXT]
                                          : "replaced by ",
                      way < OTHER_INPUT ? "" : op->tensors[way - OTHER_INPUT].name);
    on->has_gross_error |= way >= NEXT || readings[way].read != rounded;
    return true;
}

static bool find_reading(lab *on, const evidence *found) {
    const batch *row = &found->rows[0].row;
    for (size_t way = 0; way < OTHER_INPUT + row->kind.op->first_output; way++) {
        FOR_INPUTS(input, row) {
            if ((has_twin(row, input) && tell_reading(on, found, (misreading){input, 2, way})) ||
                tell_reading(on, found, (misreading){input, 1, way})) {
                return true;
            }
        }
    }
    return false;
}

/* Attention's terms all count on noise. */
static void find_ignored(lab *on, const batch *results) {
    FOR_INPUTS(input, results) {
        const array before = batch_array(results, input);
        if (dtype_is_integer(before.format)) {
            continue;
        }
        observation seen = fresh_observe_with(on, results, input, MOST_ROWS);
        if (seen.has_outputs && !seen.passes && outputs_agree(results, &seen.row) &&
            !array_equals(before, batch_array(&seen.row, input))) {
            lab_note(on, "computes", "On noise, no result changes with %s.",
                     results->kind.op->tensors[input].name);
        }
        batch_free(&seen.row);
    }
}

void readings_measure(lab *on) {
    evidence found = {0};
    gather(&found, on);
    if (found.failures == ENOUGH_FAILURES && !find_reading(on, &found) &&
        batch_queries(&on->row) > 0 && !found.rows[2].passes) {
        on->budget += 16 * lab_cost(&on->row, 1);
        find_ignored(on, &found.rows[2].row); /* the first without special values */
    }
    for (size_t i = 0; i < found.count; i++) {
        batch_free(&found.rows[i].row);
    }
}
