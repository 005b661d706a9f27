/* Which parts of merge_attention can cancel each other exactly.
 *
 * Powers of e with different rational exponents are linearly independent over the rationals, so in
 * base e only parts of equal log-sum-exp can. In base 2, so can parts an integer apart, if that
 * integer is within the range of the outputs. Groups are numbered from the heaviest down.
 *
 * Any grouping gives right answers; a poor one would leave some without an answer. */
#include "reference/merge_attention.h"

#include "reference/encoding.h"

enum { UNGROUPED = ATTENTION_MOST_PARTS };

/* Two f32 values that are 1 to 320 apart, by an integer, are multiples of 2^-24 below 2^34. The
 * outputs span 2^-150 to 2^129 and number under 2^16, so nothing reaches across 320 bits. */
enum { FIXED_EXPONENT = -24, FIXED_ONE = 0x1000000, REACH = 320 };
#define FIXED_LIMIT 0x400000000000000L
#define NOT_FIXED INT64_MIN

/* The value in units of 2^-24, if it is a whole number of them and not too large. */
/*@ assigns \nothing;
    ensures \result == NOT_FIXED || -FIXED_LIMIT <= \result <= FIXED_LIMIT;
*/
static int64_t to_fixed(uint32_t bits) {
    const dyadic value = encoding_decode(FORMAT_F32, bits);
    int64_t fixed = value.significand;
    /*@ loop invariant -FIXED_LIMIT <= fixed <= FIXED_LIMIT;
        loop assigns exponent, fixed;
        loop variant FIXED_EXPONENT - exponent;
    */
    for (int32_t exponent = value.exponent; exponent < FIXED_EXPONENT && fixed != 0; exponent++) {
        if (fixed % 2 != 0) {
            return NOT_FIXED;
        }
        fixed /= 2;
    }
    /*@ loop invariant -FIXED_LIMIT <= fixed <= FIXED_LIMIT;
        loop assigns exponent, fixed;
        loop variant exponent - FIXED_EXPONENT;
    */
    for (int32_t exponent = value.exponent; exponent > FIXED_EXPONENT; exponent--) {
        fixed *= 2;
        if (fixed < -FIXED_LIMIT || fixed > FIXED_LIMIT) {
            return NOT_FIXED;
        }
    }
    return fixed;
}

/*@ assigns \nothing; */
static bool can_cancel(uint32_t higher, uint32_t lower, log_base base) {
    if (encoding_key(FORMAT_F32, higher) == encoding_key(FORMAT_F32, lower)) {
        return true;
    }
    if (base != BASE_2) {
        return false;
    }
    const int64_t from = to_fixed(higher);
    const int64_t to = to_fixed(lower);
    return from != NOT_FIXED && to != NOT_FIXED && (from - to) % FIXED_ONE == 0 &&
           (from - to) / FIXED_ONE <= REACH;
}

/* The part with the highest log-sum-exp of those that have no group yet. */
/*@ requires parts >= 1;
    requires \valid_read(groups + (0 .. parts - 1)) && \valid_read(lse + (0 .. parts - 1));
    assigns \nothing;
    ensures \result < parts;
*/
static size_t highest_ungrouped(const uint16_t *groups, const uint32_t *lse, size_t parts) {
    size_t highest = 0;
    /*@ loop invariant 0 <= j <= parts;
        loop invariant highest < parts;
        loop assigns j, highest;
        loop variant parts - j;
    */
    for (size_t j = 1; j < parts; j++) {
        if (groups[j] == UNGROUPED &&
            (groups[highest] != UNGROUPED ||
             encoding_key(FORMAT_F32, lse[j]) > encoding_key(FORMAT_F32, lse[highest]))) {
            highest = j;
        }
    }
    return highest;
}

/* The group of a part that `part` can cancel, or else `fresh`. */
/*@ requires part < parts;
    requires \valid_read(groups + (0 .. parts - 1)) && \valid_read(lse + (0 .. parts - 1));
    assigns \nothing;
*/
static uint16_t group_to_join(const uint16_t *groups, const uint32_t *lse, size_t parts,
                              size_t part, log_base base, uint16_t fresh) {
    /*@ loop invariant 0 <= j <= parts;
        loop assigns j;
        loop variant parts - j;
    */
    for (size_t j = 0; j < parts; j++) {
        if (groups[j] != UNGROUPED && can_cancel(lse[j], lse[part], base)) {
            return groups[j];
        }
    }
    return fresh;
}

void reference_attention_groups(uint16_t *groups, const uint32_t *lse, size_t parts,
                                log_base base) {
    /*@ loop invariant 0 <= j <= parts;
        loop assigns j, groups[0 .. parts - 1];
        loop variant parts - j;
    */
    for (size_t j = 0; j < parts; j++) {
        groups[j] = UNGROUPED;
    }
    uint16_t fresh = 0;
    /*@ loop invariant 0 <= step <= parts;
        loop invariant fresh <= step;
        loop assigns step, fresh, groups[0 .. parts - 1];
        loop variant parts - step;
    */
    for (size_t step = 0; step < parts; step++) {
        const size_t part = highest_ungrouped(groups, lse, parts);
        const uint16_t group = group_to_join(groups, lse, parts, part, base, fresh);
        groups[part] = group;
        if (group == fresh) {
            fresh++;
        }
    }
}
