/* For any centre c, the mean is c + sum of (v - c) e^z / sum of e^z. Both sums go by Horner's rule,
 * from the lightest key up, so equal logits are a factor of exactly 1 apart. Keys that cancel each
 * other then do so exactly, and leave the sign of all lighter ones as a strict end. */
#include "reference/attention.h"

#include "reference/rounding.h"

#ifdef __FRAMAC__
#include "proofs/logic/horner.h"
#endif

/* From the logit of key j - 1 to that of key j. */
/*@ requires usable(sum) && usable(row.ratios + (j - 1)) && 0 < j;
    requires \separated(sum, row.ratios + (j - 1));
    requires holds(row.ratios + (j - 1), ratio_of(row, j - 1));
    assigns ENDS(sum);
    ensures \forall real s; \old(holds(sum, s)) ==>
      holds(sum, moved(BASE_E, s, logit_of(row, j - 1), logit_of(row, j)));
*/
static void move_up(interval *sum, attention_row row, size_t j) {
    /*@ assert ratio_of(row, j - 1) == power(BASE_E, logit_of(row, j - 1) - logit_of(row, j)); */
    interval_multiply(sum, row.ratios + (j - 1));
}

#define TOTAL key_weights(row, row.length)
#define AT_LAST(sum) moved(BASE_E, sum, 0, logit_of(row, row.length - 1))
#define APART(x) (\base_addr(x) != \base_addr(row.ratios))

/*@ requires \valid(sum) && APART(sum) && is_precision(precision) && is_attention(row);
    assigns WHOLE(sum);
    ensures usable: usable(sum);
    ensures positive: key_weights(row, row.length) > 0;
    ensures value: holds(sum, AT_LAST(TOTAL));
*/
static void init_total(interval *sum, int32_t precision, attention_row row) {
    const dyadic one = {1, 0};
    interval_init(sum, precision, one);
    /*@ assert key_weights(row, 1) == moved(BASE_E, 1, logit_of(row, 0), 0); */
    /*@ assert moved(BASE_E, key_weights(row, 1), 0, logit_of(row, 0)) == 1; */
    /*@ loop invariant 1 <= j <= row.length && key_weights(row, j) > 0;
        loop invariant holds(sum, moved(BASE_E, key_weights(row, j), 0, logit_of(row, j - 1)));
        loop assigns j, ENDS(sum);
        loop variant row.length - j;
    */
    for (size_t j = 1; j < row.length; j++) {
        move_up(sum, row, j);
        interval_move(sum, one, true);
        /*@ assert holds(sum, moved(BASE_E, key_weights(row, j), 0, logit_of(row, j)) + 1); */
        /*@ assert horner(key_weights(row, j + 1), key_weights(row, j), 1, logit_of(row, j)); */
    }
}

#define DEVIATION(n) (weighted_values(row, values, n) - times(exact(centre), key_weights(row, n)))
#define MEAN over(weighted_values(row, values, row.length), TOTAL)
#define OFFSET(j) (value_of(FORMAT_F64, values[j]) - exact(centre))

/*@ requires \valid(sum) && APART(sum) && is_precision(precision) && is_attention(row);
    requires \valid_read(values + (0 .. row.length - 1));
    assigns WHOLE(sum);
    ensures usable: usable(sum);
    ensures value: holds(sum, AT_LAST(DEVIATION(row.length)));
*/
static void init_deviation(interval *sum, int32_t precision, attention_row row,
                           const uint64_t *values, dyadic centre) {
    interval middle;
    interval_init(&middle, precision, centre);
    interval_init(sum, precision, (dyadic){0, 0});
    /*@ loop invariant 0 <= j <= row.length;
        loop invariant holds(sum, moved(BASE_E, DEVIATION(j), 0, logit_of(row, j > 0 ? j - 1 : 0)));
        loop assigns j, ENDS(sum);
        loop variant row.length - j;
    */
    for (size_t j = 0; j < row.length; j++) {
        if (j > 0) {
            move_up(sum, row, j);
        }
        /*@ assert holds(sum, moved(BASE_E, DEVIATION(j), 0, logit_of(row, j))); */
        interval offset;
        interval_init(&offset, precision, encoding_decode(FORMAT_F64, values[j]));
        interval_subtract(&offset, &middle);
        /*@ assert holds(&offset, OFFSET(j)); */
        /*@ assert holds(sum, moved(BASE_E, DEVIATION(j), 0, logit_of(row, j))); */
        interval_add(sum, &offset);
        interval_clear(&offset);
        /*@ assert holds(sum, moved(BASE_E, DEVIATION(j), 0, logit_of(row, j)) + OFFSET(j)); */
        /*@ assert centred(weighted_values(row, values, j + 1), key_weights(row, j + 1),
              weighted_values(row, values, j), key_weights(row, j), value_of(FORMAT_F64, values[j]),
              exact(centre), logit_of(row, j)); */
    }
    interval_clear(&middle);
}

/*@ requires \valid(mean) && APART(mean) && is_precision(precision) && is_attention(row);
    requires \valid_read(values + (0 .. row.length - 1));
    assigns WHOLE(mean);
    ensures usable: usable(mean);
    ensures value:
      holds(mean, over(weighted_values(row, values, row.length), key_weights(row, row.length)));
*/
static void init_mean(interval *mean, int32_t precision, attention_row row, const uint64_t *values,
                      dyadic centre) {
    interval total;
    interval middle;
    interval_init(&middle, precision, centre);
    init_deviation(mean, precision, row, values, centre);
    init_total(&total, precision, row);
    /*@ assert holds(mean, AT_LAST(DEVIATION(row.length))) && AT_LAST(TOTAL) > 0; */
    interval_divide(mean, &total);
    /*@ assert holds(mean, over(AT_LAST(DEVIATION(row.length)), AT_LAST(TOTAL))); */
    /*@ assert recentred(weighted_values(row, values, row.length), TOTAL, exact(centre),
          logit_of(row, row.length - 1)); */
    /*@ assert holds(mean, MEAN - exact(centre)) && holds(&middle, exact(centre)); */
    interval_add(mean, &middle);
    /*@ assert holds(mean, MEAN); */
    interval_clear(&middle);
    interval_clear(&total);
}

bool reference_attention(answer *y, format_id format, dyadic *centre, int32_t precision,
                         attention_row row, const uint64_t *values) {
    interval mean;
    init_mean(&mean, precision, row, values, *centre);
    const bool settled = rounding_settle(y, format, &mean);
    *centre = interval_centre(&mean);
    interval_clear(&mean);
    return settled;
}

bool reference_attention_logarithm(answer *y, format_id format, int32_t precision,
                                   attention_row row, log_base base) {
    interval result;
    interval other;
    init_total(&result, precision, row);
    interval_logarithm(&result, BASE_E);
    scores_init_logit(&other, precision, row.query, row.keys[row.length - 1]);
    interval_add(&result, &other);
    interval_clear(&other);
    if (base == BASE_2) {
        interval_init(&other, precision, (dyadic){2, 0});
        interval_logarithm(&other, BASE_E);
        interval_divide(&result, &other);
        interval_clear(&other);
    }
    /*@ assert holds(&result, log_weights(row, base)); */
    const bool settled = rounding_settle(y, format, &result);
    interval_clear(&result);
    return settled;
}
