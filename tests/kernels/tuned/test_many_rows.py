"""The tuned paths with enough rows for prefetching, many waves of clusters and a ragged last block.

The suites' cases have few rows when they are wide. `rowcert bench` judges every row of a shape.
"""

import json

import pytest

NO_VERDICT = 3
# One for each design and size of cluster, in 16 or 32 bits. Each has more than 8 MiB.
ROWS = ["400001x16", "150001x33", "40001x127", "5001x1025", "2501x2049", "101x50257", "21x262145"]
# Both sides of the row count at which argmax changes its cluster.
ARGMAX = ["7x131073", "8x131073", "7x1048577", "8x1048577"]
PARTS = ["5001x2x72", "5001x3x72", "301x37x520"]
SHAPES = {
    "softmax": ROWS,
    "log_softmax": ROWS,
    "flash_update": ROWS,
    "argmax": ROWS + ARGMAX,
    "merge_attention": PARTS,
}


@pytest.mark.parametrize("op", SHAPES)
def test_every_row_passes(rowcert, build_dir, op):
    if not (build_dir / "modules/rowcert-cuda.so").exists():
        pytest.skip("the cuda back end was not built")
    shapes = [f"--shape={shape}" for shape in SHAPES[op]]
    arguments = ["--backend=cuda", f"--op={op}", "--samples=1", "--json", *shapes]
    done = rowcert("bench", *arguments, status=None)
    if done.returncode == NO_VERDICT and "no device" in done.stderr:
        pytest.skip("no cuda device")
    assert done.returncode == 0, done.stdout + done.stderr
    verdicts = [result["verdict"] for result in json.loads(done.stdout)["results"]]
    assert verdicts == ["pass"] * 3 * len(shapes)
