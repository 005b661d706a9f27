/* SHA-256 digests, in hex. */
#pragma once

#include "harness/base/reason.h"

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

enum { SHA256_TEXT_SIZE = 65 };

/* Of the whole file. The stream is left at its end. */
bool hash_stream(char sha256[SHA256_TEXT_SIZE], FILE *file, reason *why);
/* The same by its path, which a message names. `bytes` receives the file's size. */
bool hash_file(char sha256[SHA256_TEXT_SIZE], uint64_t *bytes, const char *path, reason *why);

/* Of the contents, however they are laid out. It shows an edit; it is no signature. */
bool hash_json(char sha256[SHA256_TEXT_SIZE], const json_t *value, reason *why);
