"""From a kernel's fault to its finding, its shrunk input, and the replay of that."""

import json
import re
import subprocess
import sys

import jsonschema
import pytest

# kernel, cases of `standard`, cause, and the most rows and columns that may be left
FAULTS = [
    ("softmax.01-masked-lane.f32", "*-masked-prefix-*x??", "masked-group", 1, 5),
    ("softmax.03-starts-at-zero.bf16", "*-binades-*x67", "finite-start", 1, 1),
    ("softmax.04-maximum-of-first-4096.f16", "*-mixed-*x4097", "partial-maximum", 1, 4097),
    ("softmax.04-no-maximum.f16", "*-mixed-*x33", "no-maximum", 1, 1),
    ("softmax.05-nan-skipped.f16", "*-nan-*x259", "nan-laundered", 1, 2),
    ("softmax.08-truncated.bf16", "*-normal-*x???", "truncation", 1, 32),
    ("softmax.09-column-4096-dropped.f32", "*-flat-*x4099", "dropped-element", 1, 4099),
    ("softmax.09-chunks-overlap.f32", "*-masked-row-*x1025", "counted-twice", 1, 1025),
    ("softmax.10-vector-loads.f32", "*-mixed-*x385", "unaligned-row", 2, 16),
    ("softmax.10-address-rounded-down.f32", "*-mixed-*x33", "unaligned-row", 2, 3),
    ("softmax.15-missing-barrier.f32", "*-comb-*x1025", "race", 1, 513),
    ("softmax.15-scratch-assumed-zero.f16", "*-mixed-*x33", "dirty-scratch", 1, 1),
    ("softmax.16-output-read.f32", "*-mixed-*x33", "output-read", 1, 1),
    ("softmax.16-tail-unwritten.f32", "*-mixed-*x385-inplace", "unwritten", 1, 5),
    ("softmax.17-reads-past-row.f32", "*-dominant-*x259", "reads-past-row", 1, 1),
    ("softmax.17-row-leaks.f32", "*-mixed-*x33", "row-leak", 2, 1),
    ("softmax.18-stride-ignored.f32", "*-mixed-*x128-strided", "stride", 2, 2),
    ("softmax.18-wrong-in-place.f32", "*-mixed-*x385-inplace", "in-place", 1, 2),
    ("flash_update.17-padding-read.f32", "*x100-padded", "reads-past-row", 1, 1),
    ("flash_update.22-not-rescaled.bf16", "*-ramp-*x1000-chain*", "not-rescaled", 1, 1),
    ("merge.21-both-empty.f32", "*-masked-row-*x?", "empty-state", 1, 2),
    ("merge_attention.09-last-part-dropped.f32", "*-mixed-*x33x32", "dropped-element", 1, 1),
    ("argmax.28-index-in-16-bits.bf16", "*-odd-index-*x65539", "index-through-float", 1, 260),
]


@pytest.fixture
def reproducer_of(source_dir, tmp_path):
    schema = json.loads((source_dir / "docs" / "reproducer.schema.json").read_text())

    def load(finding):
        path = tmp_path / finding["reproducer"]
        saved = json.loads(path.read_text())
        jsonschema.validate(saved, schema)
        return path, saved

    return load


@pytest.fixture
def unruly(build_dir):
    return ["--plugin", build_dir / "tests" / "unruly_plugin.so"]


@pytest.mark.parametrize(("name", "cases", "cause", "rows", "columns"), FAULTS)
def test_a_fault_is_named_shrunk_and_replayed(
    rowcert, faulty, failing, reproducer_of, name, cases, cause, rows, columns
):
    (finding,) = failing(*faulty, "--kernel", name, "--case", cases)["findings"]
    assert finding["cause"] == cause
    path, saved = reproducer_of(finding)
    assert saved["rows"] <= rows
    assert saved["columns"] <= columns
    assert "chain_steps" not in saved
    assert path.stat().st_size < 2000
    assert f"It fails: {cause}." in rowcert("replay", path, status=1).stdout


def test_shrinking_keeps_to_the_claimed_width(rowcert, faulty, failing, reproducer_of):
    chosen = ["--kernel", "softmax.05-nan-skipped.bf16", "--case", "*-nan-*", "--suite", "smoke"]
    (finding,) = failing(*faulty, *chosen, "--columns", "32000")["findings"]
    path, saved = reproducer_of(finding)
    assert saved["columns"] == 32000
    assert len(saved["inputs"]["x"]) <= 8
    rowcert("replay", path, status=1)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("crash", "crash"),
        ("sticky", "crash"),
        ("late-crash", "crash"),
        ("diverge", "divergent-barrier"),
        ("hang", "hang"),
        ("refuse", "refused"),
        ("overrun", "writes-past-row"),
        ("scribble", "input-modified"),
        ("lazy", "unwritten"),
        ("jitter", "race"),
    ],
)
def test_a_breakdown_has_a_reproducer_too(rowcert, unruly, failing, reproducer_of, name, cause):
    patience = ["--timeout", "0.5" if name == "hang" else "60"]
    chosen = [
        "--kernel",
        name,
        "--case",
        "*-dominant-*x33",
        "--suite",
        "smoke",
        "--columns",
        "32-34",
    ]
    (finding,) = failing(*unruly, *chosen, *patience)["findings"]
    assert finding["cause"] == cause
    path, saved = reproducer_of(finding)
    assert saved["columns"] == 33
    assert f"It fails: {cause}." in rowcert("replay", path, *unruly, *patience, status=1).stdout


