"""Looks for the suite's blind spots: makes one small change to a sound kernel, and runs the suite.

Prints a line for each mutant. One that survives either gives the right results all the same, or
shows a kind of case that the suite lacks: read it to find out which. Needs a finished build.
"""

import argparse
import random
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

KERNELS = Path(__file__).resolve().parents[2] / "kernels"


class Subject(NamedTuple):
    variants: str  # the folder whose variants.cu uses the header
    smoke: str  # kernels that between them reach all its code
    standard: str  # fewer, since that suite costs more


SUBJECTS = {
    "parts/online.h": Subject("state", "*.bf16.precise", "[ln]*.split.bf16.precise"),
    "parts/reduce.h": Subject("state", "normalizer.*.f32.*", "normalizer.looped.f32.precise"),
    "parts/split.h": Subject("state", "normalizer.split.*", "normalizer.split.bf16.precise"),
    "softmax/softmax.h": Subject("softmax", "*.looped.f16.p*", "softmax.looped.f16.precise"),
    "softmax/wave.h": Subject("softmax", "*.wave.bf16.p*", "*.wave.bf16.precise"),
    "softmax/tree.h": Subject("softmax", "*.tree.f32.p*", "*.tree.f32.precise"),
    "softmax/single_row.h": Subject("softmax", "*.single_row.f16.p*", "*.single_row.f16.precise"),
    "softmax/split.h": Subject("softmax", "*.split.bf16.p*", "*.split.bf16.precise"),
    "argmax/candidate.h": Subject("argmax", "argmax.block.bf16*", "argmax.[bs]*.bf16"),
    "argmax/split.h": Subject("argmax", "argmax.split.f32*", "argmax.split.f32"),
    "state/normalizer.h": Subject("state", "[ln]*.bf16.*", "logsumexp.*.bf16.precise"),
    "state/stored.h": Subject("attention", "flash*.block.f16.*", "flash*.block.f16.*max"),
    "attention/flash_update.h": Subject("attention", "flash*.block.f16.*", "flash*.block.f16.*nz"),
    "attention/merge_attention.h": Subject("attention", "merge*.block.bf16.*", "m*.block.f32.*e"),
}

# A pattern, and what may take its place.
CHANGES = {
    r" < ": [" <= ", " + 1 < "],
    r" > ": [" >= ", " < "],
    r" >= ": [" > "],
    r" == ": [" != "],
    r" != ": [" == "],
    r" \+ ": [" - ", " + 1 + "],
    r" - ": [" + "],
    r"(?<=[\w)\]]) \* ": [" + "],
    r" / ": [" * "],
    r" % ": [" / "],
    r" && ": [" || "],
    r" \|\| ": [" && "],
    r" \+= ": [" = ", " += 2 * "],
    r"(?<![\w.])0(?![\w.])": ["1"],
    r"(?<![\w.])1(?![\w.])": ["0", "2"],
    r"(?<![\w.])2(?![\w.])": ["4"],
    r"-INFINITY": ["-3.4028235e38F", "0.0F"],
    r"(?<!-)INFINITY": ["3.4028235e38F"],
    r"\blarger(?=\()": ["[](auto a, auto b) { return a > b ? a : b; }"],
    r"\bshift_for(?=\()": [""],
    r"\bblock_(max|sum)(?=\()": [""],
    r"\bdivide_up(?=\()": ["[](int64_t a, int64_t b) { return a / b; }"],
    r"\bsmaller(?=\()": ["[](int64_t a, int64_t) { return a; }"],
    r"__syncthreads\(\)": [""],
    r"\bwave_size\(\)": ["32", "64"],
    r"\bcall\.(y_)?stride\b": ["call.columns"],
    r"\bint64_t(?= \w+ =)": ["int16_t"],
}


@dataclass(frozen=True)
class Mutant:
    header: str
    start: int
    end: int
    replacement: str

    def source(self) -> str:
        text = (KERNELS / self.header).read_text()
        return text[: self.start] + self.replacement + text[self.end :]

    def __str__(self) -> str:
        text = self.source()
        number = text.count("\n", 0, self.start)
        return f"{self.header}:{number + 1}: {text.splitlines()[number].strip()}"


def all_mutants() -> Iterator[Mutant]:
    for header in SUBJECTS:
        code = re.sub(
            r"(?s:/\*.*?\*/)|(?m:^ *(#|static_assert).*$)",
            lambda found: " " * len(found[0]),
            (KERNELS / header).read_text(),
        )
        for pattern, replacements in CHANGES.items():
            for found in re.finditer(pattern, code):
                yield from (Mutant(header, *found.span(), text) for text in replacements)


def build(folder: Path, mutant: Mutant) -> bool:
    place = folder / "mutant"
    shutil.rmtree(place / "kernels", ignore_errors=True)
    changed = place / "kernels" / mutant.header
    changed.parent.mkdir(parents=True)
    changed.write_text(mutant.source())
    variants = SUBJECTS[mutant.header].variants
    (place / "mutant.cu").write_text(f'#include "kernels/{variants}/variants.cu"\n')
    targets = ["rowcert-sim32-mutant", "rowcert-sim64-mutant"]
    command = ["cmake", "--build", str(folder), "--target", *targets]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def fails(folder: Path, header: str, backend: str, suite: str) -> bool:
    kernels = SUBJECTS[header].smoke if suite == "smoke" else SUBJECTS[header].standard
    command = [str(folder / "rowcert"), "run", "--kernel", kernels, "--suite", suite]
    command += ["--plugin", str(folder / f"mutant/rowcert-{backend}-mutant.so")]
    command += ["--fail-fast", "--no-diagnosis", "--threads", "1", "--timeout", "30"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        sys.exit(f"no verdict from {' '.join(command)}\n{done.stdout}{done.stderr}")
    return done.returncode == 1


def fate(folder: Path, mutant: Mutant) -> str:
    if not build(folder, mutant):
        return "does not compile"
    for backend, suite in [("sim32", "smoke"), ("sim64", "smoke"), ("sim32", "standard")]:
        if fails(folder, mutant.header, backend, suite):
            return f"killed by {suite}"
    return "survived"


def check_unchanged(folder: Path, header: str) -> None:
    """A kill means nothing unless the kernels pass as they are."""
    if not build(folder, Mutant(header, 0, 0, "")) or fails(folder, header, "sim32", "smoke"):
        sys.exit(f"the kernels of {header} do not build and pass even unchanged")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--seed", type=int, default=0, help="picks the sample")
    parser.add_argument("--count", type=int, default=20, help="the size of the sample")
    parser.add_argument("--only", type=int, nargs="+", metavar="N", help="these of the sample")
    options = parser.parse_args()
    folder = options.build.resolve()
    if not (folder / "rowcert").is_file() or not (folder / "mutant").is_dir():
        parser.error(f"{folder} holds no build of rowcert with the CPU executor")

    mutants = list(all_mutants())
    random.Random(options.seed).shuffle(mutants)
    fates: Counter[str] = Counter()
    checked = set()
    for number, mutant in enumerate(mutants[: options.count], start=1):
        if options.only and number not in options.only:
            continue
        if mutant.header not in checked:
            check_unchanged(folder, mutant.header)
            checked.add(mutant.header)
        outcome = fate(folder, mutant)
        fates[outcome] += 1
        print(f"{number:3} {outcome:18} {mutant}", flush=True)
    print(f"{fates.total()} of {len(mutants)} mutants:", dict(sorted(fates.items())))


if __name__ == "__main__":
    main()
