"""The same tensors and claims get the same verdict and scope from files, the C library, Python
arrays and a run."""

import json
from ctypes import c_size_t

import ml_dtypes
import numpy as np
import pytest
import rowcert as package
from rowcert._library import Handle, library
from safetensors.numpy import save_file

DTYPES = {"bf16": ml_dtypes.bfloat16, "f16": np.float16, "f32": np.float32, "f64": np.float64}
TYPES = DTYPES | {"bool": np.bool_, "i32": np.int32, "i64": np.int64}
OPERATIONS = ["softmax", "log_softmax", "logsumexp", "normalizer", "merge", "flash_update",
              "merge_attention", "merge_partials", "argmax", "softmax_backward",
              "log_softmax_backward", "cross_entropy", "topk"]  # fmt: skip
CLAIMS = {
    "accuracy": ["exact", "wide", "staged", "mixed", "native"],
    "two-pass": ["yes"],
    "epsilon": ["1e-6"],
    "reference": ["all"],
    "lanes": ["1", "32"],
    "prescaled": ["yes"],
    "masked-row": ["zero"],
    "ties": ["last", "any"],
    "subnormals": ["keep", "flush"],
    "lse-base": ["2"],
    "state": ["f32", "storage"],
    "tile-max": ["yes"],
    "columns": ["1-16", "8-", "3-3"],
    "column-multiple": ["2"],
    "parts": ["1-2"],
    "out-dtype": ["f32", "bf16", "e4m3", "e5m2fnuz"],
    "saturates": ["yes"],
    "bias-dtype": ["f16", "f32"],
    "rescale-dtype": ["f16"],
    "max-slack": ["2"],
    "magnitude": ["10"],
    "partials": ["normalized"],
    "mask-true": ["hides"],
    "mask-fill": ["-100"],
    "cap-after": ["bias", "mask"],
    "gradient": ["yes"],
    "ignore-index": ["-100", "0"],
    "k": ["1-2"],
    "weights": ["renormalized", "logits"],
    "order": ["any"],
    "selects": ["probabilities"],
}
# Those that decide what the inputs are.
OF_INPUTS = ("state", "takes", "bias-dtype", "mask-true", "ignore-index")
TAKES = ["scale", "bias,slope,sink", "softcap,mask", "lengths", "scale,softcap,bias,mask,sink"]
OWN_TAKES = {
    "softmax_backward": ["scale"],
    "log_softmax_backward": ["scale"],
    "cross_entropy": ["smoothing", "softcap,z_loss", *TAKES],
    "topk": ["bias"],
}
TRIES = 60


def create(op, dtype, claims):
    declares = " ".join(f"{name}={value}" for name, value in claims.items())
    texts = (text.encode() for text in (op, dtype, declares))
    handle = Handle("problem", library.rowcert_problem_create, *texts)
    return handle, json.loads(library.rowcert_problem_describe(handle))


def set_tensors(handle, sizes, tensors):
    if "k" in sizes:
        listed = (c_size_t * 3)(sizes["rows"], sizes["columns"], sizes["k"])
        library.rowcert_problem_reshape(handle, listed, 3)
    else:
        library.rowcert_problem_resize(handle, sizes["rows"], sizes["columns"], sizes["parts"])
    for name, values in tensors.items():
        library.rowcert_problem_set(handle, name.encode(), values.ctypes.data, values.nbytes)


class Draw:
    """A problem whose results are right, a little off or far off."""

    def __init__(self, op, seed):
        rng = np.random.default_rng([OPERATIONS.index(op), seed])
        self.op, self.dtype = op, str(rng.choice(list(DTYPES)))
        self.claims = {k: str(rng.choice(v)) for k, v in CLAIMS.items() if rng.random() < 0.25}
        if rng.random() < 0.5:
            self.claims["takes"] = str(rng.choice(OWN_TAKES.get(op, TAKES)))
        if "bias" not in self.claims.get("takes", ""):
            self.claims.pop("bias-dtype", None)
        if self.claims.get("bias-dtype") == self.dtype:
            del self.claims["bias-dtype"]
        if op == "merge" and self.claims.get("state") == "f32":
            self.dtype = "f32"  # no tensor would show another
        _, self.described = create(op, self.dtype, self.claims)
        parts = rng.integers(1, 4) if "parts" in self.described["inputs"][0]["axes"] else 1
        columns = rng.choice([1, 2, 3, 8, 33, 600])
        self.sizes = {"rows": int(rng.integers(1, 4)), "parts": int(parts), "columns": int(columns)}
        if op == "topk":
            self.sizes["k"] = int(rng.integers(1, min(columns, 5) + 1))
        omits = rng.random() < 0.5
        self.inputs = {}
        for tensor in self.described["inputs"] + self.described["parameters"]:
            values = rng.normal(0, 4, self.shape(tensor) or 1)
            if tensor["name"] in ("sum_in", "scale", "softcap", "slope"):
                values = 1 + abs(values)
            elif tensor["name"] in ("mask", "lengths"):
                values = rng.integers(0, columns + 1, values.shape)
            elif tensor["name"] in ("smoothing", "z_loss"):
                values = rng.random(values.shape)
            elif tensor["name"] == "target":
                values = rng.integers(0, columns, values.shape)
                values[1:2] = self.claims.get("ignore-index", 0)
            elif op == "topk" and tensor["name"] == "bias":
                values /= 16
            elif rng.random() < 0.3 and len(tensor["axes"]) > 1:
                values[rng.random(values.shape) < 0.4] = rng.choice([-np.inf, np.nan, 0])
            if not (omits and tensor.get("optional")):
                self.inputs[tensor["name"]] = values.astype(TYPES[tensor["dtype"]])
        self.outputs = self.reference(self.inputs)
        spoiled = list(self.outputs.values())[rng.integers(len(self.outputs))].reshape(-1)
        spoiled.view(f"u{spoiled.itemsize}")[rng.integers(spoiled.size)] ^= int(
            rng.choice([0, 1, 64])
        )

    def shape(self, tensor):
        return [self.sizes[axis] for axis in tensor["axes"]]

    def keywords(self, inputs=()):
        terms = {name: inputs[name] for name in self.described["terms"] if name in inputs}
        return {name.replace("-", "_"): value for name, value in self.claims.items()} | terms

    def positional(self):
        return [tensor["name"] for tensor in self.described["inputs"] if not tensor.get("term")]

    def in_order(self, inputs):
        return tuple(map(inputs.get, self.positional()))

    def reference(self, inputs):
        keywords = self.keywords(inputs) | {"k": self.sizes.get("k")}
        results = package.reference(self.in_order(inputs), self.op, **keywords)
        names = [tensor["name"] for tensor in self.described["outputs"]]
        return dict(zip(names, results if len(names) > 1 else [results], strict=True))


