"""Tries the diagnosis on faults that were written without sight of it. Needs a finished build,
and Python 3.11.

Each fault is a few substitutions in tests/blind/kernels.c, given as a table in a TOML file:

    [[fault]]
    name = "short-kebab-name"
    source = "the address of the public report that it follows"
    fault = "What the faulty code does."
    op = "softmax"
    dtype = "bf16"
    declares = "takes=scale strided"  # optional: what the sound kernel claims
    causes = ["dropped-element"]      # every cause that is true of it, which may be none
    locates = "What a description must say to lead a developer to it."
    edits = [["old text", "new text"]]

Its outcome is `missed` if the kernel does not fail, `misleading` if any finding names a cause that
is not true of it, `right` if one names a true cause, and otherwise `unknown`.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import tomllib

ROOT = Path(__file__).resolve().parents[2]
KERNELS = ROOT / "tests/blind/kernels.c"
OUTCOMES = ("right", "unknown", "misleading", "missed")


class TrialError(Exception):
    """A fault could not be read, built or run."""


@dataclass(frozen=True)
class Fault:
    name: str
    source: str
    fault: str
    op: str
    dtype: str
    causes: list[str]
    locates: str
    edits: list[list[str]]
    declares: str = ""


@dataclass(frozen=True)
class Result:
    fault: Fault
    verdict: str
    findings: list[tuple[str, str]]  # the cause and the description of each

    @property
    def outcome(self) -> str:
        named = {cause for cause, _ in self.findings} - {"unknown"}
        if self.verdict != "fail":
            return "missed"
        if not named <= set(self.fault.causes):
            return "misleading"
        return "right" if named else "unknown"


def read_faults(paths: list[Path]) -> list[Fault]:
    faults: list[Fault] = []
    for path in paths:
        try:
            faults += [Fault(**table) for table in tomllib.loads(path.read_text()).get("fault", [])]
        except (OSError, TypeError, tomllib.TOMLDecodeError) as error:
            raise TrialError(f"{path}: {error}") from error
    for name, count in Counter(fault.name for fault in faults).items():
        if count > 1:
            raise TrialError(f"{count} faults are named {name}")
    return faults


def patched(fault: Fault) -> str:
    text = KERNELS.read_text()
    for old, new in fault.edits:
        if (count := text.count(old)) != 1:
            raise TrialError(f"{fault.name}: {old!r} must occur once, and occurs {count} times")
        text = text.replace(old, new)
    return text


def compile_plugin(fault: Fault, build: Path, folder: Path) -> Path:
    source, plugin = folder / "kernels.c", folder / "kernels.so"
    source.write_text(patched(fault))
    # The sound kernel adds doubles in one loop, which only the bounds of f64 can tell.
    is_serial = fault.dtype == "f64" and "lanes=" not in fault.declares
    declares = f"{fault.declares} lanes=1" if is_serial else fault.declares
    macros = {"OP": fault.op, "DTYPE": fault.dtype, "DECLARES": declares}
    # The vectorizer of GCC 12 drops a pair of casts to float, and a fault with them.
    command = ["cc", "-O2", "-fno-tree-slp-vectorize", "-shared", "-fPIC"]
    command += [f"-I{ROOT}", f"-I{ROOT / 'harness/include'}"]
    command += [f'-D{name}="{value}"' for name, value in macros.items()]
    command += [str(source), str(ROOT / "reference/encoding.c")]  # the conversions need it
    command += [str(build / "vectors/librowcert_vectors.a"), "-lm", "-o", str(plugin)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise TrialError(f"{fault.name} does not compile:\n{done.stderr}")
    return plugin


def run_fault(fault: Fault, options: argparse.Namespace, out: Path) -> Result:
    folder = out / fault.name
    folder.mkdir(parents=True, exist_ok=True)
    report = folder / "report.json"
    plugin = compile_plugin(fault, options.build, folder)
    command = [str(options.build / "rowcert"), "run", "--plugin", str(plugin)]
    command += ["--threads", "1", "--out", str(folder)]
    if options.verdicts:
        command += ["--fail-fast", "--no-diagnosis"]
    for suite in options.suite.split(","):
        report.unlink(missing_ok=True)
        done = subprocess.run(
            [*command, "--suite", suite], capture_output=True, text=True, check=False
        )
        if not report.exists():
            raise TrialError(f"{fault.name}: no report, status {done.returncode}\n{done.stderr}")
        kernel = json.loads(report.read_text())["kernels"][0]
        if kernel["verdict"] == "fail":
            break
    findings = [(finding["cause"], finding["description"]) for finding in kernel["findings"]]
    return Result(fault, kernel["verdict"], findings)


def print_table(results: Iterable[Result]) -> list[Result]:
    """Prints each row as its result comes in, and returns the results."""
    print("| Fault | Operation | Verdict | Causes | Outcome |\n|---|---|---|---|---|")
    seen = []
    for result in results:
        causes = ", ".join(cause for cause, _ in result.findings)
        cells = result.fault.name, result.fault.op, result.verdict, causes, result.outcome
        print(f"| {' | '.join(cells)} |", flush=True)
        seen.append(result)
    counts = Counter(result.outcome for result in seen)
    print(f"\n{len(seen)} faults: " + ", ".join(f"{counts[name]} {name}" for name in OUTCOMES))
    print(f"{sum(len(result.findings) == 1 for result in seen)} have exactly one finding")
    return seen


def descriptions(results: list[Result]) -> str:
    lines = ["# Descriptions"]
    for result in results:
        lines += ["", f"## {result.fault.name}: {result.outcome}", ""]
        lines += [f"To locate it: {result.fault.locates}", ""]
        lines += [f"- `{cause}`: {text}" for cause, text in result.findings] or ["No finding."]
    return "\n".join(lines) + "\n"


def trial(options: argparse.Namespace, out: Path) -> None:
    faults = [each for each in read_faults(options.files) if fnmatchcase(each.name, options.only)]
    if not faults:
        raise TrialError(f"no fault matches {options.only}")
    for fault in faults:
        patched(fault)  # a stale edit should show before the first long run
    with ThreadPoolExecutor(options.jobs) as pool:
        results = pool.map(lambda fault: run_fault(fault, options, out), faults)
        if options.verdicts:
            for result in results:
                print(result.fault.name, result.verdict, flush=True)
        else:
            (out / "descriptions.md").write_text(descriptions(print_table(results)))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", nargs="+", type=Path, help="TOML files of faults")
    parser.add_argument("--build", type=Path, default=Path("build"), metavar="DIR")
    parser.add_argument("--only", default="*", metavar="GLOB", help="the faults to try, by name")
    parser.add_argument(
        "--suite",
        default="standard",
        help="or several, joined by commas: the first that fails counts",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep reports and descriptions.md")
    parser.add_argument("--verdicts", action="store_true", help="print verdicts, and no diagnosis")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="faults to try at once")
    options = parser.parse_args()
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    options.build = options.build.resolve()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            trial(options, (options.out or Path(scratch)).resolve())
    except (TrialError, OSError) as error:
        sys.exit(f"blind_trial: {error}")


if __name__ == "__main__":
    main()
