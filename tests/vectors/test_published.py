"""The readable golden vectors and the manifest are what this build makes, and are right."""

import json
import struct
import subprocess

import jsonschema
import mpmath
import pytest

OPERATIONS = [
    "softmax",
    "log_softmax",
    "logsumexp",
    "normalizer",
    "merge",
    "flash_update",
    "merge_attention",
    "merge_partials",
    "argmax",
    "softmax_backward",
    "log_softmax_backward",
    "cross_entropy",
    "topk",
]
# Significand bits, and the exponent of the least subnormal.
FORMATS = {"bf16": (8, -133), "f16": (11, -24), "f32": (24, -149), "f64": (53, -1074)}
STALE = "if that is meant, run: cmake --build build --target regenerate-vectors"


@pytest.fixture(scope="module")
def tool(build_dir):
    def run(*arguments, status=0):
        command = [build_dir / "vectors/rowcert-vectors", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.mark.parametrize("op", OPERATIONS)
def test_readable_vectors_are_current_and_fit_the_schema(tool, source_dir, op):
    folder = source_dir / "vectors/golden"
    text = (folder / f"{op}.json").read_text()
    assert tool("golden", op).stdout == text, STALE
    document = json.loads(text)
    jsonschema.validate(document, json.loads((folder / "schema.json").read_text()))
    assert {vector["recipe"] for vector in document["vectors"]} == set(document["hunts"])


def test_the_schema_refuses_a_newer_version(source_dir):
    folder = source_dir / "vectors/golden"
    newer = json.loads((folder / "argmax.json").read_text()) | {"format_version": 2}
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(newer, json.loads((folder / "schema.json").read_text()))


def decode(tensor, dtype):
    """Returns the values and their format: a pattern of eight digits is f32 in any dtype."""
    if dtype is None:
        return [int(bits, 16) for bits in tensor["bits"]], None
    dtype = "f32" if len(tensor["bits"][0]) == 10 else dtype
    code, tail = {"f16": ">e", "f64": ">d"}.get(dtype, ">f"), "0000" * (dtype == "bf16")
    patterns = [bytes.fromhex(bits[2:] + tail) for bits in tensor["bits"]]
    return [mpmath.mpf(struct.unpack(code, pattern)[0]) for pattern in patterns], dtype


def true_gradient(op, y, dy):
    if not all(map(mpmath.isfinite, dy)) or any(map(mpmath.isnan, y)):
        return None
    if op == "softmax_backward":
        return {"dx": [p * (g - mpmath.fdot(y, dy)) for p, g in zip(y, dy, strict=True)]}
    return {"dx": [g - mpmath.exp(p) * sum(dy) for p, g in zip(y, dy, strict=True)]}


def true_outputs(op, inputs, base, ties_last):
    """The definitions, for a row with a finite maximum and no NaN."""
    if "dy" in inputs:
        return true_gradient(op, **inputs)
    has_parts = op in ("merge_attention", "merge_partials")
    logits = ([] if has_parts else inputs.get("x", [])) + inputs.get(
        "max_in", inputs.get("lse_in", [])
    )
    counts = [1] * (len(logits) - len(inputs.get("sum_in", []))) + inputs.get("sum_in", [])
    logits = [x if count else -mpmath.inf for x, count in zip(logits, counts, strict=True)]
    top = max(logits)
    if any(map(mpmath.isnan, logits + counts)) or not mpmath.isfinite(top):
        return None
    terms = [mpmath.exp((x - top) * mpmath.log(base)) for x in logits]
    total = mpmath.fdot(terms, counts)
    if has_parts:
        width = len(inputs["x"]) // len(logits)
        parts = [part for part, x in enumerate(logits) if mpmath.isfinite(x)]
        y = [sum(terms[p] * inputs["x"][p * width + i] for p in parts) for i in range(width)]
        return {"y": [value / total for value in y], "lse": [top + mpmath.log(total, base)]}
    state = {"max": [top], "sum": [total]}
    width, (target,) = len(inputs.get("x", [])), inputs.get("target", [0])
    best = sorted(range(width)[:: -1 if ties_last else 1], key=logits.__getitem__, reverse=True)
    return {
        "softmax": {"y": [term / total for term in terms]},
        "log_softmax": {"y": [x - top - mpmath.log(total) for x in logits]},
        "logsumexp": {"y": [top + mpmath.log(total)]},
        "flash_update": state | {"y": terms[:width], "rescale": terms[width:] or [0]},
        "argmax": {"y": best},
        "topk": {"index": best, "weight": [terms[i] / total for i in best]},
        "cross_entropy": {
            "loss": [top - logits[target] + mpmath.log(total)],
            "dx": [term / total - (i == target) for i, term in enumerate(terms)],
        },
    }.get(op, state)


def is_nearest(stored, true, dtype):
    precision, least = FORMATS[dtype]
    if not mpmath.isfinite(true):
        return str(stored) == str(true)
    if mpmath.isinf(stored):
        return abs(true) >= mpmath.ldexp(2 - mpmath.ldexp(1, -precision), 2 - least - precision)
    exponent = max(mpmath.frexp(true)[1] - precision, least) if true else least
    return abs(stored - true) <= mpmath.ldexp(1, exponent - 1) * (1 + mpmath.ldexp(1, -100))


@pytest.mark.parametrize("op", OPERATIONS)
def test_readable_vectors_agree_with_mpmath(source_dir, op):
    vectors = json.loads((source_dir / f"vectors/golden/{op}.json").read_text())["vectors"]
    checked = 0
    for vector in vectors:
        rules, dtype = vector["conventions"], vector["dtype"]
        inputs = {
            name: decode(tensor, None if name == "target" else dtype)[0]
            for name, tensor in vector["inputs"].items()
        }
        with mpmath.workprec(1400):
            truth = true_outputs(
                op, inputs, 2 if "lse-base" in rules else mpmath.e, "ties" in rules
            )
            if truth is None or "subnormals" in rules:
                continue
            checked += 1
            for name, tensor in vector["outputs"].items():
                if op == "argmax":
                    assert tensor["index"] == truth[name][0], vector
                    continue
                values, stored_as = decode(tensor, None if name == "index" else dtype)
                for stored, true in zip(values, truth[name], strict=op != "topk"):
                    assert is_nearest(stored, true, stored_as) if stored_as else stored == true
    assert checked > len(vectors) / 2


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["golden", "sofmax"], 2, "no operation 'sofmax'"),
        (["golden"], 2, "Usage"),
        (["digest"], 2, "'digest' is not"),
        (["manifest", "full.*"], 1, "no line matches"),
    ],
)
def test_the_tool_names_a_wrong_argument(tool, arguments, status, message):
    assert message in tool(*arguments, status=status).stderr


def test_the_vectors_stay_small(source_dir):
    files = [path for path in (source_dir / "vectors").rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 5_000_000
