/* One exported case: its inputs, and its golden values under the names of the results. */
#pragma once

#include "harness/files/folder.h"

/* The key of the metadata that marks a file as rowcert's own. */
#define CASE_FILE_MARK "rowcert_vectors"

/* Sets the entry's hash, and the size of its file. */
bool case_file_write(listed_case *entry, uint64_t *bytes, const char *folder, const contract *claim,
                     uint64_t seed, reason *why);

/* Writes inputs alone, as `rowcert check --input` reads them. */
bool case_file_write_inputs(const char *path, const batch *inputs, reason *why);
