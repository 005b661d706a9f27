"""An operation that no other file knows is served on every route."""

import json

import ml_dtypes
import numpy as np
import pytest
import rowcert as package
from safetensors.numpy import load_file, save_file

OP = "scaled_softmax"
X = np.random.default_rng(0).normal(0, 3, (4, 37)).astype(np.float16)


def scaled_softmax(x, scale):
    z = (np.float32(scale) * x.astype(np.float32)).astype(np.float64)
    terms = np.exp(z - z.max(-1, keepdims=True))
    return (terms / terms.sum(-1, keepdims=True)).astype(np.float32)


def test_a_plugin_is_judged_and_its_failure_shrunk_and_replayed(rowcert, build_dir, tmp_path):
    plugin = ["--plugin", build_dir / "libadded_plugin.so"]
    rowcert("run", *plugin, "--suite", "smoke", "--out", tmp_path, status=1)
    sound, unscaled = json.loads((tmp_path / "report.json").read_text())["kernels"]
    assert (sound["verdict"], unscaled["verdict"]) == ("pass", "fail")
    assert any("strided" in case["id"] and case["verdict"] == "pass" for case in sound["cases"])
    saved = tmp_path / unscaled["findings"][0]["reproducer"]
    kept = json.loads(saved.read_text())
    assert kept["rows"] * kept["columns"] <= 2
    assert kept["inputs"]["scale"] != ["0x3f800000"]  # 1, at which the kernel is right
    assert "scale = [" in rowcert("replay", saved, *plugin, status=1).stdout
    rowcert("replay", saved, *plugin, "--kernel", "sound")


def test_exported_vectors_carry_the_parameter(rowcert, tmp_path):
    rowcert("export", tmp_path / "in", "--op", OP, "--dtype", "f16", "--case", "*x33")
    (tmp_path / "out").mkdir()
    for factor, status in ((1, 0), (2, 1)):
        for path in (tmp_path / "in").glob("*.safetensors"):
            case = load_file(path)
            with np.errstate(all="ignore"):
                y = scaled_softmax(case["x"], factor * case["scale"])
            save_file({"y": y}, tmp_path / "out" / path.name)
        rowcert("check", "--vectors", tmp_path / "in", "--results", tmp_path / "out", status=status)


def test_own_files(rowcert, tmp_path):
    np.save(tmp_path / "x.npy", X.T)
    np.save(tmp_path / "y.npy", scaled_softmax(X, 0.3).T)
    flags = ["check", "--op", OP, "--axis", 0, "--input", "x.npy", "--output", "y.npy"]
    assert "--input scale=FILE" in rowcert(*flags, status=2, cwd=tmp_path).stderr
    for scale, status in ((0.3, 0), (0.31, 1)):
        np.save(tmp_path / "scale.npy", np.float32(scale))
        rowcert(*flags, "--input", "scale=scale.npy", status=status, cwd=tmp_path)


def test_eval(rowcert):
    done = rowcert("eval", OP, "--dtype", "bf16", "--scale", "0", "--json", "--", "1", "5")
    assert json.loads(done.stdout)["bits"] == ["0x3f000000"] * 2


def test_python_arrays():
    y = scaled_softmax(X, 0.3)
    package.check(X, y, OP, scale=0.3)
    assert package.judge(X, y, OP, scale=0.31).verdict == "fail"
    assert np.array_equal(package.reference(X, OP, scale=0.3), y)
    with pytest.raises(TypeError, match="needs the keyword scale"):
        package.judge(X, y, OP)


def test_a_python_callable():
    package.assert_conforms(scaled_softmax, OP, ml_dtypes.bfloat16, suite="smoke")
    report = package.run(lambda x, scale: scaled_softmax(x, 1), OP, "f16", suite="smoke")
    assert report.verdict == "fail"
