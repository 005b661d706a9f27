"""One operation of one library in one dtype. It has a process of its own, which may crash."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass
from importlib.metadata import packages_distributions, version
from pathlib import Path

import rowcert
from rowcert._library import PROGRAM
from rowcert.survey.fit import Claims, Kernel, fit
from rowcert.survey.libraries import LIBRARIES

# Judges under the claims. If given a folder, it studies the failures and writes the report there.
_Judge = Callable[[Claims, Path | None], Kernel]


@dataclass(frozen=True)
class Job:
    library: str
    device: str
    op: str
    dtype: str
    suite: str
    out: str
    plugin: str | None = None

    @property
    def folder(self) -> Path:
        return Path(self.out, f"{self.library}-{self.device}", f"{self.op}-{self.dtype}")

    def command(self) -> list[str]:
        return [sys.executable, "-m", "rowcert.survey.job", json.dumps(asdict(self))]


def _callable_judge(job: Job) -> tuple[_Judge, str]:
    [library] = (entry for entry in LIBRARIES if entry.name == job.library)
    fn = library.make(job.op, job.dtype, job.device)
    device = None if library.framework == "mlx" else job.device
    options = {**library.options, "framework": library.framework, "suite": job.suite}

    def judge(claims: Claims, folder: Path | None) -> Kernel:
        every = {**options, **claims, "diagnosis": folder is not None, "name": job.library}
        report = rowcert.run(fn, job.op, job.dtype, device, **every)
        if folder is not None:
            report.write(folder)
        kernel: Kernel = report.document["kernels"][0]
        return kernel

    return judge, version(packages_distributions()[library.modules[0].partition(".")[0]][0])


def _plugin_judge(job: Job) -> _Judge:
    def judge(claims: Claims, folder: Path | None) -> Kernel:
        chosen = {"plugin": job.plugin, "op": job.op, "dtype": job.dtype, "suite": job.suite}
        chosen["kernel"] = f"{job.library}.*"
        flags = [f"--{name}={value}" for name, value in {**chosen, **claims}.items()]
        with tempfile.TemporaryDirectory() as scratch:
            out = folder or Path(scratch)
            where = [f"--out={out}"] if folder else [f"--out={out}", "--no-diagnosis"]
            status = subprocess.run([PROGRAM, "run", *flags, *where], check=False).returncode
            if status not in (0, 1, 3):
                sys.exit(f"rowcert run ended with status {status}")
            kernel: Kernel = json.loads((out / "report.json").read_bytes())["kernels"][0]
        return kernel

    return judge


def main(job: Job) -> None:
    """Leaves the report under the default claims, the one under the fitted claims if they differ,
    and last of all outcome.json."""
    judge, release = (_plugin_judge(job), None) if job.plugin else _callable_judge(job)
    default = judge({}, job.folder / "default")
    claims: Claims = {}
    if default["verdict"] == "fail":
        # Less than a wave is no GPU kernel's design, and would only excuse other faults.
        fewest_lanes = 32 if job.device == "cuda" else 1
        claims = fit(default, lambda tried: judge(tried, None), fewest_lanes)
    if claims:
        judge(claims, job.folder / "fitted")
    (job.folder / "outcome.json").write_text(json.dumps({"version": release, "claims": claims}))


if __name__ == "__main__":
    main(Job(**json.loads(sys.argv[1])))
