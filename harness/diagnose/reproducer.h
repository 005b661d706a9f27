/* The document that `rowcert replay` reads. docs/reproducer.schema.json describes it. */
#pragma once

#include "harness/judge/problem.h"

#include <jansson.h>

enum { REPRODUCER_FORMAT_VERSION = 1 };

/* Where the kernel is: among rowcert's own, in a plugin, or nowhere that rowcert can load it. */
typedef enum { SOURCE_BUILT_IN, SOURCE_FAULTY, SOURCE_PLUGIN, SOURCE_ELSEWHERE } source_id;

/* Strings are borrowed, and NULL where there is none. */
typedef struct {
    source_id source;
    const char *kernel, *backend, *plugin;
    const char *cause;
    const char *overrides; /* what the run declared over the kernel's own declarations */
    problem posed;         /* its claim is the outcome of both */
    json_t *document;      /* of one that was loaded; it holds the strings */
} reproducer;

/* NULL if memory is short. */
json_t *reproducer_to_json(const reproducer *kept);

/* The reproducer's problem under the claim of a kernel that is to try it. False if that kernel
 * takes other tensors. */
bool reproducer_pose(problem *posed, const reproducer *kept, const contract *claim, reason *why);

/* reproducer_free() it in either case. */
bool reproducer_load(reproducer *kept, const char *path, reason *why);
void reproducer_free(reproducer *kept);
