/* The tensors of merge_attention, and its cases. */
#pragma once

enum { PARTS_X, PARTS_LSE_IN, PARTS_Y, PARTS_LSE };

struct planner;
void merge_attention_plan(struct planner *plan);
