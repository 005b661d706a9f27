/* Hypotheses that some terms are left out, or taken twice. */
#include "harness/diagnose/hypotheses.h"

enum {
    WIDEST_TILE = 4096,
    LONGEST_PERIOD = 1 << 15, /* 1024 threads with 32 columns each */
    MANY_PARTIALS = 1 << 16   /* columns; a block does not take so many in one step */
};

static term_pattern stretch(size_t first, size_t end) {
    return (term_pattern){first, end, SIZE_MAX};
}

static partial state_without(const failed_row *seen, term_pattern left_out) {
    partial state = seen->earlier;
    const size_t period = left_out.period < seen->count ? left_out.period : seen->count;
    for (size_t start = 0; start < seen->count; start += period) {
        state = partial_merge(seen, state, partial_of(seen, start, start + left_out.first));
        state = partial_merge(seen, state, partial_of(seen, start + left_out.end, start + period));
    }
    return state;
}

static fit weigh_without(const failed_row *seen, term_pattern left_out) {
    const partial state = state_without(seen, left_out);
    if (seen->model->weigh_without != NULL) {
        return seen->model->weigh_without(seen, left_out, state);
    }
    /* What is left out of the sum may still count for the maximum. */
    const fit how = model_weigh(seen, state);
    return how == RULED_OUT && state.max < seen->whole.max
               ? model_weigh(seen, model_shifted(seen, state, seen->whole.max))
               : how;
}

static void try_without(ranking *list, const failed_row *seen, cause_id cause, size_t first,
                        size_t end, const char *meaning) {
    if (list->fits[cause] != FITS && first < end && end <= seen->count) {
        ranking_add(list, cause, weigh_without(seen, stretch(first, end)),
                    "The result is exactly that of the row without %s of %zu%s.",
                    name_terms(seen, first, end).text, seen->count, meaning);
    }
}

/* The one term whose size is that of the sum's error, if no other comes near it. */
static size_t find_matching_term(const failed_row *seen) {
    const double share = fabs(expm1(sum_log_error(seen)));
    const double doubt = sum_log_doubt(seen) * exp(sum_log_error(seen));
    size_t found = seen->count;
    for (size_t i = 0; seen->sum_alone && i < seen->count; i++) {
        const double weight = seen->weight != NULL ? seen->weight[i] : 1;
        const double term = weight * exp(seen->x[i] - seen->whole.max) / seen->whole.sum;
        if (fabs(term - share) < 32 * doubt) {
            if (found < seen->count) {
                return seen->count;
            }
            found = i;
        }
    }
    return found;
}

static void try_single_omissions(ranking *list, const failed_row *seen) {
    const size_t telling[] = {seen->first_nan < seen->count ? seen->first_nan : seen->whole.at,
                              find_matching_term(seen), 0};
    for (size_t i = 0; i < sizeof telling / sizeof *telling; i++) {
        /* To step over a NaN or +inf wherever it lies is another fault. */
        const bool is_broken = i == 0 && isnan(seen->whole.sum);
        if (!is_broken) {
            try_without(list, seen, CAUSE_DROPPED, telling[i], telling[i] + 1, "");
        } else if (telling[i] < seen->count &&
                   weigh_without(seen, stretch(telling[i], telling[i] + 1)) != RULED_OUT) {
            ranking_keep(list, CAUSE_DROPPED);
        }
    }
    for (size_t edge = 32; edge <= seen->count; edge *= 2) {
        try_without(list, seen, CAUSE_DROPPED, edge, edge + 1, ", where a tile begins");
        try_without(list, seen, CAUSE_DROPPED, edge - 1, edge, ", where a tile ends");
    }
}

static void try_keeping(ranking *list, const failed_row *seen, size_t kept, size_t period) {
    if (list->fits[CAUSE_MISSING_LANES] != FITS && kept < seen->count) {
        ranking_add(list, CAUSE_MISSING_LANES,
                    weigh_without(seen, (term_pattern){kept, period, period}),
                    "The result is exactly that of the first %zu of every %zu %ss: the other "
                    "lanes or waves are not gathered.",
                    kept, period, seen->noun);
    }
}

