/* Stands for the code that you already have. It knows nothing of rowcert. */
#ifndef MY_SOFTMAX_H
#define MY_SOFTMAX_H

#include <stdint.h>

/* Strides count elements. On a GPU it only starts the kernel. */
void my_softmax(float *y, int64_t y_stride, const float *x, int64_t x_stride, int64_t rows,
                int64_t columns);

#endif
