#include "harness/judge/contract.h"

#include "harness/base/fields.h"
#include "harness/base/text.h"
#include "harness/judge/profiles.h"

#include <stdlib.h>
#include <string.h>

const char *const accuracy_names[ACCURACY_COUNT + 1] = {"exact", "wide",   "precise", "staged",
                                                        "mixed", "native", NULL};

static const char *const state_names[] = {"mixed", "f32", "storage", NULL};
static const char *const layout_names[] = {"row-major", "nz", NULL};
static const char *const exp_names[] = {"cuda", "metal", NULL};
static const char *const reference_names[] = {"sample", "all", NULL};
static const char *const switch_names[] = {"no", "yes", NULL};

enum { DEFAULT_LANES = 256, LARGEST_ALIGNMENT = 256 };
#define LARGEST_SIZE ((uint64_t)1 << 48)

/* How a value is spelled and kept. A TENSOR is a switch that declares the tensor of its name. */
typedef enum {
    CHOICE,
    CONVENTION,
    FLAG,
    TENSOR,
    COUNT,
    REAL,
    ALIGNMENT,
    RANGE,
    WIDTHS,
    EDGES
} value_kind;

typedef struct {
    contract_option shown;
    value_kind kind;
    unsigned needs; /* the traits of the operations that it bears on */
    size_t field;   /* an offset in `contract`; for a convention, its id */
    const char *const *words;
} option;

#define AT(member) offsetof(contract, member)
_Static_assert(sizeof(accuracy_id) == sizeof(int) && sizeof(state_id) == sizeof(int),
               "a CHOICE is kept as an int");

/* clang-format off */
static const option options[] = {
    {{"accuracy", "exact|wide|precise|staged|mixed|native",
      "The arithmetic claimed (default precise)"},
     CHOICE, OP_SUMS, AT(accuracy), accuracy_names},
    {{"lanes", "L", "How many lanes share a row's sum (default 256; 1 for a serial loop)"},
     COUNT, OP_LANES, AT(lanes), NULL},
    {{"prescaled", NULL, "The kernel scales before it subtracts the maximum"},
     FLAG, OP_SUMS, AT(prescaled), switch_names},
    {{"two-pass", NULL, "The maximum is known before the sum starts, which is never rescaled"},
     FLAG, OP_SUMS, AT(two_pass), switch_names},
    {{"exp", "cuda|metal", "Whose documented error the exponential has; metal is its fast math"},
     FLAG, OP_SUMS, AT(metal_exp), exp_names},
    {{"epsilon", "E", "The kernel adds E to its sum, such as 1e-6 (default 0)"},
     REAL, OP_SUMS, AT(epsilon), NULL},
    {{NULL, "nan|zero", NULL}, CONVENTION, 0, CONVENTION_MASKED_ROW, NULL},
    {{NULL, "first|last|any", NULL}, CONVENTION, 0, CONVENTION_TIES, NULL},
    {{NULL, "wins|skipped|unspecified", NULL}, CONVENTION, 0, CONVENTION_NAN, NULL},
    {{NULL, "either|keep|flush", NULL}, CONVENTION, 0, CONVENTION_SUBNORMALS, NULL},
    {{NULL, "e|2", NULL}, CONVENTION, 0, CONVENTION_LSE_BASE, NULL},
    {{NULL, "-inf|+inf|either", NULL}, CONVENTION, 0, CONVENTION_EMPTY_LSE, NULL},
    {{"state", "mixed|f32|storage", "A state's formats: m in the dtype and s in f32, or both alike"},
     CHOICE, OP_GIVES_STATE, AT(kind.state), state_names},
    {{"columns", "LIST", "The widths served, such as 1-4096,32000,65536- (default 1-)"},
     WIDTHS, 0, AT(columns), NULL},
    {{"column-multiple", "N", "Widths are multiples of N"},
     COUNT, 0, AT(columns.multiple), NULL},
    {{"edges", "LIST", "Widths after which the kernel changes its method; both sides are tried"},
     EDGES, 0, AT(columns), NULL},
    {{"rows", "A-B", "The rows of one launch (default 0-)"}, RANGE, 0, AT(rows), NULL},
    {{"parts", "A-B", "The parts that merge_attention takes (default 1-)"},
     RANGE, OP_PARTS, AT(parts), NULL},
    {{"alignment", "BYTES", "What bases, and strides with gaps, must be aligned to"},
     ALIGNMENT, 0, AT(alignment), NULL},
    {{"strided", NULL, "Rows may have gaps between them"},
     FLAG, 0, AT(strided), switch_names},
    {{"in-place", NULL, "Results may be written over the inputs"},
     FLAG, OP_IN_PLACE, AT(in_place), switch_names},
    {{"nondeterministic", NULL, "Repeated runs may differ; each is judged"},
     FLAG, 0, AT(nondeterministic), switch_names},
    {{"padded", NULL, "flash_update: rows may end in garbage"},
     FLAG, OP_TILE_LAYOUTS, AT(padded), switch_names},
    {{"layout", "row-major|nz", "flash_update: how x and y are laid out"},
     FLAG, OP_TILE_LAYOUTS, AT(nz_layout), layout_names},
    {{"repeated-state", NULL, "flash_update: each state value fills 32 bytes"},
     FLAG, OP_TILE_LAYOUTS, AT(repeated_state), switch_names},
    {{"tile-max", NULL, "flash_update: the tile's own maximum is an output"},
     TENSOR, 0, AT(kind.declared), switch_names},
    {{"reference", "sample|all", "The rows that go to the proved reference (default sample)"},
     FLAG, OP_SUMS, AT(by_reference), reference_names},
};
/* clang-format on */

