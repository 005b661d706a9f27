"""Judge softmax kernels and their kin against a correctly rounded reference.

`assert_conforms` runs a suite on a callable, and `check` judges one result. Both raise unless the
verdict is a pass. `run` and `judge` do the same work and return the report, whatever it says.
"""

from rowcert._library import version as _version
from rowcert._problem import Claim
from rowcert._report import ConformanceError, NoVerdictError, Report
from rowcert._suite import assert_conforms, run
from rowcert._tensors import check, judge, reference

__version__ = _version()

__all__ = [
    "Claim",
    "ConformanceError",
    "NoVerdictError",
    "Report",
    "assert_conforms",
    "check",
    "judge",
    "reference",
    "run",
]
