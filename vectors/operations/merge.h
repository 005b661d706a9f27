/* The tensors of merge. */
#pragma once

enum { MERGE_MAX_IN, MERGE_SUM_IN, MERGE_MAX, MERGE_SUM };
