/* Any split of a row gives the same top k. Taking the top k of a part drops none of the row's, so
 * after any tree of such steps the candidates still hold them all. And the top k of any candidates
 * that hold them all are the row's, in the same order. */
#include "reference/topk.h"

#define WHOLE_ROW f, x, \null, n, rules

/*@ ghost
    /@ requires is_top(WHOLE_ROW, k, of_row, count) && is_top(PART, k, of_part, found);
       requires \valid_read(of_row + (0 .. count - 1)) && \valid_read(part + (0 .. n - 1));
       requires part != \null && place < count && part[of_row[place]] != 0;
       assigns \nothing;
       ensures 0 <= \result < found && of_part[\result] == of_row[place];
    @/
    size_t a_part_keeps_the_top_k(format_id f, uint64_t *x, uint64_t *part, size_t n,
                                  argmax_rules rules, size_t k, uint32_t *of_row, size_t count,
                                  uint32_t *of_part, size_t found, size_t place) {
        size_t b = 0;
        /@ loop invariant 0 <= b <= a <= place && b <= found;
           loop invariant \forall integer j; 0 <= j < n && part[j] != 0 ==>
             (remains(PART, before(of_part, b), j) <==> remains(WHOLE_ROW, before(of_row, a), j));
           loop assigns a, b;
           loop variant place - a;
        @/
        for (size_t a = 0; a < place; a++) {
            /@ assert is_next(WHOLE_ROW, before(of_row, a), of_row[a]); @/
            if (part[of_row[a]] != 0) {
                /@ assert remains(PART, before(of_part, b), of_row[a]) && b < found; @/
                /@ assert is_next(PART, before(of_part, b), of_part[b]); @/
                /@ assert of_part[b] == of_row[a]; @/
                b++;
            }
        }
        /@ assert is_next(WHOLE_ROW, before(of_row, place), of_row[place]); @/
        /@ assert remains(PART, before(of_part, b), of_row[place]) && b < found; @/
        /@ assert is_next(PART, before(of_part, b), of_part[b]); @/
        return b;
    }
*/

/*@ ghost
    /@ requires is_top(WHOLE_ROW, k, of_row, count) && is_top(PART, k, of_part, found);
       requires \forall integer a; 0 <= a < count ==> part == \null || part[of_row[a]] != 0;
       assigns \nothing;
       ensures found == count && \forall integer a; 0 <= a < count ==> of_part[a] == of_row[a];
    @/
    void the_candidates_give_the_top_k(format_id f, uint64_t *x, uint64_t *part, size_t n,
                                       argmax_rules rules, size_t k, uint32_t *of_row, size_t count,
                                       uint32_t *of_part, size_t found) {
        /@ loop invariant 0 <= a <= count && a <= found;
           loop invariant before(of_part, a) == before(of_row, a);
           loop invariant \forall integer b; 0 <= b < a ==> of_part[b] == of_row[b];
           loop assigns a;
           loop variant count - a;
        @/
        for (size_t a = 0; a < count; a++) {
            /@ assert is_next(WHOLE_ROW, before(of_row, a), of_row[a]); @/
            /@ assert remains(PART, before(of_part, a), of_row[a]) && a < found; @/
            /@ assert is_next(PART, before(of_part, a), of_part[a]); @/
            /@ assert remains(WHOLE_ROW, before(of_row, a), of_part[a]); @/
        }
        /@ assert count < found ==> is_next(PART, before(of_part, count), of_part[count]); @/
        /@ assert count < found ==> remains(WHOLE_ROW, before(of_row, count), of_part[count]); @/
    }
*/
