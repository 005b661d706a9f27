"""The tuned kernels on dense rows, enough for several tiles, prefetching and a ragged last block.

The suites' cases have few rows when they are wide. `rowcert bench` judges every row of a shape.
"""

import json

import pytest

NO_VERDICT = 3
# One for each design and size of cluster, in 16 or 32 bits. On a card, each has more than 8 MiB.
ROWS = {
    "card": "400001x16 600001x9 150001x33 100001x49 40001x127 20001x257 5001x1025 2501x2049 "
    "101x50257 21x262145 9x1100001",
    "sim": "301x16 701x9 201x33 131x49 53x127 27x257 5x1025 2x2049 2x40001",
}
# Both sides of the row count at which argmax changes its cluster.
ARGMAX = {"card": " 7x131073 8x131073 7x1048577 8x1048577", "sim": " 801x8"}
ROUTER = {"card": "40001x256 9001x384 90001x8", "sim": "37x256 9x384 21x8"}
PARTS = {"card": "5001x2x72 5001x3x72 301x37x520", "sim": "21x2x72 3x5x520"}
SHAPES = {
    "softmax.auto.*.precise": ROWS,
    "softmax.auto.*.biased": ROWS,
    "log_softmax.auto.*.precise": ROWS,
    "flash_update.auto.*": ROWS,
    "softmax_backward.auto.*": ROWS,
    "cross_entropy.auto.*": ROWS,
    "argmax.auto.*[0-9]": {size: ROWS[size] + ARGMAX[size] for size in ROWS},
    "topk.auto.*.precise": ROUTER,
    "merge_attention.auto.*.precise": PARTS,
}


@pytest.mark.parametrize("backend", [pytest.param("sim64", marks=pytest.mark.slow), "cuda", "hip"])
@pytest.mark.parametrize("kernels", SHAPES)
def test_every_row_passes(rowcert, build_dir, kernels, backend):
    if not (build_dir / f"modules/rowcert-{backend}.so").exists():
        pytest.skip(f"the {backend} back end was not built")
    shapes = SHAPES[kernels]["sim" if backend == "sim64" else "card"].split()
    arguments = [f"--backend={backend}", f"--kernel={kernels}", "--samples=1", "--json"]
    done = rowcert("bench", *arguments, *(f"--shape={shape}" for shape in shapes), status=None)
    if done.returncode == NO_VERDICT and "no device" in done.stderr:
        pytest.skip(f"no {backend} device")
    assert done.returncode == 0, done.stdout + done.stderr
    verdicts = [result["verdict"] for result in json.loads(done.stdout)["results"]]
    assert verdicts == ["pass"] * 3 * len(shapes)
