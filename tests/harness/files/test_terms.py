"""The terms of the logit stage in files: `check`, `export`, `eval` and saved inputs."""

import json

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file


def softmax(x, scale=1, bias=0, mask=True, lengths=None, sink=-np.inf):
    z = np.where(mask, np.float64(scale) * x + bias, -np.inf)
    if lengths is not None:
        z = np.where(np.arange(x.shape[-1]) < lengths[..., None], z, -np.inf)
    sink = sink[:, None] if np.ndim(sink) == 1 else sink
    top = np.maximum(z.max(-1, keepdims=True), sink)
    terms = np.exp(z - top)
    return (terms / (terms.sum(-1, keepdims=True) + np.exp(sink - top))).astype(x.dtype)


@pytest.fixture
def check(rowcert, tmp_path):
    def run(*flags, status=0):
        return rowcert("check", "--op", "softmax", *flags, status=status, cwd=tmp_path)

    return run


@pytest.fixture
def scores():
    """Batch, heads, queries and keys."""
    return np.random.default_rng(0).normal(0, 4, (2, 3, 4, 5)).astype(np.float32)


def test_terms_broadcast_as_a_model_holds_them(check, scores, tmp_path):
    terms = {"scale": np.array(0.125, np.float32), "mask": np.tri(4, 5, dtype=bool)}
    terms |= {"bias": scores[:1, :, :1].copy(), "sink": np.float32([0, 1, 2]).reshape(3, 1, 1)}
    save_file({"x": scores, **terms}, tmp_path / "in.safetensors")
    np.save(tmp_path / "y.npy", softmax(scores, **terms))
    files = ["--input", "in.safetensors", "--output", "y.npy"]
    assert "takes=scale,bias,mask,sink" in check(*files, "--verbose").stdout
    check(*files, "--takes", "scale,bias,mask", status=1)
    check(*files, "--mask-true", "hides", status=1)


@pytest.mark.parametrize("mask", ["1 0 1", "\ufeff1,0,1\r\n", "[True, False, True]"])
def test_terms_as_text(check, tmp_path, mask):
    for name, text in {"x": "8 9 16", "scale": "0.125", "mask": mask}.items():
        (tmp_path / f"{name}.txt").write_text(text, encoding="utf-8")
    np.save(tmp_path / "y.npy", softmax(np.float32([8, 9, 16]), 0.125, mask=[True, False, True]))
    terms = ["--input", "scale=scale.txt", "--input", "mask=mask.txt"]
    check("--dtype", "f32", "--input", "x=x.txt", *terms, "--output", "y.npy")


@pytest.mark.parametrize(
    ("terms", "flags", "message"),
    [
        ({"bias": np.zeros(4, np.float32)}, [], "bias"),
        ({"lengths": np.full((2, 3, 4), 6, np.int64)}, [], "from 0 to the number of columns"),
        ({"scale": np.float32([-1])}, [], "scales=any"),
        ({"slope": np.float32([1])}, [], "only with one"),
        ({"mask": np.float32([0, -np.inf, 0, 0, 0])}, [], "mask"),
        ({}, ["--takes", "sink"], "sink"),
    ],
)
def test_a_bad_term_is_named(check, scores, tmp_path, terms, flags, message):
    save_file({"x": scores, "y": softmax(scores), **terms}, tmp_path / "all.safetensors")
    files = ["--input", "all.safetensors", "--output", "all.safetensors"]
    assert message in check(*files, *flags, status=2).stderr


@pytest.mark.parametrize("dtype", ["f16", "f32"])
def test_exported_vectors_hold_the_terms(rowcert, tmp_path, dtype):
    chosen = ["--op", "softmax", "--dtype", dtype, "--suite", "smoke", "--columns", "1-70"]
    rowcert("export", *chosen, "--takes", "scale,bias,mask,lengths,sink", tmp_path / "v")
    for folder, left_out, status in ("right", None, 0), ("wrong", "sink", 1):
        (tmp_path / folder).mkdir()
        for path in (tmp_path / "v").glob("*.safetensors"):
            given = load_file(path)
            names = {"x", "scale", "bias", "mask", "lengths", "sink"} - {left_out}
            with np.errstate(all="ignore"):
                y = softmax(**{name: given[name] for name in names})
            save_file({"y": y}, tmp_path / folder / path.name)
        rowcert("check", "--vectors", tmp_path / "v", "--results", tmp_path / folder, status=status)


def test_eval_takes_terms_and_an_output_format(rowcert):
    terms = ["--scale", "0.125", "--mask", "1 0 1", "--sink", "1", "--out-dtype", "e4m3"]
    done = rowcert("eval", "softmax", "--dtype", "f16", *terms, "--json", "--", 8, 9, 8)
    assert json.loads(done.stdout)["bits"] == ["0x2b", "0x00", "0x2b"]  # 1/3 rounds to 11/32


def test_a_reproducer_s_saved_input_holds_its_terms(rowcert, build_dir, tmp_path):
    if not (build_dir / "modules/rowcert-sim32-faulty.so").exists():
        pytest.skip("the CPU executor was not built")
    chosen = ["--kernel", "softmax.32-*.f32", "--case", "*-bias-*x67", "--suite", "standard"]
    rowcert("run", "--faulty", "--backend", "sim32", *chosen, "--out", tmp_path, status=1)
    (path,) = (tmp_path / "reproducers").glob("*.bias-scaled.json")
    rowcert("replay", path, "--save-input", tmp_path / "in.safetensors")
    saved = load_file(tmp_path / "in.safetensors")
    assert saved["scale"] != 1
    assert saved["bias"].shape == saved["x"].shape == (1, saved["x"].size)
    assert saved["bias"].any()
