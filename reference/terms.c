#include "reference/terms.h"

bool terms_contain(format_id format, const uint64_t *x, size_t length, value_kind kind) {
    /*@ loop invariant 0 <= i <= length;
        loop invariant \forall integer k; 0 <= k < i ==> kind_of(format, x[k]) != kind;
        loop assigns i;
        loop variant length - i;
    */
    for (size_t i = 0; i < length; i++) {
        if (encoding_classify(format, x[i]) == kind) {
            return true;
        }
    }
    return false;
}

bool terms_are_poisoned(format_id format, const uint64_t *x, size_t length) {
    return terms_contain(format, x, length, KIND_NAN) ||
           terms_contain(format, x, length, KIND_PLUS_INFINITY);
}

dyadic terms_weight(terms row, size_t i) {
    if (row.weights == NULL) {
        return (dyadic){1, 0};
    }
    if (row.weight_format == WEIGHTS_ARE_COUNTS) {
        return (dyadic){row.weights[i] < INT64_MAX ? (int64_t)row.weights[i] : INT64_MAX, 0};
    }
    return encoding_decode(row.weight_format, row.weights[i]);
}

bool terms_is_present(terms row, size_t i) {
    return encoding_classify(row.format, row.x[i]) == KIND_FINITE &&
           terms_weight(row, i).significand > 0;
}

size_t terms_top(terms row) {
    size_t top = row.length;
    /*@ loop invariant 0 <= i <= row.length;
        loop invariant top == row.length || (top < i && present(ROW_OF(row), top));
        loop invariant top_of(ROW_OF(row), i) == (top == row.length ? -1 : top);
        loop invariant \forall integer k; 0 <= k < i && present(ROW_OF(row), k) ==>
          top < i && value_of(row.format, row.x[k]) <= value_of(row.format, row.x[top]);
        loop assigns i, top;
        loop variant row.length - i;
    */
    for (size_t i = 0; i < row.length; i++) {
        if (terms_is_present(row, i) &&
            (top == row.length ||
             encoding_key(row.format, row.x[i]) > encoding_key(row.format, row.x[top]))) {
            top = i;
        }
    }
    return top;
}

void terms_init_gap(interval *gap, int32_t precision, dyadic x, dyadic anchor) {
    interval subtrahend;
    interval_init(&subtrahend, precision, anchor);
    interval_init(gap, precision, x);
    interval_subtract(gap, &subtrahend);
    interval_clear(&subtrahend);
}

void terms_init_power(interval *power, int32_t precision, log_base base, dyadic x, dyadic anchor) {
    terms_init_gap(power, precision, x, anchor);
    interval_power(power, base);
}

void terms_add(interval *sum, int32_t precision, log_base base, dyadic weight, dyadic x,
               dyadic anchor) {
    interval power;
    interval term;
    terms_init_power(&power, precision, base, x, anchor);
    interval_init(&term, precision, weight);
    interval_multiply(&term, &power);
    interval_add(sum, &term);
    interval_clear(&term);
    interval_clear(&power);
}

void terms_init_sum(interval *sum, int32_t precision, log_base base, terms row, dyadic anchor) {
    interval_init(sum, precision, (dyadic){0, 0});
    /*@ loop invariant 0 <= i <= row.length;
        loop invariant holds(sum, total(base, ROW_OF(row), i, exact(anchor)));
        loop invariant total(base, ROW_OF(row), i, exact(anchor)) >= 0;
        loop invariant has_entry(ROW_OF(row), i) ==> total(base, ROW_OF(row), i, exact(anchor)) > 0;
        loop assigns i, ENDS(sum);
        loop variant row.length - i;
    */
    for (size_t i = 0; i < row.length; i++) {
        if (terms_is_present(row, i)) {
            terms_add(sum, precision, base, terms_weight(row, i),
                      encoding_decode(row.format, row.x[i]), anchor);
        }
    }
}
