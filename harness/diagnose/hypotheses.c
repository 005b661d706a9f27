#include "harness/diagnose/hypotheses.h"

const fault_model *hypotheses_of(const operation *op) {
    static const fault_model *const models[] = {
#define OPERATION(name) &name##_faults,
#include "vectors/operations/table.def"
    };
    return models[operation_index(op)];
}

bool hypotheses_try(ranking *list, const contract *claim, const batch *row, const failure *wrong,
                    experiments *setup) {
    const fault_model *model = hypotheses_of(claim->kind.op);
    batch declared = *row;
    declared.kind = claim->kind;
    if (model->diagnose != NULL) {
        return model->diagnose(list, claim, &declared, wrong, setup);
    }
    failed_row seen;
    const bool is_read = failed_row_read(&seen, model, claim, &declared, wrong);
    if (is_read) {
        seen.truth_fits = model->weigh_without == NULL && model_fits(&seen, seen.whole);
        seen.sum_alone = !seen.truth_fits && model_sum_alone(&seen.log_factor, &seen);
    }
    for (hypothesis *const *each = model->hypotheses; is_read && *each != NULL; each++) {
        (*each)(list, &seen);
    }
    failed_row_free(&seen);
    return is_read;
}
