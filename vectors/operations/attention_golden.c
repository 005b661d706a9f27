/* Hands each query to the reference: its keys that count, the lightest first. Everything goes as
 * f64, which holds a value of 8 bits times its scales exactly. */
#include "reference/attention.h"
#include "reference/rounding.h"
#include "vectors/golden.h"
#include "vectors/operations/attention.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    logit_entry entry;
    const uint64_t *k;
    size_t index; /* past the keys, for a sink */
    interval logit;
} ranked_key;

/* Each array has room for the keys and a sink. */
typedef struct {
    batch query;
    attention_row row;
    uint64_t *vectors; /* q, and then each k */
    ranked_key *ranked;
    attention_key *keys;
    interval *ratios;
    uint64_t *values;
    bool is_broken;
} question;

static const uint64_t *load(uint64_t *words, array vector, double scale) {
    for (size_t i = 0; i < vector.count; i++) {
        words[i] = dtype_encode(FORMAT_F64, scale * array_value(vector, i));
    }
    return words;
}

/* The dot product if that is NaN or infinite, and otherwise 0. */
static double special_score(const uint64_t *q, const uint64_t *k, size_t dim) {
    double score = 0;
    for (size_t i = 0; i < dim; i++) {
        const double left = dtype_decode(FORMAT_F64, q[i]), right = dtype_decode(FORMAT_F64, k[i]);
        score += isfinite(left) && isfinite(right) ? 0 : left * right;
    }
    return score;
}

static void rank(question *asked, ranked_key key) {
    const value_kind kind = stage_kind(asked->row.query.stage, key.entry);
    asked->is_broken = asked->is_broken || kind == KIND_NAN || kind == KIND_PLUS_INFINITY;
    if (kind == KIND_FINITE) {
        ranked_key *kept = &asked->ranked[asked->row.length++];
        *kept = key;
        scores_init_logit(&kept->logit, PRECISION_FIRST, asked->row.query,
                          (attention_key){key.k, &kept->entry});
    }
}

static int lightest_first(const void *left_key, const void *right_key) {
    const ranked_key *left = left_key, *right = right_key;
    const int order = mpfr_cmp(left->logit.lower.value, right->logit.lower.value);
    return order != 0 ? order : memcmp(&left->entry, &right->entry, sizeof left->entry);
}

static void list_keys(question *asked) {
    const batch *query = &asked->query;
    const stage_row stage = attention_stage(query, NULL);
    const uint64_t *q = load(asked->vectors, batch_array(query, ATTENTION_Q), 1);
    asked->row =
        (attention_row){{entries_stage(&stage), q, query->dim}, asked->keys, asked->ratios, 0};
    for (size_t j = 0; j < stage.length; j++) {
        const uint64_t *k =
            load(asked->vectors + (j + 1) * query->dim, attention_vector(query, ATTENTION_K, j),
                 attention_scale_of(query, ATTENTION_K_SCALE));
        const double special = special_score(q, k, query->dim);
        const logit_entry entry =
            entries_make(dtype_encode(FORMAT_F64, special),
                         stage.bias.data != NULL ? array_bits(stage.bias, j) : 0,
                         stage_masks(&stage, j) ? ENTRY_MASKED : ENTRY_SHOWN, 1);
        rank(asked, (ranked_key){.entry = entry, .k = special == 0 ? k : NULL, .index = j});
    }
    rank(asked,
         (ranked_key){.entry = entries_make(dtype_encode(FORMAT_F32, stage.sink), 0, ENTRY_SINK, 1),
                      .index = query->columns});
    qsort(asked->ranked, asked->row.length, sizeof *asked->ranked, lightest_first);
    for (size_t j = 0; j < asked->row.length; j++) {
        const logit_entry *entry = &asked->ranked[j].entry;
        const bool repeats = j > 0 && memcmp(entry, asked->keys[j - 1].entry, sizeof *entry) == 0;
        asked->keys[j] =
            (attention_key){asked->ranked[j].k, repeats ? asked->keys[j - 1].entry : entry};
        interval_clear(&asked->ranked[j].logit);
    }
}

static void give(answer *y, format_id format, double special) {
    rounding_special(y, format,
                     isnan(special) ? KIND_NAN
                     : special > 0  ? KIND_PLUS_INFINITY
                     : special < 0  ? KIND_MINUS_INFINITY
                                    : KIND_FINITE);
}

