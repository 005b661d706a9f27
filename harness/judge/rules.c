#include "harness/judge/rules.h"

const rules *rules_of(const operation *op) {
    static const rules *const table[] = {
#define OPERATION(name) &name##_judging,
#include "vectors/operations/table.def"
    };
    return table[operation_index(op)];
}
