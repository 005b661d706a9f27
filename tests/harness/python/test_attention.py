"""Attention through a suite, `check` and files, on kernels in NumPy."""

import json
from functools import partial

import ml_dtypes
import numpy as np
import pytest
import rowcert as package
from attention_kernels import tiled, whole
from safetensors.numpy import load_file, save_file

BF16 = ml_dtypes.bfloat16
EVERY_TERM = "softcap,bias,slope,mask,lengths,sink"


def run(fn, dtype, suite="smoke", **claims):
    own = {name: claims[name] for name in ("causal", "window", "lse") if name in claims}
    report = package.run(partial(fn, **own), "attention", dtype, suite=suite, **claims)
    return report.document["kernels"][0]


@pytest.mark.parametrize("dtype", ["bf16", "f16", "f32", "f64"])
@pytest.mark.parametrize(
    ("fn", "claims"),
    [
        (whole, {}),
        (whole, {"causal": "bottom-right", "window": 3, "takes": "mask,lengths", "scales": "any"}),
        (tiled, {"causal": "top-left", "takes": EVERY_TERM, "lse": True, "masked_row": "zero"}),
        (tiled, {"groups": (1, 3), "dims": [8, 80], "queries": 1, "columns": "64-256"}),
    ],
)
def test_a_sound_kernel_passes_every_case(fn, claims, dtype):
    kernel = run(fn, dtype, **claims)
    assert kernel["verdict"] == "pass"
    assert kernel["counts"]["pass"] > 35
    assert kernel["counts"]["inconclusive"] == kernel["counts"]["skipped"] == 0


def test_keys_and_outputs_of_8_bits():
    fn = partial(whole, out=ml_dtypes.float8_e5m2)
    assert run(fn, "f16", kv_dtype="e4m3", out_dtype="e5m2")["verdict"] == "pass"
    assert (
        run(
            lambda *given, **terms: fn(*given, **terms | {"v_scale": 1}),
            "f16",
            kv_dtype="e4m3",
            out_dtype="e5m2",
            diagnosis=False,
        )["verdict"]
        == "fail"
    )


def test_weights_in_16_bits_are_not_precise():
    assert run(whole, "bf16", accuracy="precise", diagnosis=False)["verdict"] == "fail"


def test_the_estimate_and_the_proved_decision_agree():
    kernel = run(
        tiled,
        "f16",
        reference="all",
        case="*x[5-8]x[1-6]?x*",
        takes=EVERY_TERM,
        lse=True,
        masked_row="zero",
        dims=8,
    )
    assert kernel["verdict"] == "pass"
    assert kernel["by_reference"] > 20


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_any_one_key_of_any_number_shows_and_is_named(seed):
    rng = np.random.default_rng(seed)
    key = int(2 ** rng.uniform(10, 17)) if seed > 0 else 131071
    times, dtype = [0, 2][seed % 2], ["bf16", "f16", "f32"][seed % 3]

    def faulty(q, k, v, scale):
        with np.errstate(divide="ignore"):
            bias = np.where(np.arange(k.shape[2]) == key, np.log(np.float32(times)), np.float32(0))
        return whole(q, k, v, scale=scale, bias=bias)

    kernel = run(faulty, dtype, "standard", case="*-every-key-*x131072x64", shrink=False)
    (finding,) = kernel["findings"]
    assert finding["cause"] == ["dropped-element", "counted-twice"][seed % 2]
    assert f"with key {key} " in finding["explanation"]


