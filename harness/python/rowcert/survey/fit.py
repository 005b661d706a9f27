"""Finds the claims that a kernel does meet, where it fails the default ones."""

from collections.abc import Callable, Iterable
from typing import Any

Kernel = dict[str, Any]  # an entry of report.json's `kernels`
Case = dict[str, Any]  # and one of its `cases`
Claims = dict[str, str | int]

CLASSES = ("exact", "wide", "precise", "staged", "mixed", "native")
DEFAULT_CLASS = "precise"
DEFAULT_LANES = 256
MOST_SINGLE_CASES = 4


def class_met(cases: Iterable[Case]) -> str | None:
    """The strictest class of the cases that meet any. The others are wrong in every class."""
    met = {case.get("strictest") for case in cases}
    return next((name for name in reversed(CLASSES) if name in met), None)


def _rank(case: Case) -> int:
    """0 if the case meets the default class, and more the less it meets."""
    if case["verdict"] != "fail":
        return 0
    met = case.get("strictest")
    return (CLASSES.index(met) if met in CLASSES else len(CLASSES)) - CLASSES.index(DEFAULT_CLASS)


def conventions_kept(kernel: Kernel) -> dict[str, list[str]]:
    """The values that some row showed and none ruled out, even if the kernel fails."""
    shown, against = kernel["profile"]["shown"], kernel["profile"]["contradicted"]
    return {
        name: [value for value in values if value not in against.get(name, [])]
        for name, values in shown.items()
    }


def _conventions(kernel: Kernel) -> Claims:
    return {
        name: values[0]
        for name, values in conventions_kept(kernel).items()
        if values and name in kernel["contract"] and kernel["contract"][name] not in values
    }


def _loosen_ranking(claims: Claims, judge: Callable[[Claims], Kernel]) -> Claims:
    """Rows with several NaNs show neither the rule for ties nor that for NaN alone."""
    ties: Claims = {"ties": "any"}
    nan: Claims = {"nan": "unspecified"}
    for looser in {}, ties, nan, ties | nan:
        cases = judge({**claims, **looser})["cases"]
        if not any(case.get("failure", {}).get("kind") == "index" for case in cases):
            return {**claims, **looser}
    return claims


def _loosen_attention(claims: Claims, judge: Callable[[Claims], Kernel]) -> Claims:
    """Most kernels scale before they subtract, and some then go wrong on huge logits."""
    scaling: Claims = {"prescaled": "yes", "magnitude": 10000}
    mixed: Claims = {"accuracy": "mixed"}
    native: Claims = {"accuracy": "native"}
    for looser in {}, scaling, mixed, scaling | mixed, native:
        if judge({**claims, **looser})["verdict"] == "pass":
            return {**claims, **looser}
    return {**claims, **scaling}


def _most_lanes(fewest: int, suffices: Callable[[int], bool]) -> int:
    """The fewest are known to suffice, and the default not to."""
    enough, too_many = fewest.bit_length() - 1, DEFAULT_LANES.bit_length() - 1
    while too_many - enough > 1:
        middle = (enough + too_many) // 2
        enough, too_many = (middle, too_many) if suffices(2**middle) else (enough, middle)
    return 1 << enough


def fit(default: Kernel, judge: Callable[[Claims], Kernel], fewest_lanes: int) -> Claims:
    """The conventions that were observed, the strictest class that some depth of summation
    explains, and the most lanes (a power of two) that keep that class."""
    claims = _conventions(default)
    if "causal" in default["contract"]:
        return _loosen_attention(claims, judge)
    if "ties" in default["contract"]:
        claims = _loosen_ranking(claims, judge)
    if "lanes" not in default["contract"]:
        return claims
    usual = (judge(claims) if claims else default)["cases"]
    failures = {case["failure"]["kind"] for case in usual if case["verdict"] == "fail"}
    serial = usual
    if failures - {"special-value"}:
        serial = judge({**claims, "lanes": fewest_lanes})["cases"]
    accuracy = max(class_met(serial) or DEFAULT_CLASS, DEFAULT_CLASS, key=CLASSES.index)
    allowed = CLASSES.index(accuracy) - CLASSES.index(DEFAULT_CLASS)
    can_pass = {case["id"] for case in serial if _rank(case) <= allowed}
    deep = {case["id"] for case in usual if _rank(case) > allowed} & can_pass

    def suffices(lanes: int) -> bool:
        globs = sorted(deep) if len(deep) <= MOST_SINGLE_CASES else ["*"]
        runs = (judge({**claims, "lanes": lanes, "case": glob}) for glob in globs)
        return all(_rank(c) <= allowed for run in runs for c in run["cases"] if c["id"] in deep)

    if deep:
        claims["lanes"] = _most_lanes(fewest_lanes, suffices)
    return claims if accuracy == DEFAULT_CLASS else {**claims, "accuracy": accuracy}
