#include "my_softmax.h"

#include <math.h>

void my_softmax(float *y, int64_t y_stride, const float *x, int64_t x_stride, int64_t rows,
                int64_t columns) {
    for (int64_t row = 0; row < rows; row++) {
        const float *in = x + row * x_stride;
        float *out = y + row * y_stride;
        float most = -INFINITY;
        for (int64_t i = 0; i < columns; i++) {
            most = fmaxf(most, in[i]);
        }
        double sum = 0; /* a serial sum in f32 would have to declare lanes=1 */
        for (int64_t i = 0; i < columns; i++) {
            out[i] = expf(in[i] - most);
            sum += out[i];
        }
        for (int64_t i = 0; i < columns; i++) {
            out[i] = (float)(out[i] / sum);
        }
    }
}
