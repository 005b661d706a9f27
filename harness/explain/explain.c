#include "harness/explain/explain.h"

#include "harness/base/fields.h"
#include "harness/judge/rules.h"

#include <inttypes.h>

const char *explain_rule(const batch *row) {
    const rules *own = rules_of(row->kind.op);
    const char *special = own->explain != NULL ? own->explain(row) : NULL;
    return special != NULL ? special : "The true value is rounded once, to nearest even.";
}

static json_t *bits_to_json(array values, bool as_integers) {
    const int digits = 2 * (int)dtypes[values.format].bytes;
    json_t *list = json_array();
    bool made = true;
    for (size_t i = 0; made && i < values.count; i++) {
        const uint64_t bits = array_bits(values, i);
        made = list_add(list, as_integers ? json_integer(dtype_integer(values.format, bits))
                                          : json_sprintf("0x%0*" PRIx64, digits, bits));
    }
    return kept_if(made, list);
}

json_t *explain_json(const batch *row) {
    const operation *op = row->kind.op;
    json_t *document = json_pack("{s:s, s:s, s:s}", "op", op->name, "dtype",
                                 dtypes[row->kind.format].name, "rule", explain_rule(row));
    bool made = true;
    FOR_TENSORS(tensor, row) {
        const array values = batch_array(row, tensor);
        const char *name = op->tensors[tensor].name;
        const bool is_y = tensor == op->first_output && strcmp(name, "y") == 0;
        made =
            made && (is_y && dtype_is_integer(values.format)
                         ? field_put(document, "index", count_to_json(array_bits(values, 0)))
                         : field_put(document, is_y ? "bits" : name,
                                     bits_to_json(values, op->tensors[tensor].format == AS_INDEX ||
                                                              op->tensors[tensor].is_column)));
    }
    return kept_if(made, document);
}