size_t contract_option_count(void) {
    return sizeof options / sizeof *options;
}

/* The table's entry, completed from the table of conventions where it is one. */
static option option_at(size_t index) {
    option entry = options[index];
    if (entry.kind == CONVENTION) {
        const convention *rule = &conventions[entry.field];
        entry.shown.name = rule->name;
        entry.shown.help = rule->help;
        entry.words = rule->values;
        entry.field = AT(kind.convention) + entry.field * sizeof(int);
        entry.kind = CHOICE;
    }
    return entry;
}

static tensor_id tensor_declared_by(const char *name, const operation *op) {
    char spelled[32] = "";
    text_append(spelled, sizeof spelled, "%s", name);
    text_replace(spelled, '-', '_');
    return operation_tensor(op, spelled);
}

static bool bears_on(size_t index, const operation *op) {
    const option *entry = &options[index];
    if (entry->kind == TENSOR) {
        return tensor_declared_by(entry->shown.name, op) != NO_TENSOR;
    }
    return entry->kind == CONVENTION ? operation_has_convention(op, entry->field)
                                     : operation_has(op, entry->needs);
}

contract_option contract_option_at(size_t index) {
    return option_at(index).shown;
}

contract contract_default(const operation *op, format_id format) {
    return (contract){.kind = {.op = op, .format = format},
                      .accuracy = ACCURACY_PRECISE,
                      .lanes = DEFAULT_LANES,
                      .columns = {.range_count = 1, .ranges = {{1, SIZE_MAX}}, .multiple = 1},
                      .rows = {0, SIZE_MAX},
                      .parts = {1, SIZE_MAX}};
}

/* ---- Reading ---- */

static bool read_size(size_t *size, const char **cursor) {
    uint64_t number;
    if (!text_read_number(&number, cursor) || number > LARGEST_SIZE) {
        return false;
    }
    *size = number;
    return true;
}

static bool skip(const char **cursor, char mark) {
    if (**cursor != mark) {
        return false;
    }
    ++*cursor;
    return true;
}

/* "A", "A-B" or "A-". A range that holds nothing but 0 claims nothing. */
static bool read_range(size_range *range, const char **cursor) {
    if (!read_size(&range->first, cursor)) {
        return false;
    }
    range->last = range->first;
    if (skip(cursor, '-')) {
        range->last = SIZE_MAX;
        if (**cursor != '\0' && **cursor != ',' && !read_size(&range->last, cursor)) {
            return false;
        }
    }
    return range->first <= range->last && range->last > 0;
}

/* "50,257" is one width to a person and two to this parser, so it is refused: a list in which a
 * bare group of three digits follows at most three others. */
static bool has_thousands_separator(const char *text) {
    for (const char *comma = strchr(text, ','); comma != NULL; comma = strchr(comma + 1, ',')) {
        const char *start = comma;
        while (start > text && start[-1] != ',' && start[-1] != '-') {
            start--;
        }
        const bool group = strspn(comma + 1, "0123456789") == 3;
        if (group && (comma[1] == '0' || (comma - start <= 3 && strchr(text, ',') == comma &&
                                          strchr(comma + 1, ',') == NULL && comma[4] == '\0'))) {
            return true;
        }
    }
    return false;
}

static bool read_widths(widths *served, const char **cursor) {
    served->range_count = 0;
    do {
        size_range range;
        if (served->range_count == WIDTHS_MAX_RANGES || !read_range(&range, cursor)) {
            return false;
        }
        served->ranges[served->range_count].first = range.first;
        served->ranges[served->range_count++].last = range.last;
    } while (skip(cursor, ','));
    return true;
}

