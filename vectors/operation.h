/* An operation, described: its tensors, parameters and traits. Everything that runs, stores or
 * shows an operation works from this. docs/layout.md says how to add one. */
#pragma once

#include "vectors/convention.h"
#include "vectors/dtype.h"

/* A tensor's axes stand in this order. Rows are independent of each other. In attention they are
 * the batch, and columns are keys. */
typedef enum {
    AXIS_ROWS,
    AXIS_PARTS,
    AXIS_HEADS,
    AXIS_KEY_HEADS,
    AXIS_QUERIES,
    AXIS_COLUMNS,
    AXIS_DIM,
    AXIS_K, /* which only outputs have */
    AXIS_COUNT
} axis_id;
enum {
    ROWS = 1 << AXIS_ROWS,
    PARTS = 1 << AXIS_PARTS,
    HEADS = 1 << AXIS_HEADS,
    KEY_HEADS = 1 << AXIS_KEY_HEADS,
    QUERIES = 1 << AXIS_QUERIES,
    COLUMNS = 1 << AXIS_COLUMNS,
    DIM = 1 << AXIS_DIM,
    TOP_K = 1 << AXIS_K
};

extern const char *const axis_names[AXIS_COUNT];

/* Members that give the size along each axis, by its name or its id. An operation without parts has
 * 1, and the size along any other axis that it lacks means nothing. */
#define AXIS_SIZES                                                                                 \
    union {                                                                                        \
        struct {                                                                                   \
            size_t rows, parts, heads, key_heads, queries, columns, dim, k;                        \
        };                                                                                         \
        size_t size[AXIS_COUNT];                                                                   \
    }

/* What decides a tensor's format: the kernel's dtype, a claim, or nothing, as in FIXED +
 * FORMAT_F32. signature_format() has the defaults. */
enum {
    AS_DTYPE,
    AS_OUTPUT,
    AS_BIAS,
    AS_KEYS,
    AS_STATE_MAX,
    AS_STATE_SUM,
    AS_RESCALE,
    AS_INDEX,
    AS_F32, /* but f64 where the dtype is */
    FIXED
};

typedef struct {
    const char *name;
    unsigned axes; /* An input without ROWS serves every row, and one with none is a parameter,
                      passed by value. */
    unsigned format;
    bool is_optional;       /* an input; a call has all such inputs or none */
    bool is_declared;       /* it exists only for a kernel that declares it */
    bool is_term;           /* such an input, which `takes` lists */
    bool is_column;         /* an input that holds the number of a column */
    double plain;           /* an input's simplest value: 0 for a logit, 1 for a sum or a scale */
    const char *overwrites; /* the input that this output is written over, in place */
    const char *feeds;      /* the input that this output becomes in a chain's later call */
} tensor_spec;

static inline bool tensor_is_of_a_state(const tensor_spec *spec) {
    return spec->format >= AS_STATE_MAX && spec->format <= AS_RESCALE;
}

/* A place in an operation's tensors. The leading input has every axis, or under OP_QUERIES it has
 * with the next. */
typedef unsigned tensor_id;
enum { LEADING_INPUT, KEYS_INPUT, MOST_TENSORS = 14, NO_TENSOR = MOST_TENSORS };

enum {
    OP_SUMS = 1 << 0,          /* it adds up exponentials, and so has an accuracy */
    OP_PLAIN_SUM = 1 << 1,     /* the terms are e^x, for the x of each column */
    OP_PROBABILITIES = 1 << 2, /* its results are terms divided by the sum */
    OP_LOGARITHM = 1 << 3,     /* it takes the logarithm of the sum */
    OP_EMPTY_ROWS = 1 << 4,    /* a row of no columns has an answer */
    OP_TILE_LAYOUTS = 1 << 5,  /* it can be padded, in strips, or have repeated states */
    OP_LINEAR = 1 << 6,        /* its first output may be scaled before it is stored */
    OP_WEIGHTS = 1 << 7,       /* each logit has a weight, in `sum_in` */
    OP_ON_REQUEST = 1 << 8,    /* it is exported only if it is named */
    OP_GRADIENT = 1 << 9,      /* it has a gradient among its results, and that cancels */
    /* These follow from the tensors. */
    OP_PARTS = 1 << 10,
    OP_LANES = 1 << 11,    /* its sum runs over the columns, which lanes share */
    OP_ELEMENTS = 1 << 12, /* its first output has a value for each column */
    OP_IN_PLACE = 1 << 13,
    OP_OPTIONAL_INPUTS = 1 << 14,
    OP_TAKES_STATES = 1 << 15,
    OP_GIVES_STATE = 1 << 16,
    OP_STAGE = 1 << 17,
    OP_HIDES = 1 << 18,   /* it has the stage, or partials that may be empty */
    OP_OUTPUT = 1 << 19,  /* its first output is AS_OUTPUT */
    OP_QUERIES = 1 << 20, /* a row holds heads of queries, and each is judged by itself */
    OP_TERMS = 1 << 21,
    OP_ROW_BIAS = 1 << 22, /* it may take a bias for each column of each row */
    OP_TARGET = 1 << 23,   /* an input is a column */
    OP_SELECTS = 1 << 24   /* it picks k columns */
};

