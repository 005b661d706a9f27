/* NumPy's .npy format, versions 1 to 3: a Python dictionary, then the data. */
#pragma once

#include "harness/files/tensor.h"

#define NPY_MAGIC "\x93NUMPY"

enum { NPY_MAX_HEADER = 65535 };

/* Sets the tensor's place, shape, order and type, and checks them against the size of the file. */
bool npy_open(stored_tensor *found, FILE *file, uint64_t file_size, reason *why);
