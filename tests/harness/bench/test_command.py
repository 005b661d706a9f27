"""`rowcert bench` on the CPU executor. No test looks at how long anything took."""

import json

import pytest


@pytest.fixture
def bench(rowcert):
    def run(*arguments, **options):
        return rowcert("bench", "--backend=sim32", "--samples=2", *arguments, **options)

    return run


def results_of(done):
    document = json.loads(done.stdout)
    assert document["format_version"] == 1
    assert document["backend"] == "sim32"
    return document["results"]


def test_the_default_is_each_auto_kernel_with_its_bytes_and_yardstick(bench):
    results = results_of(bench("--dtype=f16", "--shape=3x50", "--shape=3x2x8", "--json"))
    x, parts = 3 * 50 * 2, 3 * 2 * 8 * 2
    assert {
        result["kernel"]: (
            result["time"]["bytes"],
            result["yardstick"],
            result["yardstick_time"]["bytes"],
        )
        for result in results
    } == {
        "softmax.auto.f16.precise": (2 * x, "copy", 2 * x),
        "log_softmax.auto.f16.precise": (2 * x, "copy", 2 * x),
        "flash_update.auto.f16.precise": (2 * x + 3 * (6 + 10), "copy", 2 * x),
        "softmax_backward.auto.f16.precise": (3 * x, "copy", 2 * x),
        "cross_entropy.auto.f16.precise": (2 * x + 3 * (8 + 4), "copy", 2 * x),
        "topk.auto.f16.precise": (x + 3 * 8 * (8 + 4), "read", x),
        "argmax.auto.f16": (x + 3 * 8, "read", x),
        "merge_attention.auto.f16.precise": (parts + 3 * (8 + 16 + 4), "copy", 2 * parts),
    }
    for result in results:
        own, plain = result["time"], result["yardstick_time"]
        assert own["least"] <= own["seconds"] <= own["most"]
        ratio = own["bytes"] / own["seconds"] / (plain["bytes"] / plain["seconds"])
        assert result["rate_ratio"] == pytest.approx(ratio, rel=1e-4)


@pytest.mark.parametrize(
    "kernel",
    ["merge.block.f32.precise", "softmax.split.bf16.precise", "flash_update.block.f16.precise.nz"],
)
def test_states_scratch_and_strips_can_be_timed(bench, kernel):
    [result] = results_of(bench(f"--kernel={kernel}", "--shape=3x50", "--json"))
    assert (result["verdict"], result["shape"]) == ("pass", "3x50")
    assert "time" in result


def test_the_table_has_a_line_for_each_shape(bench):
    lines = bench("--kernel=argmax.block.f32", "--shape=1x9", "--shape=2X17").stdout.splitlines()
    assert lines[-3] == "argmax.block.f32"
    assert [line.split()[0] for line in lines[-2:]] == ["1x9", "2x17"]
    assert all(line.split()[5] == "read" for line in lines[-2:])


def test_a_kernel_that_fails_is_not_timed(bench):
    arguments = ["--kernel=softmax.looped.f32.precise", "--shape=4x300", "--accuracy=exact"]
    [result] = results_of(bench(*arguments, "--json", status=1))
    assert result["verdict"] == "fail"
    assert result["reason"]
    assert "time" not in result
    assert "fail, not timed" in bench(*arguments, status=1).stdout


def test_an_inconclusive_shape_is_not_timed_and_gives_no_verdict(bench):
    arguments = ["--kernel=softmax.looped.bf16.precise", "--accuracy=native", "--lanes=1"]
    results = results_of(bench(*arguments, "--shape=1x2", "--shape=1x4096", "--json", status=3))
    assert [result["verdict"] for result in results] == ["pass", "inconclusive"]
    assert "time" not in results[1]


def test_an_unclaimed_shape_is_listed_and_counts_for_nothing(bench):
    arguments = ["--kernel=argmax.block.f32", "--columns=1-10", "--shape=1x11"]
    assert "not claimed (width)" in bench(*arguments, "--shape=1x10").stdout
    assert "nothing to time" in bench(*arguments, status=3).stderr


def test_a_shape_beyond_the_device_is_skipped(bench):
    arguments = ["--kernel=argmax.block.f32", "--shape=1073741824x1024", "--json"]
    [result] = results_of(bench(*arguments, status=3))
    assert result["verdict"] == "skipped"
    assert "GiB" in result["reason"]


@pytest.mark.parametrize(
    "arguments", [["--kernel=nothing"], ["--op=merge_attention", "--shape=4x4"]]
)
def test_nothing_to_time_is_no_verdict(bench, arguments):
    assert "nothing to time" in bench(*arguments, status=3).stderr


@pytest.mark.parametrize(
    "shape",
    ["", "8", "8x", "x8", "0x8", "8x0", "8x8x", "1x2x3x4", "-1x8", "8,8", "1x99999999999999999999"]
    + ["1x67108865", "4294967296x4096"],
)
def test_a_bad_shape_is_a_usage_error(bench, shape):
    assert "--shape: " in bench(f"--shape={shape}", status=2).stderr
