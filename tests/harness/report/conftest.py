"""Runs of the sample plugin, and the tools that read their reports."""

import functools
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass
class Run:
    folder: Path
    status: int
    stdout: str

    def text(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    @property
    def report(self):
        return json.loads(self.text("report.json"))


@pytest.fixture(scope="session")
def sample_arguments(build_dir):
    return ["run", "--plugin", build_dir / "tests/report_sample_plugin.so", "--suite", "smoke"]


@pytest.fixture(scope="session")
def sample(rowcert, sample_arguments, tmp_path_factory):
    """The run in one of the plugin's modes; each is made once."""

    @functools.cache
    def run(mode, *arguments):
        folder = tmp_path_factory.mktemp(mode)
        environment = {**os.environ, "SAMPLE_MODE": mode}
        done = rowcert(*sample_arguments, "--out", folder, *arguments, status=None, env=environment)
        assert done.returncode in (0, 1, 3), done.stderr
        return Run(folder, done.returncode, done.stdout)

    return run


@pytest.fixture(scope="session")
def tool():
    """The path of a program. Without it a test is skipped, except in CI."""

    def find(name):
        path = shutil.which(name)
        if path is None:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is absent")
        return path

    return find
