/* The tensors of merge_attention. */
#pragma once

enum { PARTS_X, PARTS_LSE_IN, PARTS_Y, PARTS_LSE };
