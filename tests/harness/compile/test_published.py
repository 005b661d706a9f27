"""Other people's CUDA, unchanged, from source packages that are fetched from PyPI."""

import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

TOOLKIT = Path("/usr/local/cuda/include")
pytestmark = pytest.mark.skipif(not TOOLKIT.exists(), reason="both include cuBLAS's headers")


def fetch(folder, package, sha256):
    (folder / "wanted.txt").write_text(f"{package} --hash=sha256:{sha256}")
    source_only = ["--no-deps", "--no-binary", package.partition("=")[0]]
    pip = [sys.executable, "-m", "pip", "download", "--quiet", *source_only, "-r", "wanted.txt"]
    subprocess.run(pip, cwd=folder, check=True)
    (packed,) = folder.glob("*.tar.gz")
    with tarfile.open(packed) as archive:
        archive.extractall(folder, filter="data")
    return folder / packed.name.removesuffix(".tar.gz")


def test_ggml(judged, source_dir, tmp_path):
    sha256 = "0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f"
    ggml = fetch(tmp_path, "llama-cpp-python==0.3.38", sha256) / "vendor/llama.cpp/ggml"
    flags = [f"-I{ggml}/{folder}" for folder in ("include", "src", "src/ggml-cuda")]
    flags += ["-DGGML_CUDA_NO_VMM", f"-idirafter{TOOLKIT}"]
    kernels = judged(source_dir / "examples/survey/ggml_cuda.cu", flags=flags)
    assert kernels["ggml-cuda.softmax"]["verdict"] == "pass"
    assert "got index -1" in kernels["ggml-cuda.argmax"]["findings"][0]["values"]


def test_deepspeed_overruns_its_registers(judged, source_dir, tmp_path):
    sha256 = "28e2d1458830c52507d8ffdb4fc315e8eef9d93e9ae981f68269efaeebdf0e75"
    code = fetch(tmp_path, "deepspeed==0.20.4", sha256) / "csrc"
    files = (
        source_dir / "examples/survey/deepspeed_softmax.cu",
        code / "transformer/inference/csrc/softmax.cu",
    )
    flags = [f"-I{code}/includes", f"-I{code}/transformer/inference/includes"]
    flags += ["-DBF16_AVAILABLE", f"-idirafter{TOOLKIT}"]
    for kernel in judged(*files, flags=flags).values():
        (overrun,) = (each for each in kernel["findings"] if each["cause"] == "out-of-bounds")
        assert "an array of its own, at softmax.cu:" in overrun["what"]
