"""The script that makes the documentation's tables."""

import json
import subprocess
import sys

import pytest


def kernel(name, verdict="pass", **errors):
    cases = [{"id": case, "max_ulp": error} for case, error in errors.items()]
    return {"name": name, "verdict": verdict, "cases": [{"id": "empty"}, *cases]}


KERNELS = [
    kernel("argmax.block.f16.last", short=0),
    kernel("softmax.tree.f16.native", short=2.26, long=1234.5),
    kernel("softmax.tree.f16.precise", short=0.25, long=0.5),
    kernel("softmax.tree.f16.precise.zero", short=0.125, long=0.5),
    kernel("softmax.wave.f16.precise", "fail", short=0.25),
]


@pytest.fixture
def table(source_dir, tmp_path):
    def run(report, *options):
        path = tmp_path / "report.json"
        path.write_text(json.dumps(report))
        command = [sys.executable, source_dir / "harness/tools/ulp_table.py", path, *options]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    return run


def test_shows_the_worst_case_and_hides_no_failure(table):
    assert table({"format_version": 1, "kernels": KERNELS}).stdout.splitlines() == [
        "| Kernel | f16 native | f16 precise |",
        "| --- | ---: | ---: |",
        "| `softmax.tree` | 1,234.5 | 0.500 |",
        "| `softmax.wave` |  | fail |",
    ]


def test_an_option_has_its_own_row_where_it_differs(table):
    done = table({"format_version": 1, "kernels": KERNELS}, "--case=short", "--kernel=*tree*")
    assert done.stdout.splitlines()[2:] == [
        "| `softmax.tree` | 2.3 | 0.250 |",
        "| `softmax.tree.zero` |  | 0.125 |",
    ]


@pytest.mark.parametrize(
    ("report", "message"),
    [
        ({"format_version": 2}, "newer rowcert"),
        ([], "cannot be read as a report"),
        ({"format_version": 1, "kernels": []}, "no kernel and case"),
    ],
)
def test_says_what_is_wrong(table, report, message):
    done = table(report)
    assert done.returncode != 0
    assert message in done.stderr
