"""assert_conforms and run, on NumPy callables."""

import json
import os
import signal
import sys
import threading

import ml_dtypes
import numpy as np
import pytest
import rowcert

NARROW = {"suite": "smoke", "columns": range(1, 300)}


def softmax(x):
    wide = x.astype(np.float32)
    terms = np.exp(wide - wide.max(-1, keepdims=True))
    return (terms / terms.sum(-1, keepdims=True)).astype(x.dtype)


def failure_of(fn, op="softmax", dtype="f32", **options):
    with pytest.raises(rowcert.ConformanceError) as caught:
        rowcert.assert_conforms(fn, op, dtype, **{**NARROW, "shrink": False, **options})
    return caught.value


def said(error):
    return " ".join(str(error).split())


def failure_kinds(error):
    return {finding["kind"] for finding in error.report.document["kernels"][0]["findings"]}


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.dtype("float16"), "f32"])
def test_a_sound_softmax_passes(dtype):
    assert rowcert.assert_conforms(softmax, dtype=dtype, strided=True, **NARROW)


def test_an_unsound_one_fails_and_leaves_its_report(tmp_path):
    failure_of(lambda x: np.exp(x) / np.exp(x).sum(-1, keepdims=True), report_dir=tmp_path / "out")
    assert json.loads((tmp_path / "out/report.json").read_text())["verdict"] == "fail"


def test_a_finding_is_shrunk_and_can_be_replayed(tmp_path):
    def drops_a_tail(x):
        terms = np.exp(x - x.max(-1, keepdims=True))
        return terms / terms[:, :128].sum(-1, keepdims=True)

    error = failure_of(drops_a_tail, shrink=True, report_dir=tmp_path)
    finding = error.report.document["kernels"][0]["findings"][0]
    assert finding["shrunk_input"].startswith("1 x ")
    assert "replay=FILE" in said(error)
    saved = tmp_path / finding["reproducer"]
    replayed = rowcert.run(drops_a_tail, replay=saved)
    assert replayed.verdict == "fail"
    assert finding["shrunk_input"] in said(replayed)
    bare = rowcert.run(drops_a_tail, replay=saved, diagnosis=False).document["kernels"][0]
    assert bare["findings"][0]["explanation"] == "No cause was looked for."
    rowcert.assert_conforms(softmax, replay=saved)
    assert rowcert.run(softmax, replay=saved, columns="1-8").verdict == "no verdict"
    with pytest.raises(RuntimeError, match="softmax in f32"):
        rowcert.run(softmax, dtype="f16", replay=saved)


@pytest.mark.parametrize(
    "op", ["log_softmax", "logsumexp", "normalizer", "merge", "flash_update", "merge_attention"]
)
def test_every_operation_passes_its_reference_and_fails_a_change_to_any_output(op):
    options = {"suite": "smoke", "columns": range(1, 10), "parts": "2-4", "rows": "0-64"}
    claims = {"state": "f32", "tile_max": True}

    def right(*inputs):
        results = rowcert.reference(inputs, op, **claims)
        right.count = len(results) if isinstance(results, tuple) else 1
        return results

    rowcert.assert_conforms(right, op, **options, **claims)
    for spoiled in range(right.count):

        def wrong(*inputs, spoiled=spoiled):
            results = right(*inputs)
            results = list(results) if right.count > 1 else [results]
            results[spoiled] = results[spoiled] * np.float32(1.01)
            return results

        failure_of(wrong, op, **options, **claims)


