#!/usr/bin/env python3
"""Prints the worst error in ULP of each of rowcert's own kernels, as a Markdown table."""

import argparse
import json
import sys
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

FORMAT_VERSION = 1
COLUMNS = ("bf16.native", "bf16.precise", "f16.native", "f16.precise", "f32.precise", "f32.wide")

Table = dict[str, dict[str, str]]


def cell(kernel: dict[str, Any], case_glob: str) -> str:
    """A kernel that did not pass shows its verdict, since its figures would mislead."""
    if kernel["verdict"] != "pass":
        return str(kernel["verdict"])
    cases = [case for case in kernel["cases"] if fnmatchcase(case["id"], case_glob)]
    errors = [case["max_ulp"] for case in cases if "max_ulp" in case]
    if not errors:
        return ""
    worst = max(errors)
    return f"{worst:.3f}" if worst < 1 else f"{worst:,.1f}"


def tabulate(report: dict[str, Any], kernel_glob: str, case_glob: str) -> Table:
    """Names are OP.DESIGN.DTYPE.ACCURACY[.OPTION...]. The middle two pick the column."""
    table: Table = {}
    for kernel in report["kernels"]:
        words = kernel["name"].split(".")
        column = ".".join(words[2:4])
        if column in COLUMNS and fnmatchcase(kernel["name"], kernel_glob):
            row = ".".join(words[:2] + words[4:])
            if text := cell(kernel, case_glob):
                table.setdefault(row, {})[column] = text
    return table


def repeats_its_design(table: Table, row: str) -> bool:
    design = ".".join(row.split(".")[:2])
    return row != design and table[row].items() <= table.get(design, {}).items()


def render(table: Table) -> str:
    columns = [column for column in COLUMNS if any(column in cells for cells in table.values())]
    lines = [["Kernel", *(column.replace(".", " ") for column in columns)]]
    lines.append(["---", *("---:" for _ in columns)])
    for row in sorted(table):
        if not repeats_its_design(table, row):
            lines.append([f"`{row}`", *(table[row].get(column, "") for column in columns)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, help="a report.json from `rowcert run --out`")
    parser.add_argument("--kernel", default="*", metavar="GLOB", help="only these kernels")
    parser.add_argument("--case", default="*", metavar="GLOB", help="only these cases")
    options = parser.parse_args()
    try:
        report = json.loads(options.report.read_bytes())
        if report["format_version"] > FORMAT_VERSION:
            parser.error(f"{options.report} is from a newer rowcert")
        table = tabulate(report, options.kernel, options.case)
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"{options.report} cannot be read as a report: {error}")
    if not table:
        sys.exit("no kernel and case in the report match")
    print(render(table))


if __name__ == "__main__":
    main()
