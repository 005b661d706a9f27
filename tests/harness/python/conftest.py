"""Puts the checkout's package on the path, for these tests and the programs that they start."""

import os
import sys
from pathlib import Path

PACKAGE_PARENT = str(Path(__file__).resolve().parents[3] / "harness/python")
sys.path.insert(0, PACKAGE_PARENT)
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [PACKAGE_PARENT, os.getenv("PYTHONPATH")]))
os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
