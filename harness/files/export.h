/* Writes a suite's inputs and golden values into a folder. */
#pragma once

#include "harness/files/folder.h"

typedef struct {
    size_t written; /* 0 if no case matched; then the folder is not touched */
    uint64_t bytes;
} export_totals;

/* A folder that holds an export of the same suite and declarations is added to. */
bool export_vectors(export_totals *totals, const char *folder, const selection *chosen,
                    reason *why);

/* Whether the filters take this case. */
bool listed_case_is_chosen(const selection *chosen, const listed_case *entry);

/* Scripts read every file of an export, so f64 and OP_ON_REQUEST are there only if they are named.
 */
bool export_takes(const selection *chosen, const operation *op, format_id format);