def from_files(draw, rowcert, folder):
    save_file(draw.inputs, folder / "in.safetensors")
    as_saved = {k: v.view(np.uint8) if v.itemsize == 1 else v for k, v in draw.outputs.items()}
    save_file(as_saved, folder / "out.safetensors")
    flags = [f"--{name}={value}" for name, value in draw.claims.items()]
    files = ["--input", "in.safetensors", "--output", "out.safetensors", "--out", "."]
    done = rowcert("check", "--op", draw.op, *files, *flags, status=None, cwd=folder)
    assert done.returncode != 2, done.stderr
    return json.loads((folder / "report.json").read_text())


def from_library(draw):
    handle, _ = create(draw.op, draw.dtype, draw.claims)
    set_tensors(handle, draw.sizes, draw.inputs | draw.outputs)
    return package.Report(Handle("report", library.rowcert_judge, handle)).document


def from_arrays(draw):
    x, y = draw.in_order(draw.inputs), tuple(draw.outputs.values())
    return package.judge(x, y, draw.op, **draw.keywords(draw.inputs)).document


def from_run(draw, folder):
    """A kernel that gives the drawn results is tried on the drawn inputs."""

    def runs(values):
        bits = values.view(f"u{values.itemsize}").flat
        return [f"0x{each:0{2 * values.itemsize}x}" for each in bits]

    def kernel(*arrays, k=None, **terms):
        named = zip(draw.positional(), arrays, strict=True)
        given = {name: each for name, each in named if each is not None}
        given |= {name: np.array(v, draw.inputs[name].dtype, ndmin=1) for name, v in terms.items()}
        asked = {name: values.tobytes() for name, values in given.items()}
        if asked != drawn or k != draw.sizes.get("k"):
            raise ValueError("an experiment is refused")
        return tuple(draw.outputs.values())

    drawn = {name: values.tobytes() for name, values in draw.inputs.items()}
    inputs = {name: runs(values) for name, values in draw.inputs.items()}
    saved = {"format_version": 1, "kernel": "drawn", "source": "elsewhere", "inputs": inputs}
    saved |= {"op": draw.op, "dtype": draw.dtype, **draw.sizes}
    saved["declares"] = " ".join(f"{k}={v}" for k, v in draw.claims.items() if k in OF_INPUTS)
    (folder / "saved.json").write_text(json.dumps(saved))
    return package.run(
        kernel, draw.op, draw.dtype, replay=folder / "saved.json", **draw.keywords()
    ).document


def outcome(report):
    (kernel,) = report["kernels"]
    (case,) = kernel["cases"]
    failure = case.pop("failure", {})
    for own in ("id", "confirmed", "confirmed_in_part"):  # a run has a smaller sample confirmed
        case.pop(own, None)
    place = [failure.get(key) for key in ("kind", "tensor", "row", "column", "got")]
    return [kernel[key] for key in ("verdict", "scope", "contract")], case, place


@pytest.mark.parametrize("op", OPERATIONS)
def test_every_route_gives_the_same_verdict_and_scope(op, rowcert, tmp_path):
    seen = set()
    for seed in range(TRIES):
        draw = Draw(op, seed)
        expected = outcome(from_files(draw, rowcert, tmp_path))
        assert outcome(from_library(draw)) == expected, seed
        assert outcome(from_arrays(draw)) == expected, seed
        assert outcome(from_run(draw, tmp_path)) == expected, seed
        seen.add(expected[1]["verdict"])
    assert seen >= {"pass", "fail", "skipped"}


def test_the_operations_are_all_there(rowcert):
    """Attention has other axes, and test_attention.py compares its routes."""
    listed = [line.split()[0] for line in rowcert("list", "operations").stdout.splitlines()]
    assert [op for op in listed if op != "attention"] == OPERATIONS
