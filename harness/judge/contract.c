#include "harness/judge/contract.h"

#include "harness/base/fields.h"
#include "harness/base/text.h"
#include "harness/judge/profiles.h"
#include "vectors/stage.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

const char *const accuracy_names[ACCURACY_COUNT + 1] = {"exact", "wide",   "precise", "staged",
                                                        "mixed", "native", NULL};

static const char *const state_names[] = {"mixed", "f32", "storage", NULL};
static const char *const layout_names[] = {"row-major", "nz", NULL};
static const char *const exp_names[] = {"cuda", "metal", NULL};
static const char *const reference_names[] = {"sample", "all", NULL};
static const char *const switch_names[] = {"no", "yes", NULL};

static const char *const scale_names[] = {"positive", "any", NULL};
static const char *const hidden_names[] = {"finite", "garbage", NULL};
static const char *const mask_names[] = {"keeps", "hides", NULL};
static const char *const fill_names[] = {"replaces", "adds", NULL};
static const char *const cap_names[] = {"scale", "bias", "mask", NULL};
static const char *const tanh_names[] = {"full", "approx", "exp", NULL};
static const char *const sharing_names[] = {"own", "shared", NULL};
static const char *const causal_names[] = {"no", "top-left", "bottom-right", NULL};
static const char *const weights_names[] = {"softmax", "renormalized", "logits", NULL};
static const char *const order_names[] = {"sorted", "any", NULL};
static const char *const selects_names[] = {"logits", "probabilities", NULL};
static const char *const partials_names[] = {"unnormalized", "normalized", NULL};

/* What a REAL may be. `unset` is the word for a field of 0, which is the default. */
typedef struct {
    double least, most;
    const char *unset, *wanted;
    bool is_f32;
} real_range;

static const real_range epsilons = {0, 1e-3, "0", "a number from 0 to 0.001, such as 1e-6", false};
static const real_range slacks = {0, 80, "0", "a number from 0 to 80, such as 5.55", false};
static const real_range magnitudes = {1, DBL_MAX, "any", "a number from 1 up, or 'any'", false};
static const real_range out_scales = {0x1p-16, 0x1p16, "1", "a number from 2^-16 to 2^16", true};
static const real_range fills = {-FLT_MAX * (1 + 0x1p-26), -1, "-inf",
                                 "-inf, or an f32 of -1 or less, such as -10000", true};

enum { DEFAULT_LANES = 256 };

/* How a value is spelled and kept. A TENSOR is a switch that declares a tensor. */
typedef enum {
    CHOICE,
    CONVENTION,
    FLAG,
    TENSOR,
    TERMS,
    FORMAT,
    COUNT,
    REAL,
    ALIGNMENT,
    RANGE,
    WIDTHS,
    EDGES,
    SIZES,
    WINDOW,
    TARGET
} option_kind;

typedef struct {
    contract_option shown;
    option_kind kind;
    unsigned needs; /* the traits of the operations that it bears on */
    size_t field; /* an offset in `contract`; for a convention, its id, and for a format its rule */
    const char *const *words;
    const real_range *range;
    const char *unset;  /* SIZES: what an empty list stands for in a suite */
    const char *tensor; /* that a TENSOR declares */
} option;

#define TERM_WORDS "scale, softcap, bias, slope, mask, lengths, sink, smoothing, z_loss, logits"

#define AT(member) offsetof(contract, member)
_Static_assert(sizeof(accuracy_id) == sizeof(int) && sizeof(state_id) == sizeof(int),
               "a CHOICE is kept as an int");

static const option options[] = {
#include "harness/judge/options.def"
};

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

static bool bears_on(size_t index, const operation *op) {
    const option *entry = &options[index];
    if (entry->kind == TENSOR) {
        const tensor_id tensor = operation_tensor(op, entry->tensor);
        return tensor != NO_TENSOR && op->tensors[tensor].is_declared;
    }
    if (entry->kind == FORMAT) {
        return operation_has_rule(op, entry->field);
    }
    return entry->kind == CONVENTION ? operation_has_convention(op, entry->field)
                                     : operation_has(op, entry->needs);
}

contract_option contract_option_at(size_t index) {
    return option_at(index).shown;
}

contract contract_default(const operation *op, format_id format) {
    const accuracy_id usual = operation_has(op, OP_QUERIES) ? ACCURACY_STAGED : ACCURACY_PRECISE;
    return (contract){.kind = signature_plain(op, format),
                      .accuracy = format == FORMAT_F64 ? ACCURACY_WIDE : usual,
                      .lanes = DEFAULT_LANES,
                      .columns = {.range_count = 1, .ranges = {{1, SIZE_MAX}}, .multiple = 1},
                      .rows = {0, SIZE_MAX},
                      .parts = {1, SIZE_MAX}};
}

/* ---- Reading ---- */

