"""The examples, and a failure, as pytest shows them to a user."""

import subprocess
import sys

import pytest


def run_pytest(path):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", path]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    "name", ["numpy_softmax", "paged_attention", "torch_softmax", "jax_argmax"]
)
def test_the_example_passes(source_dir, name):
    pytest.importorskip(name.partition("_")[0].replace("paged", "numpy"))
    done = run_pytest(source_dir / f"examples/python/test_{name}.py")
    assert done.returncode == 0, done.stdout
    assert "skipped" not in done.stdout


def test_the_developers_page_passes(source_dir):
    page = (source_dir / "docs/developer.md").read_text()
    exec(page.partition("```python")[2].partition("```")[0], {})


def test_a_failure_shows_the_diagnosis_at_the_users_line(tmp_path):
    (tmp_path / "test_mine.py").write_text(
        "import rowcert\n"
        "def test_mine():\n"
        "    last = lambda x: x.shape[1] - 1 - x[:, ::-1].argmax(-1)\n"
        "    rowcert.assert_conforms(last, 'argmax', suite='smoke', columns='1-64')\n"
    )
    done = run_pytest(tmp_path / "test_mine.py")
    assert done.returncode == 1
    assert "rowcert.ConformanceError" in done.stdout
    assert "test_mine.py:4: ConformanceError" in done.stdout
    assert "ties last" in " ".join(done.stdout.split())
    assert "_suite.py" not in done.stdout
