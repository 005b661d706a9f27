/* The safetensors format: a header's length in eight bytes, the header in JSON, then the data. */
#pragma once

#include "harness/files/tensor.h"
#include "vectors/array.h"

#include <jansson.h>

enum { SAFETENSORS_MAX_HEADER = 100000000 }; /* the format's own limit */

typedef struct {
    json_t *entries; /* json_decref() it */
    uint64_t data_offset;
} safetensors_header;

/* Checks every entry, and that together they fill the file exactly. */
bool safetensors_open(safetensors_header *header, FILE *file, uint64_t file_size, reason *why);

bool safetensors_has(const safetensors_header *header, const char *name);

/* Sets the tensor's place, shape and type. */
bool safetensors_find(stored_tensor *found, const safetensors_header *header, const char *name,
                      reason *why);

/* NULL if there is no such key. */
const char *safetensors_metadata(const safetensors_header *header, const char *key);

typedef struct {
    char name[32];
    shape form;
    array values;
} safetensors_entry;

/* `metadata` is an object of strings, and is released. */
bool safetensors_write(const char *path, const safetensors_entry *entries, size_t count,
                       json_t *metadata, reason *why);
