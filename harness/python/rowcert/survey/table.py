"""The survey's results, as Markdown."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rowcert.survey.fit import Claims, Kernel, class_met, conventions_kept
from rowcert.survey.job import Job


@dataclass(frozen=True)
class Outcome:
    job: Job
    version: str
    hardware: str
    claims: Claims
    default: Kernel
    fitted: Kernel


def load(job: Job) -> Outcome:
    def read(name: str) -> Any:
        return json.loads((job.folder / name).read_bytes())

    outcome, default = read("outcome.json"), read("default/report.json")
    fitted = read("fitted/report.json") if outcome["claims"] else default
    version = outcome["version"] or default["run"]["compiler"].split()[-1]
    kernels = default["kernels"][0], fitted["kernels"][0]
    return Outcome(job, version, default["run"]["device"], outcome["claims"], *kernels)


def _code(text: str) -> str:
    """A library's own words, such as an exception's, must not become markup."""
    return "`" + " ".join(text.replace("`", "'").split()) + "`"


def _conventions(outcome: Outcome) -> str:
    """Those that were shown, with "varies" where the kernel keeps to none of the values."""
    words = []
    for name, values in conventions_kept(outcome.fitted).items():
        strictest = next((value for value in values or ["varies"] if value != "either"), "either")
        words.append(f"{name}={outcome.claims.get(name, strictest)}")
    return " ".join(words)


def _row(outcome: Outcome) -> list[str]:
    job, kernel = outcome.job, outcome.fitted
    accuracy = worst = ""
    if "accuracy" in kernel["contract"]:
        # A case that needed a looser class may be inconclusive in it, and then meets none.
        accuracy = str(outcome.claims.get("accuracy") or class_met(kernel["cases"]) or "none")
        if "lanes" in outcome.claims:
            accuracy += f", lanes={outcome.claims['lanes']}"
        if "magnitude" in outcome.claims:
            accuracy += f", {' '.join(f'{name}={value}' for name, value in outcome.claims.items())}"
        if kernel["passes_up_to"]:
            accuracy += f", up to {kernel['passes_up_to']} columns"
        errors = [case.get("max_ulp", 0) for case in kernel["cases"] if case["verdict"] != "fail"]
        worst = f"{max(errors):.4g}" if errors else ""
    counts = kernel["counts"]
    judged = counts["pass"] + counts["fail"] + counts["inconclusive"]
    failing = f"{outcome.default['counts']['fail']}, then {counts['fail']} of {judged}"
    name = f"{job.library} {outcome.version}"
    return [name, job.op, job.dtype, accuracy, worst, _conventions(outcome), failing]


def _table(outcomes: Sequence[Outcome]) -> Iterator[str]:
    head = ["Library", "Operation", "dtype", "Class", "Worst ULP", "Conventions", "Failing cases"]
    for cells in [head, ["---"] * len(head), *map(_row, outcomes)]:
        yield f"| {' | '.join(cells)} |"


def _deviations(outcome: Outcome) -> Iterator[str]:
    """The main finding that the fitted claims do away with, then all that remain under them."""
    job, remaining = outcome.job, outcome.fitted["findings"]
    stays = {finding["cause"] for finding in remaining}
    excused = [finding for finding in outcome.default["findings"] if finding["cause"] not in stays]
    claims = _code(" ".join(f"{name}={value}" for name, value in outcome.claims.items()))
    for finding in excused[:1] + remaining:
        unless = "" if finding in remaining else f", unless {claims}"
        shown = _code(finding.get("shrunk_input", finding["where"]))
        yield (
            f"- {job.library} {job.op} {job.dtype}: {finding['cause']}, in {finding['cases']} of "
            f"the cases{unless}. {_code(finding['explanation'])} Input: {shown}"
        )


def render(outcomes: Sequence[Outcome], absences: Mapping[str, str]) -> str:
    lines = ["# Survey", ""]
    lines += [
        "Each kernel is judged under the default claims, then under those that fit it best.",
        "The figures are from the second run, and leave out the cases that still fail.",
    ]
    for hardware in dict.fromkeys(outcome.hardware for outcome in outcomes):
        here = [outcome for outcome in outcomes if outcome.hardware == hardware]
        lines += ["", f"## {hardware}", "", *_table(here), ""]
        lines += [line for outcome in here for line in _deviations(outcome)]
    if absences:
        lines += ["", "## Not judged", ""]
        lines += [f"- {name}: {_code(why)}" for name, why in absences.items()]
    return "\n".join(lines) + "\n"
