/* Finds keys that are left out or counted twice. */
#pragma once

#include "harness/diagnose/experiment.h"
#include "harness/diagnose/operations/attention_model.h"

/* `setup` is NULL if the kernel cannot be launched again. */
void attention_consider_keys(ranking *list, failed_query *seen, experiments *setup);
