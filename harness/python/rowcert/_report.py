"""Reports, and the exceptions that carry them."""

import json
import os
from functools import cached_property
from typing import Any, Literal

from rowcert._library import Handle, decode, encode_path, library

Verdict = Literal["pass", "fail", "no verdict"]
_VERDICTS: dict[int, Verdict] = {0: "pass", 1: "fail"}
_COMMAND_HINT = "With --out DIR, each shrunk input is saved for `rowcert replay`."
_PYTHON_HINT = "report_dir=DIR, or report.write(DIR), saves each shrunk input for replay=FILE."


class Report:
    """What the judge found. It is true only for a pass, and `str()` gives the summary."""

    def __init__(self, handle: Handle, raised: BaseException | None = None) -> None:
        self._handle = handle
        self._raised = raised

    @property
    def verdict(self) -> Verdict:
        return _VERDICTS.get(library.rowcert_report_verdict(self._handle), "no verdict")

    @cached_property
    def document(self) -> dict[str, Any]:
        """The contents of report.json."""
        document: dict[str, Any] = json.loads(library.rowcert_report_json(self._handle))
        return document

    @property
    def max_ulp(self) -> float | None:
        """The worst error in units in the last place, if any was measured."""
        worst: float | None = self.document["kernels"][0]["max_ulp"]
        return worst

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Writes report.json, report.html, report.md, junit.xml and the reproducers."""
        library.rowcert_report_write(self._handle, encode_path(folder))

    def require_pass(self) -> "Report":
        """Returns the report if it is a pass, and raises otherwise."""
        __tracebackhide__ = True
        if self:
            return self
        error = (ConformanceError if self.verdict == "fail" else NoVerdictError)(str(self))
        error.report = self
        raise error from self._raised

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def __str__(self) -> str:
        text = decode(library.rowcert_report_text(self._handle))
        return text.replace(_COMMAND_HINT, _PYTHON_HINT).rstrip()

    def __repr__(self) -> str:
        return f"<rowcert.Report: {self.verdict}>"


class _NotPassedError(AssertionError):
    report: Report

    def __reduce__(self) -> tuple[Any, ...]:
        """Between processes the message travels alone, since a report lives in C."""
        return type(self), self.args


class ConformanceError(_NotPassedError):
    """The kernel does not conform. The message is the diagnosis, and `report` has the rest."""

    __module__ = "rowcert"


class NoVerdictError(_NotPassedError):
    """Nothing failed, but nothing was shown to be right either."""

    __module__ = "rowcert"
