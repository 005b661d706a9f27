#include "harness/files/case_file.h"

#include "harness/files/safetensors.h"
#include "vectors/golden.h"
#include "vectors/suite.h"

#include <math.h>
#include <stdlib.h>

/* Fills the outputs of `data`, and for each that is no index its remainders: the true results less
 * the golden values, in ULPs of the true results. */
static const char *fill_golden(batch *data, array remainders[MOST_TENSORS]) {
    bool allocated = batch_allocate_outputs(data);
    for (tensor_id tensor = 0; allocated && tensor < MOST_TENSORS; tensor++) {
        if (tensor >= data->kind.op->first_output && batch_has(data, tensor) &&
            !dtype_is_integer(signature_format(&data->kind, tensor))) {
            const array values = batch_array(data, tensor);
            remainders[tensor] =
                (array){FORMAT_F16, values.count, calloc(values.count + 1, sizeof(uint16_t))};
            allocated = remainders[tensor].data != NULL;
        }
    }
    const char *error = allocated ? NULL : "out of memory";
    for (size_t row = 0; error == NULL && row < data->rows; row++) {
        golden_row found;
        error = golden_find(&found, data, row);
        FOR_OUTPUTS(tensor, data) {
            const array values = batch_array(data, tensor);
            const size_t width = batch_width(data, tensor);
            for (size_t i = 0; error == NULL && i < width; i++) {
                const answer *result = &found.of[tensor][i];
                array_set_bits(values, row * width + i, golden_bits(result, &data->kind, tensor));
                if (remainders[tensor].data != NULL) {
                    const long double truth = golden_value(result, values.format);
                    const double ulps =
                        (double)((truth - dtype_value(values.format, result->bits)) /
                                 dtype_ulp(values.format, (double)truth));
                    array_set(remainders[tensor], row * width + i, isfinite(ulps) ? ulps : 0);
                }
            }
        }
        golden_free(&found);
    }
    return error;
}

/* Writes the tensors and the remainders that have data. */
static bool write_file(const char *path, const batch *data, const array remainders[MOST_TENSORS],
                       json_t *metadata, reason *why) {
    const operation *op = data->kind.op;
    safetensors_entry entries[2 * MOST_TENSORS];
    size_t count = 0;
    FOR_TENSORS(tensor, data) {
        const array both[] = {batch_array(data, tensor), remainders[tensor]};
        for (size_t i = 0; i < 2 && both[i].data != NULL; i++) {
            safetensors_entry *entry = &entries[count++];
            entry->form = (shape){0};
            for (axis_id axis = 0; axis < AXIS_COUNT; axis++) {
                entry->form.extent[entry->form.rank] = data->size[axis];
                entry->form.rank += tensor_has_axis(op, tensor, axis);
            }
            entry->values = both[i];
            (void)snprintf(entry->name, sizeof entry->name, i == 0 ? "%s" : "%s_remainder",
                           op->tensors[tensor].name);
        }
    }
    return safetensors_write(path, entries, count, metadata, why);
}

bool case_file_write_inputs(const char *path, const batch *inputs, reason *why) {
    return write_file(path, inputs, (array[MOST_TENSORS]){0},
                      json_pack("{ss}", "op", inputs->kind.op->name), why);
}

static json_t *describe(const case_spec *spec, const contract *claim) {
    char version[16];
    char declares[CONTRACT_TEXT_SIZE];
    (void)snprintf(version, sizeof version, "%d", FOLDER_FORMAT_VERSION);
    contract_format(declares, claim);
    return json_pack("{s:s, s:s, s:s, s:s, s:s, s:s}", CASE_FILE_MARK, version, "op",
                     claim->kind.op->name, "dtype", dtypes[claim->kind.format].name, "case",
                     spec->id, "hunts", case_hunts(spec), "declares", declares);
}

bool case_file_write(listed_case *entry, uint64_t *bytes, const char *folder, const contract *claim,
                     uint64_t seed, reason *why) {
    char path[PATH_MAX];
    if (!folder_path(path, folder, entry->spec.id, FOLDER_EXTENSION, why)) {
        return false;
    }
    batch data = {0};
    const char *error = case_generate(&data, &entry->spec, &claim->kind, seed);
    array remainders[MOST_TENSORS] = {0};
    error = error != NULL ? error : fill_golden(&data, remainders);
    const bool done = error == NULL
                          ? write_file(path, &data, remainders, describe(&entry->spec, claim), why)
                          : reason_set(why, "%s: %s", entry->spec.id, error);
    batch_free(&data);
    for (tensor_id tensor = 0; tensor < MOST_TENSORS; tensor++) {
        free(remainders[tensor].data);
    }
    return done && hash_file(entry->sha256, bytes, path, why);
}
