/* A CUDA or HIP card as a rowcert device. Everything runs on the default stream. */
#include "kernels/module/backend.h"
#include "kernels/portable/device.h"

#include <stdio.h>
#include <string.h>

namespace gpu_device {

#if defined(ROWCERT_FOR_HIP)
using properties = hipDeviceProp_t;
#define RUNTIME "HIP"
#else
using properties = cudaDeviceProp;
#define RUNTIME "CUDA"
#endif

constexpr int STREAM_THREADS = 256;
constexpr int GATE_MOST_POLLS = 100000; /* of host memory, at about a microsecond each */

int lanes = 32;
GPU(Event_t) timer_started, timer_stopped;
volatile int *gate_is_open; /* host memory that the card can read */

/* Also clears the runtime's last error, which the next launch would otherwise take for its own. */
const char *check(GPU(Error_t) status) {
    if (status != GPU(Success)) {
        (void)GPU(GetLastError)();
    }
    return gpu_message(status);
}

#define TRY(call)                                                                                  \
    if (const char *error = check(call)) {                                                         \
        return error;                                                                              \
    }

const char *find_device(int index) {
    static char message[400];
    int count = 0, driver = 0, runtime = 0;
    const GPU(Error_t) status = GPU(GetDeviceCount)(&count);
    const char *error = check(status);
    /* With no driver at all, its version is 0. */
    if (error != nullptr && status != GPU(ErrorNoDevice) && status != GPU(ErrorInvalidDevice) &&
        check(GPU(DriverGetVersion)(&driver)) == nullptr && driver > 0) {
        (void)check(GPU(RuntimeGetVersion)(&runtime));
        snprintf(message, sizeof message,
                 "the " RUNTIME " driver (version %d) cannot serve this build (version %d): %s. "
                 "Update the driver, or build with an older toolkit",
                 driver, runtime, error);
        return message;
    }
    if (error != nullptr || count == 0) {
        snprintf(message, sizeof message, "no device: " RUNTIME " finds no GPU (%s)",
                 error != nullptr ? error : "the driver lists none");
        return message;
    }
    if (index < 0 || index >= count) {
        snprintf(message, sizeof message, "no device %d: " RUNTIME " finds %d, numbered from 0",
                 index, count);
        return message;
    }
    return nullptr;
}

const char *open_device(int index, rowcert_device_info *info) {
    if (const char *absent = find_device(index)) {
        return absent;
    }
    properties card;
    size_t free_bytes = 0, all_bytes = 0;
    int driver = 0, runtime = 0;
    TRY(GPU(SetDevice)(index))
    TRY(GPU(GetDeviceProperties)(&card, index))
    TRY(GPU(MemGetInfo)(&free_bytes, &all_bytes))
    TRY(GPU(DriverGetVersion)(&driver))
    TRY(GPU(RuntimeGetVersion)(&runtime))
    TRY(GPU(EventCreate)(&timer_started))
    TRY(GPU(EventCreate)(&timer_stopped))
    snprintf(info->name, sizeof info->name, "%.127s", card.name);
#if defined(__NVCC__)
    snprintf(info->driver, sizeof info->driver, "CUDA driver %d.%d, runtime %d.%d", driver / 1000,
             driver % 1000 / 10, runtime / 1000, runtime % 1000 / 10);
    info->cache_bytes = card.l2CacheSize;
#else
    snprintf(info->driver, sizeof info->driver, "HIP driver %d, runtime %d, %.64s", driver, runtime,
             card.gcnArchName);
    /* After gfx90a, AMD's cards have up to 256 MiB of cache beyond L2, which HIP does not tell. */
    info->cache_bytes = strncmp(card.gcnArchName, "gfx90", 5) == 0 ? card.l2CacheSize : 256 << 20;
#endif
    info->memory_bytes = free_bytes;
    info->wave_size = lanes = card.warpSize;
    info->is_cpu = 0;
    return nullptr;
}

const char *allocate(void **pointer, size_t bytes) {
    return check(GPU(Malloc)(pointer, bytes));
}

const char *release(void *pointer) {
    return check(GPU(Free)(pointer));
}

const char *wait() {
    return check(GPU(DeviceSynchronize)());
}

const char *upload(void *device, const void *host, size_t bytes) {
    /* A plain copy from pageable memory would return once it is staged, and need a second wait. */
    TRY(GPU(MemcpyAsync)(device, host, bytes, GPU(MemcpyHostToDevice), nullptr))
    return check(GPU(StreamSynchronize)(nullptr));
}

const char *download(void *host, const void *device, size_t bytes) {
    return check(GPU(Memcpy)(host, device, bytes, GPU(MemcpyDeviceToHost)));
}

const char *pin(void *host, size_t bytes) {
    return check(GPU(HostRegister)(host, bytes, GPU(HostRegisterDefault)));
}

const char *unpin(void *host) {
    return check(GPU(HostUnregister)(host));
}

/* Holds the stream until the host has queued every launch, so that the timer sees the card's time
 * and not the host's. It gives up in the end, since a launch may itself wait for the card. It
 * counts polls, because the clock of RDNA 3 wraps after 2^20 cycles. */
__global__ void gate_kernel(const volatile int *is_open) {
    for (int polls = 0; *is_open == 0 && polls < GATE_MOST_POLLS; polls++) {
    }
}

const char *timer_start() {
    if (gate_is_open == nullptr) {
        void *shared = nullptr;
#if defined(ROWCERT_FOR_HIP)
        TRY(hipHostMalloc(&shared, sizeof(int), hipHostMallocCoherent))
#else
        TRY(cudaMallocHost(&shared, sizeof(int)))
#endif
        gate_is_open = static_cast<volatile int *>(shared);
    }
    *gate_is_open = 0;
    if (const char *error = launch(gate_kernel, 1, 1, gate_is_open)) {
        return error;
    }
    return check(GPU(EventRecord)(timer_started, nullptr));
}

const char *timer_stop(double *seconds) {
    float milliseconds = 0;
    TRY(GPU(EventRecord)(timer_stopped, nullptr))
    *gate_is_open = 1;
    TRY(GPU(EventSynchronize)(timer_stopped))
    TRY(GPU(EventElapsedTime)(&milliseconds, timer_started, timer_stopped))
    *seconds = milliseconds / 1000.0;
    return nullptr;
}

/* A store that might happen keeps the compiler from dropping the reads. */
__device__ uint32_t stream_sink;

/* One vector a thread. On an H200 no deeper unrolling is faster, nor is the runtime's own copy. */
__global__ void stream_kernel(char *to, const char *from, size_t bytes) {
    const size_t first = size_t(blockIdx.x) * STREAM_THREADS + threadIdx.x;
    const size_t count = bytes / sizeof(uint4);
    uint32_t seen = 0;
    if (first < count) {
        const uint4 held = reinterpret_cast<const uint4 *>(from)[first];
        if (to != nullptr) {
            reinterpret_cast<uint4 *>(to)[first] = held;
        }
        seen = held.x ^ held.y ^ held.z ^ held.w;
    }
    if (const size_t tail = count * sizeof(uint4) + first; tail < bytes) {
        seen ^= from[tail];
        if (to != nullptr) {
            to[tail] = from[tail];
        }
    }
    if (seen == 0x9e3779b9) {
        stream_sink = seen;
    }
}

const char *stream(void *to, const void *from, size_t bytes) {
    if ((uintptr_t(to) | uintptr_t(from)) % sizeof(uint4) != 0) {
        return "the plain copy and read need pointers aligned to 16 bytes";
    }
    const size_t block_bytes = sizeof(uint4) * STREAM_THREADS;
    const size_t blocks = (bytes + block_bytes - 1) / block_bytes;
    return blocks == 0 ? nullptr
                       : launch(stream_kernel, unsigned(blocks), STREAM_THREADS,
                                static_cast<char *>(to), static_cast<const char *>(from), bytes);
}

#undef TRY
#undef RUNTIME

} // namespace gpu_device

int device_wave_size() {
    return gpu_device::lanes;
}

rowcert_plugin backend_describe() {
    using namespace gpu_device;
    static const rowcert_device device = {open_device, allocate,         release, upload,
                                          download,    gpu_device::wait, nullptr, timer_start,
                                          timer_stop,  stream,           pin,     unpin};
    return {ROWCERT_PLUGIN_VERSION, ROWCERT_BACKEND, nullptr, 0, &device, ROWCERT_COMPILER};
}
