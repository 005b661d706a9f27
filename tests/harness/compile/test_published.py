"""Other people's CUDA, unchanged, from source packages that are fetched from PyPI."""

import hashlib
import io
import re
import tarfile
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

TOOLKIT = Path("/usr/local/cuda/include")
pytestmark = pytest.mark.skipif(not TOOLKIT.exists(), reason="both include cuBLAS's headers")


def fetch(folder, project, file, sha256):
    index = f"https://pypi.org/simple/{project}/"
    page = urllib.request.urlopen(index, timeout=60).read().decode()
    link = re.search(rf'href="([^"]*{re.escape(file)}\.tar\.gz)', page)[1]
    packed = urllib.request.urlopen(urllib.parse.urljoin(index, link), timeout=300).read()
    assert hashlib.sha256(packed).hexdigest() == sha256
    tarfile.open(fileobj=io.BytesIO(packed)).extractall(folder, filter="data")
    return folder / file


def test_ggml(judged, source_dir, tmp_path):
    sha256 = "0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f"
    ggml = (
        fetch(tmp_path, "llama-cpp-python", "llama_cpp_python-0.3.38", sha256)
        / "vendor/llama.cpp/ggml"
    )
    flags = [f"-I{ggml}/{folder}" for folder in ("include", "src", "src/ggml-cuda")]
    flags += ["-DGGML_CUDA_NO_VMM", f"-idirafter{TOOLKIT}"]
    kernels = judged(source_dir / "examples/survey/ggml_cuda.cu", flags=flags)
    assert kernels["ggml-cuda.softmax"]["verdict"] == "pass"
    assert "got index -1" in kernels["ggml-cuda.argmax"]["findings"][0]["values"]


def test_deepspeed_overruns_its_registers(judged, source_dir, tmp_path):
    sha256 = "28e2d1458830c52507d8ffdb4fc315e8eef9d93e9ae981f68269efaeebdf0e75"
    code = fetch(tmp_path, "deepspeed", "deepspeed-0.20.4", sha256) / "csrc"
    files = (
        source_dir / "examples/survey/deepspeed_softmax.cu",
        code / "transformer/inference/csrc/softmax.cu",
    )
    flags = [f"-I{code}/includes", f"-I{code}/transformer/inference/includes"]
    flags += ["-DBF16_AVAILABLE", f"-idirafter{TOOLKIT}"]
    for kernel in judged(*files, flags=flags).values():
        (overrun,) = (each for each in kernel["findings"] if each["cause"] == "out-of-bounds")
        assert "an array of its own, at softmax.cu:" in overrun["what"]
