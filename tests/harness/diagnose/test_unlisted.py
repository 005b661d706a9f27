"""Faults beyond the listed kinds: `standard` catches them, and names them or says it cannot."""

import pytest

# fault, cases of `standard` that catch all its kernels
CATCHES = [
    ("epsilon", "*-mixed-36x14"),
    ("argument-clamped", "*-mixed-*x65537"),
    ("result-clamped", "*-mixed-*x33"),
    ("input-clamped", "*-binades-*x67"),
    ("input-narrowed", "*-mixed-*x33"),
    ("short-log2e", "*-mixed-*x2049"),
    ("base-2", "*-mixed-*x33"),
    ("last-pair-swapped", "*-mixed-*x33"),
    ("sum-starts-at-one", "*-mixed-*x33"),
    ("pairs-lose-the-last", "*-mixed-*x2046"),
    ("quads-lose-the-last", "*-mixed-*x1276"),
    ("width-class", "*-mixed-*x7162"),
    ("crowd-path", "*x7174-launch*"),
    ("long-first-block", "*-every-block-*x131078"),
    ("long-inner-block", "*-every-block-*x65540"),
    ("long-inner-nan", "*-nan-*x81922"),
    ("long-infinity", "*-mixed-*x65537"),
    ("hole", "*-every-run-*x524289"),
    ("small-hole", "*-every-run-*x131072"),
    ("band", "*x3[3-9]???"),
    ("one-column-path", "*x1-launch*"),
    ("kept-result", "*-reused"),
    ("kept-type", "*-reused"),
]


@pytest.fixture
def unlisted(build_dir):
    return ["--plugin", build_dir / "tests" / "unlisted_plugin.so", "--no-shrink"]


@pytest.mark.parametrize(("fault", "cases"), CATCHES)
def test_every_kernel_of_the_fault_fails(rowcert, unlisted, fault, cases):
    done = rowcert(
        "run", *unlisted, "--kernel", f"*.{fault}.*", "--case", cases, "--no-diagnosis", status=1
    )
    assert " 0 of " in " ".join(done.stdout.split())


@pytest.mark.parametrize("seed", range(8))
def test_a_padded_last_chunk_fails_under_every_seed(rowcert, unlisted, seed):
    flags = ["--columns", 151936, "--seed", seed, "--case", "*-low-peak-*", "--no-diagnosis"]
    rowcert("run", *unlisted, "--kernel", "argmax.padded-chunk.bf16", *flags, status=1)
    rowcert("run", *unlisted, "--kernel", "argmax.sound.bf16", *flags)


def test_the_skeleton_is_sound(rowcert, unlisted):
    rowcert("run", *unlisted, "--kernel", "*.sound.*", "--suite", "smoke", status=0)


@pytest.mark.parametrize(
    ("name", "cases", "cause"),
    [
        ("logsumexp.epsilon.f32", "*x??", "sum-offset"),
        ("softmax.sum-starts-at-one.bf16", "*x??", "sum-offset"),
        ("softmax.result-clamped.f16", "*x??", "result-floor"),
        ("softmax.base-2.bf16", "*x??", "exp-scale"),
        ("log_softmax.input-narrowed.f32", "*x??", "narrow-input"),
        ("softmax.last-pair-swapped.f16", "*x??", "misplaced-result"),
        ("softmax.quads-lose-the-last.bf16", "*x1276", "dropped-element"),
        ("softmax.kept-result.f32", "*-reused", "kept-state"),
        ("log_softmax.input-clamped.f32", "*x??", "unknown"),
    ],
)
def test_the_leading_cause(unlisted, failing, name, cases, cause):
    findings = failing(*unlisted, "--kernel", name, "--case", cases)["findings"]
    assert findings[0]["cause"] == cause
