"""Fixtures for the tests that drive the built program."""

import os
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parent.parent
ALL_SKIPPED = 77


@pytest.fixture(scope="session")
def source_dir():
    return SOURCE


@pytest.fixture(scope="session")
def build_dir():
    return Path(os.environ.get("ROWCERT_BUILD", SOURCE / "build")).resolve()


@pytest.fixture(scope="session")
def rowcert(build_dir):
    """Runs the command and checks its exit status; `status=None` takes any."""

    def run(*arguments, status=0, **options):
        done = subprocess.run(
            [build_dir / "rowcert", *map(str, arguments)],
            capture_output=True,
            text=True,
            check=False,
            **options,
        )
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done

    return run


def pytest_sessionfinish(session, exitstatus):
    """Lets CTest show a module whose tests were all skipped as skipped, not passed."""
    stats = session.config.pluginmanager.get_plugin("terminalreporter").stats
    nothing_failed = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
    if nothing_failed and "skipped" in stats and "passed" not in stats:
        session.exitstatus = ALL_SKIPPED
