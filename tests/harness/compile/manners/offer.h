/* What the kernels of this folder need to be plugins. Each file is written in the manner of a
 * public project, and builds for a card as well. */
#pragma once

#include <rowcert/plugin.h>

#define OFFER(backend, ...)                                                                        \
    const rowcert_plugin *rowcert_plugin_entry(void) {                                             \
        static const rowcert_kernel kernels[] = {__VA_ARGS__};                                     \
        static const rowcert_plugin plugin = {ROWCERT_PLUGIN_VERSION, backend, kernels,            \
                                              sizeof kernels / sizeof *kernels};                   \
        return &plugin;                                                                            \
    }

#if defined(__CUDACC__)
inline const char *last_error() {
    const cudaError_t error = cudaGetLastError();
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}
#endif