static bool attempt_dimension(answer *y, const question *asked, size_t d, int32_t precision) {
    const batch *query = &asked->query;
    const format_id format = signature_format(&query->kind, ATTENTION_O);
    const double scale = attention_scale_of(query, ATTENTION_V_SCALE) *
                         signature_out_scale(&query->kind, ATTENTION_O);
    const array v = batch_array(query, ATTENTION_V);
    double special = 0;
    for (size_t j = 0; j < asked->row.length; j++) {
        const size_t key = asked->ranked[j].index;
        const double value =
            key < query->columns ? scale * array_value(v, key * query->dim + d) : 0;
        asked->values[j] = dtype_encode(FORMAT_F64, value);
        special += isfinite(value) ? 0 : value;
    }
    if (special != 0) {
        give(y, format, special);
        return true;
    }
    dyadic centre = {0, 0};
    bool is_settled = false;
    for (int round = 0; !is_settled && round < 2; round++) { /* the second has a centre */
        is_settled = reference_attention(y, format, &centre, precision, asked->row, asked->values);
    }
    return is_settled;
}

/* `lse` may be NULL. */
static bool settle(answer *o, answer *lse, const question *asked) {
    const signature *kind = &asked->query.kind;
    const log_base base = kind->convention[CONVENTION_LSE_BASE] == LSE_IN_BASE_2 ? BASE_2 : BASE_E;
    size_t done = 0;
    for (int32_t precision = PRECISION_FIRST; precision <= PRECISION_CAP; precision *= 2) {
        for (size_t j = 0; j + 1 < asked->row.length; j++) {
            scores_init_ratio(&asked->ratios[j], precision, asked->row.query, asked->keys[j],
                              asked->keys[j + 1]);
        }
        while (done < asked->query.dim && attempt_dimension(&o[done], asked, done, precision)) {
            done++;
        }
        const bool is_settled = done == asked->query.dim &&
                                (lse == NULL || reference_attention_logarithm(
                                                    lse, signature_format(kind, ATTENTION_LSE),
                                                    precision, asked->row, base));
        for (size_t j = 0; j + 1 < asked->row.length; j++) {
            interval_clear(&asked->ratios[j]);
        }
        if (is_settled) {
            return true;
        }
    }
    return false;
}

static bool answer_query(answer *o, answer *lse, question *asked) {
    const signature *kind = &asked->query.kind;
    asked->is_broken = false;
    list_keys(asked);
    if (!asked->is_broken && asked->row.length > 0) {
        return settle(o, lse, asked);
    }
    const bool is_zero =
        !asked->is_broken && kind->convention[CONVENTION_MASKED_ROW] == MASKED_GIVES_ZERO;
    rounding_fill(o, asked->query.dim, signature_format(kind, ATTENTION_O),
                  is_zero ? KIND_FINITE : KIND_NAN);
    if (lse != NULL) {
        give(lse, signature_format(kind, ATTENTION_LSE),
             asked->is_broken ? NAN : attention_empty_lse(kind));
    }
    return true;
}

const char *attention_golden(const golden_question *asked) {
    const batch *row = &asked->row;
    const size_t room = row->columns + 1;
    question one = {.vectors = calloc(room, row->dim * sizeof *one.vectors),
                    .ranked = calloc(room, sizeof *one.ranked),
                    .keys = calloc(room, sizeof *one.keys),
                    .ratios = calloc(room, sizeof *one.ratios),
                    .values = calloc(room, sizeof *one.values)};
    const bool has_room = one.vectors != NULL && one.ranked != NULL && one.keys != NULL &&
                          one.ratios != NULL && one.values != NULL;
    const char *error = has_room ? NULL : "out of memory for the golden values of a query";
    answer *lse = asked->answers[ATTENTION_LSE];
    for (size_t i = 0; error == NULL && i < row->heads * row->queries; i++) {
        one.query = row->kind.op->query(row, i);
        error = golden_outcome(answer_query(asked->answers[ATTENTION_O] + i * row->dim,
                                            lse != NULL ? lse + i : NULL, &one));
    }
    free(one.vectors);
    free(one.ranked);
    free(one.keys);
    free(one.ratios);
    free(one.values);
    return error;
}
