/* cuda/std/ and cuda/functional: the host's standard library serves. */
#pragma once

#include "kernels/dialect/runtime.h"

#include <algorithm>
#include <array>
#include <functional>

namespace cuda {

namespace std {
using namespace ::std;
}

template <typename = void> struct maximum {
    template <typename T> SIM_FUNCTION(T, operator(), (T a, T b) const, a < b ? b : a)
};

template <typename = void> struct minimum {
    template <typename T> SIM_FUNCTION(T, operator(), (T a, T b) const, a < b ? a : b)
};

} // namespace cuda
