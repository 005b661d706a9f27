#include "harness/diagnose/operations/attention_model.h"

#include "harness/judge/operations/attention_scores.h"
#include "vectors/simd.h"

#include <stdlib.h>
#include <string.h>

static batch view_of(const failed_query *seen, const supposition *how) {
    const batch *row = seen->row;
    const key_range all = {0, row->columns};
    batch view = attention_view(row, seen->head, seen->query, all);
    const batch other = attention_view(row, how->key_head * (row->heads / row->key_heads), 0, all);
    view.tensors[ATTENTION_K] = other.tensors[ATTENTION_K];
    view.tensors[ATTENTION_V] = other.tensors[ATTENTION_V];
    view.tensors[ATTENTION_TERMS + TERM_SINK] =
        attention_view(row, how->sink_head, 0, all).tensors[ATTENTION_TERMS + TERM_SINK];
    return view;
}

static void find_logits(const failed_query *seen, const supposition *how) {
    const batch view = view_of(seen, how);
    double *q = seen->value;
    array_decode(q, batch_array(&view, ATTENTION_Q));
    const double k_scale = attention_scale_of(&view, ATTENTION_K_SCALE);
    for (size_t j = 0; j < view.columns; j++) {
        double score = 0;
        array_decode(seen->vector, attention_vector(&view, ATTENTION_K, j));
#pragma omp simd reduction(+ : score)
        for (size_t d = 0; d < how->dim; d++) {
            score += q[d] * seen->vector[d];
        }
        score *= k_scale;
        seen->z[j] =
            how->narrow > 0 && !how->narrows_logits ? dtype_round(how->narrow - 1, score) : score;
    }
    stage_row stage = attention_stage(&view, seen->z);
    stage.scale *= how->scale_by;
    (void)logits_find(&(logit_arrays){.z = seen->z}, &(double){0}, &stage, &view.kind);
    for (size_t j = 0; how->narrows_logits && j < view.columns; j++) {
        seen->z[j] = dtype_round(how->narrow - 1, seen->z[j]);
    }
}

static double logit_of(const failed_query *seen, const supposition *how, size_t j) {
    const bool is_hidden = j < how->keys.first || j >= how->keys.end || seen->z[j] == -INFINITY;
    return how->run.first <= j && j < how->run.end ? -INFINITY : is_hidden ? how->fill : seen->z[j];
}

static double highest(const failed_query *seen, const supposition *how, size_t first, size_t end) {
    double maximum = -INFINITY;
    for (size_t j = first; j < end && j < seen->row->columns; j++) {
        maximum = fmax(logit_of(seen, how, j), maximum);
    }
    return maximum;
}

/* Gives each tile's keys the weights that the wrong join leaves them, and returns their divisor. */
static double join_tiles(failed_query *seen, const supposition *how) {
    double running = -INFINITY, divisor = 0;
    for (size_t first = 0; first < seen->row->columns; first += how->tile) {
        const size_t end =
            first + how->tile < seen->row->columns ? first + how->tile : seen->row->columns;
        const double own = highest(seen, how, first, end);
        running = fmax(own, running);
        const double shift = how->join == JOINED_UNSCALED ? running : own;
        double sum = 0;
        for (size_t j = first; own > -INFINITY && j < end; j++) {
            sum += seen->weights[j] = exp(logit_of(seen, how, j) - shift);
        }
        const double share = own == -INFINITY                 ? 0
                             : how->join == JOINED_EVENLY     ? 1
                             : how->join == JOINED_BY_MAXIMUM ? exp(own - seen->maximum)
                                                              : sum;
        for (size_t j = first; own > -INFINITY && j < end; j++) {
            seen->weights[j] *= share / sum;
        }
        divisor += share;
    }
    return how->join == JOINED_UNSCALED ? seen->sum : divisor;
}

static double scale_of_values(const batch *view) {
    return attention_scale_of(view, ATTENTION_V_SCALE) *
           signature_out_scale(&view->kind, ATTENTION_O);
}

double failed_query_average(failed_query *seen, supposition how) {
    const batch view = view_of(seen, &how);
    const size_t keys = view.columns, dim = view.dim;
    const double sink = seen->z[keys] + log(how.sinks);
    seen->maximum = fmax(highest(seen, &how, 0, keys), sink);
    seen->sum = sink > -INFINITY ? exp(sink - seen->maximum) : 0;
    for (size_t j = 0; j < keys; j++) {
        const double z = logit_of(seen, &how, j);
        seen->sum += seen->weights[j] = z == -INFINITY ? 0 : exp(z - seen->maximum);
    }
    const double divisor = how.tile > 0 ? join_tiles(seen, &how) : seen->sum;
    const double scale = scale_of_values(&view);
    const bool is_nan =
        seen->sum == 0 && view.kind.convention[CONVENTION_MASKED_ROW] == MASKED_GIVES_NAN;
    for (size_t d = 0; d < dim; d++) {
        seen->value[d] = is_nan ? NAN : 0;
        seen->magnitude[d] = 0;
    }
    for (size_t j = 0; j < keys; j++) {
        if (seen->weights[j] != 0) {
            array_decode(seen->vector, attention_vector(&view, ATTENTION_V, j));
            const double weight = seen->weights[j] / divisor * scale;
            for (size_t d = 0; d < dim; d++) {
                seen->value[d] += weight * seen->vector[d];
                seen->magnitude[d] += weight * fabs(seen->vector[d]);
            }
        }
    }
    const double unit = attention_lse_unit(&view.kind);
    seen->value[dim] =
        seen->sum == 0 ? attention_empty_lse(&view.kind) : (seen->maximum + log(seen->sum)) * unit;
    return failed_query_misfit(seen, seen->value);
}

