"""Judges every array library that is installed, and writes a table of the results."""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.util import find_spec
from itertools import product
from pathlib import Path

from rowcert.survey import table
from rowcert.survey.job import Job
from rowcert.survey.libraries import EVERY_DTYPE, LIBRARIES, PLUGINS, Plugin

NO_VERDICT = 3

# The jobs share the cores and the GPU's memory.
_SHARING = {
    "OMP_NUM_THREADS": "1",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
}


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1")
    return int(text)


def _options() -> argparse.Namespace:
    names = [entry.name for entry in LIBRARIES] + [entry.name for entry in PLUGINS]
    ops = list(dict.fromkeys(op for library in LIBRARIES for op in library.ops))
    devices = ["cpu", "cuda"] if shutil.which("nvidia-smi") else ["cpu"]
    parser = argparse.ArgumentParser(
        "python -m rowcert.survey",
        description=__doc__,
        epilog="Exit status: 0 if all that was found was judged, deviations or not; 2 for wrong "
        "usage; 3 if a job gave no verdict, a library named is missing, or nothing was found.",
    )
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="receives survey.md and the reports")
    add("--library", nargs="+", choices=names, metavar="NAME", help=", ".join(names))
    add("--device", nargs="+", choices=["cpu", "cuda"], default=devices, help="default: all here")
    add("--op", nargs="+", choices=ops, default=ops)
    add("--dtype", nargs="+", choices=EVERY_DTYPE, default=EVERY_DTYPE)
    add("--suite", choices=["smoke", "standard", "full"], default="standard")
    add("--jobs", type=_positive, default=len(os.sched_getaffinity(0)), help="default: one a core")
    add("--timeout", type=_positive, default=1800, metavar="SECONDS", help="for each job")
    options = parser.parse_args()
    try:
        options.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(str(error))
    return options


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


class _Survey:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.absences: dict[str, str] = {}
        self.is_complete = True

    def _is_wanted(self, name: str) -> bool:
        return self.options.library is None or name in self.options.library

    def _note_missing(self, name: str, why: str) -> None:
        self.absences[name] = why
        self.is_complete &= self.options.library is None

    def _jobs(
        self, name: str, devices: tuple[str, ...], ops: tuple[str, ...], dtypes: tuple[str, ...]
    ) -> list[Job]:
        chosen = self.options
        return [
            Job(name, device, op, dtype, chosen.suite, str(chosen.out))
            for device, op, dtype in product(devices, ops, dtypes)
            if self._is_wanted(name)
            and (device in chosen.device and op in chosen.op and dtype in chosen.dtype)
        ]

    def library_jobs(self) -> Iterator[Job]:
        for library in LIBRARIES:
            jobs = self._jobs(library.name, library.devices, library.ops, library.dtypes)
            missing = [name for name in library.modules if not find_spec(name.partition(".")[0])]
            if jobs and missing:
                self._note_missing(library.name, f"{missing[0]} is not installed")
            else:
                yield from jobs

    def plugin_jobs(self, plugin: Plugin) -> list[Job]:
        jobs = self._jobs(plugin.name, (plugin.device,), plugin.ops, plugin.dtypes)
        if not jobs:
            return []
        command = plugin.command() + ["-arch=native"] * (plugin.device == "cuda")
        if not shutil.which(command[0]):
            self._note_missing(plugin.name, f"{command[0]} is not installed")
            return []
        built = str((self.options.out / f"{plugin.name}.so").resolve())
        done = subprocess.run([*command, "-o", built], capture_output=True, text=True, check=False)
        if done.returncode != 0:
            self._note_missing(plugin.name, f"it did not build: {done.stderr[:300]}")
            return []
        return [replace(job, plugin=built) for job in jobs]

    def _attempt(self, job: Job) -> str | None:
        """Returns why the job gave no result, if it did not."""
        job.folder.mkdir(parents=True, exist_ok=True)
        outcome, log = job.folder / "outcome.json", job.folder / "log.txt"
        outcome.unlink(missing_ok=True)
        environment = {**_SHARING, **os.environ, "JAX_PLATFORMS": job.device}
        with log.open("w") as stream:
            try:
                status = subprocess.call(
                    job.command(),
                    stdout=stream,
                    stderr=stream,
                    env=environment,
                    timeout=self.options.timeout,
                )
            except subprocess.TimeoutExpired:
                return f"not done in {self.options.timeout} s"
        if not outcome.exists():
            return f"status {status}: {_last_line(log.read_text(errors='replace'))}"
        default = table.load(job).default
        return None if default["verdict"] in ("pass", "fail") else str(default["scope"])

    def run(self, job: Job) -> table.Outcome | None:
        name = f"{job.library} {job.op} {job.dtype} on {job.device}"
        why = self._attempt(job)
        print(f"{name}: {why or 'judged'}", file=sys.stderr, flush=True)
        if why is None:
            return table.load(job)
        self.absences[name] = why
        self.is_complete = False
        return None


def main() -> int:
    survey = _Survey(_options())
    pool = ThreadPoolExecutor(survey.options.jobs)
    try:
        builds = [pool.submit(survey.plugin_jobs, plugin) for plugin in PLUGINS]
        running = [pool.submit(survey.run, job) for job in survey.library_jobs()]
        running += [pool.submit(survey.run, job) for build in builds for job in build.result()]
        outcomes = [outcome for future in running if (outcome := future.result())]
    except KeyboardInterrupt:
        return NO_VERDICT
    finally:
        pool.shutdown(cancel_futures=True)
    text = table.render(outcomes, dict(sorted(survey.absences.items())))
    (survey.options.out / "survey.md").write_text(text, encoding="utf-8")
    print(text, end="")
    return 0 if outcomes and survey.is_complete else NO_VERDICT


if __name__ == "__main__":
    sys.exit(main())
