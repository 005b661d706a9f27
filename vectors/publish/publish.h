/* rowcert-vectors: makes the published forms of the vectors again. */
#ifndef VECTORS_PUBLISH_PUBLISH_H
#define VECTORS_PUBLISH_PUBLISH_H

#include "vectors/golden.h"
#include "vectors/suite.h"

#include <stdio.h>

enum { PUBLISHED_VERSION = 1 };

/* Each returns NULL, or why it failed. */

/* The manifest, or only its lines whose key matches `glob`. */
const char *manifest_write(FILE *out, const char *glob);

/* The readable golden vectors of one operation, as JSON. */
const char *readable_write(FILE *out, op_id op);

/* A table of how fast goldens are made. */
const char *timing_write(FILE *out);

/* Allocates and fills the answers of one row. answers_free() them in either case. */
const char *answers_make(answer *answers[SLOT_COUNT], const batch *data, size_t row);
void answers_free(answer *answers[SLOT_COUNT]);

#endif
