"""`rowcert export`, and `rowcert check` on results for its vectors."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

RESULTS = {
    "softmax": ["y"],
    "log_softmax": ["y"],
    "logsumexp": ["y"],
    "normalizer": ["max", "sum"],
    "merge": ["max", "sum"],
    "flash_update": ["y", "max", "sum", "rescale", "tile_max"],
    "merge_attention": ["y", "lse"],
    "argmax": ["y"],
}


@pytest.fixture
def export(rowcert, tmp_path):
    def run(*flags, status=0):
        rowcert("export", "vectors", *flags, status=status, cwd=tmp_path)
        return sorted((tmp_path / "vectors").glob("*.safetensors"))

    return run


@pytest.fixture
def judge(rowcert, tmp_path):
    command = ["check", "--vectors", "vectors", "--results", "results", "--out", "out"]
    return lambda *flags, status=0: rowcert(*command, *flags, status=status, cwd=tmp_path)


def answer(case, tensors):
    """Saves results for a case, and returns their path."""
    path = case.parent.parent / "results" / case.name
    path.parent.mkdir(exist_ok=True)
    save_file(tensors, path)
    return path


def answer_with_golden(cases, names=("y",)):
    return [answer(case, {name: load_file(case)[name] for name in names}) for case in cases]


@pytest.fixture
def small(export):
    """A few softmax cases, and right results for them."""
    cases = export("--op", "softmax", "--dtype", "f32", "--columns", "2-40")
    cases = [case for case in cases if answer_with_golden([case]) and load_file(case)["x"].size]
    return cases, answer_with_golden(cases)


def test_the_example_conforms(export, judge, kernels, source_dir, tmp_path):
    export("--op", "softmax")
    example = source_dir / "examples/files/run_vectors.py"
    subprocess.run([sys.executable, example, "vectors", "results"], cwd=tmp_path, check=True)
    judge()
    assert [(each["dtype"], each["verdict"]) for each in kernels()] == [
        ("bf16", "pass"),
        ("f16", "pass"),
        ("f32", "pass"),
    ]
    judge("--accuracy", "exact", status=1)


@pytest.mark.parametrize(
    ("op", "dtype"), list(zip(RESULTS, ["bf16", "f16", "f32"] * 3, strict=False))
)
def test_every_result_of_every_operation_is_judged(export, judge, rowcert, op, dtype):
    cases = export("--op", op, "--dtype", dtype, "--columns", "1-70", "--tile-max")
    answer_with_golden(cases, RESULTS[op])
    judge("--accuracy", "exact")
    case = next(
        case
        for case in reversed(cases)
        if all(t.size and np.isfinite(t).all() for t in load_file(case).values())
    )
    assert safe_open(case, "numpy").metadata()["op"] == op
    for name in RESULTS[op]:
        tensors = {each: load_file(case)[each] for each in RESULTS[op]}
        tensors[name].flat[-1] += 1 + abs(tensors[name].flat[-1])
        wrong = answer(case, tensors)
        assert case.stem in judge("--case", case.stem, status=1).stdout
        rowcert("check", "--op", op, "--input", case, "--output", wrong, status=1)
    rowcert("check", "--op", op, "--input", case, "--output", case)


def test_golden_values_and_remainders_agree_with_float64(export):
    compared = 0
    for case in export("--op", "softmax", "--dtype", "f16", "--columns", "2-300"):
        tensors = load_file(case)
        x = tensors["x"].astype(np.float64)
        if x.size and np.isfinite(x).all():
            terms = np.exp(x - x.max(1, keepdims=True))
            truth = terms / terms.sum(1, keepdims=True)
            ulp = 2.0 ** (np.floor(np.log2(np.maximum(truth, 2.0**-14))) - 10)
            assert np.abs(tensors["y_remainder"]).max() <= 0.5
            assert np.abs((truth - tensors["y"]) / ulp - tensors["y_remainder"]).max() < 1e-3
            compared += 1
    assert compared > 3


def test_a_finding_has_a_cause_and_one_reproducer(small, judge, tmp_path):
    for case in small[0]:
        x = load_file(case)["x"]
        with np.errstate(all="ignore"):
            answer(case, {"y": np.exp(x) / np.exp(x).sum(1, keepdims=True)})
    judge(status=1)
    (kernel,) = json.loads((tmp_path / "out/report.json").read_text())["kernels"]
    finding = kernel["findings"][0]
    assert finding["cause"] == "no-maximum"
    assert len(list((tmp_path / "out/reproducers").iterdir())) == len(kernel["findings"])
    assert json.loads((tmp_path / "out" / finding["reproducer"]).read_text())["rows"] == 1


def test_a_missing_result_is_no_pass(small, judge, kernels, tmp_path):
    _, results = small
    results[0].unlink()
    assert "the result file is missing" in judge(status=3).stdout
    assert kernels()[0]["verdict"] != "pass"
    save_file({"y": np.full_like(load_file(results[1])["y"], 2)}, results[1])
    judge(status=1)
    shutil.rmtree(tmp_path / "results")
    judge(status=3)


def test_a_deleted_vector_is_noticed(small, judge, tmp_path):
    cases, results = small
    cases[0].unlink()
    results[0].unlink()
    assert "the vector file is missing" in judge(status=3).stdout
    path = tmp_path / "vectors/manifest.json"
    manifest = json.loads(path.read_text())
    path.write_text(json.dumps(manifest, indent=8, sort_keys=True))
    judge(status=3)
    manifest["cases"] = [each for each in manifest["cases"] if each["id"] != cases[0].stem]
    path.write_text(json.dumps(manifest))
    assert "edited" in judge(status=2).stderr
    path.write_text(json.dumps(manifest | {"format_version": 2}))
    assert "newer" in judge(status=2).stderr
    path.unlink()
    assert "manifest.json" in judge(status=2).stderr


def test_an_altered_or_foreign_vector_is_noticed(small, judge):
    cases, _ = small
    foreign = shutil.copy(cases[0], cases[0].with_stem("foreign"))
    assert "foreign.safetensors" in judge(status=2).stderr
    foreign.unlink()
    tensors = load_file(cases[0])
    tensors["y"][:] = 0
    save_file(tensors, cases[0])
    answer(cases[0], {"y": tensors["y"]})
    assert f"{cases[0].name}: it has changed" in judge(status=2).stderr


def test_a_result_of_the_wrong_kind_is_refused(small, judge):
    cases, results = small
    y = load_file(results[0])["y"]
    for tensors, cause in [
        ({"out": y}, "no tensor 'y'"),
        ({"y": y.astype(np.float64)}, "needs f32"),
        ({"y": y[:, 1:].copy()}, "its shape"),
    ]:
        answer(cases[0], tensors)
        message = judge(status=2).stderr
        assert cause in message
        assert results[0].name in message
    results[0].write_bytes(results[0].read_bytes()[:-1])
    assert "cut short" in judge(status=2).stderr


def test_golden_files_as_results_are_pointed_out(small, judge):
    cases, results = small
    assert "golden" not in judge().stderr
    shutil.copy(cases[0], results[0])
    assert "golden" in judge().stderr


def test_declarations_travel_with_the_vectors(export, judge):
    flags = ["--op", "softmax", "--dtype", "bf16", "--columns", "48", "--masked-row", "zero"]
    cases = export(*flags)
    assert {load_file(case)["x"].shape[1] for case in cases} == {48}
    for case in cases:
        answer(case, {"y": load_file(case)["y"].view(np.uint16)})
    judge()
    judge("--masked-row", "nan", status=1)
    assert "--columns 48" in judge("--columns", "1-", status=2).stderr
    assert "smoke" in judge("--suite", "full", status=2).stderr
    judge("--op", "argmax", status=3)


def test_the_state_is_fixed_at_export(export, judge):
    cases = export("--op", "merge", "--dtype", "f16", "--columns", "4", "--state", "storage")
    assert load_file(cases[0])["sum_in"].dtype == np.float16
    answer_with_golden(cases, ["max", "sum"])
    judge()
    assert "--state storage" in judge("--state", "mixed", status=2).stderr


def test_a_scope_can_be_narrowed_afterwards(export, judge):
    cases = export("--op", "argmax", "--dtype", "f16")
    answer_with_golden(case for case in cases if load_file(case)["x"].shape[1] <= 100)
    judge(status=3)
    assert "left out" in judge("--columns", "1-100").stdout


def test_exports_add_up_but_do_not_mix(export, judge, kernels):
    first = {case: case.read_bytes() for case in export("--op", "argmax", "--columns", "8")}
    export("--op", "logsumexp", "--columns", "8")
    export("--op", "argmax", "--columns", "8", "--seed", "1", status=2)
    answer_with_golden(export("--op", "argmax", "--columns", "8"))
    assert all(case.read_bytes() == content for case, content in first.items())
    judge()
    assert {each["op"] for each in kernels()} == {"argmax", "logsumexp"}


def test_export_refusals(export, tmp_path):
    export("--case", "nothing", status=3)
    export("--in-place", status=2)
    assert not (tmp_path / "vectors").exists()
    (tmp_path / "vectors").touch()
    export("--op", "argmax", status=2)


def test_version_1_still_opens(judge, tmp_path):
    vectors = shutil.copytree(Path(__file__).parent / "vectors-1", tmp_path / "vectors")
    answer_with_golden(vectors.glob("*.safetensors"))
    judge()
    report = json.loads((tmp_path / "out/report.json").read_text())
    manifest = json.loads((vectors / "manifest.json").read_text())
    assert report["run"]["vectors_sha256"] == manifest["vectors_sha256"]
