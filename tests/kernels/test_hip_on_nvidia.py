"""The HIP source still compiles for HIP's NVIDIA platform."""

import re
import subprocess
from pathlib import Path

import pytest


def test_the_device_compiles(source_dir, build_dir, tmp_path):
    cache = dict(re.findall(r"^(\w+):\w+=(.*)", (build_dir / "CMakeCache.txt").read_text(), re.M))
    nvcc, hipcc = (Path(cache.get(name, "")) for name in ("CMAKE_CUDA_COMPILER", "ROWCERT_HIPCC"))
    headers = hipcc.parent.parent / "include"
    if not nvcc.is_file() or not (headers / "hip" / "nvidia_detail").is_dir():
        pytest.skip("needs nvcc and HIP's headers for NVIDIA")
    done = subprocess.run(
        [
            *(nvcc, "-std=c++17", "-ptx", "-o", tmp_path / "device.ptx", f"-I{headers}"),
            *(f"-I{source_dir}", f"-I{source_dir}/harness/include"),
            *("-DROWCERT_FOR_HIP", "-D__HIP_PLATFORM_NVIDIA__"),
            *('-DROWCERT_BACKEND="hip"', '-DROWCERT_COMPILER="nvcc"'),
            f"--pre-include={source_dir}/kernels/portable/hip_on_nvidia.h",
            source_dir / "kernels/module/gpu_device.cu",
        ],
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert "stream_kernel" in (tmp_path / "device.ptx").read_text()
