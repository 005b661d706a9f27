"""check, judge and reference, on arrays that the caller has."""

import multiprocessing
import pickle

import ml_dtypes
import numpy as np
import pytest
import rowcert

DTYPES = [ml_dtypes.bfloat16, np.float16, np.float32]


def logits(shape, dtype=np.float32):
    return np.random.default_rng(1).normal(0, 3, shape).astype(dtype)


def softmax(x, axis=-1):
    wide = x.astype(np.float64)
    terms = np.exp(wide - wide.max(axis, keepdims=True))
    return (terms / terms.sum(axis, keepdims=True)).astype(x.dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_right_result_passes_with_or_without_assert(dtype):
    x = logits((3, 1000), dtype)
    report = rowcert.check(x, softmax(x))
    assert report
    assert report.verdict == "pass"
    assert 0.4 < report.max_ulp < 0.51


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_wrong_result_raises_and_says_where(dtype):
    x = logits((3, 100), dtype)
    y = softmax(x)
    y[2, 57] = np.nan
    with pytest.raises(rowcert.ConformanceError, match=r"row 2, column 57") as caught:
        rowcert.check(x, y)
    assert isinstance(caught.value, AssertionError)
    assert caught.value.report.verdict == "fail"
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    assert not rowcert.judge(x, y)


def test_the_cause_is_named_from_the_failing_row():
    x = logits((3, 200))
    y = softmax(x)
    y[1] /= y[1, :128].sum()
    report = rowcert.judge(x, y)
    assert report.document["kernels"][0]["findings"][0]["cause"] == "dropped-element"


def test_the_last_row_of_a_tensor_in_several_pieces_is_judged():
    x = np.zeros((70, 65536), np.float16)
    x[69, 5] = 1
    y = np.zeros(70, np.int64)
    assert "row 69" in str(rowcert.judge(x, y, "argmax"))
    y[69] = 5
    rowcert.check(x, y, "argmax")


def test_no_verdict_is_no_pass():
    x = logits((1, 4096), ml_dtypes.bfloat16)
    with pytest.raises(rowcert.NoVerdictError):
        rowcert.check(x, softmax(x), accuracy="native", lanes=1)
    for shape in (0, 4), (4, 0):
        with pytest.raises(rowcert.NoVerdictError):
            rowcert.check(np.zeros(shape, np.float32), np.zeros(shape, np.float32))


@pytest.mark.parametrize("axis", [0, 1, 2, -2])
def test_any_axis_of_any_layout(axis):
    x = np.asfortranarray(logits((5, 5, 10)))[:, ::-1, ::2]
    rowcert.check(x, softmax(x, axis), axis=axis)
    rowcert.check(x.astype(">f4"), softmax(x, axis), axis=axis)
    rowcert.check(x, x.argmax(axis), "argmax", axis=axis)
    rowcert.check(x, x.argmax(axis, keepdims=True).astype(np.int32), "argmax", axis=axis)
    assert not rowcert.judge(x, softmax(x, (axis + 1) % 3), axis=axis)
    assert np.array_equal(rowcert.reference(x, axis=axis), softmax(x, axis))
    assert np.array_equal(rowcert.reference(x, "argmax", axis=axis), x.argmax(axis))


def test_a_single_row_and_its_scalar_result():
    x = np.array([1, 7, 2], np.float32)
    rowcert.check(x, x.argmax(), "argmax")
    assert not rowcert.judge(x, np.int64(2**32 + 1), "argmax")
    assert not rowcert.judge(x, np.int32(-1), "argmax")


def test_conventions_are_keywords():
    x, zeros = np.full((1, 4), -np.inf, np.float32), np.zeros((1, 4), np.float32)
    assert not rowcert.judge(x, zeros)
    rowcert.check(x, zeros, masked_row="zero")
    rowcert.check(x, zeros, masked_row="zero", profile="pytorch")
    rowcert.check(zeros, np.array([3]), "argmax", ties="last")


def test_operations_with_several_tensors():
    outputs = np.array([[[0], [1]]], np.float16)
    y, lse = rowcert.reference((outputs, np.float32([[2, 0]])), "merge_attention", lse_base=2)
    assert (y.item(), lse.item()) == (np.float16(0.2), np.float32(np.log2(5)))
    empty = np.float32([[np.inf, np.inf]])
    nothing = np.zeros((1, 1), np.float16), np.float32([np.inf])
    rowcert.check((outputs, empty), nothing, "merge_attention", empty_lse=np.inf)

    tile = np.zeros((1, 3), np.float16)
    first = rowcert.reference(tile, "flash_update")
    assert [part.tolist() for part in first] == [[[1, 1, 1]], [0], [3], [0]]
    second = rowcert.reference((tile, first[1], first[2]), "flash_update")
    assert [part.tolist() for part in second[1:]] == [[0], [6], [1]]
    assert not rowcert.judge(tile, second, "flash_update")


X = logits((2, 3))


@pytest.mark.parametrize(
    ("arguments", "keywords", "words"),
    [
        ((X, X), {}, "input is gone"),
        ((X, softmax(X).T), {}, r"shape \(3, 2\), not \(2, 3\)"),
        ((X, softmax(X)[0]), {}, "shape"),
        ((X, softmax(X).astype(np.float16)), {}, "dtype f16, not f32"),
        ((X.astype(np.float64), softmax(X)), {}, "dtype f32, not f64"),
        ((X.astype(np.int32), softmax(X)), {}, "rowcert judges"),
        ((X.tolist(), softmax(X)), {}, "must be an array"),
        ((X, None), {}, "NoneType"),
        ((X, softmax(X), "softmin"), {}, "softmin"),
        ((X, softmax(X)), {"axis": 2}, "axes"),
        ((X, softmax(X)), {"atol": 1e-3}, "atol"),
        ((X, softmax(X)), {"accuracy": "good"}, "good"),
        ((X, softmax(X)), {"ties": "first accuracy=native"}, "not one value"),
        ((X, softmax(X)), {"columns": (1, 4096)}, "range"),
        ((X[:, :0], np.zeros(2, np.int64), "argmax"), {}, "empty row"),
    ],
)
def test_a_mistaken_call_is_neither_a_pass_nor_a_failure(arguments, keywords, words):
    with pytest.raises((TypeError, ValueError), match=words):
        rowcert.check(*arguments, **keywords)


def check_something():
    x = logits((64, 512))
    rowcert.check(x, softmax(x))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_it_works_in_a_forked_child():
    check_something()
    child = multiprocessing.get_context("fork").Process(target=check_something, daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0


@pytest.mark.parametrize("axis", [None, (0, 2), (2, 1), (-1,), (0, 1, 2)])
def test_several_axes_make_one_row(axis):
    x = np.random.default_rng(0).normal(size=(3, 4, 5)).astype(np.float32)
    sums = np.exp(x, dtype=np.float64).sum(axis, keepdims=True)
    y = (np.exp(x, dtype=np.float64) / sums).astype(np.float32)
    assert np.array_equal(rowcert.reference(x, axis=axis), y)
    assert rowcert.judge(x, y, axis=axis)
    assert not rowcert.judge(x, y, axis=1)
    for kept in (np.log(sums), np.log(sums.squeeze(axis))):
        assert rowcert.judge(x, kept.astype(np.float32), "logsumexp", axis=axis)


def test_argmax_over_all_axes_counts_as_numpy_does():
    x = np.random.default_rng(0).normal(size=(3, 4, 5)).astype(np.float32).transpose(2, 0, 1)
    assert rowcert.judge(x, x.argmax(), "argmax", axis=None)


@pytest.mark.parametrize(
    ("axis", "words"), [((0, -2), "twice"), ((), "at least one"), (2, "too few"), ("1", "whole")]
)
def test_a_mistaken_axis_is_named(axis, words):
    with pytest.raises((TypeError, ValueError), match=words):
        rowcert.reference(np.zeros((2, 2), np.float32), axis=axis)


def test_an_f32_result_of_an_f16_input_is_told_its_dtype():
    report = rowcert.run(lambda x: x.astype(np.float32), dtype="f16", suite="smoke", case="*x33")
    printed = " ".join(str(report).split())
    assert "y has dtype f32, not f16" in printed
    assert "--columns" not in printed


def test_claims_apply_to_given_tensors():
    x = np.zeros((2, 100), np.float32)
    y = rowcert.reference(x)
    assert rowcert.judge(x, y, columns=range(1, 10)).verdict == "no verdict"
    assert rowcert.judge(x, y, strided=True).document["kernels"][0]["contract"]["strided"] == "no"


def test_every_row_can_go_to_the_reference():
    x = np.random.default_rng(0).normal(size=(9, 100)).astype(np.float32)
    y = rowcert.reference(x)
    assert rowcert.check(x, y, reference="all").document["kernels"][0]["by_reference"] == 9
    assert rowcert.judge(x, y * np.float32(1.001), reference="all").verdict == "fail"


def test_a_mistaken_call_leaves_no_earlier_pass_in_its_folder(tmp_path):
    x = np.zeros((1, 2), np.float32)
    rowcert.check(x, rowcert.reference(x)).write(tmp_path)
    assert (tmp_path / "report.json").exists()
    with pytest.raises(ValueError, match="accuracy"):
        rowcert.assert_conforms(lambda x: x, report_dir=tmp_path, accuracy="fine")
    assert list(tmp_path.iterdir()) == []
