import json

import pytest


@pytest.fixture
def faulty(build_dir):
    if not (build_dir / "modules" / "rowcert-sim32-faulty.so").exists():
        pytest.skip("the CPU executor was not built")
    return ["--faulty", "--backend", "sim32"]


@pytest.fixture
def failing(rowcert, tmp_path):
    """Runs one kernel, which must fail, and gives its entry in the report."""

    def run(*arguments, folder=tmp_path):
        rowcert("run", *arguments, "--out", folder, status=1)
        (kernel,) = json.loads((folder / "report.json").read_text())["kernels"]
        return kernel

    return run
