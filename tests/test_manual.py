"""The first pages' commands work and print what the pages show, and every link leads somewhere."""

import os
import re
import shutil
import subprocess

import pytest


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)


def squeezed(text):
    return " ".join(text.split())


@pytest.mark.parametrize("name", ["README.md", "docs/vendor.md", "docs/ci.md", "docs/developer.md"])
def test_the_commands_of_a_first_page(name, source_dir, build_dir, tmp_path):
    if not (build_dir / "modules/compile/sim32.o").exists():
        pytest.skip("the run time of `rowcert compile` was not built")
    page = (source_dir / name).read_text()
    shutil.copytree(source_dir / "examples", tmp_path / "examples")
    script = re.sub(
        r"^(.*) # exits with (\d)$",
        r"status=0; \1 || status=$?; test $status = \2",
        "".join(blocks(page, "sh")),
        flags=re.MULTILINE,
    )
    assert "rowcert" in script
    done = subprocess.run(
        ["bash", "-eux", "-c", script],
        cwd=tmp_path,
        env={**os.environ, "PATH": f"{build_dir}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    for piece in re.split(r"(?m)^ *\.\.\.$", "...\n".join(blocks(page, "text"))):
        assert squeezed(piece) in squeezed(done.stdout)


def anchors(path):
    titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def test_every_link_leads_somewhere(source_dir):
    broken = []
    for page in [source_dir / "README.md", *(source_dir / "docs").rglob("*.md")]:
        for file, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert not broken
