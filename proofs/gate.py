"""Proves C files with Frama-C's WP, and fails unless everything that they claim is proved.

Each file is a unit, proved on its own against the contracts and facts of the others. The audit
then checks that the units fit: whatever one assumes is proved by another, without a circle, or is
on the pinned list. specification.py checks that the claims are the ones that are meant.
"""

import argparse
import csv
import graphlib
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import specification

ROOT = Path(__file__).resolve().parent.parent
TRUSTED = ROOT / "proofs" / "trusted"
PINNED = TRUSTED / "pinned.txt"
# The proofs are fitted to these releases: others have other options, drivers and search orders.
TOOLS = {"frama-c": "25.", "why3": "1.5.", "z3": "4.8."}
REMEDY = (
    "Debian 12 has them, so on another system run\n"
    '  docker run --rm -v "$PWD":/from:ro debian:12 '
    "sh -c 'cp -r /from /to && cd /to && rm -rf build .venv && ./bootstrap test -L proof'"
)
NOT_PROVED, NOT_RUN, SKIPPED = 1, 2, 77

# Z3 stops after a number of steps, so a verdict does not depend on the load. The time limit only
# catches a search that fails to count its steps.
SECONDS = 120
MATCHING = "smt.mbqi=false auto_config=false smt.case_split=3 smt.arith.solver=2"
PROVERS = {
    "matching": f"{MATCHING} rlimit=8000000",
    "general": "rlimit=4000000",
    "smoke": f"{MATCHING} rlimit=500000",
}

OPTIONS = [
    *("-c11", "-machdep", "x86_64", "-remove-unused-specified-functions"),
    *("-warn-unsigned-overflow", "-warn-unsigned-downcast", "-warn-signed-downcast"),
    *("-wp", "-wp-rte", "-wp-definitions-terminate", "-wp-declarations-terminate", "-wp-par", "1"),
]

# WP has no name for its smoke tests, so they are chosen by leaving out everything else.
ALL_BUT_SMOKE = "-@requires,-@ensures,-@assigns,-@assert,-@invariant,-@variant,-@terminates,-@lemma"


@dataclass
class Unit:
    """What one run found. A claim is a lemma's name or a clause of a function's contract."""

    path: Path
    goals: int = 0
    problems: list[str] = field(default_factory=list)
    proved: set[str] = field(default_factory=set)
    assumed: set[str] = field(default_factory=set)


def configure_provers(work: Path) -> Path:
    data = subprocess.run(["why3", "--print-datadir"], capture_output=True, text=True, check=True)
    driver = work / "smt.drv"
    template = (TRUSTED / "smt.drv").read_text()
    driver.write_text(template.replace("@DRIVERS@", f"{data.stdout.strip()}/drivers"))
    stanzas = ["[main]\nmagic = 14\nmemlimit = 2000\n"]
    for name, options in PROVERS.items():
        stanzas.append(
            f'[prover]\nname = "{name}"\nshortcut = "{name}"\nversion = "1"\n'
            f'command = "z3 -smt2 -st warning=false {options} -T:%t %f"\ndriver = "{driver}"\n'
        )
    configuration = work / "why3.conf"
    configuration.write_text("\n".join(stanzas))
    return configuration