def test_a_hanging_kernel_is_launched_once_a_case(rowcert, unruly):
    chosen = [
        "--kernel",
        "hang",
        "--case",
        "*-dominant-*x33",
        "--suite",
        "smoke",
        "--columns",
        "33",
    ]
    done = rowcert("run", *unruly, *chosen, "--timeout", "0.5", status=1)
    assert (done.stdout + done.stderr).count("hanging in") == 1


def test_a_row_limit_keeps_its_rows(rowcert, unruly, failing, reproducer_of):
    (finding,) = failing(*unruly, "--kernel", "short-grid", "--case", "*-launch65537")["findings"]
    assert finding["cause"] == "row-limit"
    path, saved = reproducer_of(finding)
    assert (saved["rows"], saved["launch_rows"]) == (1, 65536)
    rowcert("replay", path, *unruly, status=1)


def test_no_shrink_saves_nothing(faulty, failing, tmp_path):
    chosen = ["--kernel", "softmax.05-nan-skipped.f32", "--case", "*-nan-*x259", "--no-shrink"]
    (finding,) = failing(*faulty, *chosen)["findings"]
    assert finding["cause"] == "nan-laundered"
    assert not (tmp_path / "reproducers").exists()


def test_no_diagnosis_keeps_the_verdict_and_names_no_cause(faulty, failing):
    chosen = ["--kernel", "softmax.05-nan-skipped.f32", "--case", "*-nan-*x259", "--no-diagnosis"]
    (finding,) = failing(*faulty, *chosen)["findings"]
    assert (finding["cause"], finding["explanation"]) == ("unknown", "No cause was looked for.")
    assert "reproducer" not in finding


# Padding with the lowest value turns a row of -inf into zeros, as a convention would.
AMBIGUOUS = ["--kernel", "softmax.02-lowest-padding.f16", "--suite", "smoke"]


def test_one_fault_is_one_finding_in_shards_and_on_any_threads(rowcert, faulty, failing, tmp_path):
    whole = failing(*faulty, *AMBIGUOUS, "--threads", "1", folder=tmp_path / "whole")
    causes = {case["failure"]["cause"] for case in whole["cases"] if "failure" in case}
    assert causes == {"finite-padding", "masked-row-rule"}
    (finding,) = whole["findings"]
    assert (finding["cause"], finding["cases"]) == ("finite-padding", whole["counts"]["fail"])
    assert len(list((tmp_path / "whole" / "reproducers").iterdir())) == 1
    shards = [tmp_path / str(shard) for shard in (1, 2, 3)]
    for shard in shards:
        flags = ["--threads", "3", "--shard", f"{shard.name}/3", "--out", shard]
        rowcert("run", *faulty, *AMBIGUOUS, *flags, status=None)
    rowcert("report", *shards, "--out", tmp_path, status=1)
    assert json.loads((tmp_path / "report.json").read_text())["kernels"] == [whole]


def test_an_exact_cause_outranks_a_lenient_one_that_fits_as_many_cases(faulty, failing):
    chosen = ["--kernel", "log_softmax.19-log-sum-added-first.f16", "--case", "*x?", "--no-shrink"]
    kernel = failing(*faulty, *chosen)
    assert "prescaled" in {
        case["failure"]["cause"] for case in kernel["cases"] if "failure" in case
    }
    assert [finding["cause"] for finding in kernel["findings"]] == ["log-sum-added-first"]


def test_a_sink_outside_the_maximum_is_not_taken_for_a_leak(faulty, failing):
    chosen = ["--kernel", "softmax.38-sink-outside-maximum.f32", "--suite", "smoke", "--no-shrink"]
    (finding,) = failing(*faulty, *chosen)["findings"]
    assert finding["cause"] == "sink-outside-maximum"


def test_a_waiver_of_the_finding_covers_its_folded_cases(rowcert, faulty, tmp_path):
    waiver = {"kernel": "*", "cause": "finite-padding", "reason": "known"}
    path = tmp_path / "waivers.json"
    path.write_text(json.dumps({"format_version": 1, "waivers": [waiver]}))
    rowcert("run", *faulty, *AMBIGUOUS, "--no-shrink", "--waivers", path, status=0)


def test_the_manual_describes_every_cause(source_dir):
    source = (source_dir / "harness" / "diagnose" / "causes.def").read_text()
    manual = (source_dir / "docs" / "causes.md").read_text()
    names = set(re.findall(r'CAUSE\(\w+, "(.*?)"', source))
    assert len(names) > 50
    assert set(re.findall(r"^\| `([a-z][a-z0-9-]+)` \|", manual, re.MULTILINE)) == names


@pytest.mark.usefixtures("faulty")
def test_the_table(source_dir, build_dir):
    if "libasan" in (build_dir / "rowcert").read_bytes().decode("latin-1"):
        pytest.skip("Python cannot load a sanitized module")
    script = source_dir / "harness/tools/fault_table.py"
    chosen = ["--suite", "smoke", "--kernel", "*.[12][23]-[bt]*.f32"]
    command = [sys.executable, "-B", script, "--build", build_dir, *chosen]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1, done.stderr  # `smoke` has no row that is long enough for 12
    assert "| 12-too-many-partials | softmax | f32 | no | no |  | no | no | no |" in done.stdout
    assert "| merge_attention | f32 | yes | yes | log-base | yes | yes | yes |" in done.stdout
