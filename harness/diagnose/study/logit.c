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
        quantities_add(&drawn.of, "tanh(scale * x * softcap)", tanh(scaled * cap));
        quantities_add(&drawn.of, "tanh(x / softcap)", tanh(x / cap));
        quantities_add(&drawn.of, "softcap * tanh(x / softcap)", cap * tanh(x / cap));
        quantities_add(&drawn.of, "tanh(scale * x / softcap)", tanh(scaled / cap));
        quantities_add(&drawn.of, "tanh((scale * x + bias) / softcap)",
                       tanh((scaled + bias) / cap));
    }
    return drawn;
}

/* `hider` is a term that hides all columns but the first, or TERM_COUNT. */
static fitted fit_logit(lab *on, term_id hider, size_t width) {
    sample samples[ROWS_TRIED];
    size_t count = 0;
    const bool can_read = batch_queries(&on->row) == 0 && lab_serves(on, width);
    for (size_t seed = 0; can_read && seed < ROWS_TRIED && 2 * count + 4 > seed; seed++) {
        batch row;
        if (sum_probe_draw(&row, on, width, 0)) {
            sample *next = &samples[count];
            *next = draw_logit(&row, seed);
            if (hider != TERM_COUNT) {
                const array term = stage_array(&row, hider);
                const bool keeps = hider == TERM_LENGTHS || !row.kind.stage.mask_hides;
                array_fill(term, !keeps);
                array_set_bits(term, 0, keeps);
                next->right = -INFINITY;
            }
            const reading read = sum_probe_read(on, &row, 0);
            next->got = log((read.sum - 1) / (double)(width - 1));
            next->doubt = read.doubt * read.sum / (read.sum - 1) + 1e-5;
            count += read.result == FAILS && isfinite(next->got) && next->doubt < 0.5;
        }
        batch_free(&row);
    }
    const fitted found = fit_formula(samples, count, false);
    on->is_short_of_memory |= found.is_short_of_memory;
    return found;
}

bool logit_measure(lab *on) {
    if ((stage_terms(&on->row.kind) & ((1U << TERM_MASK) - 1)) == 0) {
        return false;
    }
    const fitted found = fit_logit(on, TERM_COUNT, on->row.columns > 1 ? on->row.columns : 2);
    if (*found.text != '\0') {
        lab_state_formula(on, "On noise, a logit = %s.", found.text);
    }
    return *found.text != '\0';
}

/* What -inf counts as, if that is one value near 0 at two levels of the row; otherwise NaN. */
static double read_stand_in(lab *on) {
    const size_t own = on->row.size[operation_axis(on->row.kind.op)], width = own > 1 ? own : 2;
    double values[2];
    for (int i = 0; i < 2; i++) {
        const reading read =
            lab_serves(on, width) ? sum_probe(on, width, 0, -2 * i, -INFINITY) : (reading){0};
        values[i] = read.result == FAILS ? log((read.sum - 1) / (double)(width - 1)) - 2 * i : NAN;
    }
    return fabs(values[0] - values[1]) < 0.1 ? round(10 * values[1]) / 10 + 0 : NAN;
}

/* Unless all the hidden entries count alike, the formula changes with their number. */
static void tell_hidden(lab *on, term_id hider) {
    const size_t unit = on->base->claim.columns.multiple;
    const size_t width = lab_serves(on, 2) ? 2 : on->row.columns;
    const fitted narrow = fit_logit(on, hider, width);
    const bool are_alike = *narrow.text != '\0' &&
                           strcmp(narrow.text, fit_logit(on, hider, width + 2 * unit).text) == 0;
    if (*narrow.text != '\0' && (are_alike || width == 2)) {
        lab_state_formula(on, "%s entry that the %s would hide counts, with a logit = %s.",
                          are_alike ? "An" : "In a row of 2, the", term_names[hider], narrow.text);
    }
}

void hidden_measure(lab *on, const tally *fresh) {
    if (!(fresh->cured & UNHIDDEN) || !lab_carries_logits(&on->row)) {
        return;
    }
    for (term_id hider = TERM_MASK; hider <= TERM_LENGTHS; hider++) {
        if (stage_takes(&on->row.kind, hider)) {
            tell_hidden(on, hider);
        }
    }
    const double value = read_stand_in(on);
    if (!isnan(value)) {
        lab_state_formula(on, "An entry of -inf counts as one of about %g.", value);
    }
}