static bool read_edges(widths *served, const char **cursor) {
    served->edge_count = 0;
    if (strcmp(*cursor, "none") == 0) {
        *cursor += strlen("none");
        return true;
    }
    do {
        if (served->edge_count == WIDTHS_MAX_EDGES ||
            !read_size(&served->edges[served->edge_count++], cursor)) {
            return false;
        }
    } while (skip(cursor, ','));
    return true;
}

static bool read_alignment(size_t *bytes, const char **cursor) {
    if (strcmp(*cursor, "element") == 0) {
        *cursor += strlen("element");
        *bytes = 0;
        return true;
    }
    return read_size(bytes, cursor) && *bytes >= 1 && *bytes <= LARGEST_ALIGNMENT &&
           (*bytes & (*bytes - 1)) == 0;
}

/* JSON's numbers, since they are the same in every locale. */
static bool read_epsilon(double *epsilon, const char **cursor) {
    json_t *number = json_loads(*cursor, JSON_DECODE_ANY, NULL);
    const bool is_number = json_is_number(number);
    *epsilon = json_number_value(number);
    json_decref(number);
    *cursor += strlen(*cursor);
    return is_number && *epsilon >= 0 && *epsilon <= 1e-3;
}

static bool set_word(contract *claim, const option *entry, const char *value, reason *why) {
    void *field = (char *)claim + entry->field;
    const int found = text_find(entry->words, value);
    if (found < 0) {
        return reason_set(why, "%s takes %s, not '%s'", entry->shown.name,
                          entry->shown.argument != NULL ? entry->shown.argument : "yes|no", value);
    }
    if (entry->kind == FLAG) {
        *(bool *)field = found;
    } else if (entry->kind == TENSOR) {
        const unsigned bit = 1U << tensor_declared_by(entry->shown.name, claim->kind.op);
        claim->kind.declared = found ? claim->kind.declared | bit : claim->kind.declared & ~bit;
    } else {
        memcpy(field, &found, sizeof found);
    }
    return true;
}

static bool set_numbers(contract *claim, const option *entry, const char *value, reason *why) {
    void *field = (char *)claim + entry->field;
    const char *cursor = value;
    const char *wanted;
    bool read;
    if (entry->kind == COUNT) {
        wanted = "a whole number from 1";
        read = read_size(field, &cursor) && *(size_t *)field > 0;
    } else if (entry->kind == REAL) {
        wanted = "a number from 0 to 0.001, such as 1e-6";
        read = read_epsilon(field, &cursor);
    } else if (entry->kind == ALIGNMENT) {
        wanted = "a power of two up to 256, or 'element'";
        read = read_alignment(field, &cursor);
    } else if (entry->kind == RANGE) {
        wanted = "a number or a range, such as 4, 1-4 or 1-";
        read = read_range(field, &cursor);
    } else if (entry->kind == WIDTHS) {
        wanted =
            "up to 16 widths or ranges with no thousands separator, such as 1-4096,50257,65536-"
            " (for the two widths 64 and 128, write 64,128-128)";
        read = !has_thousands_separator(value) && read_widths(field, &cursor);
    } else {
        wanted = "up to 32 widths, such as 1024,4096";
        read = read_edges(field, &cursor);
    }
    return (read && *cursor == '\0') ||
           reason_set(why, "%s takes %s, not '%s'", entry->shown.name, wanted, value);
}

static bool set_profile(contract *claim, const char *value, reason *why) {
    char known[256] = "";
    for (const named_profile *entry = named_profiles; entry->name != NULL; entry++) {
        if (value != NULL && strcmp(entry->name, value) == 0) {
            return contract_parse(claim, entry->declarations, why);
        }
        text_append(known, sizeof known, "%s%s", known[0] != '\0' ? "|" : "", entry->name);
    }
    return reason_set(why, "profile takes %s, not '%s'", known, value != NULL ? value : "");
}

bool contract_set(contract *claim, const char *name, const char *value, reason *why) {
    if (strcmp(name, "profile") == 0) {
        return set_profile(claim, value, why);
    }
    for (size_t i = 0; i < contract_option_count(); i++) {
        const option entry = option_at(i);
        if (strcmp(entry.shown.name, name) != 0) {
            continue;
        }
        if (value == NULL && entry.shown.argument != NULL) {
            return reason_set(why, "%s needs a value: %s=%s", name, name, entry.shown.argument);
        }
        /* An option for other operations is checked and has no effect, so that one set of flags
         * serves a run of many. */
        contract changed = *claim;
        const char *text = value != NULL ? value : "yes";
        if (!(entry.words != NULL ? set_word : set_numbers)(&changed, &entry, text, why)) {
            return false;
        }
        if (bears_on(i, claim->kind.op)) {
            *claim = changed;
        }
        return true;
    }
    return reason_set(why, "'%s' is nothing that a kernel can declare", name);
}

