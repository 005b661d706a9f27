"""The proofs that the judge's bounds rest on. test_constants.c holds the judge to their results."""

import json
import os
import re
import shutil
import string
import subprocess
from pathlib import Path

import pytest

BOUNDS = Path(__file__).resolve().parents[3] / "proofs" / "bounds"
ARITHMETICS = json.loads((BOUNDS / "claims.json").read_text())["arithmetics"]
GOALS = {"argument": "term", "term": "term", "step": "step", "shape": "scaling"}
GOALS["per_distance"] = "term"

every_arithmetic = pytest.mark.parametrize(
    "arithmetic", ARITHMETICS, ids=lambda entry: f"{entry['accuracy']}-{entry['dtype']}"
)


def needs(*programs):
    missing = [name for name in programs if shutil.which(name) is None]
    return pytest.mark.skipif(
        bool(missing) and os.environ.get("CI") != "true", reason=f"no {', '.join(missing)}"
    )


def gappa(script, *options):
    return subprocess.run(
        ["gappa", "-Eprecision=160", *options], input=script, text=True, capture_output=True
    )


def script_for(name, arithmetic, **changed):
    least_normal = arithmetic["least"] + arithmetic["precision"] - 1
    values = {**arithmetic, **arithmetic["assumed"], **arithmetic["proved"], **changed}
    template = string.Template((BOUNDS / f"{name}.gappa").read_text())
    return template.substitute(values, least_normal=least_normal)


@needs("gappa")
@every_arithmetic
@pytest.mark.parametrize("name", ["term", "step", "scaling"])
def test_gappa_proves_the_step(name, arithmetic):
    done = gappa(script_for(name, arithmetic))
    assert done.returncode == 0, done.stderr


@needs("gappa")
@every_arithmetic
@pytest.mark.parametrize("goal", GOALS)
def test_a_goal_a_tenth_tighter_is_not_proved(goal, arithmetic):
    tighter = {goal: arithmetic["proved"][goal] * 0.9}
    done = gappa(script_for(GOALS[goal], arithmetic, **tighter), "-Eno-auto-dichotomy")
    assert "some properties were not satisfied" in done.stderr


@needs("gappa")
def test_gappa_proves_the_estimates_exponential():
    done = gappa((BOUNDS / "estimate.gappa").read_text())
    assert done.returncode == 0, done.stderr


def test_the_proved_exponential_is_the_compiled_one(source_dir):
    code = (source_dir / "harness/judge/terms.c").read_text()
    script = (BOUNDS / "estimate.gappa").read_text()
    compiled = re.findall(r"^    (?:double p =|p = p \* r \+|return p \* r \+) (.*);", code, re.M)
    proved = re.findall(
        r"^p\d+ = rnd\((?:rnd\(p\d+ \* r\) \+ )?(?:rnd\()?([^()]*)\)+;", script, re.M
    )
    assert len(compiled) == 14
    assert [text.replace("1.0 / 2", "0.5", text == "1.0 / 2") for text in compiled] == [
        text.replace("1 /", "1.0 /") for text in proved
    ]


@needs("frama-c", "why3", "z3", "cvc4")
def test_wp_proves_growth_with_depth(tmp_path):
    environment = {**os.environ, "WHY3CONFIG": str(tmp_path / "why3.conf")}
    subprocess.run(["why3", "config", "detect"], env=environment, capture_output=True, check=True)
    options = ["-wp", "-wp-prover", "z3,cvc4", "-wp-timeout", "60", "-wp-par", "2"]
    done = subprocess.run(
        ["frama-c", *options, BOUNDS / "growth.c"],
        env=environment,
        text=True,
        capture_output=True,
        check=True,
    )
    proved, total = map(int, re.search(r"Proved goals: +(\d+) / (\d+)", done.stdout).groups())
    assert proved == total > 30, done.stdout
    assert not re.search(r"\b(axiom|admit)\b", (BOUNDS / "growth.c").read_text())
