/* rowcert-vectors: makes the published forms of the vectors again. */
#pragma once

#include "vectors/golden.h"
#include "vectors/suite.h"

#include <stdio.h>

enum { PUBLISHED_VERSION = 1 };

/* Each returns NULL, or why it failed. */

/* The manifest, or only its lines whose key matches `glob`. */
const char *manifest_write(FILE *out, const char *glob);

/* The readable golden vectors of one operation, as JSON. */
const char *readable_write(FILE *out, const operation *op);

/* A table of how fast goldens are made. */
const char *timing_write(FILE *out);

/* The sign of a zero is not judged, so it is not published. */
static inline uint64_t published_bits(const answer *result, format_id format) {
    return result->bits == dtypes[format].sign ? 0 : result->bits;
}
