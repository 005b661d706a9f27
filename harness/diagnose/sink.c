/* Hypotheses about the sink, which is the row's earlier state. */
#include "harness/diagnose/hypotheses.h"
#include "vectors/stage.h"

enum { MOST_REPEATS = 1024 };

static fit weigh_sink(const failed_row *seen, partial columns, double sink, double times) {
    return model_weigh(seen, partial_merge(seen, columns, partial_term(sink, times, seen->count)));
}

void consider_sink(ranking *list, const failed_row *seen) {
    const double sink = seen->earlier.max;
    if (!stage_takes(&seen->row->kind, TERM_SINK) || !isfinite(sink) ||
        !failed_row_is_ordinary(seen)) {
        return;
    }
    if (seen->truth_fits) { /* it may hold next to nothing of the sum */
        ranking_keep(list, CAUSE_SINK_SCALED);
        ranking_keep(list, CAUSE_SINK_REPEATED);
    }
    const stage_row stage = stage_of(seen->row);
    const partial columns = partial_of(seen, 0, seen->count);
    ranking_add(list, CAUSE_SINK_SCALED, weigh_sink(seen, columns, stage.scale * sink, 1),
                "The results are those of the sink times the scale, %.9g.", stage.scale);
    for (int is_scaled = 0; stage.cap != CAP_NONE && is_scaled <= 1; is_scaled++) {
        const double capped =
            stage.softcap * tanh((is_scaled ? stage.scale : 1) * sink / stage.softcap);
        ranking_add(list, CAUSE_SINK_SCALED, weigh_sink(seen, columns, capped, 1),
                    "The results are those of a sink that is %scapped.",
                    is_scaled ? "scaled and " : "");
    }
    const double share = exp(sink - seen->whole.max) / seen->whole.sum;
    const double times = seen->sum_alone ? 1 + round(expm1(sum_log_error(seen)) / share) : 0;
    if (times >= 2 && times <= MOST_REPEATS) {
        /* Some number of a slight term explains any excess. */
        const fit how = weigh_sink(seen, columns, sink, times);
        ranking_add(list, CAUSE_SINK_REPEATED,
                    how == RULED_OUT ? how : fits_if(share > 8 * times * sum_log_doubt(seen)),
                    "The sum has the sink %g times: each block, wave or split adds it.", times);
    }
    if (sink > columns.max) {
        ranking_add(list, CAUSE_SINK_OUTSIDE_MAXIMUM,
                    weigh_shift(seen, columns.max == -INFINITY ? 0 : columns.max),
                    "The results are those of a maximum that leaves out the sink, %.9g.", sink);
    }
}
