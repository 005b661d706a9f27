/* Which keys a head reads, and what logits it makes of them. */
#pragma once

#include "harness/diagnose/study/lab.h"

void attention_measure_logits(lab *on, size_t head, size_t query);
