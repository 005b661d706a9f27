/* The calls of a run time. cuda.h and hip.h each include this, with API() as their prefix. Memory
 * is the host's, and everything is done by the time that its call returns. */

enum API(Error) {
    API(Success) = 0,
    API(ErrorInvalidValue) = SIM_INVALID_VALUE,
    API(ErrorMemoryAllocation) = SIM_NO_MEMORY,
    API(ErrorInvalidConfiguration) = SIM_INVALID_CONFIGURATION,
    API(ErrorInvalidDevice) = 101,
    API(ErrorNotSupported) = 801,
    API(ErrorUnknown) = 999
};
enum API(MemcpyKind) {
    API(MemcpyHostToHost),
    API(MemcpyHostToDevice),
    API(MemcpyDeviceToHost),
    API(MemcpyDeviceToDevice),
    API(MemcpyDefault)
};
enum API(FuncAttribute) {
    API(FuncAttributeMaxDynamicSharedMemorySize) = 8,
    API(FuncAttributePreferredSharedMemoryCarveout)
};
enum { API(StreamDefault), API(StreamNonBlocking), API(EventDisableTiming) };

using API(Error_t) = API(Error);
using API(Stream_t) = CUstream_st *;
using API(Event_t) = struct CUevent_st *;
constexpr CUstream_st *API(StreamPerThread) = nullptr;

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments make up a definition. */
#define SIM_CALL(name, parameters, ...)                                                            \
    inline API(Error_t) API(name) parameters {                                                     \
        return API(Error_t)((__VA_ARGS__));                                                        \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

SIM_CALL(GetLastError, (), sim_last_error(true));
SIM_CALL(PeekAtLastError, (), sim_last_error(false));
SIM_FUNCTION(const char *, API(GetErrorString), (API(Error_t) error), sim_error_text(error));
SIM_FUNCTION(const char *, API(GetErrorName), (API(Error_t) error), sim_error_text(error));

/* A fault in a kernel is left for rowcert, which waits after every launch. */
SIM_CALL(DeviceSynchronize, (), 0);
SIM_CALL(StreamSynchronize, (API(Stream_t)), 0);
SIM_CALL(StreamCreate, (API(Stream_t) * stream), *stream = nullptr, 0);
SIM_CALL(StreamCreateWithFlags, (API(Stream_t) * stream, unsigned), *stream = nullptr, 0);
SIM_CALL(StreamDestroy, (API(Stream_t)), 0);
SIM_CALL(StreamWaitEvent, (API(Stream_t), API(Event_t), unsigned = 0), 0);
SIM_CALL(EventCreate, (API(Event_t) * event), *event = nullptr, 0);
SIM_CALL(EventCreateWithFlags, (API(Event_t) * event, unsigned), *event = nullptr, 0);
SIM_CALL(EventRecord, (API(Event_t), API(Stream_t) = nullptr), 0);
SIM_CALL(EventSynchronize, (API(Event_t)), 0);
SIM_CALL(EventElapsedTime, (float *, API(Event_t), API(Event_t)), API(ErrorNotSupported));
SIM_CALL(EventDestroy, (API(Event_t)), 0);

SIM_CALL(GetDeviceCount, (int *count), *count = 1, 0);
SIM_CALL(GetDevice, (int *device), *device = 0, 0);
SIM_CALL(SetDevice, (int device), device == 0 ? 0 : API(ErrorInvalidDevice));
SIM_CALL(GetDeviceProperties, (sim_properties * card, int), *card = {}, 0);
SIM_CALL(DeviceGetAttribute, (int *value, sim_attribute which, int), *value = which.value, 0);

template <typename T>
SIM_CALL(Malloc, (T * *pointer, size_t bytes), sim_allocate((void **)pointer, bytes));
template <typename T>
SIM_CALL(MallocAsync, (T * *pointer, size_t bytes, API(Stream_t)), API(Malloc)(pointer, bytes));
template <typename T>
SIM_CALL(MallocManaged, (T * *pointer, size_t bytes, unsigned = 1), API(Malloc)(pointer, bytes));
SIM_CALL(Free, (void *pointer), sim_release(pointer));
SIM_CALL(FreeAsync, (void *pointer, API(Stream_t)), sim_release(pointer));
SIM_CALL(Memset, (void *to, int byte, size_t bytes), bytes > 0 ? memset(to, byte, bytes) : to, 0);
SIM_CALL(MemsetAsync, (void *to, int byte, size_t bytes, API(Stream_t) = nullptr),
         API(Memset)(to, byte, bytes));
SIM_CALL(Memcpy, (void *to, const void *from, size_t bytes, API(MemcpyKind)),
         bytes > 0 ? memmove(to, from, bytes) : to, 0);
SIM_CALL(MemcpyAsync,
         (void *to, const void *from, size_t bytes, API(MemcpyKind) kind, API(Stream_t) = nullptr),
         API(Memcpy)(to, from, bytes, kind));
template <typename T>
SIM_CALL(MemcpyToSymbol,
         (T & symbol, const void *from, size_t bytes, size_t offset = 0,
          API(MemcpyKind) kind = API(MemcpyHostToDevice)),
         API(Memcpy)((char *)&symbol + offset, from, bytes, kind));

template <typename Kernel>
SIM_CALL(FuncSetAttribute, (Kernel * kernel, API(FuncAttribute) which, int value),
         which == API(FuncAttributeMaxDynamicSharedMemorySize)
             ? sim_allow_shared((const void *)kernel, value)
             : 0);

template <typename Kernel>
SIM_CALL(LaunchCooperativeKernel,
         (Kernel *, dim3, dim3, void **, size_t = 0, API(Stream_t) = nullptr,
          sim_site site = sim_here()),
         sim_cannot_run("a cooperative launch", site));

/* Registers and static shared memory are not counted. */
template <typename Kernel>
SIM_CALL(OccupancyMaxActiveBlocksPerMultiprocessor,
         (int *blocks, Kernel *, int threads, size_t shared_bytes),
         *blocks = min(sim_properties().maxThreadsPerMultiProcessor / max(threads, 64),
                       int(sim_shared_limit(warpSize, true) / max(shared_bytes, size_t{1024}))),
         0);

#undef SIM_CALL
