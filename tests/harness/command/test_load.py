"""Large inputs, short memory and missing streams."""

import json
import os
import resource
import struct
import subprocess

import numpy as np
import pytest


@pytest.fixture
def chatty(build_dir):
    plugin = ["--plugin", build_dir / "tests/unruly_plugin.so", "--kernel", "chatty"]
    return [build_dir / "rowcert", "run", *plugin, "--suite", "smoke", "--case", "*x33"]


@pytest.mark.parametrize(
    "command", [["run", "--backend", "sim32"], ["list", "cases"], ["export", "."]]
)
@pytest.mark.parametrize(
    "claim", ["--columns=200000000", "--columns=1-9,40000000-", "--column-multiple=50000000"]
)
def test_a_claim_beyond_the_widest_row_is_refused(rowcert, tmp_path, command, claim):
    assert "33,554,432 columns" in rowcert(*command, claim, status=2, cwd=tmp_path).stderr


@pytest.mark.parametrize("closed", [[2], [0, 2]])
def test_a_kernel_may_print_while_standard_error_is_closed(chatty, closed):
    done = subprocess.run(
        chatty, stdout=subprocess.PIPE, preexec_fn=lambda: [*map(os.close, closed)], check=True
    )
    assert b"Conforms" in done.stdout


def test_or_a_pipe_that_has_ended(chatty):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(chatty, stdout=subprocess.PIPE, stderr=writer, check=True)
    os.close(writer)
    assert b"Conforms" in done.stdout


@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="the sanitizer needs all its addresses")
@pytest.mark.parametrize("element", ['"text"', "1", "{}"])
def test_json_that_does_not_fit_in_memory_is_not_called_invalid(rowcert, tmp_path, element):
    (tmp_path / "report.json").write_text("[" + f"{element}," * 8_000_000 + "0]")
    limit = (200 << 20,) * 2
    done = rowcert(
        "report",
        tmp_path,
        status=2,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit),
    )
    assert "memory" in done.stderr
    assert "must be JSON" not in done.stderr


def test_terminal_escapes_in_names_are_shown_and_not_sent(rowcert, build_dir):
    plugin = ["--plugin", build_dir / "tests/unruly_plugin.so"]
    printed = rowcert("list", *plugin, env=os.environ | {"UNRULY": "escapes"}).stdout
    printed += rowcert("list", "--plugin", "\x1b[2J.so", status=2).stderr
    assert "\x1b" not in printed
    assert printed.count("\\x1b[2J") == 2


def test_a_huge_failing_row_leaves_a_small_report(rowcert, tmp_path):
    x = np.random.default_rng(0).normal(size=600_000).astype(np.float32)
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "y.npy", np.exp(x) / np.exp(x).sum() * np.float32(1.5))
    files = ["--input=x.npy", "--output=y.npy", "--out=out"]
    rowcert("check", "--op=softmax", *files, status=1, cwd=tmp_path)
    assert sum(path.stat().st_size for path in (tmp_path / "out").rglob("*")) < 200_000


def test_a_safetensors_header_may_have_many_megabytes(rowcert, tmp_path):
    tensors = {"x": [0, 4], "y": [4, 8]}
    header = {k: {"dtype": "F32", "shape": [1], "data_offsets": v} for k, v in tensors.items()}
    text = json.dumps(header | {"__metadata__": {"card": "a" * 6_000_000}}).encode()
    path = tmp_path / "both.safetensors"
    path.write_bytes(struct.pack("<Q", len(text)) + text + struct.pack("<2f", 0, 1))
    rowcert("check", "--op=softmax", "--input", path, "--output", path)
