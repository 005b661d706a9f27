/* What a kernel claims. One table of options serves plugins, flags, files and Python alike. */
#pragma once

#include "harness/base/reason.h"
#include "harness/judge/sizes.h"

#include <jansson.h>

/* Strictest first. Whatever meets one class meets those after it. */
typedef enum {
    ACCURACY_EXACT,
    ACCURACY_WIDE,
    ACCURACY_PRECISE,
    ACCURACY_STAGED,
    ACCURACY_MIXED,
    ACCURACY_NATIVE,
    ACCURACY_COUNT /* as a class that is met: none */
} accuracy_id;

extern const char *const accuracy_names[ACCURACY_COUNT + 1]; /* ends with NULL */

typedef struct {
    signature kind;
    accuracy_id accuracy;
    size_t lanes;
    bool prescaled;
    bool two_pass;
    bool metal_exp;
    double epsilon;    /* added to the sum */
    double max_slack;  /* how far what the kernel subtracts may be from the maximum */
    bool by_reference; /* every row goes to the reference and the proved decision */
    bool is_unordered, selects_probabilities; /* under OP_SELECTS */
    /* The scope of the claim. */
    widths columns;
    size_range rows;
    size_range parts;
    size_t alignment; /* bytes, of bases and of strides with gaps; 0: that of an element */
    bool strided;
    bool in_place;
    bool nondeterministic;
    /* Under OP_TILE_LAYOUTS. */
    bool padded;
    bool nz_layout;
    bool repeated_state;
} contract;

typedef struct {
    const char *name;     /* "masked-row" */
    const char *argument; /* "nan|zero"; NULL for a switch, which also takes yes or no */
    const char *help;
} contract_option;

size_t contract_option_count(void);
contract_option contract_option_at(size_t index);

contract contract_default(const operation *op, format_id format);

/* Sets one option. `value` is NULL for a bare switch. */
bool contract_set(contract *claim, const char *name, const char *value, reason *why);

/* Sets each "name=value" or "name" of a text with blanks between them. NULL sets nothing. */
bool contract_parse(contract *claim, const char *text, reason *why);

/* To bring a tensor is to declare it. `at_hand` has a bit for each. */
bool contract_bring(contract *claim, unsigned at_hand, reason *why);

/* The value of option `index` as contract_set() reads it. False if the option has no bearing on
 * the operation. */
bool contract_get(char value[CONTRACT_TEXT_SIZE], const contract *claim, size_t index);

/* Each option that bears on the operation, with its value. NULL if memory is short. */
json_t *contract_to_json(const contract *claim);

/* What differs from the defaults, as contract_parse() reads it. */
void contract_format(char text[CONTRACT_TEXT_SIZE], const contract *claim);
