import json

import pytest


@pytest.fixture(scope="session")
def judged(rowcert, build_dir, tmp_path_factory):
    """Compiles files and runs `smoke` on them. Gives the report's kernels by name."""
    if not (build_dir / "modules/compile/sim32.o").exists():
        pytest.skip("the run time of `rowcert compile` was not built")

    def compile_and_run(*files, backend="sim32", options=(), flags=(), run=(), env=None):
        folder = tmp_path_factory.mktemp("compiled")
        plugin = folder / "it's mine.so"
        rowcert(
            "compile", *files, "--backend", backend, "-o", plugin, *options, "--", *flags, env=env
        )
        done = rowcert(
            "run", "--plugin", plugin, "--suite=smoke", "--out", folder, *run, status=None
        )
        if done.returncode == 3 and "no device" in done.stderr:
            pytest.skip(f"compiled, but there is no {backend} device")
        report = json.loads((folder / "report.json").read_text())
        return {kernel["name"]: kernel for kernel in report["kernels"]}

    return compile_and_run
