"""`rowcert replay` on stored, edited and damaged files."""

import json
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

STORED = Path(__file__).with_name("reproducer-1.json")


@pytest.fixture
def edited(tmp_path):
    def write(**changes):
        document = json.loads(STORED.read_text()) | changes
        path = tmp_path / "edited.json"
        path.write_text(json.dumps({key: v for key, v in document.items() if v is not None}))
        return path

    return write


@pytest.mark.usefixtures("faulty")
def test_version_1_still_opens(rowcert):
    shown = rowcert("replay", STORED, status=1).stdout
    assert "x = [0 x 4, -inf]" in shown
    assert "expected y = [0.25 x 4, 0]" in shown
    assert "It fails: masked-group." in shown


@pytest.mark.usefixtures("faulty")
def test_it_can_be_aimed_elsewhere(rowcert, build_dir):
    plugin = build_dir / "tests" / "unruly_plugin.so"
    assert "It passes." in rowcert("replay", STORED, "--plugin", plugin, "--kernel", "sound").stdout
    rowcert("replay", STORED, "--kernel", "softmax.looped.f32.precise")
    assert (
        "in f16"
        in rowcert("replay", STORED, "--kernel", "softmax.looped.f16.precise", status=2).stderr
    )
    assert "no kernel" in rowcert("replay", STORED, "--kernel", "absent", status=3).stderr
    assert "(width)" in rowcert("replay", STORED, "--columns", "64", status=3).stderr
    rowcert("replay", STORED, "--plugin", plugin, "--kernel", "sound", "--device", "1", status=3)


@pytest.mark.usefixtures("faulty")
def test_a_new_declaration_can_be_the_fix(rowcert, edited):
    inputs = {"x": ["0x3f800000*5"]}
    path = edited(op="argmax", kernel="argmax.24-ties-to-last.f32", inputs=inputs, declares="")
    rowcert("replay", path, status=1)
    rowcert("replay", path, "--ties", "last")


def test_a_plugin_is_never_loaded_on_the_word_of_a_file(rowcert, edited, build_dir):
    plugin = build_dir / "tests" / "unruly_plugin.so"
    path = edited(source="plugin", plugin=str(plugin), kernel="chatty", backend="host")
    done = rowcert("replay", path, status=2)
    assert f"{plugin}." in done.stderr
    assert "--plugin FILE" in done.stderr
    assert "chatter" not in done.stdout + done.stderr
    rowcert("replay", path, "--plugin", plugin)
    assert "--backend takes" in rowcert("replay", edited(backend="../x"), status=2).stderr


def test_the_words_of_a_file_cannot_steer_a_terminal(rowcert, edited):
    for changes, status in (
        ({"source": "elsewhere", "kernel": "\x1b[2J"}, 3),
        ({"op": "\x1b[2J"}, 2),
    ):
        done = rowcert("replay", edited(**changes), status=status)
        assert "\\x1b[2J" in done.stdout + done.stderr


def test_a_failure_from_files_can_be_tried_again(rowcert, tmp_path):
    x, y, saved = (tmp_path / f"{name}.safetensors" for name in ("x", "y", "saved"))
    save_file({"x": np.float32([[0, 0, 0], [1, np.nan, 1]])}, x)
    save_file({"y": np.float32([[1 / 3] * 3, [0.5, 0, 0.5]])}, y)
    rowcert("check", "--op", "softmax", "--input", x, "--output", y, "--out", tmp_path, status=1)
    (path,) = (tmp_path / "reproducers").iterdir()
    shown = rowcert("replay", path, status=3).stdout
    assert "x = [1, nan, 1]" in shown
    assert "rowcert check --op softmax" in shown
    rowcert("replay", path, "--save-input", saved)
    np.testing.assert_array_equal(load_file(saved)["x"], [[1, np.nan, 1]])
    save_file({"y": np.full((1, 3), np.nan, np.float32)}, y)
    rowcert("check", "--op", "softmax", "--input", saved, "--output", y)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"format_version": 2}, "use a newer rowcert"),
        ({"format_version": None}, "is not a reproducer"),
        ({"kernel": None}, "kernel"),
        ({"dtype": "f8"}, "'f8'"),
        ({"source": "web"}, '"source"'),
        ({"declares": "ties=middle"}, "middle"),
        ({"rows": -1}, "negative"),
        ({"rows": "1"}, '"rows" must be an integer'),
        ({"rows": 2}, "has 5 values, and its shape needs 10"),
        ({"rows": 2**62, "columns": 2**62}, "larger than any case"),
        ({"rows": 2**62, "columns": 0}, "larger than any case"),
        ({"launch_rows": 2**62}, "larger than any case"),
        ({"parts": 2}, "no such shape"),
        ({"chain_steps": 2}, "a chain"),
        ({"placement": ["padded"]}, "no such placement"),
        ({"placement": ["odd"]}, "a placement is"),
        ({"inputs": {}}, 'lacks the list "x"'),
        ({"inputs": {"x": ["0x0000*5"]}}, "8 hex digits"),
        ({"inputs": {"x": [0, 0, 0, 0, 0]}}, "entry 1"),
        ({"inputs": {"x": ["0x00000000*0"]}}, "entry 1"),
        ({"inputs": {"x": [f"0x00000000*{2**64 - 1}"]}}, "more than the 5"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(rowcert, edited, changes, words):
    assert words in rowcert("replay", edited(**changes), status=2).stderr


def test_usage(rowcert, tmp_path):
    assert "reproducers/" in rowcert("replay", status=2).stderr
    assert "cannot read" in rowcert("replay", tmp_path / "absent.json", status=2).stderr