typedef struct operation operation;
struct batch;
struct case_spec;
struct draft;
struct golden_question;
struct planner;
struct recipe;

struct operation {
    const char *name;
    const char *summary;
    tensor_spec tensors[MOST_TENSORS]; /* inputs first */
    tensor_id first_output;
    tensor_id logits;  /* the input that is summed or searched, and that recipes draw */
    tensor_id main;    /* the output that shows what became of a special row; of a state, its sum */
    tensor_id maximum; /* the output that is a state's maximum; 0 if there is none */
    tensor_id stage;   /* the first of its STAGE_TENSORS; 0 if it has none */
    unsigned traits;
    unsigned conventions; /* bit i: convention i bears on it */
    /* If its calls can be chained: the operation whose answer to the whole row they end with. */
    const operation *chain_result;

    /* Calls the reference. Returns NULL, or why there is no answer. */
    const char *(*golden)(const struct golden_question *asked);
    void (*plan)(struct planner *plan); /* lists its cases; plan_rows() serves most */
    /* Optional. Draws the other inputs of a row, so mildly that its logits still show. */
    void (*draw)(struct draft *row);
    const struct recipe *const *mixed; /* optional: other members for the recipe `mixed` */
    /* Optional. Lists the cases that hunt through one width, in place of plan_runs(). */
    void (*hunt)(struct planner *plan, size_t columns);
    /* Optional. NULL, or which of the inputs at hand is outside its definition, and how. */
    const char *(*refusal)(const struct batch *data);
    /* Optional. Works out again an input that follows from others, after those have changed. */
    void (*derive)(const struct batch *data);

    /* Under OP_QUERIES. A view of one query of a row, counted over all heads, with just the keys
     * that its place lets it see. */
    struct batch (*query)(const struct batch *row, size_t i);
    /* Fills a case's inputs, in place of `draw`. Returns NULL, or why it could not. */
    const char *(*generate)(const struct batch *data, const struct case_spec *spec, uint64_t seed);
};

#define OPERATION(name) extern const operation name##_operation;
#include "vectors/operations/table.def"
#undef OPERATION

/* In the table's order. */
extern const operation *const operations[];
extern const size_t operation_count;
size_t operation_index(const operation *op);

/* NULL and NO_TENSOR if there is none, or no name. */
const operation *operation_find(const char *name);
tensor_id operation_tensor(const operation *op, const char *name);

/* Whether it has all of these traits. */
bool operation_has(const operation *op, unsigned traits);

/* Whether a tensor has this AS_ rule for its format. */
bool operation_has_rule(const operation *op, size_t rule);

static inline bool operation_has_convention(const operation *op, convention_id rule) {
    return op->conventions >> rule & 1U;
}

static inline bool tensor_has_axis(const operation *op, tensor_id tensor, axis_id axis) {
    return op->tensors[tensor].axes >> axis & 1U;
}

static inline bool tensor_is_term(const operation *op, tensor_id tensor) {
    return tensor < MOST_TENSORS && op->tensors[tensor].is_term;
}

/* Those of any of its tensors, a bit for each. */
unsigned operation_axes(const operation *op);

static inline bool operation_has_axis(const operation *op, axis_id axis) {
    return operation_axes(op) >> axis & 1U;
}

/* Whether each value of the output belongs to one logit. */
static inline bool tensor_is_elementwise(const operation *op, tensor_id output) {
    return op->tensors[output].axes == op->tensors[op->logits].axes;
}

/* The axis that its sum or its search runs along. */
static inline axis_id operation_axis(const operation *op) {
    return (axis_id)(31 - __builtin_clz(op->tensors[op->logits].axes));
}

typedef struct {
    char text[24 * AXIS_COUNT];
} sizes_text;

/* The sizes along the operation's axes, as in "16x3x64". */
sizes_text operation_sizes(const operation *op, const size_t size[AXIS_COUNT], const char *between);