def test_each_head_size_and_group_meets_the_large_cases(rowcert):
    claims = ["--op=attention", "--dtype=bf16", "--dims=64,96,128", "--groups=1,2,4"]
    listed = rowcert("list", "cases", "--suite=standard", *claims).stdout
    for group, dim in (1, 64), (2, 96), (4, 128):
        assert f"every-edge-1x{group}x1x1027x1027x{dim} " in listed
        assert f"every-edge-2x{group}x1x4x32771x{dim} " in listed
        key_heads = -(-128 // dim)
        assert f"every-key-1x{group * key_heads}x{key_heads}x1x131072x{dim} " in listed


@pytest.mark.parametrize("query", [0, 15, 63, 64, 500, 1023])
@pytest.mark.parametrize("more", [-1, 1])
def test_a_causal_edge_that_is_off_for_any_one_query_shows(query, more):
    def faulty(q, k, v, scale, causal):
        i, j = np.ogrid[: q.shape[2], : k.shape[2]]
        return tiled(q, k, v, scale=scale, mask=j <= i + more * (i == query))

    options = {"causal": "top-left", "masked_row": "zero", "shrink": False}
    kernel = run(faulty, "bf16", "standard", case="*-every-edge-*x1027x1027x64", **options)
    (finding,) = kernel["findings"]
    assert finding["cause"] == "causal-edge"
    assert f"head 0, query {query}," in finding["where"]


def test_a_mask_before_a_negative_scale_is_named_shrunk_and_replayed(tmp_path):
    def faulty(q, k, v, scale):
        hidden = np.where(np.tri(q.shape[2], k.shape[2]), np.float32(0), -np.inf)
        return whole(q, k, v, scale=scale, bias=hidden * np.float32(scale or 1))

    options = {"op": "attention", "causal": "top-left", "scales": "any", "groups": 2}
    report = package.run(faulty, suite="smoke", **options)
    report.write(tmp_path)
    finding = report.document["kernels"][0]["findings"][0]
    assert finding["cause"] == "mask-before-scale"
    saved = json.loads((tmp_path / finding["reproducer"]).read_text())
    assert [saved[axis] for axis in ("rows", "heads", "key_heads", "queries", "columns")] == [
        1,
        2,
        1,
        1,
        2,
    ]
    assert not package.run(faulty, replay=tmp_path / finding["reproducer"], **options)
    assert package.run(
        partial(whole, causal="top-left"), replay=tmp_path / finding["reproducer"], **options
    )


@pytest.fixture
def tensors():
    rng = np.random.default_rng(0)
    q = rng.normal(size=(2, 6, 5, 24)).astype(BF16)
    return q, *rng.normal(size=(2, 2, 2, 40, 24)).astype(BF16)


def test_check_says_what_it_could_see(tensors):
    terms = {"scale": 0.2, "mask": np.tri(5, 40, 30, dtype=bool), "sink": np.float32(range(6))}
    report = package.check(tensors, whole(*tensors, lse=True, **terms), op="attention", **terms)
    (kernel,) = report.document["kernels"]
    assert 2**-7 < kernel["weight_allowed"] < kernel["output_allowed"] < 2**-4
    assert "could be lost unseen" in report.document["statement"]
    with pytest.raises(package.ConformanceError, match="key head 1, not 0"):
        q, k, v = tensors
        package.check(tensors, whole(q, k[:, ::-1], v[:, ::-1], scale=0.2), "attention", scale=0.2)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda q, k, v: ((q, k, v), {}), TypeError, "needs the keyword scale"),
        (lambda q, k, v: ((q[:, :5], k, v), {"scale": 1}), ValueError, "no multiple of 2"),
        (lambda q, k, v: ((q, k, v[:, :, 1:]), {"scale": 1}), ValueError, "v has shape"),
        (lambda q, k, v: ((q[0, 0], k, v), {"scale": 1}), ValueError, "heads, queries, dim"),
        (lambda q, k, v: ((q, k), {"scale": 1}), ValueError, r"expected \(q, k, v\)"),
        (lambda *x: (x, {"scale": 1, "sink": [0, 1]}), ValueError, "does not broadcast"),
    ],
)
def test_a_mistaken_call_is_named(tensors, change, error, message):
    x, keywords = change(*tensors)
    with pytest.raises(error, match=message):
        package.check(x, tensors[0].copy(), "attention", **keywords)


@pytest.mark.parametrize("off", [0, 1])
def test_files_get_the_verdict_of_arrays(rowcert, tensors, tmp_path, off):
    terms = {"scale": np.array(0.25, np.float32), "lengths": np.int32([40, 7])}
    terms |= {"bias": tensors[1][:1, :1, None, :, 0].copy(), "slope": np.float32(range(1, 7))}
    o = whole(*tensors, **terms | {"lengths": terms["lengths"] - off}, causal="bottom-right")
    save_file(dict(zip("qkv", tensors, strict=True)) | terms, tmp_path / "in.safetensors")
    save_file({"o": o}, tmp_path / "out.safetensors")
    files = ["--input", "in.safetensors", "--output", "out.safetensors", "--out", "."]
    rowcert("check", "--op=attention", "--causal=bottom-right", *files, status=off, cwd=tmp_path)
    reports = (
        json.loads((tmp_path / "report.json").read_text()),
        package.judge(tensors, o, "attention", causal="bottom-right", **terms).document,
    )
    cases = [report["kernels"][0]["cases"][0] for report in reports]
    for case in cases:
        del case["id"]
        case.get("failure", {}).pop("reproducer", None)
    assert cases[0] == cases[1]


def test_exported_vectors_are_judged(rowcert, tmp_path):
    claims = ["--dims=8", "--groups=2", "--takes=sink", "--lse", "--causal=top-left"]
    rowcert("export", tmp_path / "v", "--op=attention", "--dtype=f16", "--columns=1-40", *claims)
    for causal, status in ("top-left", 0), ("bottom-right", 1):
        (tmp_path / causal).mkdir()
        for path in (tmp_path / "v").glob("*.safetensors"):
            given = load_file(path)
            inputs = {name: given[name] for name in ("q", "k", "v", "scale", "sink")}
            with np.errstate(all="ignore"):
                o, lse = tiled(**inputs, causal=causal, lse=True)
            save_file({"o": o, "lse": np.ascontiguousarray(lse)}, tmp_path / causal / path.name)
        rowcert("check", "--vectors", tmp_path / "v", "--results", tmp_path / causal, status=status)


def test_eval_answers_one_query(rowcert):
    given = ["--scale=1", "--q=1 0", "--k=2 0 2 9", "--v=1 0 0 3"]
    done = rowcert("eval", "attention", "--dtype=bf16", *given, "--json")
    assert json.loads(done.stdout)["o"] == ["0x3f00", "0x3fc0"]
