/* Growth with depth, in both directions, for a summation tree of any shape. This file is proved by
 * WP and never compiled.
 *
 * A node is a term, or the sum of two earlier nodes that one step puts off by a factor between
 * `low` and `high`. Then a node of depth k is off by a factor between low^k and high^k. The judge
 * takes low = e^-t and high = e^t, which makes that e^(+-k t).
 *
 * The powers are described by preconditions rather than defined by recursion, which keeps
 * quantifiers out of the nonlinear goals. */

/*@ axiomatic Tree {
      logic real low;
      logic real high;
      logic real low_to(integer k);
      logic real high_to(integer k);
      logic boolean is_term(integer node);
      logic integer left(integer node);
      logic integer right(integer node);
      logic integer depth(integer node);
      logic real exact(integer node);
      logic real computed(integer node);
    }

    predicate next_powers(integer k) =
      low_to(k) == low * low_to(k - 1) && high_to(k) == high * high_to(k - 1);

    predicate powers(integer k) =
      0 < low <= 1 <= high && low_to(0) == 1 && high_to(0) == 1 &&
      \forall integer j; 0 < j <= k ==> next_powers(j);

    predicate apart(integer k) = 0 < low_to(k) <= 1 <= high_to(k);

    logic real added(integer node) = computed(left(node)) + computed(right(node));

    predicate stepped(integer node) =
      exact(node) == exact(left(node)) + exact(right(node)) &&
      low * added(node) <= computed(node) <= high * added(node);

    predicate below(integer child, integer node) = 0 <= child < node && depth(child) < depth(node);

    predicate well_formed(integer node) =
      depth(node) >= 0 &&
      (is_term(node) ? exact(node) >= 0 && computed(node) == exact(node)
                     : below(left(node), node) && below(right(node), node) && stepped(node));

    predicate within(integer node, integer k) =
      low_to(k) * exact(node) <= computed(node) <= high_to(k) * exact(node);
*/

/*@ requires step: 0 < low <= 1 <= high && next_powers(k) && apart(k - 1);
    terminates \true;
    assigns \nothing;
    ensures apart: apart(k);
*/
void spread_once(int k) {}

/*@ requires powers: 0 <= k && powers(k);
    terminates \true;
    assigns \nothing;
    ensures apart: apart(k);
*/
void spread(int k) {
    /*@ loop invariant so_far: 0 <= i <= k && apart(i);
        loop assigns i;
        loop variant k - i;
    */
    for (int i = 0; i < k; i++) {
        spread_once(i + 1);
    }
}

/*@ requires term: exact(node) >= 0 && computed(node) == exact(node) && apart(k);
    terminates \true;
    assigns \nothing;
    ensures bounded: within(node, k);
*/
void hold_term(int node, int k) {}

/*@ requires step: 0 < low && 0 < high && next_powers(k) && stepped(node);
    requires children: within(left(node), k - 1) && within(right(node), k - 1);
    terminates \true;
    assigns \nothing;
    ensures bounded: within(node, k);
*/
void hold_sum(int node, int k) {
    //@ assert added_low: low_to(k - 1) * exact(node) <= added(node);
    //@ assert added_high: added(node) <= high_to(k - 1) * exact(node);
    //@ assert scaled_low: low * (low_to(k - 1) * exact(node)) <= low * added(node);
    //@ assert scaled_high: high * added(node) <= high * (high_to(k - 1) * exact(node));
}

/*@ requires tree: \forall integer n; 0 <= n <= node ==> well_formed(n);
    requires readable: \valid_read(terms + (0 .. node)) && \valid_read(lefts + (0 .. node)) &&
                       \valid_read(rights + (0 .. node));
    requires given: \forall integer n; 0 <= n <= node ==>
                      (terms[n] != 0) == is_term(n) && lefts[n] == left(n) && rights[n] == right(n);
    requires deep_enough: 0 <= node && depth(node) <= k && powers(k);
    terminates \true;
    decreases node;
    assigns \nothing;
    ensures bounded: within(node, k);
*/
void growth_with_depth(const int *terms, const int *lefts, const int *rights, int node, int k) {
    //@ assert here: well_formed(node);
    if (terms[node]) {
        spread(k);
        hold_term(node, k);
    } else {
        growth_with_depth(terms, lefts, rights, lefts[node], k - 1);
        growth_with_depth(terms, lefts, rights, rights[node], k - 1);
        hold_sum(node, k);
    }
}
