/* cuDNN's softmax and log-softmax, forward and backward, as a rowcert plugin.
 *
 *     nvcc -shared -Xcompiler -fPIC -arch=native cudnn_softmax.cu -lcudnn -o cudnn_softmax.so
 *     rowcert run --plugin ./cudnn_softmax.so
 */
#include <cudnn.h>
#include <rowcert/plugin.h>

#define QUOTED(text) #text
#define DOTTED(major, minor, patch) QUOTED(major) "." QUOTED(minor) "." QUOTED(patch)

template <cudnnSoftmaxAlgorithm_t algorithm, cudnnDataType_t type>
static const char *launch(const rowcert_call *call) {
    static cudnnHandle_t handle;
    static cudnnTensorDescriptor_t rows;
    const float one = 1, zero = 0;
    cudnnStatus_t status = handle != nullptr ? CUDNN_STATUS_SUCCESS : cudnnCreate(&handle);
    if (status == CUDNN_STATUS_SUCCESS && rows == nullptr) {
        status = cudnnCreateTensorDescriptor(&rows);
    }
    if (status == CUDNN_STATUS_SUCCESS) {
        status = cudnnSetTensor4dDescriptor(rows, CUDNN_TENSOR_NCHW, type, (int)call->rows,
                                            (int)call->columns, 1, 1);
    }
    const rowcert_tensor *dy = rowcert_find_tensor(call, "dy");
    if (status == CUDNN_STATUS_SUCCESS && dy != nullptr) {
        status = cudnnSoftmaxBackward(handle, algorithm, CUDNN_SOFTMAX_MODE_INSTANCE, &one, rows,
                                      rowcert_find_tensor(call, "y")->data, rows, dy->data, &zero,
                                      rows, rowcert_find_tensor(call, "dx")->data);
    } else if (status == CUDNN_STATUS_SUCCESS) {
        status = cudnnSoftmaxForward(handle, algorithm, CUDNN_SOFTMAX_MODE_INSTANCE, &one, rows,
                                     call->x, &zero, rows, call->y);
    }
    return status == CUDNN_STATUS_SUCCESS ? nullptr : cudnnGetErrorString(status);
}

/* A tensor descriptor has int sizes, and none may be 0. */
#define SIZES "rows=1-2147483647 columns=1-2147483647"

/* clang-format off */
#define IN_EACH_DTYPE(op, algorithm)                                                               \
    {"cudnn." op ".bf16", op, "bf16", SIZES, launch<algorithm, CUDNN_DATA_BFLOAT16>},              \
    {"cudnn." op ".f16", op, "f16", SIZES, launch<algorithm, CUDNN_DATA_HALF>},                    \
    {"cudnn." op ".f32", op, "f32", SIZES, launch<algorithm, CUDNN_DATA_FLOAT>}
/* clang-format on */

static const rowcert_kernel kernels[] = {
    IN_EACH_DTYPE("softmax", CUDNN_SOFTMAX_ACCURATE),
    IN_EACH_DTYPE("log_softmax", CUDNN_SOFTMAX_LOG),
    IN_EACH_DTYPE("softmax_backward", CUDNN_SOFTMAX_ACCURATE),
    IN_EACH_DTYPE("log_softmax_backward", CUDNN_SOFTMAX_LOG),
};

const rowcert_plugin *rowcert_plugin_entry(void) {
    static const rowcert_plugin plugin = {
        ROWCERT_PLUGIN_VERSION,
        "cuda",
        kernels,
        sizeof kernels / sizeof *kernels,
        nullptr,
        "cuDNN " DOTTED(CUDNN_MAJOR, CUDNN_MINOR, CUDNN_PATCHLEVEL)};
    return &plugin;
}
