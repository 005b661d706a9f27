"""Prints the tables of the manual: rowcert and the usual practice on each faulty kernel.

Exits with 1 unless every one is caught, no control fails, and 80% get the right cause.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import groupby
from pathlib import Path
from typing import Any

from usual_practice import try_plugin

# The causes that describe a fault, by its kind, or by its name where a kind has unlike members.
RIGHT_CAUSES = {
    "01-*": {"masked-group"},
    "02-*": {"finite-padding"},
    "03-*": {"finite-start"},
    "04-no-*": {"no-maximum"},
    "04-*": {"partial-maximum"},
    "05-*": {"nan-laundered"},
    "06-*": {"narrow-sum"},
    "07-*": {"prescaled"},
    "08-truncated": {"truncation"},
    "08-rounded-twice": {"double-rounding"},
    "08-subnormals-*": {"subnormals"},
    "08-crude-exp": {"crude-exp"},
    "08-exp-cut-off": {"exp-cutoff"},
    "09-*-dropped": {"dropped-element"},
    "09-*": {"counted-twice"},
    "10-*": {"unaligned-row"},
    "11-*": {"missing-lanes"},
    "12-*": {"too-many-partials"},
    "13-*": {"row-limit"},
    "14-*": {"offset-overflow"},
    "15-*barrier": {"race"},
    "15-*": {"dirty-scratch"},
    "16-output-read": {"output-read"},
    "16-*": {"unwritten"},
    "17-*read*": {"reads-past-row"},
    "17-writes-*": {"writes-past-row"},
    "17-input-*": {"input-modified"},
    "17-row-leaks": {"row-leak"},
    "18-*stride*": {"stride"},
    "18-*": {"in-place"},
    "19-log-of-softmax": {"log-of-softmax"},
    "19-*": {"log-sum-added-first"},
    "20-*": {"infinite-row"},
    "21-*": {"empty-state", "empty-part-output"},
    "22-*": {"not-rescaled"},
    "23-*": {"log-base"},
    "24-ties-to-last": {"tie-rule"},
    "24-*": {"ties-by-reduction"},
    "25-*": {"argmax-start"},
    "26-*": {"argmax-nan"},
    "27-*": {"compares-bits", "compares-rounded"},
    "28-*": {"index-through-float"},
    "29-*": {"subnormals"},
    "30-*": {"early-maximum"},
    "31-*-scale": {"narrow-term"},
    "31-*": {"narrow-logits"},
    "32-*": {"bias-scaled"},
    "33-padding-*": {"capped-padding"},
    "33-*": {"cap-order"},
    "34-*": {"finite-fill"},
    "35-*": {"hidden-leak"},
    "36-*": {"length-off-by-one"},
    "37-*": {"other-row-term"},
    "38-sink-scaled": {"sink-scaled"},
    "38-sink-for-*": {"sink-repeated"},
    "38-*": {"sink-outside-maximum"},
    "39-*": {"narrow-output"},
    "40-*": {"f32-step"},
    "41-*-doubled": {"counted-twice"},
    "41-*": {"dropped-element"},
    "42-top-left": {"causal-alignment"},
    "42-*": {"causal-edge"},
    "43-*": {"window-edge"},
    "44-key-head-*": {"wrong-key-head"},
    "44-sink-*": {"wrong-sink"},
    "44-*": {"row-leak"},
    "45-*": {"dimensions-ignored"},
    "46-not-rescaled": {"not-rescaled"},
    "46-*": {"narrow-sum"},
    "47-*-scores": {"narrow-logits"},
    "47-*": {"exp-scale"},
    "48-fill-*": {"finite-fill"},
    "48-*": {"masked-group"},
    "49-*": {"split-merge"},
    "50-*-base-2": {"log-base"},
    "50-*": {"lse-without-sink"},
    "51-*": {"dropped-element"},
    "52-*": {"narrow-sum"},
    "53-*-missing": {"term-ignored"},
    "53-*": {"term-repeated"},
    "54-*": {"zero-probability"},
    "55-*": {"in-place"},
    "56-*": {"log-of-softmax"},
    "57-*": {"wrong-target"},
    "58-*": {"ignored-row"},
    "59-*": {"smoothing-width"},
    "60-*": {"gradient-term"},
    "61-*": {"in-place"},
    "62-*": {"late-subtraction"},
    "63-*": {"repeated-index"},
    "64-*": {"padding-index"},
    "65-ties-to-last": {"tie-rule"},
    "65-*": {"ties-by-reduction"},
    "66-*": {"compares-rounded"},
    "67-*": {"selects-probabilities"},
    "68-*": {"weights-rule"},
    "69-*": {"bias-in-weights"},
}
NEED_HUGE = ["*.14-*", "*.28-index-in-f32.*"]
FAMILIES = {"Rows": range(1, 41), "Attention": range(41, 51), "Training": range(51, 70)}
PRACTICES = ["`assert_close`", "Tolerance", "NMSE"]
Entries = dict[str, dict[str, Any]]


@dataclass
class Outcome:
    name: str  # OP.NN-fault.DTYPE
    caught: bool
    causes: list[str]  # of its findings, the leading one first
    usually_caught: tuple[bool, ...]

    @property
    def fault(self) -> str:
        return self.name.split(".")[1]

    @property
    def right(self) -> set[str]:
        return next(v for glob, v in RIGHT_CAUSES.items() if fnmatchcase(self.fault, glob))

    @property
    def is_named(self) -> bool:
        return bool(self.causes) and self.causes[0] in self.right

    @property
    def marks(self) -> list[bool]:
        return [self.caught, self.is_named, *self.usually_caught]


def run(build: Path, *arguments: str) -> tuple[Entries, str]:
    """The report's kernels by name, and the device that they ran on."""
    with tempfile.TemporaryDirectory() as folder:
        command = [str(build / "rowcert"), "run", "--no-shrink", "--out", folder, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        path = Path(folder, "report.json")
        if not path.exists():
            sys.exit(f"{' '.join(command)} gave no report: {done.stderr.strip()}")
        report = json.loads(path.read_text(encoding="utf-8"))
    device = f"{report['run']['backend']} ({report['run']['device']})"
    return {kernel["name"]: kernel for kernel in report["kernels"]}, device


def outcome_of(name: str, entries: list[dict[str, Any]], usual: tuple[bool, ...]) -> Outcome:
    failed = [entry for entry in entries if entry["verdict"] == "fail"]
    causes = [finding["cause"] for finding in failed[0]["findings"]] if failed else []
    return Outcome(name, bool(failed), causes, usual)


def cell(members: list[Outcome], column: int) -> str:
    formats = [each.name.split(".")[2] for each in members if each.marks[column]]
    return "yes" if len(formats) == len(members) else ", ".join(formats) or "no"


def print_faults(outcomes: list[Outcome]) -> None:
    print("| Fault | Operation | Formats | rowcert | Right cause | Leading cause |", end=" ")
    print(" | ".join(PRACTICES), "|\n" + "|---" * 9 + "|")
    ordered = sorted(outcomes, key=lambda each: (each.fault, each.name))
    for stem, group in groupby(ordered, key=lambda each: each.name.split(".")[:2]):
        members = list(group)
        formats = ", ".join(each.name.split(".")[2] for each in members)
        leading = dict.fromkeys(each.causes[0] for each in members if each.causes)
        cells = [cell(members, column) for column in range(2 + len(PRACTICES))]
        row = [stem[1], stem[0], "all" if len(members) == 3 else formats, *cells[:2]]
        print("|", " | ".join([*row, ", ".join(leading), *cells[2:]]), "|")


def print_totals(outcomes: list[Outcome], controls: list[Outcome]) -> None:
    titles = ["Kernels", "rowcert", *PRACTICES, "Right cause first", "And alone", "Another named"]
    print("| |", " | ".join(titles), "|\n|---" + "|--:" * len(titles) + "|")
    for family, kinds in FAMILIES.items():
        members = [each for each in outcomes if int(each.fault[:2]) in kinds]
        if members:
            caught, named, *usual = map(sum, zip(*(each.marks for each in members), strict=True))
            alone = sum(each.is_named and len(each.causes) == 1 for each in members)
            other = sum(bool(set(each.causes) - each.right - {"unknown"}) for each in members)
            counts = [len(members), caught, *usual, named, alone, other]
            print(f"| {family} |", " | ".join(map(str, counts)), "|")
    if controls:
        alarms = zip(*([each.caught, *each.usually_caught] for each in controls), strict=True)
        cells = " | ".join(str(sum(column)) for column in alarms)
        print(f"| Controls | {len(controls)} | {cells} | | | |")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="has rowcert, modules/")
    parser.add_argument("--backend", default="sim32", help="for the faults that need `huge`")
    parser.add_argument("--executor", default="sim32", choices=["sim32", "sim64"], help="the rest")
    parser.add_argument(
        "--suite",
        default="standard",
        help="of the rest; of several, joined by commas, each takes what the last let pass",
    )
    parser.add_argument("--kernel", default="*", metavar="GLOB")
    parser.add_argument("--controls", type=Path, help="the plugin of the faults' sound skeletons")
    return parser.parse_args()


