"""The four files and the summary: what they hold, and how they are written."""

import hashlib
import html
import json
import os
import re
import resource
import shlex
import signal
import subprocess
import unicodedata
import xml.etree.ElementTree as ET

import jsonschema
import pytest

FILES = ["junit.xml", "report.html", "report.json", "report.md"]
ODD_IN_JSON = '../<b id="x">&amp;]]> |*a* `c` [l](u) _e_ %s\\ \033[2J\né漢\uffff\\xff'
ODD_SHOWN = '../<b id="x">&amp;]]> |*a* `c` [l](u) _e_ %s\\ \\x1b[2J\\x0aé漢\\xef\\xbf\\xbf\\xff'


def closed(schema):
    """The schema with no key allowed that it does not describe."""
    if not isinstance(schema, dict):
        return schema
    inner = {key: closed(value) for key, value in schema.items()}
    described = inner.get("type") == "object" and "properties" in inner
    return {"additionalProperties": False, **inner} if described else inner


@pytest.fixture(scope="module")
def validator(source_dir):
    schema = json.loads((source_dir / "docs/report.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(closed(schema))


def test_reports_fit_the_schema(sample, validator):
    for run in sample("sound"), sample("drops"), sample("odd"), sample("drops", "--shard", "2/3"):
        validator.validate(run.report)
    assert not validator.is_valid({**sample("sound").report, "verdict": "fine"})


def test_every_operation_fits_the_schema(rowcert, validator, tmp_path):
    arguments = ["--backend", "sim32", "--suite", "smoke", "--dtype", "bf16", "--case", "*x33*"]
    rowcert("run", *arguments, "--out", tmp_path, status=None)
    report = json.loads((tmp_path / "report.json").read_text())
    validator.validate(report)
    assert len({kernel["op"] for kernel in report["kernels"] if kernel["verdict"] == "pass"}) == 14


@pytest.mark.parametrize(
    ("kernel", "claim", "shown"),
    [
        ("softmax.looped.bf16.precise", "--prescaled", r"pass \|max\|<\d"),
        ("merge_attention.block.bf16.precise", "--accuracy=native", r"pass to \d+ parts"),
    ],
)
def test_a_limited_pass_names_its_limit(rowcert, validator, tmp_path, kernel, claim, shown):
    done = rowcert("run", "--backend", "sim32", "--kernel", kernel, claim, "--out", tmp_path)
    assert re.search(shown, done.stdout)
    validator.validate(json.loads((tmp_path / "report.json").read_text()))


def test_a_stored_report_of_version_1_opens(rowcert, source_dir, validator, tmp_path):
    stored = source_dir / "tests/harness/report/version1.json"
    rowcert("report", stored, "--out", tmp_path, status=0)
    before, after = (json.loads(path.read_text()) for path in (stored, tmp_path / "report.json"))
    validator.validate(after)
    for key in "name", "verdict", "max_ulp", "waived", "cases":
        assert [k[key] for k in after["kernels"]] == [k[key] for k in before["kernels"]]
    assert after["verdict"] == "fail"


def test_a_report_is_evidence(sample, sample_arguments, rowcert):
    report = sample("sound", "--kernel", "steady*", "--seed", "7", "--lanes", "64").report
    run, (kernel,) = report["run"], report["kernels"]
    assert run["plugin_sha256"] == hashlib.sha256(sample_arguments[2].read_bytes()).hexdigest()
    assert run["rowcert_version"] == rowcert("--version").stdout.split()[1]
    assert (run["suite"], run["seed"], run["compiler"]) == ("smoke", "7", "cc -O2")
    assert run["vectors_sha256"] and run["device"]
    assert (run["filters"]["kernel"], run["filtered_kernels"]) == ("steady*", ["changing.f32"])
    assert (kernel["contract"]["lanes"], kernel["contract"]["masked-row"]) == ("64", "nan")
    assert kernel["conventions_met"]["masked-row"] == ["nan"]
    wide = [case for case in kernel["cases"] if case["columns"] > 300]
    assert wide and all(case["not_claimed"] == "width" for case in wide)


def test_the_same_run_gives_the_same_json(sample):
    first, second = sample("drops").report, sample("drops", "--seed", "0").report
    del first["times"], second["times"]
    assert json.dumps(first) == json.dumps(second)


@pytest.mark.parametrize("mode", ["sound", "drops", "odd"])
def test_the_summary_fits_100_columns(sample, mode):
    for line in sample(mode).stdout.split("\n"):
        assert line.isprintable()
        width = sum(1 + (unicodedata.east_asian_width(letter) == "W") for letter in line)
        assert width <= 100 or line.split()[:2] == ["replay", "rowcert"]


def test_the_summary_gives_figures_and_findings(sample):
    run = sample("drops")
    steady, changing = run.report["kernels"]
    cells = next(line for line in run.stdout.split("\n") if line.startswith("steady")).split()
    assert cells[1] == "pass" and cells[-1] == steady["strictest"]
    assert cells[3:6] == [f"{steady[key]:.3f}" for key in ("max_ulp", "mean_ulp", "p99_ulp")]
    unwrapped = " ".join(run.stdout.split())
    assert run.status == 1 and "Does not conform (back end host" in unwrapped
    assert changing["findings"]
    for finding in changing["findings"]:
        assert all(
            finding[key] in unwrapped for key in ("cause", "computes", "holds", "shrunk_values")
        )
        assert finding["where"].removeprefix("case ") in unwrapped


def test_junit_counts_match_its_tests(sample):
    suite = ET.fromstring(sample("drops").text("junit.xml")).find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["2", "1", "0"]
    failing = {
        test.get("name"): test.find("failure") is not None for test in suite.iter("testcase")
    }
    assert failing == {"steady.f32": False, "changing.f32": True}


def test_junit_does_not_show_a_run_without_a_verdict_as_success(sample):
    run = sample("sound", "--columns", "1-300", "--case", "*x4097*")
    suite = ET.fromstring(run.text("junit.xml")).find("testsuite")
    assert run.status == 3
    assert suite.get("errors") == "1" and len(suite.findall("testcase/error")) == 1


def test_odd_text_stays_text_in_json_and_junit(sample):
    run = sample("odd")
    kernel = run.report["kernels"][2]
    assert kernel["name"] == "name " + ODD_IN_JSON
    assert "message ../<b" in kernel["findings"][0]["what"]
    test = ET.fromstring(run.text("junit.xml")).findall("testsuite/testcase")[2]
    assert test.get("name") == "name " + ODD_SHOWN
    assert "message " + ODD_SHOWN in test.find("failure").text


def test_odd_text_stays_text_in_markdown(sample, tool):
    extensions = ["-e", "table", "-e", "autolink", "-e", "strikethrough", "--unsafe"]
    page = subprocess.check_output(
        [tool("cmark-gfm"), *extensions, sample("odd").folder / "report.md"], encoding="utf-8"
    )
    shown = html.escape(ODD_SHOWN)
    assert f"<td>name {shown}</td>" in page
    assert f"message {shown}" in page and f"compiler {shown}" in page


def test_a_huge_failing_run_fits_a_job_summary(sample, rowcert, tmp_path):
    report = sample("odd").report
    kernel = report["kernels"][2]
    kernel["cases"] = [next(case for case in kernel["cases"] if case["verdict"] == "fail")]
    kernel["cases"][0]["failure"].pop("reproducer", None)
    report["kernels"] = [{**kernel, "name": f"{i}" + "<" * 2000} for i in range(300)]
    (tmp_path / "in.json").write_text(json.dumps(report))
    rowcert("report", tmp_path / "in.json", "--out", tmp_path, status=1)
    assert (tmp_path / "report.md").stat().st_size < 1 << 20
    assert "more are in report.html" in (tmp_path / "report.md").read_text()


def test_the_page_of_a_standard_run_stays_under_5_mb(sample, rowcert, tmp_path):
    """At its worst: every kernel fails, and has more cases of each sort than the page lists."""
    report = sample("drops").report
    kernel = report["kernels"][1]
    cases = [
        {**case, "id": f"{case['id']}-{i}", "columns": case["columns"] + i}
        for case in kernel["cases"]
        for i in range(6)
    ]
    report["kernels"] = [{**kernel, "name": f"kernel{i}", "cases": cases} for i in range(20)]
    (tmp_path / "in.json").write_text(json.dumps(report))
    rowcert("report", tmp_path / "in.json", "--out", tmp_path, status=1)
    assert (tmp_path / "report.html").stat().st_size / 20 * 200 < 5e6


@pytest.mark.parametrize("mode", ["drops", "odd"])
def test_each_replay_line_names_its_reproducer(sample, rowcert, tmp_path, mode):
    folder = tmp_path / "it's here"
    printed = rowcert("report", sample(mode).folder, "--out", folder, status=1).stdout
    lines = [shlex.split(line)[1:] for line in printed.split("\n") if "rowcert replay" in line]
    saved = sorted(map(str, (folder / "reproducers").iterdir()))
    assert saved and sorted(words[2] for words in lines) == saved
    rowcert(*lines[0][1:], status=1, env={**os.environ, "SAMPLE_MODE": mode})


@pytest.mark.parametrize("place", ["file/out", "taken", "/dev/full", ""])
def test_a_bad_folder_is_found_before_the_run(rowcert, sample_arguments, tmp_path, place):
    (tmp_path / "file").touch()
    (tmp_path / "taken/junit.xml").mkdir(parents=True)
    done = rowcert(*sample_arguments, "--out", place, status=2, cwd=tmp_path)
    assert place in done.stderr and "kernel" not in done.stdout


def test_a_read_only_folder_is_found_before_the_run(build_dir, sample_arguments, tool, tmp_path):
    (tmp_path / "out").mkdir(0o555)
    command = [build_dir / "rowcert", *sample_arguments, "--out", tmp_path / "out"]
    if os.geteuid() == 0:  # root gives up its right to write anywhere
        dropped = ["--bounding-set=-dac_override", "--inh-caps=-dac_override"]
        command = [tool("setpriv"), *dropped, *command]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert "Permission denied" in done.stderr and "kernel" not in done.stdout


def test_a_full_disk_leaves_the_old_report_whole(sample, rowcert, tmp_path):
    rowcert("report", sample("drops").folder, "--out", tmp_path, status=1)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    # Room for each of the files but report.json, which is the last.
    report = sample("sound").report
    report["kernels"][0]["cases"][0]["padding"] = "x" * (1 << 20)
    source = tmp_path.parent / "padded.json"
    source.write_text(json.dumps(report))

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 19, 1 << 19))

    done = rowcert("report", source, "--out", tmp_path, status=2, preexec_fn=limit_files)
    assert "cannot write" in done.stderr and "report.json" in done.stderr
    assert "Conforms" in done.stdout and "Wrote" not in done.stdout
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_files_are_readable_as_the_umask_allows(sample, rowcert, tmp_path):
    rowcert("report", sample("sound").folder, "--out", tmp_path / "a/b/", umask=0o022)
    modes = {path.name: path.stat().st_mode & 0o777 for path in (tmp_path / "a/b").iterdir()}
    assert modes == dict.fromkeys(FILES, 0o644)


def test_a_summary_that_cannot_be_printed_is_an_error(sample, build_dir):
    with open("/dev/full", "w") as full:
        command = [build_dir / "rowcert", "report", sample("sound").folder]
        assert subprocess.run(command, stdout=full, stderr=subprocess.PIPE).returncode == 2
