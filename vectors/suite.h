/* The suites: which cases they have, and the inputs of each. */
#pragma once

#include "vectors/case.h"

extern const char *const suite_names[SUITE_COUNT + 1]; /* ends with NULL */
extern const char suite_too_wide[];

/* Lists the suite's cases, narrowest first, served or not, and adds those that bring every recipe
 * to the served widths and to both sides of their ends and edges. Returns NULL, or why it could
 * not: memory is short, or `suite_too_wide`. */
const char *suite_list(case_list *list, suite_id suite, const signature *kind,
                       const widths *served);

/* Makes a case's inputs; batch_free() them. Seed 0 gives the published vectors. They are the same
 * for signatures that ask the same. Safe to call from several
 * threads. Returns NULL, or why it could not. */
const char *case_generate(batch *data, const case_spec *spec, const signature *kind, uint64_t seed);

const char *case_recipe_name(const case_spec *spec);
const char *case_hunts(const case_spec *spec); /* the fault that it looks for, in a sentence */

/* SHA-256, in hex, of the manifest of the vectors that this build makes. */
const char *suite_digest(void);
