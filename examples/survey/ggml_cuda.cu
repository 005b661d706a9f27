/* llama.cpp's own CUDA softmax and argmax, from its source tree and with no card:
 *
 *     rowcert compile ggml_cuda.cu --backend sim32 -o ggml.so -- -DGGML_CUDA_NO_VMM \
 *         -IGGML/include -IGGML/src -IGGML/src/ggml-cuda -idirafter /usr/local/cuda/include
 *     rowcert run --plugin ./ggml.so
 *
 * Its headers include cuBLAS's, so those must be installed.
 */
#include <argmax.cu>
#include <softmax.cu>

#include <rowcert/plugin.h>

/* What the two files use of the rest of ggml. */

int ggml_cuda_get_device() {
    return 0;
}

const ggml_cuda_device_info &ggml_cuda_info() {
    static ggml_cuda_device_info info;
    int bytes = 0;
    CUDA_CHECK(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
    info.devices[0].smpbo = bytes;
    return info;
}

void ggml_cuda_error(const char *call, const char *, const char *file, int line, const char *why) {
    fprintf(stderr, "%s:%d: %s: %s\n", file, line, call, why);
    abort();
}

static const char *last_error() {
    const cudaError_t error = cudaGetLastError();
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

/* The launches of soft_max_f32_cuda(), for a row that fits in shared memory and one that does not.
 */
static const char *softmax(const rowcert_call *call) {
    soft_max_params shape = {};
    shape.ncols = shape.ne00 = call->columns;
    shape.nrows_x = shape.nrows_y = shape.ne01 = call->rows;
    shape.nheads = shape.n_head_log2 = shape.ne02 = shape.ne03 = shape.ne12 = shape.ne13 = 1;
    shape.scale = float(*rowcert_find_parameter(call, "scale"));
    int threads = WARP_SIZE;
    while (threads < call->columns && threads < CUDA_SOFT_MAX_BLOCK_SIZE) {
        threads *= 2;
    }
    const size_t bytes = (GGML_PAD(call->columns, WARP_SIZE) + WARP_SIZE) * sizeof(float);
    const float *x = static_cast<const float *>(call->x), *none = nullptr;
    float *y = static_cast<float *>(call->y);
    if (bytes <= ggml_cuda_info().devices[0].smpbo) {
        launch_soft_max_kernels<32, 64, 128, 256, 512, 1024, 2048, 4096>(
            x, none, none, y, shape, nullptr, threads, unsigned(call->rows), bytes);
    } else {
        soft_max_f32<false, 0, 0>
            <<<unsigned(call->rows), threads, WARP_SIZE * sizeof(float)>>>(x, none, none, y, shape);
    }
    return last_error();
}

static const char *argmax(const rowcert_call *call) {
    const unsigned threads = std::min<int64_t>(1024, GGML_PAD(call->columns, WARP_SIZE));
    argmax_f32<<<unsigned(call->rows), threads>>>(static_cast<const float *>(call->x),
                                                  static_cast<int32_t *>(call->y), call->columns);
    return last_error();
}

const rowcert_plugin *rowcert_plugin_entry(void) {
    static const rowcert_kernel kernels[] = {
        {"ggml-cuda.softmax", "softmax", "f32", "takes=scale rows=1- columns=1-", softmax},
        {"ggml-cuda.argmax", "argmax", "f32", "index-dtype=i32 ties=any nan=unspecified rows=1-",
         argmax}};
    static const rowcert_plugin plugin = {ROWCERT_PLUGIN_VERSION, "cuda", kernels, 2};
    return &plugin;
}
