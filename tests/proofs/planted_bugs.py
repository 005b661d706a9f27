"""The gate fails when the code is wrong, and when a proof cheats. Each test spoils a copy."""

import os
import shutil
import subprocess
import sys

import pytest

NOT_PROVED, NOT_RUN, SKIPPED = 1, 2, 77

# name: (file in reference/, function, the right text, the wrong text)
BUGS = {
    "wrong bias": ("encoding.c", "encoding_least_exponent", "127, 15, 127", "127, 16, 127"),
    "wrong subnormals": ("encoding.c", "magnitude_value", "{key, least}", "{key, least - 1}"),
    "wrong midpoint": ("encoding.c", "encoding_midpoint", "significand + 1;", "significand - 1;"),
    "wrong rounding direction": ("interval.c", "outwards", "RNDU : MPFR_RNDD", "RNDU : MPFR_RNDN"),
    "wrong end subtracted": (
        "interval.c",
        "interval_subtract",
        "&x->lower, &y->upper",
        "&x->lower, &y->lower",
    ),
    "strict when exact": ("interval.c", "end_add", "error != 0 ||", "error == 0 ||"),
    ">= for > at a midpoint": ("interval.c", "interval_is_above", "order > 0", "order >= 0"),
    "ties to odd": ("rounding.c", "rounding_reaches", "= key % 2 == 0", "= key % 2 != 0"),
    "last term skipped": (
        "terms.c",
        "terms_init_sum",
        "i < row.length; i++) {\n        if (terms_is_present(row, i)) {",
        "i + 1 < row.length; i++) {\n        if (terms_is_present(row, i)) {",
    ),
    "read past the end": ("terms.c", "terms_contain", "i < length; i++", "i <= length; i++"),
    "last tie for first": (
        "argmax.c",
        "argmax_combine",
        "left.index < right",
        "left.index > right",
    ),
    "f16 subnormals flushed": ("argmax.c", "argmax_rank", "format != FORMAT_F16 && ", ""),
    "maximum not added back": ("logsumexp.c", "attempt", "interval_add(&result, &peak);", ""),
    "rescaled the wrong way": (
        "fold.c",
        "attempt",
        "old_sum, old_max, peak)",
        "old_sum, peak, old_max)",
    ),
    "precision never raised": (
        "flash_update.c",
        "settle_power",
        "precision *= 2",
        "precision *= 1",
    ),
    "a group dropped unchecked": (
        "attention_mean.c",
        "group_cancels",
        "true) && interval_is_below",
        "true) || interval_is_below",
    ),
    "the bound taken from the wrong end": (
        "decision.c",
        "is_in_range",
        "multiple + 2",
        "multiple - 2",
    ),
    "any zero passes": ("decision.c", "is_in_range", "result.flushes && key", "key"),
    "the factor unlimited": (
        "decision.c",
        "decision_passes",
        "!dyadic_is_below(factor, most, true)",
        "false",
    ),
    "tanh of the wrong sign": ("stage.c", "take_tanh", "signs_negate(t, precision);", ""),
    "a cut entry counts": (
        "stage.c",
        "stage_kind",
        "one.role == ENTRY_CUT",
        "one.role == ENTRY_SINK",
    ),
    "a share left out": ("logits.c", "add_share", "interval_add(sum, &term);", ""),
    "dy for y dy": ("backward.c", "init_sum", "if (row.logarithmic) {", "if (!row.logarithmic) {"),
    "1 + smoothing": ("cross_entropy.c", "subtract_target", "smoothing, false", "smoothing, true"),
    "a label without smoothing": (
        "cross_entropy_gradient.c",
        "init_label",
        "interval_move(label, q.smoothing, true);",
        "",
    ),
    "an index chosen again": ("topk.c", "find_next", ".index != i)", ".index == i)"),
    "golden bits under any factor": ("decision.c", "passes", "factor.significand == 1 && ", ""),
}

CALLS_UNPROVED = """
/*@ assigns \\nothing; ensures \\result == 1; */
int one(void);
/*@ assigns \\nothing; ensures \\result == 2; */
int two(void) { return one() + 1; }
"""


@pytest.fixture
def tree(source_dir, tmp_path):
    for part in "reference", "proofs":
        shutil.copytree(source_dir / part, tmp_path / part)
    return tmp_path


def gate(tree, *arguments, **environment):
    return subprocess.run(
        [sys.executable, "-B", "proofs/gate.py", *arguments],
        cwd=tree,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        check=False,
    )


def verdict(tree, *arguments):
    done = gate(tree, *arguments)
    if done.returncode == SKIPPED:
        pytest.skip(done.stderr)
    return done.returncode, done.stdout


def assert_refused(tree, *arguments, because):
    status, output = verdict(tree, *arguments)
    assert status == NOT_PROVED and because in output, output


def test_the_untouched_copy_passes(tree):
    assert verdict(tree, "reference/interval.c", "--function", "end_add")[0] == 0
    assert verdict(tree, "proofs/theorems/exp.c")[0] == 0


