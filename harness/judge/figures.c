#include "harness/judge/figures.h"

#include <math.h>

const char *const special_names[SPECIAL_COUNT] = {"all -inf", "some -inf", "NaN", "+inf", "tie"};

const char *const outcome_names[OUTCOME_COUNT] = {
    "all NaN", "some NaN",    "all zero",   "-inf",        "+inf",
    "numbers", "first index", "last index", "other index", "index out of range"};

double histogram_upper_edge(size_t bin) {
    if (bin >= HISTOGRAM_BINS - 1) {
        return INFINITY;
    }
    const int octave = (int)(bin / HISTOGRAM_BINS_AN_OCTAVE);
    const double step = (double)(bin % HISTOGRAM_BINS_AN_OCTAVE) / HISTOGRAM_BINS_AN_OCTAVE;
    return ldexp(HISTOGRAM_FIRST_EDGE * (1 + step), octave);
}

double histogram_p99(const uint64_t bins[HISTOGRAM_BINS], double max_ulp) {
    uint64_t total = 0;
    for (size_t bin = 0; bin < HISTOGRAM_BINS; bin++) {
        total += bins[bin];
    }
    const uint64_t wanted = total - total / 100;
    size_t bin = 0;
    for (uint64_t seen = bins[0]; seen < wanted; seen += bins[bin]) {
        bin++;
    }
    return fmin(histogram_upper_edge(bin), max_ulp);
}

void profile_add(profile *total, const profile *part) {
    for (size_t bin = 0; bin < HISTOGRAM_BINS; bin++) {
        total->histogram[bin] += part->histogram[bin];
    }
    for (size_t bin = 0; bin < DISTANCE_BINS; bin++) {
        total->distance[bin].error_ulp =
            fmax(total->distance[bin].error_ulp, part->distance[bin].error_ulp);
        total->distance[bin].bound_ulp =
            fmax(total->distance[bin].bound_ulp, part->distance[bin].bound_ulp);
    }
    for (special_id kind = 0; kind < SPECIAL_COUNT; kind++) {
        total->special[kind].rows += part->special[kind].rows;
        total->special[kind].wrong += part->special[kind].wrong;
        for (outcome_id outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
            total->special[kind].outcomes[outcome] += part->special[kind].outcomes[outcome];
        }
    }
    for (convention_id rule = 0; rule < CONVENTION_COUNT; rule++) {
        total->shown[rule] |= part->shown[rule];
        total->contradicted[rule] |= part->contradicted[rule];
    }
}

void profile_note(profile *seen, convention_id rule, int value, bool agrees) {
    *(agrees ? &seen->shown[rule] : &seen->contradicted[rule]) |= 1U << value;
}

void profile_count_special(profile *seen, special_id kind, outcome_id outcome, bool wrong) {
    seen->special[kind].rows++;
    seen->special[kind].wrong += wrong;
    seen->special[kind].outcomes[outcome]++;
}

void figures_add(figures *total, const figures *part) {
    total->elements += part->elements;
    total->correctly_rounded += part->correctly_rounded;
    total->max_ulp = fmax(total->max_ulp, part->max_ulp);
    total->sum_ulp += part->sum_ulp;
    total->elements_apart += part->elements_apart;
    total->max_ulp_apart = fmax(total->max_ulp_apart, part->max_ulp_apart);
    total->normalizer_allowed = fmax(total->normalizer_allowed, part->normalizer_allowed);
    total->weight_allowed = fmax(total->weight_allowed, part->weight_allowed);
    total->output_allowed = fmax(total->output_allowed, part->output_allowed);
    total->bound_used = fmax(total->bound_used, part->bound_used);
}
