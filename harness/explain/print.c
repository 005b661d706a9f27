/* The explanation of one row, for a terminal. */
#include "harness/explain/explain.h"

#include "harness/base/text.h"
#include "harness/judge/judge.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_COLUMNS = 100, MOST_LISTED = 8 };

typedef struct {
    char text[48];
} cell;

/* Enough digits to tell a value from its neighbours. */
static cell value_cell(format_id format, double value) {
    cell shown = {""};
    const int digits = 2 + dtypes[format].precision * 3 / 10;
    text_append(shown.text, sizeof shown.text, isnan(value) ? "nan" : "%.*g", digits, value);
    return shown;
}

static cell bits_cell(format_id format, uint32_t bits) {
    return value_cell(format, dtype_decode(format, bits));
}

static cell name_cell(const batch *row, slot_id slot, size_t i) {
    cell shown = {""};
    const bool is_one = operations[row->kind.op].extents[slot] == EXTENT_ONE;
    text_append(shown.text, sizeof shown.text, is_one ? "%s" : "%s[%zu]", slot_names[slot], i);
    return shown;
}

/* The entry of x that a result belongs to, or NaN. */
static double own_input(const batch *row, slot_id slot, size_t i) {
    const extent_id *extents = operations[row->kind.op].extents;
    const bool has_one = extents[slot] == EXTENT_COLUMNS && extents[SLOT_X] == EXTENT_COLUMNS;
    return has_one ? dtype_decode(row->kind.format, row->bits[SLOT_X][i]) : NAN;
}

static cell true_cell(const answer *result, format_id format, double input) {
    if (!result->is_real) {
        return bits_cell(format, result->bits);
    }
    /* The reference gives a magnitude below 2^-4096 as zero, as a long double would soon after. */
    const long double size = ldexpl((long double)result->significand, result->exponent);
    cell shown = {""};
    const bool vanished = size == 0 && isfinite(input);
    text_append(shown.text, sizeof shown.text, vanished ? "0 to 1,200 places" : "%.16Lg",
                result->negative && size != 0 ? -size : size);
    return shown;
}

static void print_wrapped(FILE *stream, const char *text) {
    while (strlen(text) > LINE_COLUMNS) {
        const char *blank = memrchr(text, ' ', LINE_COLUMNS + 1);
        const int length = blank != NULL ? (int)(blank - text) : LINE_COLUMNS;
        fprintf(stream, "%.*s\n", length, text);
        text += length + (blank != NULL);
    }
    fprintf(stream, "%s\n", text);
}

static void print_answers(FILE *stream, const batch *row, const row_answers *found) {
    if (operations[row->kind.op].y_is_index) {
        const uint32_t index = found->slot[SLOT_Y]->bits;
        fprintf(stream, "index %u, which holds %s\n", index,
                bits_cell(row->kind.format, row->bits[SLOT_X][index]).text);
        return;
    }
    const bool by_input = operations[row->kind.op].extents[SLOT_Y] == EXTENT_COLUMNS &&
                          operations[row->kind.op].extents[SLOT_X] == EXTENT_COLUMNS;
    fprintf(stream, "%-10s%-*s%-26s%-19s%s\n", "", by_input ? 17 : 0, by_input ? "x" : "",
            "true value", "correctly rounded", "bits");
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        const format_id format = signature_format(&row->kind, slot);
        for (size_t i = 0; i < batch_width(row, slot); i++) {
            const answer *result = &found->slot[slot][i];
            const double input = own_input(row, slot, i);
            fprintf(stream, "%-10s%-*s%-26s%-19s0x%0*x\n", name_cell(row, slot, i).text,
                    by_input ? 17 : 0,
                    by_input && slot == SLOT_Y ? value_cell(format, input).text : "",
                    true_cell(result, format, input).text, bits_cell(format, result->bits).text,
                    2 * (int)dtypes[format].bytes, result->bits);
        }
    }
}

/* Lists the outputs in which `other` differs from `found`. */
static void list_differences(char *text, size_t size, const batch *row, const row_answers *found,
                             const row_answers *other) {
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        const size_t count = batch_width(row, slot);
        bool differs = false;
        for (size_t i = 0; i < count; i++) {
            differs = differs || found->slot[slot][i].bits != other->slot[slot][i].bits;
        }
        if (differs && operations[row->kind.op].y_is_index) {
            text_append(text, size, " index %u", other->slot[slot]->bits);
        } else if (differs) {
            text_append(text, size, "%s %s =", text[0] != '\0' ? ";" : "", slot_names[slot]);
            for (size_t i = 0; i < count && i < MOST_LISTED; i++) {
                const format_id format = signature_format(&row->kind, slot);
                text_append(text, size, " %s", bits_cell(format, other->slot[slot][i].bits).text);
            }
            text_append(text, size, count > MOST_LISTED ? " ..." : "");
        }
    }
}

