"""Fixtures for the tests that drive the built program, and the checkout's package on the path."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parent.parent
PACKAGE_PARENT = str(SOURCE / "harness/python")
sys.path.insert(0, PACKAGE_PARENT)
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [PACKAGE_PARENT, os.getenv("PYTHONPATH")]))
os.environ["PYTHONDONTWRITEBYTECODE"] = "1"


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left out of ./bootstrap test")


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
