/* A folder of exported vectors: CASE.safetensors for each case, and manifest.json, which lists them
 * with their hashes so that a file that is lost or changed is noticed. */
#pragma once

#include "harness/base/hash.h"
#include "harness/judge/contract.h"
#include "harness/judge/selection.h"

#include <limits.h>

enum { FOLDER_FORMAT_VERSION = 1 };

#define FOLDER_MANIFEST "manifest.json"
#define FOLDER_EXTENSION ".safetensors"

typedef struct {
    case_spec spec; /* its id and sizes; a listing that was read has no recipes */
    const operation *op;
    format_id format;
    char sha256[SHA256_TEXT_SIZE];
} listed_case;

/* What a manifest says. */
typedef struct {
    suite_id suite;
    uint64_t seed;
    char vectors_sha256[SHA256_TEXT_SIZE]; /* the suite_digest() of the program that wrote it */
    char declares[CONTRACT_TEXT_SIZE];
    char case_glob[256]; /* empty: all */
    listed_case *cases;  /* free() it */
    size_t count;
} listing;

bool folder_path(char path[PATH_MAX], const char *folder, const char *name, const char *extension,
                 reason *why);

bool listing_read(listing *list, const char *folder, reason *why);
bool listing_write(const listing *list, const char *folder, reason *why);

/* NULL if there is no such case. */
const listed_case *listing_find(const listing *list, const char *id);

/* False if the folder holds a vector file that is not listed. */
bool listing_covers(const listing *list, const char *folder, reason *why);
