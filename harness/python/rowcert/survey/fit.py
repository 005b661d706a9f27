"""Finds the claims that a kernel does meet, where it fails the default ones."""

from collections.abc import Callable
from typing import Any

Kernel = dict[str, Any]  # an entry of report.json's `kernels`
Claims = dict[str, str | int]

CLASSES = ("exact", "wide", "precise", "staged", "native")
DEFAULT_CLASS = "precise"
DEFAULT_LANES = 256


def class_met(kernel: Kernel) -> str | None:
    """The strictest class of the cases that meet any. The others are wrong in every class."""
    met = {case.get("strictest") for case in kernel["cases"]}
    return next((name for name in reversed(CLASSES) if name in met), None)


def _standing(kernel: Kernel) -> tuple[int, int]:
    """Lower is better: the cases that meet no class, then the class that the rest meet."""
    hopeless = sum(
        case["verdict"] == "fail" and case.get("strictest") not in CLASSES
        for case in kernel["cases"]
    )
    return hopeless, max(CLASSES.index(class_met(kernel) or "native"), CLASSES.index(DEFAULT_CLASS))


def _conventions(kernel: Kernel) -> Claims:
    return {
        name: values[0]
        for name, values in kernel["conventions_met"].items()
        if name in kernel["contract"] and kernel["contract"][name] not in values
    }


def fit(default: Kernel, judge: Callable[[Claims], Kernel]) -> Claims:
    """The conventions that were observed, the strictest class that some depth of summation
    explains, and the most lanes (a power of two) that keep that class."""
    claims = _conventions(default)
    if "lanes" not in default["contract"]:
        return claims
    best = judge(claims) if claims else default
    serial = judge({**claims, "lanes": 1})
    if _standing(serial) < _standing(best):
        best, enough, too_many = serial, 0, DEFAULT_LANES.bit_length() - 1
        while too_many - enough > 1:
            middle = (enough + too_many) // 2
            if _standing(judge({**claims, "lanes": 2**middle})) <= _standing(serial):
                enough = middle
            else:
                too_many = middle
        claims["lanes"] = 2**enough
    accuracy = CLASSES[_standing(best)[1]]
    return claims if accuracy == DEFAULT_CLASS else {**claims, "accuracy": accuracy}