@pytest.mark.parametrize("layout", ["row-major", "nz"])
def test_flash_update_in_an_accelerators_layout(layout):
    def update(x, max_in, sum_in, *, columns, out):
        rows = x.transpose(1, 0, 2).reshape(x.shape[1], 16 * len(x)) if layout == "nz" else x
        state = [None if part is None else part[:, 0] for part in (max_in, sum_in)]
        y, *rest = rowcert.reference((rows[:, :columns], *state), "flash_update")
        for column in range(columns):
            place = (column // 16, slice(None), column % 16) if layout == "nz" else (..., column)
            out[0][place] = y[:, column]
        for target, values in zip(out[1:], rest, strict=True):
            target[:] = values[:, None]

    claims = {"layout": layout, "padded": True, "repeated_state": True, "in_place": True}
    rowcert.assert_conforms(
        update, "flash_update", "f16", suite="smoke", columns="1-40", rows="0-64", **claims
    )


def test_conventions_and_widths_are_claims():
    def last_maximum(x):
        assert x.shape[1] in (64, 128)
        return x.shape[1] - 1 - x[:, ::-1].argmax(-1)

    options = {"suite": "smoke", "columns": [64, 128]}
    rowcert.assert_conforms(last_maximum, "argmax", ties="last", **options)
    failure_of(last_maximum, "argmax", **options)


def test_a_claim_of_strides_is_tried():
    def ignores_stride(x):
        dense = (x.shape[1] * x.itemsize, x.itemsize)
        return softmax(np.lib.stride_tricks.as_strided(x, strides=dense))

    rowcert.assert_conforms(ignores_stride, **NARROW)
    failure_of(ignores_stride, strided=True)


def test_a_claim_to_work_in_place_is_tried():
    def clears_first(x, out):
        out[:] = 0
        out[:] = softmax(x)

    rowcert.assert_conforms(clears_first, takes_out=True, **NARROW)
    failure_of(clears_first, in_place=True)
    rowcert.assert_conforms(lambda x, out: np.copyto(out, softmax(x)), in_place=True, **NARROW)


def test_unaligned_bases_are_tried_unless_alignment_is_claimed():
    def needs_alignment(x):
        assert x.size == 0 or x.ctypes.data % 16 == 0, "unaligned"
        return softmax(x)

    assert "unaligned" in said(failure_of(needs_alignment))
    rowcert.assert_conforms(needs_alignment, alignment=16, **NARROW)


def changes_input(x, out):
    out[:] = softmax(x)
    x[:] = 0


def writes_past_the_end(x, out):
    out[:] = softmax(x)
    if out.size:
        np.lib.stride_tricks.as_strided(out[-1], (out.shape[1] + 1,))[-1] = 0


@pytest.mark.parametrize(
    ("fn", "kind"),
    [
        (changes_input, "input-changed"),
        (writes_past_the_end, "out-of-bounds"),
        (lambda x, out: softmax(x), "unwritten"),
    ],
)
def test_faults_of_memory(fn, kind):
    assert kind in failure_kinds(failure_of(fn, takes_out=True))


@pytest.mark.parametrize(
    ("fn", "words"),
    [
        (lambda x: None, "y is NoneType, not an array"),
        (lambda x: softmax(x).astype(np.float64), "y has dtype f64, not f32"),
        (lambda x: softmax(x).ravel(), "y has shape"),
        (lambda x: (x, x), "expected (y), but got 2 values"),
        (lambda x: sys.exit(0), "SystemExit"),
    ],
)
def test_a_result_of_the_wrong_form_fails_with_its_cause(fn, words):
    assert words in said(failure_of(fn))


def test_an_exception_fails_its_case_and_is_the_cause():
    def narrow_only(x):
        if x.shape[1] > 100:
            raise RuntimeError("too wide\0 \udc80 é")
        return softmax(x)

    error = failure_of(narrow_only)
    assert "RuntimeError: too wide" in said(error)
    assert isinstance(error.__cause__, RuntimeError)


def test_nothing_run_is_no_pass():
    with pytest.raises(rowcert.NoVerdictError):
        rowcert.assert_conforms(softmax, case="no such case", **NARROW)


def test_the_callable_has_the_callers_thread_and_may_keep_its_arrays():
    kept, threads = [], set()

    def keeps(x):
        threads.add(threading.current_thread())
        kept.append((x, x.tobytes()))
        return softmax(x)

    rowcert.assert_conforms(keeps, **NARROW)
    assert threads == {threading.current_thread()}
    assert all(x.tobytes() == then for x, then in kept)


@pytest.mark.parametrize("during", ["the callable", "the judge"])
def test_ctrl_c_ends_the_run_and_leaves_no_thread(during):
    calls = []
    timer = threading.Timer(0.001, os.kill, (os.getpid(), signal.SIGINT))

    def interrupted(x):
        calls.append(x.shape)
        if len(calls) == 3:
            timer.start()
            if during == "the callable":
                threading.Event().wait(60)
        return softmax(x)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        rowcert.assert_conforms(interrupted, suite="full")
    signal.signal(signal.SIGINT, previous)
    timer.join()
    assert threading.active_count() == 1
    assert max(columns for _, columns in calls) < 100_000


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"suite": "all"}, "all"),
        ({"seed": -1}, "seed"),
        ({"dtype": np.complex64}, "complex64"),
        ({"device": "cuda"}, "framework"),
        ({"framework": "tensorflow"}, "tensorflow"),
        ({"acuracy": "native"}, "acuracy"),
    ],
)
def test_a_mistaken_option_is_named(options, words):
    with pytest.raises(ValueError, match=words):
        rowcert.assert_conforms(softmax, **options)