def main() -> int:
    asked = parse_arguments()
    build = asked.build.resolve()
    module = build / "modules" / f"rowcert-{asked.executor}-faulty.so"
    usual = dict(try_plugin(module, lambda name: fnmatchcase(name, asked.kernel)))
    if not usual:
        sys.exit(f"no faulty kernel matches {asked.kernel}")
    large = [name for name in usual if any(fnmatchcase(name, glob) for glob in NEED_HUGE)]
    first_suite, *later_suites = asked.suite.split(",")
    suite = ["--suite", first_suite]
    # A GPU works through `huge` while the cores run the rest.
    with ThreadPoolExecutor(max_workers=1 if asked.backend.startswith("sim") else 4) as pool:
        faulty = ["--faulty", "--backend"]
        first = pool.submit(run, build, *faulty, asked.executor, *suite, "--kernel", asked.kernel)
        huge = [
            pool.submit(run, build, *faulty, asked.backend, "--suite", "huge", "--kernel", name)
            for name in large
        ]
    reports = [first.result(), *(each.result() for each in huge)]
    huge_device = reports[-1][1]
    for later in later_suites:
        failed = {
            name for entries, _ in reports for name in entries if entries[name]["verdict"] == "fail"
        }
        for name in usual.keys() - failed - set(large):
            reports.append(run(build, *faulty, asked.executor, "--suite", later, "--kernel", name))
    outcomes = [
        outcome_of(name, [entries[name] for entries, _ in reports if name in entries], marks)
        for name, marks in usual.items()
    ]
    controls: list[Outcome] = []
    for op in sorted({name.split(".")[0] for name in usual if asked.controls is not None}):
        entries, _ = run(build, "--plugin", str(asked.controls), *suite, "--kernel", f"{op}.00-*")
        tried = try_plugin(asked.controls.resolve(), entries.__contains__)
        controls += [outcome_of(name, [entries[name]], marks) for name, marks in tried]
    print(f"`{asked.suite}` and the usual practice on {reports[0][1]}", end="")
    print(f"; `huge` on {huge_device}.\n" if huge else ".\n")
    print_totals(outcomes, controls)
    print()
    print_faults(outcomes)
    is_enough = 5 * sum(each.is_named for each in outcomes) >= 4 * len(outcomes)
    all_caught = all(each.caught for each in outcomes)
    return 0 if all_caught and is_enough and not any(each.caught for each in controls) else 1


if __name__ == "__main__":
    sys.exit(main())
