/* An open file of tensors, in whichever format it turns out to have. */
#pragma once

#include "harness/files/safetensors.h"
#include "harness/files/text_tensor.h"

typedef enum { SOURCE_SAFETENSORS, SOURCE_NPY, SOURCE_TEXT, SOURCE_RAW } source_kind;

typedef struct {
    const char *path; /* borrowed */
    FILE *file;
    uint64_t size;
    source_kind kind;
    safetensors_header header; /* SOURCE_SAFETENSORS */
    stored_tensor only;        /* the other kinds; raw binary has no shape or type of its own */
    text_tensor text;          /* SOURCE_TEXT */
} source;

/* "-" is standard input, and pipes are taken too. Every message names the file. source_close() it
 * in either case. */
bool source_open(source *opened, const char *path, const text_options *options, reason *why);
void source_close(source *opened);

/* The tensor `name` of a safetensors file, or the only one of another. */
bool source_tensor(stored_tensor *found, const source *opened, const char *name, reason *why);
