"""A kernel that misbehaves fails its case, and takes nothing else down."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

AROUND_BAD_WIDTH = ["--suite", "smoke", "--columns", "32-34", "--no-shrink"]


@pytest.fixture
def plugin(build_dir):
    return build_dir / "tests" / "unruly_plugin.so"


@pytest.fixture
def run(rowcert, plugin, tmp_path):
    def one_kernel(name, *flags, status, flaw=""):
        done = rowcert(
            *["run", "--plugin", plugin, "--kernel", name, "--out", tmp_path, *flags],
            status=status,
            env={**os.environ, "UNRULY": flaw},
        )
        (kernel,) = json.loads((tmp_path / "report.json").read_text())["kernels"]
        return kernel, " ".join(done.stdout.split())

    return one_kernel


def widths(kernel, verdict):
    return {case["columns"] for case in kernel["cases"] if case["verdict"] == verdict}


@pytest.mark.parametrize("flaw", ["", "host"], ids=["own-device", "host"])
@pytest.mark.parametrize("name", ["sound", "jitter-declared", "chatty"])
def test_a_sound_kernel_passes(run, name, flaw):
    kernel, printed = run(name, *AROUND_BAD_WIDTH, status=0, flaw=flaw)
    assert widths(kernel, "pass") == {32, 33, 34}
    assert "chatter" not in printed


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("crash", "signal 9"),
        ("late-crash", "signal 9"),
        ("exit", "exit(0)"),
        ("sticky", "illegal address"),
        ("refuse", "too <wide> &"),
        ("overrun", "after the end of y"),
        ("underrun", "before y"),
        ("scribble", "the input x was written at row 0, column 0"),
        ("scratch", "byte 1 after the end of scratch"),
        ("lazy", "was not written"),
    ],
)
@pytest.mark.parametrize("threads", [1, 3])
def test_misbehaviour_fails_its_own_cases_only(run, name, words, threads):
    kernel, printed = run(name, *AROUND_BAD_WIDTH, "--threads", threads, status=1)
    assert widths(kernel, "fail") == {33}
    assert widths(kernel, "pass") >= {32, 34}
    assert words in printed


def test_a_write_between_rows_is_seen(run):
    kernel, printed = run("gap", "--suite", "smoke", "--columns", "33", "--no-shrink", status=1)
    assert all("strided" in case["id"] for case in kernel["cases"] if case["verdict"] == "fail")
    assert "the gap between the rows of y" in printed


def test_results_must_repeat(run):
    _, printed = run("jitter", *AROUND_BAD_WIDTH, "--threads", 1, status=1)
    assert "in one run" in printed


def test_a_hang_times_out_and_cannot_stall_the_run(run):
    flags = ["--suite", "smoke", "--columns", "33", "--no-shrink", "--threads", 1]
    kernel, printed = run("hang", *flags, "--timeout", 0.2, status=1)
    assert "did not finish in 0.2 s" in printed
    assert sum(case["verdict"] == "fail" for case in kernel["cases"]) == 8


def test_only_claimed_shapes_are_launched_and_every_recipe_is_met(run):
    narrow, printed = run("narrow", "--suite", "smoke", status=0)
    sound, _ = run("sound", "--suite", "smoke", status=0)

    def recipes(kernel):
        passed = [case["id"] for case in kernel["cases"] if case["verdict"] == "pass"]
        return {name.split("-")[2] for name in passed}

    assert widths(narrow, "pass") == {1000}
    assert recipes(narrow) == recipes(sound) - {"empty"}
    assert "claimed" in printed


@pytest.mark.parametrize("columns", [2, 300], ids=["on-the-host", "tiled-on-the-device"])
def test_every_row_of_a_tall_launch_is_judged(run, columns):
    flags = ["--columns", columns, "--case", "*-launch65537", "--no-shrink"]
    run("sound", *flags, status=0)
    _, printed = run("short-grid", *flags, status=1)
    assert "65535" in printed
    _, printed = run("one-row", *flags, status=1)
    assert "row 40000" in printed


def test_a_device_that_is_too_small_gives_no_verdict(run):
    kernel, printed = run("sound", "--suite", "huge", status=3)
    assert kernel["verdict"] == "skipped"
    assert "the device offers 0.2 GiB" in printed


def test_fail_fast_skips_the_rest(run):
    kernel, _ = run("lazy", *AROUND_BAD_WIDTH, "--fail-fast", "--threads", 1, status=1)
    assert sum(case["verdict"] == "fail" for case in kernel["cases"]) == 1
    assert 34 not in widths(kernel, "pass")


def test_results_do_not_depend_on_threads_or_guards(run):
    flags = ["--suite", "smoke", "--columns", "1-300"]
    alone, _ = run("sound", *flags, "--threads", 1, status=0)
    assert run("sound", *flags, "--threads", 5, status=0, flaw="")[0] == alone
    assert run("sound", *flags, "--no-guards", status=0)[0] == alone
    assert run("sound", *flags, "--seed", 1, status=0)[0] != alone


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("threads", ["1", "3"])
def test_stopping_leaves_no_process_and_a_partial_report(
    build_dir, plugin, tmp_path, stop, threads
):
    command = [build_dir / "rowcert", "run", "--plugin", plugin, "--kernel", "hang"]
    with subprocess.Popen(
        [*command, *AROUND_BAD_WIDTH, "--threads", threads, "--out", tmp_path],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as running:
        worker = int(running.stderr.readline().split()[-1])
        os.killpg(running.pid, stop)
        printed, _ = running.communicate()
    deadline = time.monotonic() + 30
    while is_running(worker) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not is_running(worker)
    if stop != signal.SIGKILL:
        report = json.loads((tmp_path / "report.json").read_text())
        assert running.returncode == 3
        assert report["complete"] is False
        passed = widths(report["kernels"][0], "pass")
        assert passed == {32} if threads == "1" else 33 not in passed  # one goes narrowest first
        assert not widths(report["kernels"][0], "fail")
        assert "incomplete" in printed.lower()


@pytest.mark.parametrize(
    ("flaw", "words"),
    [
        ("version", "version 2, and this rowcert loads 1"),
        ("null", "returned NULL"),
        ("crash", "while it was being loaded"),
        ("empty", "0 kernels"),
        ("backend", "brings no device"),
        ("device", "its device lacks"),
        ("twins", "two kernels are named 'sound'"),
        ("op", "softmin"),
        ("dtype", "fp8"),
        ("declares", "'many'"),
        ("launch", "kernel 'crash' lacks"),
    ],
)
def test_a_malformed_plugin_is_refused(rowcert, plugin, flaw, words):
    done = rowcert("run", "--plugin", plugin, status=2, env={**os.environ, "UNRULY": flaw})
    assert words in done.stderr
    assert str(plugin) in done.stderr


def test_what_is_no_plugin_is_refused(rowcert, build_dir, tmp_path):
    (tmp_path / "text.so").write_text("not a library\n" * 10)
    for path, words in [
        (tmp_path / "absent.so", "No such file"),
        (tmp_path / "text.so", "cannot be loaded"),
        (build_dir / "librowcert.so", "rowcert_plugin_entry"),
    ]:
        assert words in rowcert("run", "--plugin", path, status=2).stderr


def test_an_absent_device_gives_no_verdict(rowcert, plugin):
    assert "no such card" in rowcert("run", "--plugin", plugin, "--device", 1, status=3).stderr
    assert "not cuda" in rowcert("run", "--plugin", plugin, "--backend", "cuda", status=2).stderr


def test_a_plugin_is_found_by_a_bare_name(rowcert, plugin):
    assert "short-grid" in rowcert("list", "--plugin", plugin.name, cwd=plugin.parent).stdout