double failed_query_accumulate(failed_query *seen, size_t tile, format_id format) {
    const supposition *how = &seen->right;
    const batch view = view_of(seen, how);
    double running = -INFINITY;
    memset(seen->value, 0, view.dim * sizeof *seen->value);
    for (size_t first = 0; first < view.columns; first += tile) {
        const double raised = fmax(highest(seen, how, first, first + tile), running);
        for (size_t d = 0; raised > running && d < view.dim; d++) {
            seen->value[d] *= exp(running - raised);
        }
        running = raised;
        for (size_t j = first; j < first + tile && j < view.columns; j++) {
            const double z = logit_of(seen, how, j), weight = z > -INFINITY ? exp(z - running) : 0;
            array_decode(seen->vector, attention_vector(&view, ATTENTION_V, j));
            for (size_t d = 0; weight > 0 && d < view.dim; d++) {
                seen->value[d] += weight * seen->vector[d];
            }
        }
        for (size_t d = 0; d < view.dim; d++) {
            seen->value[d] = dtype_round(format, seen->value[d]);
        }
    }
    for (size_t d = 0; d < view.dim; d++) {
        seen->value[d] *= exp(running - seen->maximum) / seen->sum * scale_of_values(&view);
    }
    return failed_query_misfit(seen, seen->value);
}

double failed_query_suppose(failed_query *seen, supposition how) {
    find_logits(seen, &how);
    return failed_query_average(seen, how);
}

double failed_query_misfit(const failed_query *seen, const double *value) {
    const size_t dim = seen->row->dim;
    double worst = 0;
    for (size_t d = 0; d < dim + batch_has(seen->row, ATTENTION_LSE); d++) {
        const format_id format =
            signature_format(&seen->row->kind, d < dim ? ATTENTION_O : ATTENTION_LSE);
        const double got = seen->got[d], off = fabs(got - value[d]) - dtype_ulp(format, got) * 0.75;
        const bool is_same =
            got == value[d] || (isnan(got) && (isnan(value[d]) || (d == dim && isinf(value[d]))));
        worst = fmax(worst, is_same ? 0 : isfinite(off) ? off / (seen->scale[d] + fabs(got)) : 1);
    }
    return worst;
}

fit failed_query_fit(const failed_query *seen, double misfit) {
    const bool is_narrow = dtypes[seen->row->kind.format].bytes == 2;
    const double noise = is_narrow ? 4 * dtype_ulp(seen->row->kind.format, 1) : 1e-3;
    return misfit > noise || misfit >= seen->misfit / 3 ? RULED_OUT
                                                        : fits_if(misfit < seen->misfit / 8);
}

bool failed_query_read(failed_query *seen, const contract *claim, const batch *row,
                       const failure *wrong) {
    const size_t dim = row->dim, index = wrong->column / (wrong->tensor == ATTENTION_O ? dim : 1);
    *seen = (failed_query){.claim = claim,
                           .row = row,
                           .wrong = wrong,
                           .head = index / row->queries,
                           .query = index % row->queries,
                           .z = calloc(2 * (row->columns + 1) + 5 * (dim + 1), sizeof(double))};
    if (seen->z == NULL) {
        return false;
    }
    seen->weights = seen->z + row->columns + 1;
    double **const vectors[] = {&seen->got, &seen->value, &seen->magnitude, &seen->vector,
                                &seen->scale};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++) {
        *vectors[i] = seen->weights + row->columns + 1 + i * (dim + 1);
    }
    seen->right = (supposition){.key_head = seen->head / (row->heads / row->key_heads),
                                .sink_head = seen->head,
                                .keys = attention_visible(row, seen->query),
                                .dim = dim,
                                .scale_by = 1,
                                .fill = -INFINITY,
                                .sinks = 1};
    const batch view = view_of(seen, &seen->right);
    array_decode(seen->got, batch_array(&view, ATTENTION_O));
    seen->got[dim] = batch_has(row, ATTENTION_LSE) ? batch_value(&view, ATTENTION_LSE, 0) : 0;
    (void)failed_query_suppose(seen, seen->right);
    /* Small dimensions are measured by the largest, since their weights may have underflowed. */
    double largest = DBL_MIN;
    for (size_t d = 0; d < dim; d++) {
        largest = larger(isfinite(seen->magnitude[d]) ? seen->magnitude[d] : 0, largest);
    }
    const bool is_small = wrong->tensor == ATTENTION_O && seen->magnitude[wrong->column % dim] > 0;
    const double least =
        is_small ? fmin(seen->magnitude[wrong->column % dim], largest) : largest * 0x1p-10;
    for (size_t d = 0; d < dim; d++) {
        seen->scale[d] = fmax(seen->magnitude[d], least);
    }
    seen->scale[dim] = 1;
    seen->misfit = failed_query_misfit(seen, seen->value);
    return true;
}

void failed_query_free(failed_query *seen) {
    free(seen->z);
}