@pytest.mark.parametrize("name", BUGS)
def test_a_planted_bug_leaves_a_goal_open(tree, name):
    file, function, right, wrong = BUGS[name]
    path = tree / "reference" / file
    text = path.read_text()
    assert right in text
    path.write_text(text.replace(right, wrong, 1))
    # On a false goal of nonlinear arithmetic, Z3 may never stop by its count of steps.
    only = ["--function", function, "--seconds", "4"]
    assert_refused(tree, path, *only, because=f"open goal: {function}")


@pytest.mark.parametrize(
    ("text", "because"),
    [
        (CALLS_UNPROVED, "not pinned: one: postcondition"),
        ("void f(void);\n/*@ assigns \\nothing; */ void g(void) { f(); }", "f: assigns"),
        ("/*@ admit lemma gift: 1 == 2; lemma use: 2 == 3; */", "not pinned: lemma gift"),
        ("/*@ assigns \\nothing; */ void f(int x) { /*@ admit x == 1; */ }", "not pinned: f: "),
        ("/*@ lemma exp_zero: 1 == 1; */", "two lemmas are named exp_zero"),
        ("int nothing_to_prove;", "proved nothing"),
        ("/*@ lemma unreadable: 1 == ; */", "proved nothing"),
    ],
)
def test_a_cheat_is_refused(tree, text, because):
    (tree / "cheat.c").write_text(text)
    assert_refused(tree, "cheat.c", because=because)


# name: (file, the right text, the wrong text, what the gate says). Each leaves every goal proved.
WEAKENINGS = {
    "a deleted ensures": (
        "reference/interval.h",
        "    ensures start: holds(x, exact(start));\n",
        "",
        "not the pinned one",
    ),
    "a looser definition": (
        "proofs/logic/rounding.h",
        "e <= ABSOLUTE_EXPONENT(f)",
        "e <= -20",
        "not the pinned one",
    ),
    "other code for the compiler": (
        "reference/argmax.c",
        "size_t reference_argmax(",
        "#ifdef __FRAMAC__\n#else\n#define last_tie_wins skips_nan\n#endif\n"
        "size_t reference_argmax(",
        "other code than the compiler",
    ),
    "an impossible precondition": (
        "reference/softmax.c",
        "bool reference_softmax(",
        "/*@ requires \\false; */\nbool reference_softmax(",
        "outside its header",
    ),
    "always false": (
        "reference/softmax.c",
        "return settle_row(y, (question){to, row, top, logarithmic});",
        "return false;",
        "no answer from reference_softmax",
    ),
    "a helper always false": (
        "reference/attention_mean.c",
        "return cancels;",
        "return false;",
        "no answer from reference_attention_output",
    ),
    "a decision that never passes": (
        "reference/decision.c",
        "return flushed || rounded;",
        "return false;",
        "no answer from decision_passes",
    ),
}


@pytest.mark.parametrize("name", WEAKENINGS)
def test_a_proof_of_something_else_is_refused(tree, name):
    file, right, wrong, because = WEAKENINGS[name]
    text = (tree / file).read_text()
    assert right in text
    (tree / file).write_text(text.replace(right, wrong, 1))
    assert_refused(tree, "proofs/theorems/exp.c", because=because)


def test_a_circle_of_proofs_is_refused(tree):
    contract = "/*@ assigns \\nothing; ensures \\false; */ void {}(void)"
    for name, other in ("egg", "hen"), ("hen", "egg"):
        text = f"{contract.format(other)};\n{contract.format(name)} {{ {other}(); }}\n"
        (tree / f"{name}.c").write_text(text)
    assert_refused(tree, "egg.c", "hen.c", because="circular proof")


def test_a_changed_assumption_is_refused(tree):
    path = tree / "proofs/trusted/mpfr.h"
    path.write_text(path.read_text().replace("value <= exact", "value == exact"))
    assert_refused(tree, "proofs/theorems/exp.c", because="not pinned: mpfr.h")


def test_the_smoke_tests_find_a_contradiction(tree):
    axioms = "/*@ axiomatic A { logic real r(real x); axiom a: \\forall real x; 0 < r(x) < 0; } */"
    function = "/*@ requires r(x) == 1; assigns \\nothing; */ int f(int x) { return x; }"
    (tree / "absurd.c").write_text(f"{axioms}\n{function}\n")
    assert_refused(tree, "--smoke", "absurd.c", because="smoke")


def test_ci_never_skips_the_gate(tree):
    assert gate(tree, PATH="", CI="").returncode == SKIPPED
    assert gate(tree, PATH="", CI="true").returncode == NOT_RUN


def test_each_assumed_function_is_tested(source_dir):
    pinned = (source_dir / "proofs/trusted/pinned.txt").read_text().splitlines()
    functions = {line.split(":")[0] for line in pinned if line.startswith("mpfr_")}
    tests = (source_dir / "tests/proofs/test_mpfr_contracts.c").read_text()
    assert functions and not [name for name in functions if name not in tests]
