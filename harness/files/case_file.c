#include "harness/files/case_file.h"

#include "harness/base/atomic.h"
#include "harness/files/problem.h"
#include "harness/files/safetensors.h"
#include "vectors/golden.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The true result less the golden value, in ULPs of the true result, as an f16. */
static uint32_t remainder_of(const answer *result, format_id format) {
    const double truth = golden_value(result, format);
    const double ulps = (truth - dtype_decode(format, result->bits)) / dtype_ulp(format, truth);
    return dtype_encode(FORMAT_F16, isfinite(ulps) ? ulps : 0);
}

/* Fills the outputs of `data`, and those of `remainders`, which has the same sizes. */
static const char *fill_golden(batch *data, batch *remainders) {
    answer *answers[SLOT_COUNT] = {0};
    bool allocated = batch_allocate_outputs(data) && batch_allocate_outputs(remainders);
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        answers[slot] = calloc(batch_width(data, slot) + 1, sizeof(answer));
        allocated = allocated && answers[slot] != NULL;
    }
    const char *error = allocated ? NULL : "out of memory";
    for (size_t row = 0; error == NULL && row < data->rows; row++) {
        error = golden_row(answers, data, row);
        for (slot_id slot = SLOT_FIRST_OUTPUT; error == NULL && slot < SLOT_COUNT; slot++) {
            const size_t width = batch_width(data, slot);
            const format_id format = signature_format(&data->kind, slot);
            for (size_t i = 0; i < width; i++) {
                data->bits[slot][row * width + i] = answers[slot][i].bits;
                if (!slot_is_index(data->kind.op, slot)) {
                    remainders->bits[slot][row * width + i] =
                        remainder_of(&answers[slot][i], format);
                }
            }
        }
    }
    for (slot_id slot = SLOT_FIRST_OUTPUT; slot < SLOT_COUNT; slot++) {
        free(answers[slot]);
    }
    return error;
}

static size_t list_entries(safetensors_entry *entries, const batch *data, const batch *remainders) {
    const op_id op = data->kind.op;
    const shape leading = operations[op].extents[leading_slot(op)] == EXTENT_ALL_PARTS
                              ? (shape){3, {data->rows, data->parts, data->columns}}
                              : (shape){2, {data->rows, data->columns}};
    size_t count = 0;
    for (slot_id slot = 0; slot < SLOT_COUNT; slot++) {
        if (!batch_has(data, slot)) {
            continue;
        }
        const bool is_index = slot_is_index(op, slot);
        safetensors_entry entry = {
            .dtype =
                is_index ? "I64" : dtypes[signature_format(&data->kind, slot)].safetensors_name,
            .bytes = signature_bytes(&data->kind, slot),
            .form = slot_shape(op, slot, &leading, leading.rank - 1),
            .bits = data->bits[slot]};
        (void)snprintf(entry.name, sizeof entry.name, "%s", slot_names[slot]);
        entries[count++] = entry;
        if (slot >= SLOT_FIRST_OUTPUT && !is_index) {
            (void)snprintf(entry.name, sizeof entry.name, "%s_remainder", slot_names[slot]);
            entry.dtype = dtypes[FORMAT_F16].safetensors_name;
            entry.bytes = dtypes[FORMAT_F16].bytes;
            entry.bits = remainders->bits[slot];
            entries[count++] = entry;
        }
    }
    return count;
}

static json_t *describe(const case_spec *spec, const contract *claim) {
    char version[16];
    char declares[CONTRACT_TEXT_SIZE];
    (void)snprintf(version, sizeof version, "%d", FOLDER_FORMAT_VERSION);
    contract_format(declares, claim);
    return json_pack("{s:s, s:s, s:s, s:s, s:s, s:s}", CASE_FILE_MARK, version, "op",
                     operations[claim->kind.op].name, "dtype", dtypes[claim->kind.format].name,
                     "case", spec->id, "hunts", case_hunts(spec), "declares", declares);
}

static bool write_file(const char *path, const case_spec *spec, const contract *claim,
                       const batch *data, const batch *remainders, reason *why) {
    safetensors_entry entries[2 * SLOT_COUNT];
    const size_t count = list_entries(entries, data, remainders);
    json_t *metadata = describe(spec, claim);
    atomic_file file = {0};
    const bool done = atomic_open(&file, path, why) &&
                      safetensors_write(file.stream, entries, count, metadata, why) &&
                      atomic_commit(&file, why);
    atomic_discard(&file);
    json_decref(metadata);
    return done;
}

bool case_file_write(listed_case *entry, uint64_t *bytes, const char *folder, const contract *claim,
                     uint64_t seed, reason *why) {
    char path[PATH_MAX];
    if (!folder_path(path, folder, entry->spec.id, FOLDER_EXTENSION, why)) {
        return false;
    }
    batch data = {0};
    const char *error = case_generate(&data, &entry->spec, &claim->kind, seed);
    batch remainders = data;
    memset(remainders.bits, 0, sizeof remainders.bits);
    error = error != NULL ? error : fill_golden(&data, &remainders);
    const bool done = error == NULL ? write_file(path, &entry->spec, claim, &data, &remainders, why)
                                    : reason_set(why, "%s: %s", entry->spec.id, error);
    batch_free(&data);
    batch_free(&remainders);
    return done && hash_file(entry->sha256, bytes, path, why);
}
