"""Correct rounding of mpmath's numbers, to hold the reference against."""

import math

import ml_dtypes
import numpy as np
from mpmath import mp, mpf

TYPES = {"bf16": ml_dtypes.bfloat16, "f16": np.float16, "f32": np.float32, "f64": np.float64}
FP8 = {
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
}


def exact(value):
    return mpf(float(value))


def nearest(true, kind, saturates=False):
    facts = ml_dtypes.finfo(kind)
    if not mp.isfinite(true):
        return float(true)
    quantum = mpf(2) ** (max(mp.frexp(true)[1] - 1, facts.minexp) - facts.nmant)
    value = mp.nint(true / quantum) * quantum
    if abs(value) > float(facts.max):
        return float(kind(math.copysign(float(facts.max) if saturates else math.inf, true)))
    return float(value)


def assert_rounded(results, truths, case, **options):
    wanted = [nearest(true, results.dtype.type, **options) for true in truths]
    np.testing.assert_array_equal(results.astype(np.float64).ravel(), wanted, err_msg=str(case))
