/* The diagnosis that the backward passes share. */
#pragma once

#include "harness/diagnose/hypotheses.h"

bool backward_diagnose(ranking *list, const contract *claim, const batch *row, const failure *wrong,
                       experiments *setup);
void backward_list_quantities(quantities *list, const failed_row *seen, tensor_id output, size_t i);
