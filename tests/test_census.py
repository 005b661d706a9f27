"""Each line of docs/census.md is a claim that has cases, and the page counts them rightly."""

import re


def test_every_line_is_a_claim(rowcert, source_dir):
    page = (source_dir / "docs/census.md").read_text()
    rows = [line.split("|")[1:-1] for line in page.splitlines() if line.startswith("|")][2:]
    lines = [claims.strip(" `") for _, _, claims, _ in rows if claims.strip()]
    assert re.search(rf"these {len(rows)} kernels, {len(lines)} have a line", page)
    for op, *claims in map(str.split, lines):
        flags = [f"--{claim}" for claim in claims]
        assert f"{op}-f32-" in rowcert("list", "cases", "--op", op, "--dtype=f32", *flags).stdout
