"""Runs pytest for CTest, which reads exit status 77 as a skipped test."""

import importlib.util
import os
import sys

SKIPPED = 77
NEEDED = ["pytest", "numpy", "mpmath", "jsonschema", "ml_dtypes", "safetensors", "onnx"]


class Tally:
    passed = skipped = 0

    def pytest_collectreport(self, report):
        self.skipped += report.skipped

    def pytest_runtest_logreport(self, report):
        self.passed += report.passed and report.when == "call"
        self.skipped += report.skipped


def main():
    missing = [name for name in NEEDED if importlib.util.find_spec(name) is None]
    if missing:
        print(f"{sys.executable} lacks {', '.join(missing)}; see tests/requirements.txt")
        return 1 if os.environ.get("CI") == "true" else SKIPPED
    import pytest

    tally = Tally()
    options = ["-q", "-rfEs", "-p", "no:cacheprovider", "--import-mode=importlib"]
    status = pytest.main([*options, *sys.argv[1:]], plugins=[tally])
    nothing_failed = status in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
    return SKIPPED if nothing_failed and tally.skipped and not tally.passed else status


if __name__ == "__main__":
    sys.path.pop(0)  # tests/ has folders named like packages
    sys.exit(main())
