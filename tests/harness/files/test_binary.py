"""`rowcert check` on tensors that NumPy, ml_dtypes and safetensors wrote."""

import io
import json
import struct
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import save, save_file


def npy_bytes(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def npy_with_header(header, data=b""):
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + data


def safetensors_with_header(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def spoiled(y, place):
    wrong = y.copy(order="K")
    wrong[place] = wrong[place] + 1 if y.dtype.kind == "i" else wrong[place] * 1.25 + 0.25
    return wrong


@pytest.mark.parametrize("dtype", ["bf16", "f16", "f32"])
@pytest.mark.parametrize("op", ["softmax", "log_softmax", "logsumexp", "argmax"])
def test_every_container_gives_the_same_figures(check, sample, kernels, op, dtype):
    x, y = sample((5, 33), dtype, op)
    raw = ["--shape", "5,33", "--dtype", dtype]
    found = []
    for pack, flags in [
        (lambda _, tensor: tensor, []),
        (lambda name, tensor: save({name: tensor}), []),
        (lambda _, tensor: tensor.tobytes(), raw),
        (lambda _, tensor: str(tensor.astype(np.float64).tolist()), ["--dtype", dtype]),
    ]:
        check(pack("x", x), pack("y", y), "--out", "out", *flags, op=op)
        found.append(kernels())
        wrong = check(pack("x", x), pack("y", spoiled(y, 3)), *flags, op=op, status=1)
        assert "row 3" in wrong.stdout
    assert found[0][0]["dtype"] == dtype
    assert all(each == found[0] for each in found)


@pytest.mark.parametrize("seed", range(24))
def test_any_rank_order_and_axis(check, sample, seed):
    random = np.random.default_rng(seed)
    shape = tuple(random.integers(1, 6, random.integers(1, 6)))
    axis = int(random.integers(-len(shape), len(shape)))
    op = ["softmax", "logsumexp", "argmax"][seed % 3]
    x, y = sample(shape, ["f16", "f32"][seed % 2], op, axis, seed)

    def store(tensor):
        swapped = tensor.dtype.newbyteorder(random.choice(["<", ">"]))
        return np.array(tensor, swapped, order=random.choice(["C", "F"]))

    check(store(x), store(y), "--axis", axis, op=op)
    place = tuple(random.integers(extent) for extent in y.shape)
    check(store(x), store(spoiled(np.array(y), place)), "--axis", axis, op=op, status=1)


def test_rows_are_counted_across_pieces(check, sample):
    x, y = sample((700, 1000))
    assert "row 699, column 5" in check(x, spoiled(y, (699, 5)), status=1).stdout


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_versions(check, sample, version):
    x, y = sample()
    check(npy_bytes(x, version), npy_bytes(y, version))


@pytest.mark.parametrize("dtype", ["bf16", "f16"])
def test_sixteen_bits_in_another_type_need_dtype(check, sample, dtype):
    x, y = sample(dtype=dtype)
    for carrier in (np.uint16, np.int16):
        assert "--dtype" in check(x.view(carrier), y.view(carrier), status=2).stderr
        check(x.view(carrier), y.view(carrier), "--dtype", dtype)
    assert "--dtype" in check(x, y.astype(np.float32), status=2).stderr
    check(x.astype(np.float32), y.astype(np.float64), "--dtype", dtype)


def test_results_are_never_rounded_for_the_kernel(check, sample):
    x, y = sample()
    assert "no bf16 value" in check(x, y, "--dtype", "bf16", status=2).stderr
    assert "f64" in check(x.astype(float), y.astype(float), status=2).stderr
    x, y = sample(dtype="f16")
    assert "holds f16" in check(x, y, "--dtype", "bf16", status=2).stderr
    assert "holds f16" in check(x, y, "--dtype", "f32", status=2).stderr


def test_indices(check, sample):
    x, y = sample(op="argmax")
    for indices in (y.astype(np.int32), y.astype(np.uint32)[:, None], y.astype("<i4").tobytes()):
        check(x, indices, op="argmax")
    for offset in (2**32, -(2**32), -7):
        check(x, y + offset, op="argmax", status=1)
    assert "integers" in check(x, y.astype(np.float32), op="argmax", status=2).stderr
    assert "no index" in check(x, "1.5 0 0", op="argmax", status=2).stderr


def test_shapes_must_agree(check, sample):
    x, y = sample()
    assert "[7, 3]" in check(x, y.T, status=2).stderr
    assert "[21]" in check(x, y.ravel(), status=2).stderr
    assert "no axis 2" in check(x, y, "--axis", 2, status=2).stderr
    assert "x.npy" in check(x, y, "--shape", "7,3", status=2).stderr
    assert "--shape" in check(x.tobytes(), y.tobytes(), "--dtype", "f32", status=2).stderr
    assert "--dtype" in check(x.tobytes(), y.tobytes(), "--shape", "3x7", status=2).stderr
    assert "y.dat: as raw binary it is cut short" in check(x, y.tobytes()[:-1], status=2).stderr


def test_nothing_to_judge_is_no_pass(check, sample):
    for shape in [(0, 4), (4, 0)]:
        check(np.zeros(shape, np.float32), np.zeros(shape, np.float32), status=3)
    empty = np.zeros((2, 0), np.float32)
    check(empty, np.full(2, -np.inf, np.float32), op="logsumexp")
    check(empty, np.zeros(2, np.float32), op="logsumexp", status=1)
    assert "empty row" in check(empty, np.zeros(2, int), op="argmax", status=2).stderr
    check(*sample(), "--columns", "8-", status=3)


def test_conventions_are_honoured(check):
    masked, zeros = np.full((1, 4), -np.inf, np.float32), np.zeros((1, 4), np.float32)
    check(masked, zeros, status=1)
    check(masked, zeros, "--masked-row", "zero")
    assert "plugin" in check(masked, zeros, "--strided", status=2).stderr


def test_tensors_by_name(check, sample, tmp_path):
    x, y = sample()
    both = tmp_path / "both.safetensors"
    save_file({"logits": x, "y": y, "mask": x > 0}, both, {"note": "any"})
    assert "'logits'" in check(both, both, status=2).stderr
    check(both, both, "--tensor", "x=logits")


def test_a_file_for_each_tensor(rowcert, sample, tmp_path):
    x, _ = sample((4, 9))
    top = x.max(0)
    tensors = {"x": x, "max": top, "sum": np.exp(x - top.astype(float)).sum(0).astype(np.float32)}
    for name, tensor in tensors.items():
        np.save(tmp_path / name, tensor)
    start = ["check", "--op", "normalizer", "--axis", 0, "--input", "x.npy"]
    rowcert(*start, "--output", "max=max.npy", "--output", "sum=sum.npy", cwd=tmp_path)
    rowcert(*start, "--output", "max=sum.npy", "--output", "sum=max.npy", cwd=tmp_path, status=1)
    assert "sum=FILE" in rowcert(*start, "--output", "max.npy", cwd=tmp_path, status=2).stderr


ONE = {"dtype": "F32", "shape": [1], "data_offsets": [0, 4]}
FOUR = bytes(4)
NPY = "{'descr': '<f4', 'fortran_order': False, 'shape': %s}"
DAMAGED = [
    ("x.safetensors", b"", "empty"),
    ("x.safetensors", b"\x10\0\0", "cut short"),
    ("x.safetensors", struct.pack("<Q", 2**63) + b"{}", "limit"),
    ("x.safetensors", struct.pack("<Q", 100) + b"{}", "cut short"),
    ("x.safetensors", safetensors_with_header(b"[" * 100000), "JSON"),
    ("x.safetensors", safetensors_with_header(b'{"x":{},"x":{}}'), "duplicate"),
    ("x.safetensors", safetensors_with_header({"x": ONE}, FOUR[:3]), "cut short"),
    ("x.safetensors", safetensors_with_header({"x": ONE}, FOUR * 2), "too long"),
    ("x.safetensors", safetensors_with_header({"x": ONE, "y": ONE}, FOUR), "overlap"),
    ("x.safetensors", safetensors_with_header({"x": ONE | {"shape": [2]}}, FOUR), "takes 8 bytes"),
    ("x.safetensors", safetensors_with_header({"x": ONE | {"shape": [-1]}}, FOUR), "sizes"),
    ("x.safetensors", safetensors_with_header({"x": ONE | {"shape": [1] * 65}}, FOUR), "rank"),
    ("x.safetensors", safetensors_with_header({"x": ONE | {"shape": [2**32] * 2}}, FOUR), "large"),
    ("x.safetensors", safetensors_with_header({"x": ONE | {"dtype": "F8_E8M0"}}, FOUR), "F8_E8M0"),
    ("x.npy", b"1 2 3 4 5 6", "does not start"),
    ("x.npy", b"\x93NUMPY\x04\x00\0\0\0\0", "version 4"),
    ("x.npy", b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "limit"),
    ("x.npy", npy_with_header(NPY % "(2,)", FOUR), "cut short"),
    ("x.npy", npy_with_header(NPY % "(1,)", FOUR * 2), "too long"),
    ("x.npy", npy_with_header(NPY % f"({10**30},)"), "large"),
    ("x.npy", npy_with_header(NPY % str((1,) * 65), FOUR), "rank"),
    ("x.npy", npy_with_header("{'descr': '<f4'}", FOUR), "dictionary"),
    ("x.npy", npy_bytes(np.array([None])), "|O"),
    ("x.npy", npy_bytes(np.zeros(1, [("a", "f4")])), "records"),
    ("x.npz", b"PK\3\4", "archive"),
]


@pytest.mark.parametrize(("name", "content", "cause"), DAMAGED, ids=range(len(DAMAGED)))
def test_damage_is_named(check, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    message = check(tmp_path / name, np.ones(1, np.float32), status=2).stderr
    assert name in message
    assert cause in message


def test_unreadable_paths(check, sample, tmp_path):
    assert "No such file" in check(tmp_path / "absent", sample()[1], status=2).stderr
    assert "folder" in check(tmp_path, sample()[1], status=2).stderr


# A child's peak starts from its parent's, so the parent must be smaller than pytest.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


@pytest.mark.parametrize("fortran_order", [False, True])
def test_memory_follows_the_row(build_dir, tmp_path, fortran_order):
    def peak_kilobytes(rows):
        """The inputs are zeros in a sparse file, and so are their indices."""
        for name, kind, shape in [("x", "f4", (rows, 4096)), ("y", "i8", (rows,))]:
            np.lib.format.open_memmap(tmp_path / f"{name}.npy", "w+", kind, shape, fortran_order)
        command = ["check", "--op", "argmax", "--input", "x.npy", "--output", "y.npy"]
        measured = [sys.executable, "-S", "-c", PEAK, build_dir / "rowcert", *command]
        return int(subprocess.check_output(measured, cwd=tmp_path).split()[-1])

    assert peak_kilobytes(8192) < peak_kilobytes(512) + 16_000  # the larger file has 131,072
