"""`standard` fails every faulty kernel, and passes the same code with the fault switched off."""

import json
from itertools import product

import pytest

# For each kind of fault, cases of `standard` that between them catch all its kernels.
CATCHES = {
    1: ["*-mixed-*x2049", "*-masked-row-*x????"],
    2: ["*-finite-mask-*x127"],
    3: ["*-binades-*x2"],
    4: ["*-mixed-*x4097"],
    5: ["*-nan-*x259", "*-infinity-*x131", "*-earlier-state-*x?"],
    6: ["*-sparse-*x3"],
    7: ["*-binades-*x67", "*-neighbours-*x127", "*-sink-*"],
    8: ["*-gaps-*x2"],
    9: ["*-mixed-*x4097", "*-spike-*x256x2"],
    10: ["*-mixed-*x512-unaligned"],
    11: ["*-every-lane-64x16392"],
    12: ["*-mixed-*x524289"],
    13: ["*-launch65537"],
    15: ["*-mixed-*x2049"],
    16: ["*-mixed-*x33"],
    17: ["*-mixed-*x33", "*-mixed-*x100-padded"],
    18: ["*-mixed-*x128-strided", "*-mixed-*x385-inplace"],
    19: ["*-binades-*x2", "*-gaps-*x2"],
    20: ["*-mixed-*x33"],
    21: ["*-masked-row-*x?", "*-sparse-*x3x2"],
    22: ["*-mixed-*x2049", "*-mixed-*x33"],
    23: ["*-sparse-*x3x2"],
    24: ["*-ties-*x8200", "*-flat-*x?"],
    25: ["*-finite-mask-*x127", "*-masked-row-*x?"],
    26: ["*-nan-*x259"],
    27: ["*-mixed-*x33"],
    28: ["*-odd-index-*x65539"],
    29: ["*-subnormals-*x?"],
    30: ["*-fused-*x33-*", "*-scale-*x[23]-*"],
    31: ["*-scale-*x67"],
    32: ["*-bias-*x67"],
    33: ["*-softcap-*x67"],
    34: ["*-mask-*x67", "*-masked-row-*x?"],
    35: ["*-mask-*x67"],
    36: ["*-lengths-*x67"],
    37: ["*-fused-*x33-*"],
    38: ["*-sink-*"],
    39: ["*-mixed-*x33"],
    40: ["*-mixed-*x33"],
    41: ["*-every-key-*x1x4099x*", "*-every-key-*x1x7????x*"],
    42: ["*-every-edge-*x259x259x*", "*-every-edge-*x7x130x*"],
    43: ["*-every-edge-*x67x170x*", "*-every-key-*x1x170x*"],
    44: ["*-dense-*x5x33x*"],
    45: ["*-dense-*x5x33x*"],
    46: ["*-ramp-*x4099x*", "*-small-addends-*x4099x*"],
    47: ["*-dense-*x5x33x*", "*-ramp-*x17x17x*"],
    48: ["*-low-scores-*x19x19x*", "*-every-key-*x1x4099x*"],
    49: ["*-ramp-*x4099x*"],
    50: ["*-dense-*x5x33x*"],
    51: ["*-every-addend-*x50257", "*-every-run-*x50257", "*-winners-*x2???x*"],
    52: ["*-gaps-*x2", "*-mixed-*x33"],
    53: ["*-scale-*x67"],
    54: ["*-mixed-*x33"],
    55: ["*-mixed-*x385-inplace"],
    56: ["*-targets-*x67"],
    57: ["*-targets-*x65537"],
    58: ["*-targets-*x67"],
    59: ["*-smoothing-*x67"],
    60: ["*-fused-*x33-*", "*-targets-*x67"],
    61: ["*-mixed-*x385-inplace"],
    62: ["*-targets-*x67"],
    63: ["*-masked-row-*x?x?", "*-many-nans-*x7x?"],
    64: ["*-mixed-*x33x?"],
    65: ["*-levels-*x128x8"],
    66: ["*-close-*x128x8"],
    67: ["*-winners-*x385x?"],
    68: ["*-mixed-*x384x8"],
    69: ["*-bias-*x128x8"],
}
KINDS = range(1, 70)
ABOUT_WAVES = (1, 11, 15, 24)
LENGTHY = {("sim32", 13), ("sim64", 11)}


def needs_huge(name):
    return ".14-" in name or ".28-index-in-f32." in name


@pytest.fixture
def backend():
    return "sim32"


@pytest.fixture
def controls(backend, build_dir):
    """The faulty kernels and their controls, in one module."""
    path = build_dir / f"kernels/faulty/rowcert-{backend}-controls.so"
    if not path.exists():
        pytest.skip("the CPU executor was not built")
    return path


@pytest.fixture
def verdicts(rowcert, tmp_path):
    def run(*arguments):
        done = rowcert("run", *arguments, "--no-diagnosis", "--out", tmp_path, status=None)
        assert done.returncode in (0, 1), done.stdout + done.stderr
        report = json.loads((tmp_path / "report.json").read_text())
        return {kernel["name"]: kernel["verdict"] for kernel in report["kernels"]}

    return run


@pytest.mark.parametrize(
    ("backend", "kind"),
    [
        pytest.param(*run, marks=[pytest.mark.slow] * (run in LENGTHY))
        for run in [*product(["sim32"], CATCHES), *product(["sim64"], ABOUT_WAVES)]
    ],
)
def test_standard_catches_the_kind_and_passes_its_controls(controls, verdicts, kind):
    caught, faulty = set(), set()
    for cases in CATCHES[kind]:
        chosen = ["--plugin", controls, "--suite", "standard", "--case", cases]
        found = verdicts(*chosen, "--kernel", f"*.{kind:02}-*")
        failed = {name for name in found if found[name] == "fail"}
        faulty |= {name for name in found if not needs_huge(name)}
        for op in {name.split(".")[0] for name in failed - caught}:
            sound = set(verdicts(*chosen, "--kernel", f"{op}.00-*").values())
            assert sound - {"skipped"} == {"pass"}  # a term's cases are for those that take it
        caught |= failed
    assert faulty
    assert caught == faulty


@pytest.mark.slow
def test_the_controls_pass_smoke(controls, verdicts):
    found = verdicts("--plugin", controls, "--kernel", "*.00-*", "--suite", "smoke")
    assert set(found.values()) == {"pass"}


def test_huge_catches_an_index_in_f32(controls, verdicts):
    chosen = ["--plugin", controls, "--suite", "huge", "--case", "argmax-f16-odd-index-*"]
    assert verdicts(*chosen, "--kernel", "argmax.[02][08]-*[k2].f16") == {
        "argmax.00-block.f16": "pass",
        "argmax.28-index-in-f32.f16": "fail",
    }


@pytest.mark.usefixtures("controls")
def test_users_get_every_kind_and_no_control(backend, rowcert):
    listed = rowcert("list", "kernels", "--backend", backend, "--faulty").stdout
    names = [line.split()[0] for line in listed.splitlines()]
    assert {int(name.split(".")[1][:2]) for name in names} == set(KINDS)
    assert {int(name.split(".")[1][:2]) for name in names if not needs_huge(name)} == set(CATCHES)
