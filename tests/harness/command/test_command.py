"""`rowcert eval`, `list` and `run`, as a user types them."""

import json
import os
import pty
import subprocess

import pytest


@pytest.fixture
def evaluate(rowcert):
    def as_json(op, dtype, values, *flags):
        done = rowcert("eval", op, "--dtype", dtype, "--json", *flags, "--", *values.split())
        return json.loads(done.stdout)

    return as_json


@pytest.mark.parametrize(
    ("op", "dtype", "values", "bits"),
    [
        ("softmax", "bf16", "1 1", "0x3f00 0x3f00"),
        ("softmax", "f16", "-inf 0x1p3 -Infinity", "0x0000 0x3c00 0x0000"),
        ("softmax", "f32", "-2.45e5 -2.45e5", "0x3f000000 0x3f000000"),
        ("softmax", "f32", "3003121664", "0x3f800000"),
        ("softmax", "f16", "1 nan -inf", "0x7e00 0x7e00 0x7e00"),
        ("softmax", "bf16", "[1, 1]", "0x3f00 0x3f00"),
        ("log_softmax", "f32", "1e8 1e8", "0xbf317218 0xbf317218"),
        ("logsumexp", "f16", "inf 2 3", "0x7c00"),
        ("logsumexp", "bf16", "", "0xff80"),
    ],
)
def test_eval_gives_the_bits(evaluate, op, dtype, values, bits):
    assert evaluate(op, dtype, values)["bits"] == bits.split()


def test_eval_follows_conventions(evaluate):
    assert evaluate("softmax", "bf16", "-inf", "--masked-row", "zero")["bits"] == ["0x0000"]
    assert evaluate("argmax", "f16", "3 nan 5 5")["index"] == 1
    assert evaluate("argmax", "f16", "3 nan 5 5", "--nan=skipped", "--ties=last")["index"] == 3


def test_eval_takes_states_and_parts(evaluate):
    merged = evaluate("merge", "f16", "", "--max-in=2 2 -inf", "--sum-in=3 1 0")
    assert (merged["max"], merged["sum"]) == (["0x4000"], ["0x40800000"])
    updated = evaluate("flash_update", "f16", "2 -inf", "--max-in=2", "--sum-in=3")
    assert (updated["bits"], updated["sum"]) == (["0x3c00", "0x0000"], ["0x40800000"])
    parts = evaluate("merge_attention", "f16", "0 8 5 3", "--lse-in=2 0", "--lse-base=2")
    assert parts["bits"] == ["0x3c00", "0x4700"]


def test_eval_says_when_it_rounds(rowcert, evaluate):
    assert evaluate("softmax", "bf16", "0.5 1")["rounded"] == []
    assert "0x3dcd" in evaluate("softmax", "bf16", "0.1 1")["rounded"][0]
    assert "rounded to inf" in rowcert("eval", "softmax", "--dtype=f16", "--", "1e5").stdout


def test_eval_explains_a_masked_row(rowcert):
    printed = rowcert("eval", "softmax", "--dtype", "bf16", "--", *["-inf"] * 3).stdout
    assert printed.count("0x7fc0") == 3
    assert "masked-row nan" in printed
    assert "With --masked-row zero: y = 0 0 0" in printed


def test_eval_shows_the_truth_and_nested_ranges(rowcert):
    lines = rowcert("eval", "softmax", "--dtype", "f16", "--", "0", "1").stdout.splitlines()
    assert ["y[0]", "0", "0.2689414213699951", "0.26904", "0x344e"] in map(str.split, lines)
    start = next(i for i, line in enumerate(lines) if " exact " in line)
    ranges = [line[19:].split(" to ") for line in lines[start : start + 5]]
    lows = [float(ends[0]) for ends in ranges]
    highs = [float(ends[-1]) for ends in ranges]
    assert lows == sorted(lows, reverse=True) and highs == sorted(highs)
    assert lows[0] == highs[0] == 0.26904 and lows[-1] < lows[0] < highs[-1]
    assert max(map(len, lines)) <= 100


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("", "name a command"),
        ("frob", "'frob'"),
        ("run --frob", "--frob"),
        ("run --dtype fp8", "'fp8'"),
        ("run --op softmin", "'softmin'"),
        ("run --suite all", "'all'"),
        ("run --backend metal", "'metal'"),
        ("run --accuracy best", "--accuracy"),
        ("run --shard 0/2", "'0/2'"),
        ("run --shard 3/2", "'3/2'"),
        ("run --shard 1", "'1'"),
        ("run --seed -1", "'-1'"),
        ("run --timeout 0", "--timeout"),
        ("run mine.so", "--plugin"),
        ("list things", "'things'"),
        ("eval softmax -- 1", "--dtype"),
        ("eval softmax --dtype f16 -- 1 one", "'one'"),
        ("eval softmax --dtype f16 1 -inf", "put --"),
        ("eval softmax --dtype f16 -- [[1,2],[3,4]]", "several rows"),
        ("eval argmax --dtype f16 --", "at least one"),
        ("eval merge --dtype f16 -- 1 2", "takes no values"),
        ("eval merge --dtype f16 --max-in=1", "--sum-in"),
    ],
)
def test_wrong_usage_is_named(rowcert, arguments, named):
    assert named in rowcert(*arguments.split(), status=2).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "run --kernel nothing",
        "run --kernel softmax.looped.f32.wide --case nothing",
        "run --backend cuda --device 999",
        "run --kernel softmax.looped.bf16.native --case *gpt2-logits*",
        "list --kernel nothing",
    ],
)
def test_no_verdict_is_not_a_pass(rowcert, arguments):
    rowcert(*arguments.split(), status=3)


def test_list_names_cases_and_what_they_hunt(rowcert):
    lines = rowcert("list", "cases", "--op", "softmax", "--dtype", "bf16").stdout.splitlines()
    assert all(line.startswith("softmax-bf16-") and line.endswith(".") for line in lines)
    for width in (1, 32000, 50257, 128256, 131072):
        assert any(f"x{width} " in line for line in lines)
    assert len(rowcert("list", "operations").stdout.splitlines()) == 14
    assert "sim64  ready" in rowcert("list", "backends").stdout


def test_run_says_where_it_runs_and_flags_override_declarations(rowcert):
    flags = ["--kernel", "softmax.looped.f32.precise", "--suite", "smoke", "--columns", "1-40"]
    done = rowcert("run", *flags)
    assert "running on" in done.stderr
    assert "\r" not in done.stderr
    assert max(map(len, done.stdout.splitlines())) <= 100
    rowcert("run", *flags, "--accuracy", "exact", status=1)
    rowcert("run", *flags, "--masked-row", "zero", status=1)


def test_a_terminal_gets_a_progress_bar(build_dir):
    ours, theirs = pty.openpty()
    command = ["run", "--kernel", "argmax.block.f16", "--suite", "smoke", "--columns", "1-40"]
    subprocess.run(
        [build_dir / "rowcert", *command], stdout=subprocess.DEVNULL, stderr=theirs, check=True
    )
    os.close(theirs)
    shown = b""
    while b"100%" not in shown:
        shown += os.read(ours, 4096)
    os.close(ours)
    assert b"\r[####" in shown