bool contract_parse(contract *claim, const char *text, reason *why) {
    char *words = strdup(text != NULL ? text : "");
    bool valid = words != NULL || reason_no_memory(why);
    char *rest = words;
    for (char *value; valid && (value = strsep(&rest, " \t\r\n")) != NULL;) {
        const char *name = strsep(&value, "=");
        if (name[0] != '\0' || value != NULL) {
            valid = contract_set(claim, strncmp(name, "--", 2) == 0 ? name + 2 : name, value, why);
        }
    }
    free(words);
    return valid;
}

/* ---- Writing ---- */

static void write_range(char *text, size_t first, size_t last) {
    text_append(text, CONTRACT_TEXT_SIZE, "%s%zu", text[0] != '\0' ? "," : "", first);
    if (last == SIZE_MAX) {
        text_append(text, CONTRACT_TEXT_SIZE, "-");
    } else if (last != first) {
        text_append(text, CONTRACT_TEXT_SIZE, "-%zu", last);
    }
}

static void write_widths(char *text, const widths *served) {
    for (size_t i = 0; i < served->range_count; i++) {
        write_range(text, served->ranges[i].first, served->ranges[i].last);
    }
    if (has_thousands_separator(text)) {
        text_append(text, CONTRACT_TEXT_SIZE, "-%zu", served->ranges[served->range_count - 1].last);
    }
}

bool contract_get(char value[CONTRACT_TEXT_SIZE], const contract *claim, size_t index) {
    const option entry = option_at(index);
    const void *field = (const char *)claim + entry.field;
    value[0] = '\0';
    if (entry.kind == TENSOR) {
        const tensor_id tensor = tensor_declared_by(entry.shown.name, claim->kind.op);
        text_append(value, CONTRACT_TEXT_SIZE, "%s",
                    entry.words[claim->kind.declared >> tensor & 1U]);
    } else if (entry.words != NULL) {
        const int word = entry.kind == FLAG ? *(const bool *)field : *(const int *)field;
        text_append(value, CONTRACT_TEXT_SIZE, "%s", entry.words[word]);
    } else if (entry.kind == REAL) {
        text_append(value, CONTRACT_TEXT_SIZE, "%.9g", *(const double *)field);
        text_replace(value, ',', '.');
    } else if (entry.kind == RANGE) {
        const size_range *range = field;
        write_range(value, range->first, range->last);
    } else if (entry.kind == WIDTHS) {
        write_widths(value, field);
    } else if (entry.kind == EDGES) {
        for (size_t i = 0; i < claim->columns.edge_count; i++) {
            write_range(value, claim->columns.edges[i], claim->columns.edges[i]);
        }
    } else if (*(const size_t *)field > 0) {
        text_append(value, CONTRACT_TEXT_SIZE, "%zu", *(const size_t *)field);
    }
    if (value[0] == '\0') {
        text_append(value, CONTRACT_TEXT_SIZE, "%s", entry.kind == EDGES ? "none" : "element");
    }
    return bears_on(index, claim->kind.op);
}

json_t *contract_to_json(const contract *claim) {
    json_t *values = json_object();
    bool made = true;
    for (size_t i = 0; made && i < contract_option_count(); i++) {
        char value[CONTRACT_TEXT_SIZE];
        made = !contract_get(value, claim, i) ||
               field_put(values, contract_option_at(i).name, json_string(value));
    }
    return kept_if(made, values);
}

void contract_format(char text[CONTRACT_TEXT_SIZE], const contract *claim) {
    const contract plain = contract_default(claim->kind.op, claim->kind.format);
    text[0] = '\0';
    for (size_t i = 0; i < contract_option_count(); i++) {
        char value[CONTRACT_TEXT_SIZE];
        char usual[CONTRACT_TEXT_SIZE];
        if (!contract_get(value, claim, i) || !contract_get(usual, &plain, i) ||
            strcmp(value, usual) == 0) {
            continue;
        }
        const contract_option shown = contract_option_at(i);
        text_append(text, CONTRACT_TEXT_SIZE, "%s%s", text[0] != '\0' ? " " : "", shown.name);
        if (shown.argument != NULL) {
            text_append(text, CONTRACT_TEXT_SIZE, "=%s", value);
        }
    }
}
