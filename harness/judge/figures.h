/* What the judge measures. Counts add and maxima combine, so any order gives the same totals. */
#pragma once

#include "harness/judge/contract.h"

/* Bin 0 holds errors up to 2^-6 ULP; then come 16 bins an octave; the last has no upper end. */
#define HISTOGRAM_FIRST_EDGE 0x1p-6
enum { HISTOGRAM_BINS_AN_OCTAVE = 16, HISTOGRAM_BINS = 2 + HISTOGRAM_BINS_AN_OCTAVE * 32 };
double histogram_upper_edge(size_t bin);
/* The upper edge of the bin that holds the 99th percentile, and at most `max_ulp`. */
double histogram_p99(const uint64_t bins[HISTOGRAM_BINS], double max_ulp);

/* Bin i holds the elements whose distance from the row's maximum has floor i; the last, the rest.
 */
enum { DISTANCE_BINS = 112 };

typedef enum {
    SPECIAL_MASKED_ROW,     /* all -inf, or every state or part empty */
    SPECIAL_MASKED_ENTRIES, /* some of them */
    SPECIAL_NAN,
    SPECIAL_PLUS_INFINITY,
    SPECIAL_TIE, /* for an index */
    SPECIAL_COUNT
} special_id;

/* What a kernel made of a special row, judged by its main output. */
typedef enum {
    OUTCOME_ALL_NAN,
    OUTCOME_SOME_NAN,
    OUTCOME_ALL_ZERO,
    OUTCOME_MINUS_INFINITY,
    OUTCOME_PLUS_INFINITY,
    OUTCOME_NUMBERS,
    OUTCOME_FIRST_INDEX, /* of the tied maxima, or of the NaNs */
    OUTCOME_LAST_INDEX,
    OUTCOME_OTHER_INDEX,
    OUTCOME_INDEX_OUT_OF_RANGE,
    OUTCOME_COUNT
} outcome_id;

extern const char *const special_names[SPECIAL_COUNT];
extern const char *const outcome_names[OUTCOME_COUNT];

typedef struct {
    uint64_t histogram[HISTOGRAM_BINS];
    struct {
        double error_ulp; /* the worst */
        double bound_ulp; /* the widest; 0 if the bin has no element */
    } distance[DISTANCE_BINS];
    struct {
        uint64_t rows, wrong;
        uint64_t outcomes[OUTCOME_COUNT];
    } special[SPECIAL_COUNT];
    /* Bit v: a row on which the values differ agreed with value v, or ruled it out. The values
     * that a kernel meets are shown & ~contradicted. */
    unsigned shown[CONVENTION_COUNT];
    unsigned contradicted[CONVENTION_COUNT];
} profile;

void profile_add(profile *total, const profile *part);
void profile_note(profile *seen, convention_id rule, int value, bool agrees);
void profile_count_special(profile *seen, special_id kind, outcome_id outcome, bool wrong);

/* ULP errors are of results whose true value and output are both finite. Those where a ULP says
 * little are counted apart: below 2^-126, logarithms below 1, and sums that cancel. */
typedef struct {
    uint64_t elements; /* not apart */
    uint64_t correctly_rounded;
    double max_ulp;
    double sum_ulp;
    uint64_t elements_apart;
    double max_ulp_apart;
    double bound_used;         /* 1 is all of it; docs/bounds.md says how it is measured */
    double normalizer_allowed; /* the largest relative error, in a row that passed */
    /* Of queries that passed: the largest error allowed, as a share of the mean size of the values
     * that an output weighs, and as a share of the query's largest output. */
    double weight_allowed, output_allowed;
} figures;

void figures_add(figures *total, const figures *part);
