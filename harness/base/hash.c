#include "harness/base/hash.h"

#include "vectors/digest.h"

#include <errno.h>
#include <nettle/base16.h>
#include <string.h>

static void finish_hash(char text[SHA256_TEXT_SIZE], struct sha256_ctx *context) {
    uint8_t digest[SHA256_DIGEST_SIZE];
    DIGEST(sha256, SHA256, context, digest);
    base16_encode_update(text, sizeof digest, digest);
    text[SHA256_TEXT_SIZE - 1] = '\0';
}

bool hash_stream(char sha256[SHA256_TEXT_SIZE], FILE *file, reason *why) {
    struct sha256_ctx context;
    sha256_init(&context);
    rewind(file);
    uint8_t bytes[1 << 16];
    for (size_t got; (got = fread(bytes, 1, sizeof bytes, file)) > 0;) {
        sha256_update(&context, got, bytes);
    }
    finish_hash(sha256, &context);
    return !ferror(file) || reason_set(why, "%s", strerror(errno));
}

bool hash_file(char sha256[SHA256_TEXT_SIZE], uint64_t *bytes, const char *path, reason *why) {
    FILE *file = fopen(path, "rbe");
    if (file == NULL) {
        return reason_set(why, "%s: %s", path, strerror(errno));
    }
    const bool done = hash_stream(sha256, file, why);
    *bytes = (uint64_t)ftello(file);
    (void)fclose(file);
    return done || reason_set(why, "%s: %s", path, why->text);
}

static int hash_piece(const char *text, size_t size, void *context) {
    sha256_update(context, size, (const uint8_t *)text);
    return 0;
}

bool hash_json(char sha256[SHA256_TEXT_SIZE], const json_t *value, reason *why) {
    struct sha256_ctx context;
    sha256_init(&context);
    const int failed =
        json_dump_callback(value, hash_piece, &context, JSON_COMPACT | JSON_SORT_KEYS);
    finish_hash(sha256, &context);
    return !failed || reason_no_memory(why);
}
