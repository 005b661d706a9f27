/* What a back end brings to a module: module/sim_device.cpp or module/gpu_device.cu. */
#pragma once

#include <rowcert/plugin.h>

/* The plugin without its kernels. */
rowcert_plugin backend_describe();
