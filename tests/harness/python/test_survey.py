"""The survey, on NumPy and on callables whose claims are known."""

import ctypes
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import rowcert
from rowcert._library import Plugin
from rowcert.survey import table
from rowcert.survey.fit import fit
from rowcert.survey.job import Job
from rowcert.survey.libraries import PLUGINS


def survey(*arguments):
    command = [sys.executable, "-m", "rowcert.survey", "--suite=smoke", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_it_judges_numpy(tmp_path):
    done = survey("--out", tmp_path, "--library", "numpy", "--dtype", "f32")
    assert done.returncode == 0, done.stderr
    row = (
        f"| numpy {np.__version__} | argmax | f32 |  |  | ties=first nan=wins subnormals=keep | 0,"
    )
    assert row in done.stdout
    assert (tmp_path / "survey.md").read_text() == done.stdout
    report = json.loads((tmp_path / "numpy-cpu/argmax-f32/default/report.json").read_text())
    assert report["verdict"] == "pass"


def test_a_library_that_crashes_is_not_judged(tmp_path, monkeypatch):
    (tmp_path / "scipy.py").write_text("import os\nos.abort()\n")
    monkeypatch.chdir(tmp_path)
    done = survey("--out", "out", "--library", "scipy", "--op", "softmax", "--dtype", "f32")
    assert done.returncode == 3
    assert "scipy softmax f32 on cpu: `status -6" in done.stdout


def test_nothing_to_judge_is_no_success(tmp_path):
    assert survey("--out", tmp_path, "--library", "numpy", "--op", "softmax").returncode == 3


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not installed")
@pytest.mark.skipif("ROWCERT_SANITIZE" in os.environ, reason="nvcc's code is not sanitized")
@pytest.mark.parametrize(
    "source", sorted({plugin.source for plugin in PLUGINS if plugin.device == "cuda"})
)
def test_an_example_plugin_builds_and_has_the_kernels_that_are_asked_for(source, tmp_path):
    plugins = [plugin for plugin in PLUGINS if plugin.source == source]
    command = [*plugins[0].command(), "-o", tmp_path / "plugin.so"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if "cudnn.h: No such file" in done.stderr:
        pytest.skip("cuDNN is not installed")
    assert done.returncode == 0, done.stderr
    entry = ctypes.CDLL(tmp_path / "plugin.so").rowcert_plugin_entry
    entry.restype = ctypes.POINTER(Plugin)
    built = entry().contents
    kernels = built.kernels[: built.kernel_count]
    assert {(k.name.partition(b".")[0], k.op, k.dtype) for k in kernels} == {
        (plugin.name.encode(), op.encode(), dtype.encode())
        for plugin in plugins
        for op in plugin.ops
        for dtype in plugin.dtypes
    }


@pytest.mark.skipif("ROWCERT_SANITIZE" in os.environ, reason="ggml is not sanitized")
def test_ggml_conforms_with_masks_alibi_and_sinks(tmp_path, source_dir, monkeypatch):
    prefix = os.getenv("GGML_PREFIX", f"{source_dir}/.venv/ggml")
    if not os.path.exists(f"{prefix}/include/ggml.h"):
        pytest.skip("ggml is not installed; `./bootstrap tools` installs it, or set GGML_PREFIX")
    monkeypatch.setenv("GGML_PREFIX", prefix)
    ops = {plugin.name: plugin.ops[0] for plugin in PLUGINS if plugin.source == "ggml_softmax.c"}
    ops["ggml-attention"] = "attention"
    done = survey("--out", tmp_path, "--library", *ops)
    assert done.returncode == 0, done.stdout + done.stderr
    for name, op in ops.items():
        report = json.loads((tmp_path / f"{name}-cpu/{op}-f32/default/report.json").read_text())
        assert report["verdict"] == "pass"


def softmax_in_storage(x):
    terms = np.exp(x - x.max(-1, keepdims=True))
    return terms / terms.sum(-1, keepdims=True)


def softmax_with_a_serial_sum(x):
    terms = np.exp(x - x.max(-1, keepdims=True))
    return terms / np.cumsum(terms, -1)[:, -1:]


def argmax_of_the_last_nan(x):
    is_nan = np.isnan(x)
    return np.where(is_nan.any(-1), x.shape[1] - 1 - is_nan[:, ::-1].argmax(-1), x.argmax(-1))


def fitted(fn, op, dtype, **options):
    def judge(claims):
        report = rowcert.run(fn, op, dtype, shrink=False, **{**options, **claims})
        return report.document["kernels"][0]

    default = judge({})
    assert default["verdict"] == "fail"
    claims = fit(default, judge, fewest_lanes=1)
    assert judge(claims)["verdict"] == "pass"
    return claims, judge


@pytest.mark.parametrize(
    ("fn", "op", "claims"),
    [
        (softmax_in_storage, "softmax", {"accuracy": "mixed"}),
        (lambda x: x.shape[1] - 1 - x[:, ::-1].argmax(-1), "argmax", {"ties": "last"}),
        (argmax_of_the_last_nan, "argmax", {"ties": "any"}),
    ],
)
def test_the_claims_that_fit_are_found(fn, op, claims):
    assert fitted(fn, op, "f16", suite="smoke", columns="1-200")[0] == claims


def test_the_table_gives_the_class_that_had_to_be_claimed():
    cases = [{"verdict": "pass", "strictest": "staged"}, {"verdict": "inconclusive"}]
    kernel = {
        "contract": {"accuracy": "mixed"},
        "cases": cases,
        "counts": {"pass": 1, "fail": 0, "inconclusive": 1},
        "passes_up_to": None,
        "profile": {"shown": {}, "contradicted": {}},
        "findings": [],
    }
    job = Job("mine", "cpu", "cross_entropy", "f16", "smoke", "out")
    outcome = table.Outcome(job, "1", "a CPU", {"accuracy": "mixed"}, kernel, kernel)
    assert "| f16 | mixed |" in table.render([outcome], {})


def test_the_most_lanes_that_pass_are_found():
    claims, judge = fitted(softmax_with_a_serial_sum, "softmax", "f32", case="*plateau*")
    assert list(claims) == ["lanes"]
    assert judge({"lanes": 2 * claims["lanes"]})["verdict"] == "fail"
