/* Reads a failing query's weights off the kernel, with values that give each key a dimension. */
#pragma once

#include "harness/diagnose/study/lab.h"

void attention_measure(lab *on);
