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
GOALS = {  # and the script of each
    "argument": "term",
    "per_distance": "term",
    "term": "term",
    "step": "step",
    "shape": "scaling",
}

every_arithmetic = pytest.mark.parametrize(
    "arithmetic", ARITHMETICS, ids=lambda entry: f"{entry['accuracy']}-{entry['dtype']}"
)
needs_gappa = pytest.mark.skipif(
    shutil.which("gappa") is None and os.environ.get("CI") != "true", reason="no gappa"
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


@needs_gappa
@every_arithmetic
@pytest.mark.parametrize("name", ["term", "step", "scaling"])
def test_gappa_proves_the_step(name, arithmetic):
    done = gappa(script_for(name, arithmetic))
    assert done.returncode == 0, done.stderr


@needs_gappa
@every_arithmetic
@pytest.mark.parametrize("goal", GOALS)
def test_a_goal_a_tenth_tighter_is_not_proved(goal, arithmetic):
    tighter = {goal: arithmetic["proved"][goal] * 0.9}
    done = gappa(script_for(GOALS[goal], arithmetic, **tighter), "-Eno-auto-dichotomy")
    assert done.returncode == 1
    assert re.search("properties were not satisfied|no contradiction was found", done.stderr)


@needs_gappa
def test_gappa_proves_the_estimates_exponential():
    done = gappa((BOUNDS / "estimate.gappa").read_text())
    assert done.returncode == 0, done.stderr


def quotient(text):
    top, _, bottom = text.partition("/")
    return float(top) / float(bottom or 1)


def test_the_proved_exponential_is_the_compiled_one(source_dir):
    code = (source_dir / "vectors/exponentials.c").read_text()
    script = (BOUNDS / "estimate.gappa").read_text()
    compiled = re.findall(r"^    (?:double p =|p = p \* r \+|return p \* r \+) (.*);", code, re.M)
    proved = re.findall(
        r"^p\d+ = rnd\((?:rnd\(p\d+ \* r\) \+ )?(?:rnd\()?([^()]*)\)+;", script, re.M
    )
    assert len(compiled) == 14
    assert list(map(quotient, compiled)) == list(map(quotient, proved))
