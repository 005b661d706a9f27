#include "harness/judge/profiles.h"

#include <stddef.h>

/* docs/survey.md has the evidence. cuDNN and CUB have none: they keep to no one convention. */
const named_profile named_profiles[] = {
    {"pytorch", "masked-row=nan ties=first nan=wins", "PyTorch on a GPU, eager or compiled"},
    {"pytorch-cpu", "masked-row=nan ties=first nan=wins lanes=4",
     "PyTorch on a CPU, which sums in one vector register"},
    {"numpy", "masked-row=nan ties=first nan=wins", "NumPy and SciPy"},
    {"jax", "masked-row=nan ties=any nan=wins", "JAX on a GPU, where any of several NaNs wins"},
    {"jax-cpu", "masked-row=nan ties=first nan=wins subnormals=flush", "JAX on a CPU"},
    {"cupy", "ties=any nan=wins subnormals=flush", "CuPy's argmax"},
    {"onnxruntime", "masked-row=nan ties=first nan=unspecified lanes=4", "ONNX Runtime on a CPU"},
    {"mlx", "masked-row=nan ties=first nan=wins lanes=4", "MLX on a CPU"},
    {NULL, NULL, NULL},
};