/* JSON's numbers, since they are the same in every locale. */
static bool read_real(double *field, const real_range *range, const char **cursor) {
    json_t *number = json_loads(*cursor, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL);
    const bool is_unset = strcmp(*cursor, range->unset) == 0;
    const double value = json_number_value(number);
    const bool is_within = json_is_number(number) && value >= range->least && value <= range->most;
    *field = is_unset || !is_within ? 0 : range->is_f32 ? dtype_round(FORMAT_F32, value) : value;
    json_decref(number);
    *cursor += strlen(*cursor);
    return is_unset || is_within;
}

static bool is_a_term(const char *name) {
    bool found = false;
    for (const operation *const *op = operations; *op != NULL; op++) {
        found = found || tensor_is_term(*op, operation_tensor(*op, name));
    }
    return found;
}

static bool read_terms(signature *kind, const char **cursor) {
    const signature plain = signature_plain(kind->op, kind->format);
    unsigned terms = signature_terms(&plain);
    do {
        char name[16] = "";
        const size_t length = strcspn(*cursor, ",");
        (void)text_append(name, sizeof name, "%.*s", (int)length,
                          *cursor); /* a long one is no term */
        text_replace(name, '-', '_');
        if (!is_a_term(name) && strcmp(name, "none") != 0) {
            return false;
        }
        const tensor_id tensor = operation_tensor(kind->op, name);
        terms |= (unsigned)tensor_is_term(kind->op, tensor) << tensor;
        *cursor += length;
    } while (text_skip(cursor, ','));
    kind->declared ^= signature_terms(kind) ^ terms;
    return true;
}

static bool read_ignored(signature *kind, const char **cursor) {
    json_t *number = json_loads(*cursor, JSON_DECODE_ANY, NULL);
    const json_int_t target = json_integer_value(number);
    kind->ignored.is_declared = json_is_integer(number) && target == (int)target;
    kind->ignored.target = kind->ignored.is_declared ? (int)target : 0;
    json_decref(number);
    const bool is_read = kind->ignored.is_declared || strcmp(*cursor, "none") == 0;
    *cursor += strlen(*cursor);
    return is_read;
}