static void try_missing_lanes(ranking *list, const failed_row *seen) {
    const size_t count = seen->count;
    for (size_t kept = PARTIAL_TERMS; kept < count && kept < MANY_PARTIALS; kept *= 2) {
        try_without(list, seen, CAUSE_MISSING_LANES, kept, count,
                    ": the results of the later lanes or waves are not gathered");
        for (size_t period = 2 * kept; period < count && period <= LONGEST_PERIOD; period *= 2) {
            try_keeping(list, seen, kept, period);
        }
    }
    /* All but the last of a block's waves, each of which takes 32 to 1024 terms at a time. */
    for (size_t each = 32; each <= 1024; each *= 2) {
        for (size_t waves = 4; waves <= 32; waves *= 2) {
            try_keeping(list, seen, (waves - 1) * each, waves * each);
        }
    }
}

void consider_omissions(ranking *list, const failed_row *seen) {
    const size_t count = seen->count;
    if (seen->truth_fits && count >= 2) { /* one term of a long row is as slight */
        ranking_keep(list, CAUSE_DROPPED);
    }
    if (seen->truth_fits || count < 2) {
        return;
    }
    for (size_t kept = MANY_PARTIALS; kept < count; kept *= 2) {
        try_without(list, seen, CAUSE_TOO_MANY_PARTIALS, kept, count,
                    ": there are more partial results than the finishing block reads");
    }
    try_without(list, seen, CAUSE_DROPPED, count - 1, count, ", the last");
    for (size_t tile = 2; tile < count && tile <= WIDEST_TILE; tile *= 2) {
        if (count % tile >= tile / 2) { /* otherwise the tail is that of a smaller tile */
            try_without(list, seen, CAUSE_DROPPED, count - count % tile, count,
                        ", the tail after the last whole vector or tile");
        }
    }
    try_single_omissions(list, seen);
    try_missing_lanes(list, seen);
}

static void try_again(ranking *list, const failed_row *seen, size_t first, size_t end, size_t times,
                      const char *meaning) {
    if (list->fits[CAUSE_COUNTED_TWICE] == FITS || times == 0 || end > seen->count) {
        return;
    }
    partial extra = partial_of(seen, first, end);
    extra.sum *= (double)times;
    ranking_add(list, CAUSE_COUNTED_TWICE,
                model_weigh(seen, partial_merge(seen, seen->whole, extra)),
                "The sum is exactly that of the row with %s of %zu counted %zu times%s.",
                name_terms(seen, first, end).text, seen->count, times + 1, meaning);
}

static void try_overlap(ranking *list, const failed_row *seen, size_t tile) {
    partial state = seen->whole;
    for (size_t i = tile; i < seen->count; i += tile) {
        state = partial_merge(seen, state, partial_of(seen, i, i + 1));
    }
    ranking_add(list, CAUSE_COUNTED_TWICE, model_weigh(seen, state),
                "The sum is exactly that of the row with each %s at a multiple of %zu counted "
                "twice: tiles overlap by one.",
                seen->noun, tile);
}

void consider_repeats(ranking *list, const failed_row *seen) {
    const size_t count = seen->count;
    if (seen->truth_fits && count > 0) {
        ranking_keep(list, CAUSE_COUNTED_TWICE);
    }
    if (!seen->sum_alone || sum_log_error(seen) <= 0 || count == 0) {
        return;
    }
    for (size_t tile = 2; tile <= WIDEST_TILE; tile *= 2) {
        const size_t beyond = (tile - count % tile) % tile;
        try_again(list, seen, count - 1, count, beyond, ": indices past the end are clamped");
        if (beyond > 0 && tile < count) {
            try_again(list, seen, count - tile, count - count % tile, 1,
                      ": the last vector or tile is moved back over them");
        }
    }
    for (size_t tile = 32; tile < count; tile *= 2) {
        try_overlap(list, seen, tile);
        try_again(list, seen, tile, tile + 1, 1, "");
    }
    const size_t matching = find_matching_term(seen);
    try_again(list, seen, matching, matching + 1, 1, "");
}
