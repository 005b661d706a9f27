"""What release 0.1.0 (commit 7315583) wrote still opens, and a plugin built for it still runs."""

import json
from pathlib import Path

import pytest
from safetensors.numpy import load_file, save_file

HERE = Path(__file__).parent


def load(path):
    return json.loads(path.read_text())


def kept_in(new, old):
    """`new` without the keys that `old` lacks."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: kept_in(new[key], old[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list):
        return [kept_in(*pair) for pair in zip(new, old, strict=True)]
    return new


@pytest.fixture(scope="module")
def plugin(build_dir):
    return "--plugin", build_dir / "tests/plugin-0.1.0.so"


def test_the_plugin_gets_its_verdicts(rowcert, plugin):
    shown = rowcert("run", *plugin, "--suite", "smoke", "--kernel", "sound.*").stdout
    assert "4 of 4 kernels passed" in shown
    assert "sum-offset" in rowcert("run", *plugin, "--kernel", "offset", status=1).stdout


def test_the_report_opens_whole(rowcert, tmp_path):
    rowcert("report", HERE / "report.json", "--out", tmp_path)
    stored = load(HERE / "report.json")
    assert kept_in(load(tmp_path / "report.json"), stored) == stored
    assert "No regression" in rowcert("compare", HERE / "report.json", tmp_path).stdout


def test_the_waiver_still_waives(rowcert, plugin):
    arguments = "run", *plugin, "--suite", "smoke", "--kernel", "offset"
    rowcert(*arguments, status=1)
    assert "Its sum starts from 1" in rowcert(*arguments, "--waivers", HERE / "waivers.json").stdout


def test_the_vectors_judge_results(rowcert, tmp_path):
    listed = load(HERE / "vectors/manifest.json")["cases"]
    assert len({case["op"] for case in listed}) == 8
    for path in (HERE / "vectors").glob("*.safetensors"):
        save_file(load_file(path), tmp_path / path.name)
    arguments = "check", "--vectors", HERE / "vectors", "--results", tmp_path
    assert "8 of 8 kernels passed" in rowcert(*arguments).stdout
    path = next(tmp_path.glob("softmax-*"))
    save_file({"y": load_file(path)["y"] * 2}, path)
    rowcert(*arguments, status=1)


@pytest.mark.parametrize("path", sorted(HERE.glob("reproducers/*")), ids=lambda path: path.stem)
def test_a_reproducer_fails_for_its_cause(rowcert, path):
    assert f"It fails: {load(path)['cause']}." in rowcert("replay", path, status=1).stdout


def test_bench_keeps_its_fields(rowcert, plugin):
    def form(value):
        if isinstance(value, dict):
            return {key: form(item) for key, item in value.items()}
        if isinstance(value, list):
            return [form(item) for item in value]
        return type(value)

    shapes = "--shape", "4x64", "--shape", "4x2x64"
    done = rowcert("bench", *plugin, "--kernel", "sound.[as]*", *shapes, "--samples", 3, "--json")
    stored = load(HERE / "bench.json")
    fresh = kept_in(json.loads(done.stdout), stored)
    assert form(fresh) == form(stored) and fresh["format_version"] == 1
    for key in "kernel", "op", "dtype", "shape", "verdict", "yardstick":
        assert [each[key] for each in fresh["results"]] == [each[key] for each in stored["results"]]
