/* A variant: one design in one format, with its run-time choices.
 *
 * Its name, its declarations and its refusal of other shapes all follow from this one description,
 * so what it claims and what it does cannot drift apart.
 */
#pragma once

#include "kernels/module/registry.h"

enum class state_format : uint8_t { mixed, f32, storage };
enum class empty_marker : uint8_t { minus_infinity, plus_infinity, either };

enum class causality : uint8_t { none, top_left, bottom_right };

enum class weighting : uint8_t { softmax, renormalized, logits };

/* All zero by default. Device code gets a copy. */
struct choices {
    bool logarithm;   /* log_softmax rather than softmax; logsumexp rather than normalizer */
    bool zero_masked; /* masked-row=zero */
    bool last_tie;
    bool skip_nan;
    bool base_2;
    empty_marker empty;
    state_format state;
    bool nz_layout;
    bool repeated_state;
    bool tile_max;
    bool normalized_parts;
    bool saturates;
    int out_scale; /* 0 for none */
    causality causal;
    weighting weights;
    int window; /* 0 for none */
    int lag;    /* how far the maximum may fall behind */
};

struct variant {
    const char *op;
    const char *design;
    const char *dtype;
    const char *accuracy; /* NULL where nothing is rounded */
    /* Called with at least one row, of a width that is served. */
    const char *(*launch)(const rowcert_call &call, choices chosen);
    const char *declares; /* what does not follow from the other fields */
    const char *edges;    /* widths after which the method changes: any order, commas between */
    size_t (*scratch_bytes)(const rowcert_call *call) = nullptr;
    int64_t min_columns = 1;
    int64_t max_columns = INT64_MAX;
    int64_t max_parts = 0; /* 0: the operation has no parts */
    bool keeps_subnormals = true;
    choices chosen = {};
    const char *suffix = nullptr; /* of the name, for what only `declares` says */
};

void variant_add(const variant &description);