static bool read_format(signature *kind, unsigned rule, const char **cursor) {
    const char *name = *cursor;
    *cursor += strlen(name);
    kind->formats[rule] = 0;
    const int end = rule == AS_INDEX                       ? FORMAT_END
                    : rule == AS_OUTPUT || rule == AS_KEYS ? FORMAT_COUNT
                                                           : DTYPE_COUNT;
    for (int format = rule == AS_INDEX ? FORMAT_I32 : 0; format < end; format++) {
        kind->formats[rule] =
            strcmp(name, dtypes[format].name) == 0 ? format + 1 : kind->formats[rule];
    }
    return kind->formats[rule] > 0 || strcmp(name, "default") == 0;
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
        const unsigned bit = 1U << operation_tensor(claim->kind.op, entry->tensor);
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
        read = sizes_read_one(field, &cursor) && *(size_t *)field > 0;
    } else if (entry->kind == REAL) {
        wanted = entry->range->wanted;
        read = read_real(field, entry->range, &cursor);
    } else if (entry->kind == TERMS) {
        wanted = "any of " TERM_WORDS ", or none";
        read = read_terms(&claim->kind, &cursor);
    } else if (entry->kind == FORMAT) {
        wanted = entry->field == AS_INDEX ? "i32|i64"
                 : entry->field == AS_OUTPUT || entry->field == AS_KEYS
                     ? "bf16|f16|f32|f64|e4m3|e5m2|e4m3fnuz|e5m2fnuz"
                     : "bf16|f16|f32|f64";
        read = read_format(&claim->kind, (unsigned)entry->field, &cursor);
    } else if (entry->kind == ALIGNMENT) {
        wanted = "a power of two up to 256, or 'element'";
        read = sizes_read_alignment(field, &cursor);
    } else if (entry->kind == RANGE) {
        wanted = "a number or a range, such as 4, 1-4 or 1-";
        read = sizes_read_range(field, &cursor);
    } else if (entry->kind == SIZES) {
        wanted = "up to 16 numbers or ranges from 1 up, such as 64,128 or 1-8";
        read = sizes_read_list(field, &cursor);
    } else if (entry->kind == WINDOW) {
        wanted = "a whole number from 0, or 'none'";
        read = sizes_read_window(field, &cursor);
    } else if (entry->kind == TARGET) {
        wanted = "a whole number, such as -100, or 'none'";
        read = read_ignored(&claim->kind, &cursor);
    } else if (entry->kind == WIDTHS) {
        wanted =
            "up to 16 widths or ranges with no thousands separator, such as 1-4096,50257,65536-"
            " (for the two widths 64 and 128, write 64,128-128)";
        read = sizes_read_widths(field, &cursor);
    } else {
        wanted = "up to 32 widths, such as 1024,4096";
        read = sizes_read_edges(field, &cursor);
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

static bool settle(contract *claim, reason *why) {
    signature *kind = &claim->kind;
    kind->stage.is_prescaled = claim->prescaled && stage_terms(kind) != 0;
    if (stage_takes(kind, TERM_SLOPE) && !stage_takes(kind, TERM_BIAS)) {
        return reason_set(why, "a slope multiplies the bias, so it is taken only with one");
    }
    for (unsigned rule = 0; kind->format != FORMAT_F64 && rule < FIXED; rule++) {
        if (kind->formats[rule] == FORMAT_F64 + 1) {
            return reason_set(why,
                              "only a kernel whose dtype is f64 has f64 tensors: widen its input");
        }
    }
    /* Keys and values of 8 bits come with scales: the parameters that are no terms. */
    const bool has_scales = kind->formats[AS_KEYS] > DTYPE_COUNT;
    for (tensor_id tensor = 0;
         operation_has_rule(kind->op, AS_KEYS) && tensor < kind->op->first_output; tensor++) {
        if (kind->op->tensors[tensor].axes == 0 && !tensor_is_term(kind->op, tensor)) {
            kind->declared = (kind->declared & ~(1U << tensor)) | (unsigned)has_scales << tensor;
        }
    }
    if (has_scales && kind->format == FORMAT_F64) {
        return reason_set(why, "keys of 8 bits need a dtype of at most 32");
    }
    const bool is_fp8 = kind->formats[AS_OUTPUT] > DTYPE_COUNT;
    return kind->out_scale == 0 || (is_fp8 && kind->format != FORMAT_F64) ||
           reason_set(why, "out-scale needs an out-dtype of 8 bits, and a dtype of at most 32");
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
    return valid && settle(claim, why);
}

bool contract_bring(contract *claim, unsigned at_hand, reason *why) {
    for (tensor_id tensor = 0; tensor < MOST_TENSORS; tensor++) {
        claim->kind.declared |= at_hand & (unsigned)claim->kind.op->tensors[tensor].is_declared
                                              << tensor;
    }
    return settle(claim, why);
}

/* ---- Writing ---- */

static void write_real(char *text, double number, const real_range *range) {
    if (number == 0) {
        text_append(text, CONTRACT_TEXT_SIZE, "%s", range->unset);
    } else {
        text_append(text, CONTRACT_TEXT_SIZE, "%.*g", range->is_f32 ? FLT_DECIMAL_DIG : DBL_DIG,
                    number);
        text_replace(text, ',', '.');
    }
}

bool contract_get(char value[CONTRACT_TEXT_SIZE], const contract *claim, size_t index) {
    const option entry = option_at(index);
    const void *field = (const char *)claim + entry.field;
    value[0] = '\0';
    if (entry.kind == TENSOR) {
        const tensor_id tensor = operation_tensor(claim->kind.op, entry.tensor);
        text_append(value, CONTRACT_TEXT_SIZE, "%s",
                    entry.words[claim->kind.declared >> tensor & 1U]);
    } else if (entry.words != NULL) {
        const int word = entry.kind == FLAG ? *(const bool *)field : *(const int *)field;
        text_append(value, CONTRACT_TEXT_SIZE, "%s", entry.words[word]);
    } else if (entry.kind == REAL) {
        write_real(value, *(const double *)field, entry.range);
    } else if (entry.kind == TERMS) {
        for (tensor_id tensor = 0; tensor < MOST_TENSORS; tensor++) {
            if (signature_terms(&claim->kind) >> tensor & 1U) {
                text_append(value, CONTRACT_TEXT_SIZE, "%s%s", value[0] != '\0' ? "," : "",
                            claim->kind.op->tensors[tensor].name);
            }
        }
    } else if (entry.kind == FORMAT) {
        const int chosen = claim->kind.formats[entry.field];
        text_append(value, CONTRACT_TEXT_SIZE, "%s",
                    chosen > 0 ? dtypes[chosen - 1].name : "default");
    } else if (entry.kind == TARGET) {
        text_append(value, CONTRACT_TEXT_SIZE, claim->kind.ignored.is_declared ? "%d" : "none",
                    claim->kind.ignored.target);
    } else if (entry.kind == RANGE) {
        const size_range *range = field;
        sizes_write_range(value, range->first, range->last);
    } else if (entry.kind == WIDTHS) {
        sizes_write_widths(value, field);
    } else if (entry.kind == SIZES) {
        const size_list *list = field;
        text_append(value, CONTRACT_TEXT_SIZE, "%s", list->count == 0 ? entry.unset : "");
        for (size_t i = 0; i < list->count; i++) {
            sizes_write_range(value, list->ranges[i].first, list->ranges[i].last);
        }
    } else if (entry.kind == EDGES) {
        for (size_t i = 0; i < claim->columns.edge_count; i++) {
            sizes_write_range(value, claim->columns.edges[i], claim->columns.edges[i]);
        }
    } else if (*(const size_t *)field > 0) {
        text_append(value, CONTRACT_TEXT_SIZE, "%zu",
                    *(const size_t *)field - (entry.kind == WINDOW));
    }
    if (value[0] == '\0') {
        text_append(value, CONTRACT_TEXT_SIZE, "%s", entry.kind == ALIGNMENT ? "element" : "none");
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
