"""rowcert compare, and waiver files."""

import json
import xml.etree.ElementTree as ET

import pytest

KNOWN = {"kernel": "changing.*", "reason": "the tail is rewritten next week"}


def waiver_file(folder, *waivers, encoding="utf-8"):
    path = folder / "waivers.json"
    text = json.dumps({"format_version": 1, "waivers": waivers}, indent=1)
    path.write_text(text, encoding=encoding, newline="\r\n")
    return path


@pytest.mark.parametrize(
    ("old", "new", "kinds", "status"),
    [
        (["sound"], ["sound"], set(), 0),
        (["sound"], ["drops"], {"failing"}, 1),
        (["drops"], ["sound"], {"mended"}, 0),
        (["drops"], ["drops"], {"still_failing"}, 0),
        (["sound"], ["coarse"], {"grown"}, 0),
        (["coarse"], ["sound"], set(), 0),
        (["sound"], ["odd"], {"added", "failing"}, 1),
        (["odd"], ["sound"], {"vanished"}, 1),
        (["drops"], ["drops", "--columns", "1-32"], {"vanished", "weakened"}, 1),
        (["sound"], ["sound", "--accuracy", "staged"], {"weakened"}, 1),
    ],
)
def test_changes_are_told_apart(sample, rowcert, old, new, kinds, status):
    folders = sample(*old).folder, sample(*new).folder
    changes = json.loads(rowcert("compare", *folders, "--json", status=status).stdout)["changes"]
    assert {kind for kind, found in changes.items() if found} == kinds
    printed = rowcert("compare", *folders, status=status).stdout
    assert all(len(line) <= 100 and line.isprintable() for line in printed.split("\n"))
    assert printed.endswith("Regression.\n" if status else "No regression.\n")


def test_every_newly_failing_case_is_named(sample, rowcert):
    done = rowcert("compare", sample("sound").folder, sample("drops").folder, "--json", status=1)
    (change,) = json.loads(done.stdout)["changes"]["failing"]
    cases = sample("drops").report["kernels"][1]["cases"]
    assert change["kernel"] == "changing.f32"
    assert change["cases"] == [case["id"] for case in cases if case["verdict"] == "fail"]


def test_the_gate_can_be_chosen(sample, rowcert):
    folders = sample("sound").folder, sample("coarse").folder
    assert "Error grew" in rowcert("compare", *folders, "--fail-on", "grown", status=1).stdout
    rowcert("compare", *folders, "--fail-on", "grown", "--growth", "1000")
    assert "'grwn'" in rowcert("compare", *folders, "--fail-on", "grwn", status=2).stderr
    rowcert("compare", folders[0], status=2)


def test_an_incomplete_run_is_never_found_good(sample, rowcert, tmp_path):
    rowcert("report", sample("sound", "--shard", "1/3").folder, "--out", tmp_path, status=3)
    rowcert("compare", sample("sound").folder, tmp_path, status=3)


def test_two_back_ends_compare(rowcert, tmp_path):
    chosen = ["--kernel", "softmax.looped.bf16.precise", "--suite", "smoke", "--case", "*x33*"]
    for backend in "sim32", "sim64":
        rowcert("run", "--backend", backend, *chosen, "--out", tmp_path / backend)
    printed = rowcert("compare", tmp_path / "sim32", tmp_path / "sim64").stdout
    assert "back end sim32" in printed and "back end sim64" in printed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_waived_failure_stays_visible(sample, rowcert, tmp_path, encoding):
    run = sample("drops", "--waivers", waiver_file(tmp_path, KNOWN, encoding=encoding))
    assert run.status == 0 and run.report["verdict"] == "fail"
    for text in run.stdout, *map(run.text, ["report.html", "report.md", "junit.xml"]):
        assert KNOWN["reason"] in text
    assert ET.fromstring(run.text("junit.xml")).find("testsuite").get("failures") == "0"
    rowcert("report", run.folder)
    assert "waived" in rowcert("compare", sample("sound").folder, run.folder).stdout


def test_waivers_can_be_given_and_taken_back_afterwards(sample, rowcert, tmp_path):
    failing, path = sample("drops").folder, waiver_file(tmp_path, KNOWN)
    rowcert("compare", sample("sound").folder, failing, "--waivers", path)
    rowcert("report", failing, "--waivers", path, "--out", tmp_path)
    rowcert("report", tmp_path, "--waivers", waiver_file(tmp_path), status=1)


def test_a_stale_waiver_is_flagged(sample, rowcert, tmp_path):
    run = sample("sound", "--waivers", waiver_file(tmp_path, KNOWN))
    compared = rowcert("compare", sample("drops").folder, run.folder).stdout
    for text in run.stdout, compared, *map(run.text, ["report.html", "report.md", "junit.xml"]):
        assert "STALE" in text
    filtered = sample("sound", "--waivers", tmp_path / "waivers.json", "--kernel", "steady*")
    assert filtered.report["waivers"][0]["status"] == "untested"


@pytest.mark.parametrize(
    ("waiver", "encoding", "named"),
    [
        ({"kernel": "a"}, "utf-8", 'no "reason"'),
        ({"kernel": "a", "reason": " "}, "utf-8", '"reason"'),
        ({"reason": "a"}, "utf-8", 'no "kernel"'),
        ({**KNOWN, "cuase": "a"}, "utf-8", '"cuase"'),
        (KNOWN, "utf-16", "UTF-8"),
    ],
)
def test_a_bad_waiver_stops_the_run(rowcert, sample_arguments, tmp_path, waiver, encoding, named):
    path = waiver_file(tmp_path, waiver, encoding=encoding)
    done = rowcert(*sample_arguments, "--waivers", path, status=2)
    assert named in done.stderr and done.stdout == ""


def test_the_example_waiver_file_is_valid(sample, rowcert, source_dir):
    example = source_dir / "examples/ci/waivers.json"
    assert "not tested" in rowcert("report", sample("sound").folder, "--waivers", example).stdout
