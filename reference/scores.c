#include "reference/scores.h"

#include "reference/signs.h"

/*@ requires \valid(score) && is_precision(precision) && is_query(query);
    requires \valid_read(k + (0 .. query.dim - 1));
    assigns WHOLE(score);
    ensures usable: usable(score);
    ensures value: holds(score, dot(query.q, k, query.dim));
*/
static void init_score(interval *score, int32_t precision, attention_query query,
                       const uint64_t *k) {
    interval_init(score, precision, (dyadic){0, 0});
    /*@ loop invariant 0 <= i <= query.dim && holds(score, dot(query.q, k, i));
        loop assigns i, ENDS(score);
        loop variant query.dim - i;
    */
    for (size_t i = 0; i < query.dim; i++) {
        signs_add_product(score, precision, encoding_decode(FORMAT_F64, k[i]),
                          encoding_decode(FORMAT_F64, query.q[i]));
    }
}

void scores_init_logit(interval *z, int32_t precision, attention_query query, attention_key key) {
    if (key.k == NULL) {
        stage_init(z, precision, query.stage, *key.entry);
        return;
    }
    init_score(z, precision, query, key.k);
    stage_apply(z, precision, query.stage, *key.entry);
}

/*@ requires is_precision(precision) && is_query(query);
    requires is_key(query, key) && is_key(query, other);
    assigns \nothing;
    ensures \result != 0 ==> key_logit(query, key) == key_logit(query, other);
*/
static bool are_alike(int32_t precision, attention_query query, attention_key key,
                      attention_key other) {
    const dyadic zero = {0, 0};
    if (key.k == NULL || other.k == NULL || key.entry != other.entry) {
        return false;
    }
    interval gap;
    interval score;
    init_score(&gap, precision, query, key.k);
    init_score(&score, precision, query, other.k);
    interval_subtract(&gap, &score);
    /*@ assert holds(&gap, dot(query.q, key.k, query.dim) - dot(query.q, other.k, query.dim)); */
    const bool is_zero = interval_is_above(&gap, zero, true) && interval_is_below(&gap, zero, true);
    interval_clear(&score);
    interval_clear(&gap);
    return is_zero;
}

void scores_init_ratio(interval *ratio, int32_t precision, attention_query query, attention_key key,
                       attention_key other) {
    /* Without a cap, equal logits are exact at some precision. */
    if (query.stage.cap != CAP_NONE && are_alike(precision, query, key, other)) {
        interval_init(ratio, precision, (dyadic){0, 0});
    } else {
        interval below;
        scores_init_logit(ratio, precision, query, key);
        scores_init_logit(&below, precision, query, other);
        interval_subtract(ratio, &below);
        interval_clear(&below);
    }
    /*@ assert holds(ratio, key_logit(query, key) - key_logit(query, other)); */
    interval_power(ratio, BASE_E);
}
