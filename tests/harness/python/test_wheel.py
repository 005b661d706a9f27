"""Builds the wheel, installs it in a fresh environment, and uses it away from the checkout."""

import os
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(
    "ROWCERT_SANITIZE" in os.environ, reason="the wheel is the same in a sanitized build"
)

CLEAN = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "ROWCERT_BUILD")}


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, env=CLEAN, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(source_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    # No optimiser and no GPU compiler: this is about what the wheel holds, and where.
    settings = ["build-type=None", "define.ROWCERT_CUDA=OFF", "define.ROWCERT_HIP=OFF"]
    options = ["--wheel", "--no-isolation", *(f"-Ccmake.{setting}" for setting in settings)]
    run(sys.executable, "-m", "build", *options, "--outdir", folder, source_dir)
    [built] = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """An environment with the wheel and NumPy alone, made without a network."""
    home = tmp_path_factory.mktemp("an environment")
    venv.create(home, symlinks=True, with_pip=True)
    run(home / "bin/python", "-m", "pip", "install", "--no-index", "--no-deps", wheel)
    [packages] = home.glob("lib/*/site-packages")
    numpy_home = Path(np.__file__).parent
    for folder in numpy_home, numpy_home.with_name("numpy.libs"):
        (packages / folder.name).symlink_to(folder)
    return home


def test_it_is_typed_and_needs_only_numpy(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        [metadata] = (archive.read(n).decode() for n in names if n.endswith("/METADATA"))
    needs = [line for line in metadata.splitlines() if line.startswith("Requires-Dist")]
    assert [line for line in needs if "extra ==" not in line] == ["Requires-Dist: numpy>=1.23"]
    assert "-py3-none-" in wheel.name
    assert "rowcert/py.typed" in names
    assert "rowcert/_native/survey/cub_argmax.cu" in names
    assert "rowcert/_native/include/rowcert/plugin.h" in names


def test_the_package_gives_verdicts(installed, tmp_path):
    script = (
        "import rowcert\n"
        "for fn in lambda x: x.argmax(-1), lambda x: x.argmin(-1):\n"
        "    print(rowcert.run(fn, 'argmax', suite='smoke', columns='1-99').verdict)\n"
        "print(rowcert.__file__)"
    )
    *verdicts, place = run(installed / "bin/python", "-c", script, cwd=tmp_path).splitlines()
    assert verdicts == ["pass", "fail"]
    assert Path(place).is_relative_to(installed)


def test_the_command_finds_its_modules(installed, tmp_path):
    program = installed / "bin/rowcert"
    selection = ["--kernel", "argmax.block.*", "--dtype", "f32", "--suite", "smoke"]
    run(program, "run", "--backend", "sim32", *selection, "--out", "out", cwd=tmp_path)
    assert (tmp_path / "out/report.json").exists()
    run(program, "run", "--no-such-option", status=2)


def test_the_command_compiles_cuda_source(installed, source_dir, tmp_path):
    program = installed / "bin/rowcert"
    files = [source_dir / "examples/plugin" / name for name in ("cuda_plugin.cu", "my_softmax.cu")]
    run(program, "compile", *files, "--backend", "sim32", "-o", "mine.so", cwd=tmp_path)
    run(program, "run", "--plugin", "./mine.so", "--suite", "smoke", cwd=tmp_path)
