/* A text's numbers, parsed once into a temporary file so that any row can be read from it. */
#pragma once

#include "harness/files/tensor.h"
#include "harness/text/layout.h"

typedef struct {
    text_layout layout;
    FILE *numbers;   /* fclose() it */
    bool may_be_cut; /* it ends abruptly, in a number that is shorter than all the others */
    bool has_truths; /* true or false */
    uint64_t misfits[DTYPE_COUNT]; /* numbers that no value of the format would print as */
} text_tensor;

/* Sets the tensor's file, shape, type and precision. */
bool text_tensor_open(text_tensor *text, stored_tensor *found, FILE *file,
                      const text_options *options, reason *why);
