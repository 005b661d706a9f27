/* JSON documents that users keep, each with a format version. */
#pragma once

#include "harness/base/fields.h"
#include "harness/base/reason.h"

/* Reads a JSON file whose `format_version` is at most `newest`. `kind` names it in messages. */
json_t *stored_load(const char *path, const char *kind, int newest, reason *why);

/* Why Jansson read nothing; errno was 0 before it began. It takes a lack of memory for bad JSON. */
const char *stored_error(const json_error_t *error);
