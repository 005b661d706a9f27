"""No green without evidence, and none left behind."""

import json
import os

import pytest

REPORT = {"report.json", "report.html", "report.md", "junit.xml"}


@pytest.fixture
def run(rowcert, build_dir, tmp_path):
    def sound(*flags, **options):
        plugin = ["--plugin", build_dir / "tests/unruly_plugin.so", "--kernel", "sound"]
        return rowcert("run", *plugin, "--suite", "smoke", *flags, cwd=tmp_path, **options)

    return sound


@pytest.fixture
def green(run, tmp_path):
    """A folder with a report that passes, and a file of the user's."""
    run("--case", "*x33", "--out", "out")
    (tmp_path / "out/notes.txt").write_text("mine")
    assert set(os.listdir(tmp_path / "out")) == REPORT | {"notes.txt"}
    return tmp_path / "out"


def test_cases_without_values_give_no_verdict(run):
    assert "No verdict" in run("--case", "*empty*", status=3).stdout


@pytest.mark.parametrize(
    "flags",
    [
        ["--out", "out", "--dtype", "f7"],
        ["--dtype", "f7", "--out", "out"],
        ["--no-such-flag", "--out=out"],
        ["--out", "out", "--waivers", "absent.json"],
        ["--out", "out", "--plugin", "absent.so"],
        ["--out", "out", "--columns", "200000000"],
    ],
)
def test_a_run_that_ends_in_an_error_leaves_no_earlier_report(run, green, flags):
    run(*flags, status=2)
    assert os.listdir(green) == ["notes.txt"]


def test_nor_does_an_absent_device(run, green):
    run("--out", "out", "--device", 1, status=3)
    assert os.listdir(green) == ["notes.txt"]


@pytest.mark.parametrize(
    "command", [["check", "--vectors", "out", "--results", "out"], ["report", "absent"]]
)
def test_nor_do_the_other_commands(rowcert, green, command):
    rowcert(*command, "--out", "out", status=2, cwd=green.parent)
    assert os.listdir(green) == ["notes.txt"]


def test_help_and_a_report_that_is_being_read_remove_nothing(rowcert, run, green):
    run("--out", "out", "--help")
    rowcert("report", "out", "absent", "--out", "out", status=2, cwd=green.parent)
    rowcert("report", "out/report.json", "--bad", "--out", "out", status=2, cwd=green.parent)
    rowcert("report", "out", "--out", "out", cwd=green.parent)
    assert set(os.listdir(green)) >= REPORT


def test_vectors_are_not_their_own_results(rowcert, tmp_path):
    rowcert("export", "vectors", "--op", "softmax", "--case", "*x33", cwd=tmp_path)
    (tmp_path / "link").symlink_to("vectors")
    for results in ("vectors", "./vectors/", "link"):
        done = rowcert(
            "check", "--vectors", "vectors", "--results", results, status=2, cwd=tmp_path
        )
        assert "the vector file itself" in done.stderr


@pytest.mark.parametrize(
    "flag",
    [
        "--lanes=1",
        "--nondeterministic",
        "--prescaled",
        "--epsilon=1e-6",
        "--exp=metal",
        "--accuracy=mixed",
        "--alignment=64",
        "--no-guards",
    ],
)
def test_compare_takes_what_weakens_a_run_for_a_regression(rowcert, run, green, flag):
    run("--case", "*x33", flag, "--out", "weaker")
    printed = rowcert("compare", "out", "weaker", status=1, cwd=green.parent).stdout
    assert flag[2:].partition("=")[0] in printed
    rowcert("compare", "weaker", "out", cwd=green.parent)


def test_a_run_without_guards_says_so(run, tmp_path):
    assert "no-guards" in run("--case", "*x33", "--no-guards", "--out", "out").stdout
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert "no-guards" in report["run"]["weakened_by"]


@pytest.mark.parametrize(("end", "is_noted"), [(",", True), ("", False)])
def test_a_last_column_that_is_always_empty_is_noted(rowcert, tmp_path, end, is_noted):
    (tmp_path / "x.csv").write_text(f"0,0{end}\n3,3{end}\n")
    (tmp_path / "y.csv").write_text(f"0.5,0.5{end}\n0.5,0.5{end}\n")
    done = rowcert("check", "--op=softmax", "--input=x.csv", "--output=y.csv", cwd=tmp_path)
    assert ("x.csv: the last column is empty" in done.stderr) == is_noted
