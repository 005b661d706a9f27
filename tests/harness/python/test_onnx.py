"""The results that ONNX's own node tests expect, through `rowcert.judge`."""

from collections import Counter

import numpy as np
import onnx
import pytest
import rowcert
from onnx.backend.test.case.node import collect_testcases


def softmax(inputs, outputs, axis=-1):
    return [(inputs[0], outputs[0], "softmax", {"axis": axis})]


def log_softmax(inputs, outputs, axis=-1):
    return [(inputs[0], outputs[0].copy(), "log_softmax", {"axis": axis})]


def argmax(inputs, outputs, axis=0, select_last_index=0, **_):
    claims = {"axis": axis, "ties": "last" if select_last_index else "first"}
    return [(inputs[0], outputs[0], "argmax", claims)]


def top_k(inputs, outputs, axis=-1, largest=1, **_):
    """The tests of ties are on small integers, which f32 holds."""
    x, values = ((2 * largest - 1) * each.astype(np.float32) for each in (inputs[0], outputs[0]))
    return [(x, (outputs[1], values), "topk", {"axis": axis, "weights": "logits"})]


def loss(inputs, outputs, reduction=b"mean", ignore_index=None):
    """A loss that is weighted or reduced has no operation. Its log-probabilities have."""
    if reduction != b"none" or 2 in inputs:
        return log_softmax(inputs, {0: outputs[1]}, 1) if 1 in outputs else []
    claims = {"axis": 1, "ignore_index": ignore_index}
    return [((inputs[0], inputs[1]), outputs[0], "cross_entropy", claims)]


def visibility(queries, keys, offset, is_causal=0, left_window_size=-1, right_window_size=-1, **_):
    """As claims if there are words for it, and otherwise as a mask."""
    window = left_window_size if left_window_size >= 0 else None
    if is_causal and np.all(offset == 0):
        return {"causal": "top-left", "window": window}, True
    if is_causal and np.all(offset == keys - queries):
        return {"causal": "bottom-right", "window": window}, True
    ahead = np.arange(keys) - np.arange(queries)[:, None] - np.reshape(offset, (-1, 1, 1, 1))
    farthest = 0 if is_causal else right_window_size if right_window_size >= 0 else keys
    return {}, (ahead <= farthest) & (-ahead <= (keys if window is None else window))


def attention(inputs, outputs, scale=None, softcap=None, **attributes):
    """Values of another size than the keys are judged in pieces of the keys' size."""
    q, k, v, o = inputs[0], inputs[1], inputs[2], outputs[0]
    if q.ndim == 3:
        counts = [attributes[f"{name}_num_heads"] for name in ("q", "kv", "kv", "q")]
        q, k, v, o = (
            each.reshape(*each.shape[:2], heads, -1).swapaxes(1, 2)
            for each, heads in zip((q, k, v, o), counts, strict=True)
        )
    if 4 in inputs:
        k, v = np.concatenate([inputs[4], k], 2), np.concatenate([inputs[5], v], 2)
    (queries, dim), keys = q.shape[2:], k.shape[2]
    offset = inputs[4].shape[2] if 4 in inputs else inputs[6] - queries if 6 in inputs else 0
    claims, shown = visibility(queries, keys, offset, **attributes)
    given = inputs.get(3, np.ones(keys, bool))
    missing = [(0, 0)] * (given.ndim - 1) + [(0, keys - given.shape[-1])]
    if given.dtype == bool:
        shown = shown & np.pad(given, missing)
    else:
        claims["bias"] = np.pad(given, missing, constant_values=-np.inf)
    claims |= {"scale": scale or dim**-0.5, "softcap": softcap or None, "masked_row": "zero"}
    claims |= {"mask": None if np.all(shown) else shown, "lengths": inputs.get(6)}
    v, o = (np.pad(each, [(0, 0)] * 3 + [(0, -each.shape[3] % dim)]) for each in (v, o))
    pieces = [np.s_[..., first : first + dim] for first in range(0, v.shape[3], dim)]
    return [((q, k, v[piece]), o[piece], "attention", claims) for piece in pieces]


ADAPTERS = {
    "Softmax": softmax,
    "LogSoftmax": log_softmax,
    "ArgMax": argmax,
    "TopK": top_k,
    "SoftmaxCrossEntropyLoss": loss,
    "Attention": attention,
}
# How many tests each operation judges. docs/survey.md has the same figures.
JUDGED_AS = {
    "Softmax": {"softmax": 7},
    "LogSoftmax": {"log_softmax": 19, None: 1},
    "ArgMax": {"argmax": 16},
    "TopK": {"topk": 7},
    "SoftmaxCrossEntropyLoss": {"cross_entropy": 9, "log_softmax": 23, None: 14},
    "Attention": {"attention": 93},
}


def questions_of(case):
    (node,) = case.model.graph.node
    attributes = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
    inputs, outputs = (
        dict(zip((i for i, name in enumerate(names) if name), arrays, strict=True))
        for names, arrays in zip((node.input, node.output), case.data_sets[0], strict=True)
    )
    return ADAPTERS[node.op_type](inputs, outputs, **attributes)


def spoiled(result):
    """Each index moves by one, and each number by a tenth or more."""
    if isinstance(result, tuple):
        return result[0][..., ::-1] + 1, result[1]
    return result + 1 if result.dtype.kind == "i" else (1.1 * result + 0.1).astype(result.dtype)


@pytest.fixture(scope="module")
def cases():
    return [case for case in collect_testcases(None) if len(case.model.graph.node) == 1]


@pytest.mark.filterwarnings("ignore::RuntimeWarning:onnx", "ignore::DeprecationWarning")
@pytest.mark.parametrize("op_type", ADAPTERS)
def test_expected_results_pass_and_spoiled_ones_fail(cases, op_type):
    judged_as = Counter()
    for case in cases:
        if case.model.graph.node[0].op_type != op_type:
            continue
        questions = questions_of(case) if case.data_sets[0][0][0].size > 0 else []
        for x, y, op, claims in questions:
            report = rowcert.judge(x, y, op, **claims)
            assert report.verdict == "pass", f"{case.name}\n{report}"
            assert rowcert.judge(x, spoiled(y), op, **claims).verdict == "fail", case.name
        judged_as[questions[0][2] if questions else None] += 1
    assert judged_as == JUDGED_AS[op_type]
