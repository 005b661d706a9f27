"""Python calls written for release 0.1.0. Do not update them."""

import numpy as np
import pytest
import rowcert

X = np.array([[0, 0, -np.inf], [1, 3, 2]], np.float32)


def softmax(x):
    terms = np.exp(x.astype(np.float64) - x.max(axis=-1, keepdims=True))
    return (terms / terms.sum(axis=-1, keepdims=True)).astype(x.dtype)


def test_results_are_judged():
    report = rowcert.check(X, softmax(X), op="softmax", axis=-1, masked_row="zero", strided=True)
    assert (report.verdict, bool(report), report.require_pass()) == ("pass", True, report)
    assert report.max_ulp <= 0.5 and report.document["format_version"] >= 1
    assert rowcert.check(X.T, X.argmax(1).astype(np.int32), "argmax", axis=0, ties="first")
    assert rowcert.judge(X, softmax(X) * 2).verdict == "fail"
    with pytest.raises(rowcert.ConformanceError) as raised:
        rowcert.check(X, softmax(X) * 2)
    assert raised.value.report.verdict == "fail"
    with pytest.raises(rowcert.NoVerdictError):
        rowcert.check(X[:0], X[:0])
    with pytest.raises(ValueError):
        rowcert.check(X, softmax(X).astype(np.float16))
    with pytest.raises(TypeError):
        rowcert.check(X.astype(np.int64), X)


def test_the_reference_takes_and_gives_tuples():
    y, maximum, total, rescale, tile_max = rowcert.reference(X[:1], "flash_update", tile_max=True)
    assert [y.tolist(), *maximum, *total, *rescale, *tile_max] == [[[1, 1, 0]], 0, 2, 0, 0]
    assert rowcert.check((X[:1], None, None), (y, maximum, total, rescale), "flash_update")
    parts = np.array([[[1, 2], [3, 6]]], np.float16), np.array([[5, 5]], np.float32)
    y, lse = rowcert.reference(parts, op="merge_attention", lse_base=2)
    assert (y.tolist(), y.dtype, lse.tolist(), lse.dtype) == ([[2, 4]], "f2", [6], "f4")


def test_callables_are_run_and_replayed(tmp_path):
    def into(x, out):
        out[...] = softmax(x)

    def halved(x):
        return softmax(x) / 2

    options = {"suite": "smoke", "columns": [range(1, 65), 129], "rows": "1-", "threads": 1}
    assert rowcert.assert_conforms(into, "softmax", np.float16, in_place=True, **options)
    with pytest.raises(rowcert.ConformanceError):
        rowcert.assert_conforms(halved, name="mine", seed=1, report_dir=tmp_path, **options)
    saved = min((tmp_path / "reproducers").iterdir())
    assert rowcert.run(halved, replay=saved).verdict == "fail"
    assert rowcert.run(softmax, framework="numpy", replay=saved).verdict == "pass"
