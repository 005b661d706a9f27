/* Waivers: known failures, each with its reason. */
#pragma once

#include "harness/base/reason.h"

#include <jansson.h>

bool waivers_check(const json_t *waivers, reason *why);

/* The checked list of a waiver file. */
json_t *waivers_load(const char *path, reason *why);

/* Marks a failing case with the place of the first waiver that covers it, or clears the mark. */
bool waivers_mark(json_t *entry, const json_t *waivers, const json_t *kernel, const json_t *run);

/* The waivers, each with its `status` among the summarized `kernels`, and the `cases` it covers. */
json_t *waivers_review(const json_t *waivers, const json_t *kernels, const json_t *run);

/* The waivers of a report, without what waivers_review() added. */
json_t *waivers_of(const json_t *report);
