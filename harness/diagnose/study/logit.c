/* What a kernel makes of x and its terms. The first column of a row has the logit 0 and the others
 * are alike, so the sum gives their logit. */
#include "harness/diagnose/study/sum_probe.h"

#include "harness/diagnose/study/changes.h"
#include "harness/diagnose/study/fit.h"
#include "vectors/stage.h"

enum { ROWS_TRIED = 16 };

static sample draw_logit(const batch *row, size_t seed) {
    const operation *op = row->kind.op;
    sample drawn = {0};
    FOR_TENSORS_IN(tensor, row, op->logits, op->stage + TERM_MASK) {
        const array values = batch_array(row, tensor);
        if (!op->tensors[tensor].is_column) {
            change_redraw(row, tensor, seed);
            array_fill(values, array_bits(values, 0));
            quantities_add(&drawn.of, op->tensors[tensor].name, array_value(values, 0));
        }
        if (tensor_has_axis(op, tensor, AXIS_COLUMNS)) {
            array_set(values, 0, 0);
        }
    }
    const stage_row stage = stage_of(row);
    const double x = array_value(stage.x, 1), scaled = stage.scale * x, cap = stage.softcap;
    const double bias = stage.bias.data != NULL ? stage.slope * array_value(stage.bias, 1) : 0;
    drawn.right = cap == 0                       ? scaled + bias
                  : stage.cap == CAP_AFTER_SCALE ? cap * tanh(scaled / cap) + bias
                                                 : cap * tanh((scaled + bias) / cap);
    quantities_add(&drawn.of, "1/scale", 1 / stage.scale);
    quantities_add(&drawn.of, "scale * x", scaled);
    quantities_add(&drawn.of, "slope * bias", bias);
    if (cap > 0) {
        quantities_add(&drawn.of, "tanh(scale * x)", tanh(scaled));
        quantities_add(&drawn.of, "tanh(x / softcap)", tanh(x / cap));
        quantities_add(&drawn.of, "softcap * tanh(x / softcap)", cap * tanh(x / cap));
        quantities_add(&drawn.of, "tanh(scale * x / softcap)", tanh(scaled / cap));
        quantities_add(&drawn.of, "tanh((scale * x + bias) / softcap)",
                       tanh((scaled + bias) / cap));
    }
    return drawn;
}

bool logit_measure(lab *on) {
    const size_t width = on->row.columns > 1 ? on->row.columns : 2;
    if ((stage_terms(&on->row.kind) & ((1U << TERM_MASK) - 1)) == 0 ||
        batch_queries(&on->row) > 0 || !lab_serves(on, width)) {
        return false;
    }
    sample samples[ROWS_TRIED];
    size_t count = 0;
    for (size_t seed = 0; seed < ROWS_TRIED && 2 * count + 4 > seed; seed++) {
        batch row;
        if (sum_probe_draw(&row, on, width, 0)) {
            sample *next = &samples[count];
            *next = draw_logit(&row, seed);
            const reading read = sum_probe_read(on, &row, 0);
            next->got = log((read.sum - 1) / (double)(width - 1));
            next->doubt = read.doubt * read.sum / (read.sum - 1) + 1e-5;
            count += read.result == FAILS && isfinite(next->got);
        }
        batch_free(&row);
    }
    const fitted found = fit_formula(samples, count, false);
    on->is_short_of_memory |= found.is_short_of_memory;
    if (*found.text != '\0') {
        lab_note(on, "computes", "On noise, a logit = %s.", found.text);
    }
    return *found.text != '\0';
}
