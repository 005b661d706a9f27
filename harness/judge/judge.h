/* The judge: a pure function of inputs, outputs and a contract. docs/bounds.md derives its bounds.
 */
#ifndef HARNESS_JUDGE_JUDGE_H
#define HARNESS_JUDGE_JUDGE_H

#include "harness/judge/figures.h"

typedef enum {
    VERDICT_PASS,
    VERDICT_FAIL,
    VERDICT_INCONCLUSIVE,
    VERDICT_SKIPPED,
    VERDICT_COUNT
} verdict_id;

extern const char *const verdict_names[VERDICT_COUNT];

typedef enum {
    /* Found by the judge: these have a place and values. */
    FAILURE_SPECIAL,    /* a special value is missing, or stands where a number belongs */
    FAILURE_VALUE,      /* a result is outside its bound */
    FAILURE_SHAPE,      /* no common factor explains the row */
    FAILURE_NORMALIZER, /* one does, but it is too far from 1 */
    FAILURE_INDEX,
    /* Found by the runner. */
    FAILURE_UNWRITTEN,
    FAILURE_OUT_OF_BOUNDS,
    FAILURE_INPUT_CHANGED,
    FAILURE_UNREPEATABLE,
    FAILURE_REFUSED,
    FAILURE_DEVICE_ERROR,
    FAILURE_CRASH,
    FAILURE_TIMEOUT,
    FAILURE_COUNT
} failure_id;

extern const char *const failure_names[FAILURE_COUNT];

typedef struct {
    failure_id kind;
    char text[320];  /* what is wrong, in a sentence; may hold a plugin's own words */
    bool has_values; /* the fields below are set */
    slot_id slot;
    uint64_t row, column;
    bool has_input;                /* the result belongs to one input element */
    uint32_t input, expected, got; /* bits, or for argmax int32_t indices in the last two */
    double error_ulp, bound_ulp;   /* NaN where they do not apply */
    double factor; /* the common factor that fits the row, or its other elements; or NaN */
} failure;

/* Why rows were inconclusive. Each is 0 if it was the reason for none. */
typedef struct {
    uint64_t length; /* the shortest row that was too long: in parts for merge_attention */
    double maximum;  /* the least |m| that was too large for a prescaled kernel's bound */
} inconclusive_from;

/* Gathers the verdicts of any number of rows. */
typedef struct {
    uint64_t rows, failed_rows, inconclusive_rows;
    inconclusive_from unjudged;
    accuracy_id strictest; /* the strictest class that no row fails */
    figures figures;
    profile profile;
    failure first_failure; /* if failed_rows > 0 */
} judgement;

/* Fails if a row does; otherwise inconclusive if a row is. */
verdict_id judgement_verdict(const judgement *found);

/* The true results of one batch's inputs, worked out as they are needed and kept, so that they
 * serve every kernel. It borrows the inputs. One thread at a time. */
typedef struct oracle oracle;

oracle *oracle_create(const batch *inputs);
void oracle_destroy(oracle *truth);
size_t oracle_rows(const oracle *truth);

/* Judges the outputs of `data` and adds them to `found`, which starts zeroed. Rows are numbered on
 * from found->rows, so a file can be judged piece by piece. `truth` is NULL, or the oracle of the
 * same inputs. False if there is no verdict to be had, as when memory is short. */
bool judge_batch(judgement *found, const contract *claim, const batch *data, oracle *truth,
                 reason *why);

/* The same for inputs that are the oracle's rows, over and over. */
bool judge_repeats(judgement *found, const contract *claim, const batch *data, oracle *truth,
                   reason *why);

/* Whether an output says nothing: beside a sum that is NaN, the rest of a state is not judged. */
bool judge_passes_over(const batch *data, slot_id slot, size_t row);

/* Judges the state that a chain of `steps` calls ended with, as the normalizer or merge of all that
 * was fed. Its rows were counted when the calls were judged, so only failures are added. */
bool judge_chain(judgement *found, const contract *claim, const batch *data, size_t steps,
                 reason *why);

/* The least and the greatest output that the contract allows for each element of output `slot` of
 * the one row of `data`, taken alone. *conclusive is false if the bound says nothing. */
bool judge_range(double *least, double *greatest, bool *conclusive, const contract *claim,
                 const batch *data, slot_id slot, reason *why);

#endif