static bool print_other_convention(FILE *stream, const batch *row, const row_answers *found,
                                   convention_id rule, int value, reason *why) {
    batch changed = *row;
    changed.kind.convention[rule] = value;
    row_answers other;
    const bool answered = row_answers_find(&other, &changed, why);
    char differences[512] = "";
    if (answered) {
        list_differences(differences, sizeof differences, row, found, &other);
    }
    if (differences[0] != '\0') {
        char line[600] = "";
        text_append(line, sizeof line, "With --%s %s:%s", conventions[rule].name,
                    conventions[rule].values[value], differences);
        print_wrapped(stream, line);
    }
    row_answers_free(&other);
    return answered;
}

static bool print_other_conventions(FILE *stream, const batch *row, const row_answers *found,
                                    reason *why) {
    /* These values leave the answer open rather than change it. */
    static const char *const open_values[] = {"any", "unspecified", "either", NULL};
    bool printed = true;
    for (convention_id rule = 0; rule < CONVENTION_COUNT; rule++) {
        const bool applies = operations[row->kind.op].conventions >> rule & 1U;
        for (int value = 0; applies && conventions[rule].values[value] != NULL; value++) {
            if (printed && value != row->kind.convention[rule] &&
                text_find(open_values, conventions[rule].values[value]) < 0) {
                printed = print_other_convention(stream, row, found, rule, value, why);
            }
        }
    }
    return printed;
}

/* `ends` holds the least and the greatest of each element, for each class. */
static void print_slot_ranges(FILE *stream, const batch *row, slot_id slot, const double *ends,
                              const bool *conclusive) {
    const size_t count = batch_width(row, slot);
    const format_id format = signature_format(&row->kind, slot);
    for (size_t i = 0; i < count; i++) {
        for (accuracy_id accuracy = 0; accuracy < ACCURACY_COUNT; accuracy++) {
            const double least = ends[2 * count * accuracy + i];
            const double greatest = ends[2 * count * accuracy + count + i];
            fprintf(stream, "%-10s%-9s%s", accuracy == 0 ? name_cell(row, slot, i).text : "",
                    accuracy_names[accuracy], value_cell(format, least).text);
            if (greatest > least) {
                fprintf(stream, " to %s", value_cell(format, greatest).text);
            }
            fputs(conclusive[accuracy] ? "\n" : "  (too wide to give a pass)\n", stream);
        }
    }
}

static bool print_ranges(FILE *stream, const batch *row, const contract *claim, slot_id slot,
                         reason *why) {
    const size_t count = batch_width(row, slot);
    double *ends = calloc(count + 1, sizeof *ends * 2 * ACCURACY_COUNT);
    bool conclusive[ACCURACY_COUNT];
    bool found = ends != NULL || reason_no_memory(why);
    for (accuracy_id accuracy = 0; found && accuracy < ACCURACY_COUNT; accuracy++) {
        contract each = *claim;
        each.accuracy = accuracy;
        double *least = ends + 2 * count * accuracy;
        found = judge_range(least, least + count, &conclusive[accuracy], &each, row, slot, why);
    }
    if (found) {
        print_slot_ranges(stream, row, slot, ends, conclusive);
    }
    free(ends);
    return found;
}

/* Only arithmetic leaves room for error. */
static bool has_room(const batch *row, const row_answers *found, slot_id slot) {
    bool room = false;
    for (size_t i = 0; i < batch_width(row, slot); i++) {
        const answer *result = &found->slot[slot][i];
        room = room ||
               (result->is_real && (result->significand != 0 || isfinite(own_input(row, slot, i))));
    }
    return room && slot != SLOT_MAX && slot != SLOT_TILE_MAX &&
           !operations[row->kind.op].y_is_index;
}

bool explain_print(FILE *stream, const batch *row, const contract *claim, reason *why) {
    row_answers found;
    bool printed = row_answers_find(&found, row, why);
    if (printed) {
        const operation *op = &operations[row->kind.op];
        fprintf(stream, "%s in %s: %s\n\n", op->name, dtypes[row->kind.format].name, op->summary);
        print_answers(stream, row, &found);
        fputc('\n', stream);
        print_wrapped(stream, explain_rule(row, &found));
        printed = print_other_conventions(stream, row, &found, why);
    }
    const char *heading = "\nWhat each accuracy class allows, for each result taken alone:\n";
    for (slot_id slot = SLOT_FIRST_OUTPUT; printed && slot < SLOT_COUNT; slot++) {
        if (has_room(row, &found, slot)) {
            fputs(heading, stream);
            heading = "";
            printed = print_ranges(stream, row, claim, slot, why);
        }
    }
    row_answers_free(&found);
    return printed;
}
