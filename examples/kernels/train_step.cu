/* rowcert's tuned kernels in a program of your own, which needs nothing else of rowcert:
 *
 *     nvcc train_step.cu -IPREFIX/include -LPREFIX/lib -lrowcert-kernels-cuda -o train_step
 *
 * In CMake, find_package(rowcert) and link rowcert::kernels-cuda or rowcert::kernels-hip.
 */
#include <rowcert/kernels.h>

#include <cstdio>
#include <cstdlib>

static void check(const char *error) {
    if (error != nullptr) {
        fprintf(stderr, "train_step: %s\n", error);
        exit(EXIT_FAILURE);
    }
}

static void check(cudaError_t status) {
    check(status == cudaSuccess ? nullptr : cudaGetErrorString(status));
}

constexpr int ROWS = 2, VOCABULARY = 50257;

struct step {
    float logits[ROWS][VOCABULARY];
    int64_t target[ROWS], predicted[ROWS];
    float loss[ROWS];
};

int main() {
    static step host = {{}, {7, 7}};
    host.logits[0][7] = 12;
    host.logits[1][42] = 12;
    step *card;
    cudaStream_t stream;
    check(cudaStreamCreate(&stream));
    check(cudaMalloc(&card, sizeof host));
    check(cudaMemcpyAsync(card, &host, sizeof host, cudaMemcpyHostToDevice, stream));

    const rowcert_work work = {ROWCERT_F32, ROWS, VOCABULARY, 0, stream};
    const rowcert_input logits = {card->logits, VOCABULARY};
    check(rowcert_launch_argmax(work, card->predicted, logits));
    /* The gradient replaces the logits. */
    check(rowcert_launch_cross_entropy(work, card->loss, {card->logits, VOCABULARY}, logits,
                                       card->target, -100));

    check(cudaMemcpyAsync(&host, card, sizeof host, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    for (int row = 0; row < ROWS; row++) {
        printf("predicted %d, loss %.4f, gradient at the target %.4f\n", int(host.predicted[row]),
               host.loss[row], host.logits[row][host.target[row]]);
    }
    check(cudaFree(card));
    check(cudaStreamDestroy(stream));
}
