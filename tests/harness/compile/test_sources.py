"""rowcert compile on sound and faulty kernels, and on what it must refuse."""

import os
import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent
MANNERS = sorted(path.name for path in (HERE / "manners").iterdir() if path.suffix != ".h")


def findings(kernels):
    return [
        (name, each["cause"], each["what"])
        for name in kernels
        for each in kernels[name]["findings"]
    ]


@pytest.mark.parametrize("name", MANNERS)
def test_sound_kernels_pass(judged, name):
    kernels = judged(HERE / "manners" / name)
    assert findings(kernels) == []
    assert {kernel["verdict"] for kernel in kernels.values()} == {"pass"}


@pytest.mark.parametrize("name", ["wavefront.hip", "block_reduce.cu", "groups.cu", "persistent.cu"])
def test_portable_kernels_pass_on_64_lanes(judged, name):
    kernels = judged(HERE / "manners" / name, backend="sim64")
    assert {kernel["verdict"] for kernel in kernels.values()} == {"pass"}


def test_a_port_that_keeps_32_for_the_wave_size_fails_on_64_lanes(judged, tmp_path):
    source = (HERE / "manners/wavefront.hip").read_text().replace("by = warpSize / 2", "by = 16")
    (tmp_path / "port.hip").write_text(source)
    for backend, verdict in ("sim32", "pass"), ("sim64", "fail"):
        kernels = judged(tmp_path / "port.hip", backend=backend, flags=[f"-I{HERE}/manners"])
        assert kernels["wavefront"]["verdict"] == verdict


@pytest.mark.skipif(shutil.which("clang++") is None, reason="there is no clang++")
def test_clang_serves_too(judged):
    kernels = judged(HERE / "manners/pairs.cu", env=os.environ | {"CXX": "clang++"})
    assert kernels["pairs"]["verdict"] == "pass"


def test_worst_intrinsics_stay_within_the_bound_and_show(judged, tmp_path):
    source = (HERE / "manners/wavefront.hip").read_text().replace("expf", "__expf")
    (tmp_path / "fast.hip").write_text(source)
    usual, worst = (
        judged(tmp_path / "fast.hip", options=options, flags=[f"-I{HERE}/manners"])["wavefront"]
        for options in ([], ["--worst-intrinsics"])
    )
    assert worst["verdict"] == "pass"
    assert worst["correctly_rounded"] < usual["correctly_rounded"] / 2


@pytest.fixture(scope="module")
def planted(judged):
    return judged(HERE / "planted.cu")


def test_the_kernel_without_a_fault_passes(planted):
    assert planted["NONE"]["verdict"] == "pass"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("RACE", "race"),
        ("BARRIER", "divergent-barrier"),
        ("UNWRITTEN", "unwritten-shared"),
        ("SHARED_BOUNDS", "out-of-bounds"),
        ("OWN_BOUNDS", "out-of-bounds"),
        ("PAST_ROW", "reads-past-row"),
        ("ABSENT", "absent-lane"),
        ("MASK", "lane-mask"),
    ],
)
def test_a_finding_gives_the_line(planted, name, cause):
    lines = (HERE / "planted.cu").read_text().splitlines()
    (line,) = (i + 1 for i, text in enumerate(lines) if name in text.partition("//")[2].split())
    (finding,) = planted[name]["findings"]
    assert finding["cause"] == cause
    assert f"planted.cu:{line}" in finding["what"] + finding["explanation"]


@pytest.mark.parametrize(("name", "words"), [("BOUND", "__launch_bounds__"), ("GRID", "65535")])
def test_launch_limits_are_a_cards(planted, name, words):
    assert words in planted[name]["findings"][0]["what"].replace(",", "")


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ('asm volatile("ex2.approx.f32 %0, %0;" : "+f"(*y));', "inline PTX"),
        (
            "wmma::fragment<wmma::accumulator, 16, 16, 16, float> c; wmma::fill_fragment(c, 0);",
            "wmma::fill_fragment",
        ),
        ("*y = undeclared;", "undeclared"),
    ],
)
def test_what_cannot_run_is_named_with_its_line(rowcert, tmp_path, statement, words):
    source = tmp_path / "my kernel.cu"
    source.write_text(
        "#include <mma.h>\nusing namespace nvcuda;\n"
        f"__global__ void kernel(float *y) {{\n    {statement}\n}}\n"
        "void start(float *y) { kernel<<<1,\n 1>>>(y); }\n"
    )
    done = rowcert("compile", source, "--backend=sim32", "-o", tmp_path / "out.so", status=2)
    assert any("my kernel.cu:4:" in line and words in line for line in done.stderr.splitlines())
    assert not (tmp_path / "out.so").exists()


def test_a_file_from_windows_gives_the_same_lines(judged, planted, tmp_path):
    text = (HERE / "planted.cu").read_bytes().replace(b"\n", b"\r\n")
    (tmp_path / "planted.cu").write_bytes(b"\xef\xbb\xbf" + text)
    kernels = judged(tmp_path / "planted.cu", flags=[f"-I{HERE}"], run=["--kernel=RACE"])
    assert kernels["RACE"]["findings"][0]["what"] == planted["RACE"]["findings"][0]["what"]


def test_wrong_use_is_refused(rowcert, tmp_path):
    source = tmp_path / "empty.cu"
    source.write_text("int nothing;\n")
    start = ["compile", source, "--backend=sim32", "-o"]
    assert "rowcert_plugin_entry" in rowcert(*start, tmp_path / "out.so", status=2).stderr
    assert "overwritten" in rowcert(*start, source, status=2).stderr
    absent = os.environ | {"CXX": "no-such-compiler"}
    assert "no-such-compiler" in rowcert(*start, tmp_path / "out.so", status=3, env=absent).stderr
