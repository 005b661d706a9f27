"""Folders and files depend one way, and only an operation's own files name it."""

import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
# What each folder may include, besides whatever those may. docs/layout.md has the same table.
USES = {
    "reference": [],
    "vectors": ["reference"],
    "harness/base": ["vectors"],
    "harness/judge": ["harness/base"],
    "harness/text": ["harness/base"],
    "harness/report": ["harness/judge"],
    "harness/run": ["harness/judge"],
    "harness/compile": ["harness/run"],
    "harness/diagnose": ["harness/run"],
    "harness/suite": ["harness/diagnose"],
    "harness/explain": ["harness/diagnose"],
    "harness/files": ["harness/diagnose", "harness/text"],
    "harness/bench": ["harness/run", "harness/report"],
    "harness/library": ["harness/suite", "harness/report"],
    "harness/command": [
        "harness/suite",
        "harness/explain",
        "harness/files",
        "harness/bench",
        "harness/compile",
    ],
    "kernels": [],
}


def folder_of(path):
    return next((folder for folder in USES if path.startswith(folder + "/")), None)


def allowed(folder):
    return {folder}.union(*map(allowed, USES[folder]))


@pytest.fixture(scope="module")
def sources():
    """The text of each compiled file, by its path."""
    found = {
        str(path.relative_to(ROOT)): path.read_text()
        for top in ("reference", "vectors", "harness", "kernels")
        for path in (ROOT / top).rglob("*")
        if path.suffix in (".c", ".h", ".cpp", ".cu", ".cuh")
    }
    apart = "harness/include/", "harness/tools/"
    return {path: text for path, text in found.items() if not path.startswith(apart)}


@pytest.fixture(scope="module")
def includes(sources):
    pairs = [
        (path, included)
        for path, text in sources.items()
        for included in re.findall(r'^#include "(.+)"', text, re.M)
        if included in sources
    ]
    assert len(pairs) > 300
    return pairs


def test_folders_depend_one_way(includes):
    graphlib.TopologicalSorter(USES).prepare()
    assert [path for path, _ in includes if folder_of(path) is None] == []
    assert [
        pair for pair in includes if folder_of(pair[1]) not in allowed(folder_of(pair[0]))
    ] == []


def test_files_form_no_cycle(includes):
    """A source and its header count as one."""
    graph = graphlib.TopologicalSorter()
    for pair in includes:
        user, used = (Path(path).with_suffix("") for path in pair)
        if user != used:
            graph.add(user, used)
    graph.prepare()


def test_only_its_own_files_name_an_operation(sources):
    """By its description, its rules, its faults, its header or its name. Its own files may build on
    another operation, and the kernels and the reference have no generic code."""
    table = (ROOT / "vectors/operations/table.def").read_text()
    names = "|".join(re.findall(r"^OPERATION\((\w+)\)", table, re.M))
    by_text = rf'(==|!=| in |strcmp|_find|_is\().*"({names})"'
    naming = re.compile(rf"\b({names})_(operation|judging|faults)\b|operations/\w+\.h|{by_text}")
    generic = {
        path: text
        for path, text in sources.items()
        if path.startswith(("vectors/", "harness/")) and not re.match(names, Path(path).name)
    }
    generic |= {str(p): p.read_text() for p in (ROOT / "harness/python/rowcert").glob("*.py")}
    found = [
        (path, line)
        for path, text in generic.items()
        for line in text.splitlines()
        if naming.search(line)
    ]
    assert len(generic) > 200
    assert found == []
