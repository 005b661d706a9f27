/* The manifest: SHA-256 digests of the inputs and the goldens. docs/vectors.md defines them. */
#include "vectors/digest.h"
#include "vectors/publish/publish.h"
#include "vectors/stage.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

typedef uint8_t digest[SHA256_DIGEST_SIZE];

/* Each value is hashed as a word of 32 bits, or of 64 if its format has as many. */
static size_t word_bytes(format_id format) {
    return format == FORMAT_F64 ? sizeof(uint64_t) : sizeof(uint32_t);
}

static void hash_inputs(struct sha256_ctx *hash, const batch *data) {
    enum { CHUNK = 4096 };
    FOR_INPUTS(tensor, data) {
        const array input = batch_array(data, tensor);
        for (size_t first = 0; first < input.count; first += CHUNK) {
            uint64_t words[CHUNK], packed[CHUNK];
            const size_t count = input.count - first < CHUNK ? input.count - first : CHUNK;
            array_to_words(words, array_slice(input, first, count));
            array_pack((array){input.format == FORMAT_F64 ? FORMAT_F64 : FORMAT_F32, count, packed},
                       words);
            sha256_update(hash, count * word_bytes(input.format), (const uint8_t *)packed);
        }
    }
}

static const char *hash_goldens(struct sha256_ctx *hash, const batch *data) {
    const char *error = NULL;
    for (size_t row = 0; error == NULL && row < data->rows; row++) {
        golden_row found;
        error = golden_find(&found, data, row);
        FOR_OUTPUTS(tensor, data) {
            const format_id format = signature_format(&data->kind, tensor);
            for (size_t i = 0, end = batch_width(data, tensor); error == NULL && i < end; i++) {
                const uint64_t word = published_bits(&found.of[tensor][i], format);
                sha256_update(hash, word_bytes(format), (const uint8_t *)&word);
            }
        }
        golden_free(&found);
    }
    return error;
}

static const char *digest_case(digest result, const case_spec *spec, const signature *kind,
                               bool goldens) {
    batch data;
    const char *error = case_generate(&data, spec, kind, 0);
    if (error != NULL) {
        return error;
    }
    struct sha256_ctx hash;
    sha256_init(&hash);
    sha256_update(&hash, strlen(spec->id) + 1, (const uint8_t *)spec->id);
    if (goldens) {
        error = hash_goldens(&hash, &data);
    } else {
        hash_inputs(&hash, &data);
    }
    DIGEST(sha256, SHA256, &hash, result);
    batch_free(&data);
    return error;
}

static const char *write_line(FILE *out, const char *key, suite_id suite, const signature *kind,
                              bool goldens) {
    case_list list;
    if (suite_list(&list, suite, kind, &(widths){.multiple = 1}) != NULL) {
        return "out of memory";
    }
    digest *of_case = calloc(list.count, sizeof *of_case);
    const char *error = of_case == NULL ? "out of memory" : NULL;
    const size_t count = of_case == NULL ? 0 : list.count;
#pragma omp parallel for schedule(dynamic)
    for (size_t i = 0; i < count; i++) {
        const char *failure = digest_case(of_case[i], &list.cases[i], kind, goldens);
        if (failure != NULL) {
#pragma omp critical
            error = failure;
        }
    }
    if (error == NULL) {
        struct sha256_ctx hash;
        digest total;
        sha256_init(&hash);
        sha256_update(&hash, count * sizeof *of_case, of_case[0]);
        DIGEST(sha256, SHA256, &hash, total);
        for (size_t i = 0; i < sizeof total; i++) {
            fprintf(out, "%02x", total[i]);
        }
        fprintf(out, "  %s\n", key);
    }
    free(of_case);
    free(list.cases);
    return error;
}

static const char *write_lines(FILE *out, bool *matched, const char *glob, suite_id suite,
                               const signature *kind) {
    const char *error = NULL;
    /* The reference would take too long over the long cases of attention and of gradients. */
    const int has_goldens = suite == SUITE_SMOKE || !(operation_has(kind->op, OP_QUERIES) ||
                                                      operation_has(kind->op, OP_GRADIENT));
    for (int goldens = 0; error == NULL && goldens <= has_goldens; goldens++) {
        char key[64];
        snprintf(key, sizeof key, "%s.%s.%s.%s", suite_names[suite], kind->op->name,
                 dtypes[kind->format].name, goldens ? "goldens" : "inputs");
        if (glob == NULL || fnmatch(glob, key, 0) == 0) {
            *matched = true;
            error = write_line(out, key, suite, kind, goldens);
        }
    }
    return error;
}

const char *manifest_write(FILE *out, const char *glob) {
    const char *error = NULL;
    bool matched = false;
    if (glob == NULL) {
        fprintf(out, "# rowcert vector manifest, version %d\n", PUBLISHED_VERSION);
    }
    for (suite_id suite = SUITE_SMOKE; suite <= SUITE_STANDARD; suite++) {
        for (size_t op = 0; op < operation_count; op++) {
            for (format_id format = 0; error == NULL && format < DTYPE_COUNT; format++) {
                const signature kind = signature_plain(operations[op], format);
                error = write_lines(out, &matched, glob, suite, &kind);
            }
        }
    }
    return matched ? error : "no line matches; a key looks like smoke.softmax.bf16.inputs";
}