def run_frama_c(path: Path, configuration: Path, options: list[str]) -> tuple[int, str]:
    preprocessor = f"-cpp-extra-args=-I. -Iproofs/trusted -DOPEN_{path.stem.upper()}"
    done = subprocess.run(
        ["frama-c", preprocessor, *OPTIONS, str(path), *options],
        cwd=ROOT,
        # Frama-C takes its working directory from PWD.
        env={**os.environ, "WHY3CONFIG": str(configuration), "PWD": str(ROOT)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )
    return done.returncode, done.stdout


def read_goals(unit: Unit, status: int, log: str) -> None:
    """Frama-C exits with 0 when goals are open, so count them."""
    count = re.search(r"Proved goals: +(\d+) / (\d+)", log)
    if status != 0 or count is None or int(count[2]) == 0:
        unit.problems.append(f"Frama-C proved nothing:\n{log}")
        return
    unit.goals = int(count[2])
    if count[1] != count[2]:
        names = re.findall(r"\[Failed\] (?:Goal|Smoke-test) (?:typed_)?(\w+)", log)
        unit.problems += [f"open goal: {name}" for name in names] or [log]
    if "Memory model hypotheses" in log:
        unit.problems.append(f"the memory model made assumptions of its own:\n{log}")


def read_claims(unit: Unit, log: str, table: Path) -> None:
    """Lemmas are only in the printed report, and the text of clauses only in the table."""
    for status, name in re.findall(r"^\[ *(.*?) *\] (?:Axiom|.*Lemma) '(\w+)'", log, re.M):
        (unit.proved if status == "Valid" else unit.assumed).add(f"lemma {name}")
    with table.open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            if row["status"] is None:  # the second line of a clause
                continue
            kind, text = row["property kind"], row["property"]
            claim = f"{row['function']}: {kind}: {text}"
            if row["status"] == "Valid":
                unit.proved.add(claim)
            elif row["status"] == "Considered valid":
                unit.assumed.add(claim)
            else:
                unit.problems.append(f"{row['status']}: {claim}")


def prove(path: Path, configuration: Path, arguments: argparse.Namespace) -> Unit:
    unit = Unit(path)
    start = time.monotonic()
    options = ["-wp-timeout", str(arguments.seconds)]
    options += ["-wp-prover", "smoke" if arguments.smoke else "matching,general"]
    if arguments.smoke:
        options += ["-wp-smoke-tests", f"-wp-prop={ALL_BUT_SMOKE}"]
        options += ["-wp-smoke-timeout", str(arguments.seconds)]
    if arguments.function:
        options += ["-wp-fct", arguments.function]
    if arguments.smoke or arguments.function:
        status, log = run_frama_c(path, configuration, options)
        only_lemmas = arguments.smoke and status == 0 and "No goal generated" in log
        if not only_lemmas:
            read_goals(unit, status, log)
    else:
        with tempfile.TemporaryDirectory() as folder:
            table = Path(folder) / "claims.csv"
            options += ["-then", "-report", "-report-csv", str(table)]
            status, log = run_frama_c(path, configuration, options)
            read_goals(unit, status, log)
            if not unit.problems:
                read_claims(unit, log, table)
    verdict = "FAILED" if unit.problems else "ok"
    seconds = time.monotonic() - start
    print(f"{path!s:36} {unit.goals:5} goals {seconds:5.0f} s  {verdict}", flush=True)
    return unit


def short_name(claim: str) -> str:
    """A clause's function, kind and label. The digests pin what it says."""
    labelled = re.match(r"\w+: [\w ]+(: \w+(?=:))?", claim)
    return labelled[0] if labelled else claim


def digests() -> set[str]:
    files = (path for path in TRUSTED.iterdir() if path != PINNED)
    return {
        f"{path.name}: sha256 {hashlib.sha256(path.read_bytes()).hexdigest()}" for path in files
    }


def repeated_lemmas(units: list[Unit]) -> list[str]:
    """Lemmas are matched by name, so a name must stand for one statement."""
    sources = {*ROOT.glob("reference/*.[ch]"), *ROOT.glob("proofs/**/*.[ch]")}
    sources |= {ROOT / unit.path for unit in units}
    text = "\n".join(path.read_text() for path in sources)
    names = re.findall(r"\b(?:FACT|lemma|axiom)\s+(\w+)\s*[:{]", text)
    return [f"two lemmas are named {name}" for name in set(names) if names.count(name) > 1]


def audit(units: list[Unit], whole: bool) -> list[str]:
    prover_of = {claim: unit.path for unit in units for claim in unit.proved}
    problems = repeated_lemmas(units)
    rests_on = {u.path: {prover_of[c] for c in u.assumed if c in prover_of} for u in units}
    try:
        graphlib.TopologicalSorter(rests_on).prepare()
    except graphlib.CycleError as error:
        problems.append(f"circular proof: {' -> '.join(map(str, error.args[1]))}")
    trusted = {short_name(c) for unit in units for c in unit.assumed if c not in prover_of}
    trusted |= digests()
    pinned = {line for line in PINNED.read_text().splitlines() if line and line[0] != "#"}
    problems += [f"assumed, but not pinned: {line}" for line in sorted(trusted - pinned)]
    if whole:
        problems += [f"pinned, but not assumed: {line}" for line in sorted(pinned - trusted)]
    return problems


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="default: reference and proofs")
    parser.add_argument("--jobs", type=int, default=min(os.cpu_count() or 1, 8))
    parser.add_argument("--function", help="prove only this function, without the audit")
    parser.add_argument("--seconds", type=int, default=SECONDS, help="for one prover on one goal")
    parser.add_argument("--smoke", action="store_true", help="look for contradictions instead")
    parser.add_argument("--pin", action="store_true", help="accept the specification as it is")
    parser.add_argument("--check-tools", action="store_true", help="only look for the provers")
    return parser.parse_args()


def has(tool: str, release: str) -> bool:
    if shutil.which(tool) is None:
        return False
    said = subprocess.run([tool, "--version"], capture_output=True, text=True, check=False).stdout
    return any(word.startswith(release) for word in said.split())


def main() -> int:
    arguments = parse_arguments()
    if arguments.pin:
        specification.pin()
        return 0
    missing = [f"{tool} {release}x" for tool, release in TOOLS.items() if not has(tool, release)]
    if missing:
        print(f"THE PROOFS CANNOT RUN: they need {', '.join(missing)}. {REMEDY}", file=sys.stderr)
        return NOT_RUN if os.environ.get("CI") == "true" else SKIPPED
    if arguments.check_tools:
        return 0
    files = arguments.files or [*ROOT.glob("reference/*.c"), *ROOT.glob("proofs/*/*.c")]
    paths = sorted(Path(os.path.relpath(path.resolve(), ROOT)) for path in files)
    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(arguments.jobs) as pool:
        configuration = configure_provers(Path(work))
        units = list(pool.map(lambda path: prove(path, configuration, arguments), paths))
    problems = [f"{unit.path}: {problem}" for unit in units for problem in unit.problems]
    if not (problems or arguments.smoke or arguments.function):
        problems = audit(units, whole=not arguments.files)
    problems += specification.check()
    goals = sum(unit.goals for unit in units)
    if goals == 0:
        problems.append("There was nothing to prove.")
    print(*problems or [f"All {goals} goals hold."], sep="\n")
    return NOT_PROVED if problems else 0


if __name__ == "__main__":
    sys.exit(main())
