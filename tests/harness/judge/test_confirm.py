"""A pass rests on the reference: with an MPFR that is wrong, there is none."""

import json
import os

import numpy as np
import pytest

CHECK = ["check", "--op", "softmax", "--input", "x.npy", "--output", "y.npy"]


def softmax(x):
    terms = np.exp(x - x.max(axis=1, keepdims=True), dtype=np.float64)
    return (terms / terms.sum(axis=1, keepdims=True)).astype(np.float32)


def noise(rows, columns):
    return np.random.default_rng(1).uniform(-8, 0, (rows, columns)).astype(np.float32)


@pytest.fixture
def check(rowcert, tmp_path):
    def run(x, y, *flags, **options):
        np.save(tmp_path / "x.npy", x)
        np.save(tmp_path / "y.npy", y)
        return rowcert(*CHECK, *flags, cwd=tmp_path, **options)

    return run


@pytest.fixture
def spoiled(build_dir):
    def environment(**settings):
        sanitizer = os.getenv("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        library = str(build_dir / "tests/wrong_mpfr.so")
        return os.environ | settings | {"LD_PRELOAD": library, "ASAN_OPTIONS": sanitizer}

    return environment


@pytest.mark.parametrize("shape", [(64, 1000), (3, 100000), (1, 2)])
@pytest.mark.parametrize("below", ["1", "-2.01"], ids=["everywhere", "past-the-known-answer"])
def test_a_wrong_exponential_leaves_no_verdict(check, spoiled, shape, below):
    x = noise(*shape)
    x[:, 0] = x[:, 1] - 3
    check(x, softmax(x), env=spoiled())
    done = check(x, softmax(x), status=3, env=spoiled(WRONG_BELOW=below))
    assert "internal error" in done.stderr
    assert "Conforms" not in done.stdout


@pytest.mark.parametrize("op", ["softmax", "log_softmax", "logsumexp"])
def test_it_leaves_a_suite_none_either(rowcert, build_dir, spoiled, op):
    plugin = build_dir / "tests/unlisted_plugin.so"
    run = ["run", "--plugin", plugin, "--kernel", f"{op}.sound.f32", "--suite", "smoke"]
    rowcert(*run, env=spoiled())
    assert "internal error" in rowcert(*run, status=3, env=spoiled(WRONG_BELOW="-2.01")).stderr


def test_the_row_nearest_its_bound_is_always_confirmed(check, spoiled):
    """Only one row of 500 reaches the arguments at which the exponential is wrong."""
    x = noise(500, 16)
    x[321, 5] = -15
    y = softmax(x)
    check(x, y, env=spoiled(WRONG_BELOW="-9"))
    check(x, y, "--reference", "all", status=3, env=spoiled(WRONG_BELOW="-9"))
    y.view(np.uint32)[321, 3] += 8
    check(x, y)
    check(x, y, status=3, env=spoiled(WRONG_BELOW="-9"))


def test_a_narrowed_exponent_range_is_refused(check, spoiled):
    x = noise(1, 8)
    assert "exponent range" in check(x, softmax(x), status=3, env=spoiled(NARROW_RANGE="1")).stderr


@pytest.mark.parametrize(
    ("columns", "flags", "counts"),
    [(1000, [], (0, 4, 0)), (20000, [], (0, 0, 4)), (1000, ["--reference", "all"], (9, 0, 0))],
)
def test_the_report_counts_the_rows_that_the_reference_saw(check, tmp_path, columns, flags, counts):
    x = noise(9, columns)
    printed = " ".join(check(x, softmax(x), "--out", "out", *flags).stdout.split())
    (kernel,) = json.loads((tmp_path / "out/report.json").read_text())["kernels"]
    assert (kernel["by_reference"], kernel["confirmed"], kernel["confirmed_in_part"]) == counts
    assert "Of 9 rows, the reference" in printed
    assert "largest error allowed in a normalizer" in printed
