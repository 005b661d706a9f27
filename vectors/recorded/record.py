"""Records next-token logits, attention scores, and the queries, keys and values of GPT-2.

The model is OpenAI's GPT-2 small (Radford et al., 2019; MIT licence), as published at
https://huggingface.co/openai-community/gpt2. It is run here in f32, on the CPU:

    pip install numpy safetensors "tokenizers<1" huggingface_hub
    python vectors/recorded/record.py

gpt2.f32 holds little-endian f32: 4 rows of 50,257 logits, then 96 rows of 128 causally masked
scores. gpt2-heads.f16 holds f16 [4 heads, (q, k, v), 128 positions, 64 dimensions]. The last
bits depend on the machine's matrix products, so a new recording changes the published vectors.
"""

from pathlib import Path

# The two packages that mypy may miss are needed to record, not to build or test.
import numpy as np
from huggingface_hub import hf_hub_download  # type: ignore[import-not-found, unused-ignore]
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer  # type: ignore[import-not-found, unused-ignore]

Tensor = NDArray[np.float32]
Weights = dict[str, Tensor]

MODEL = "openai-community/gpt2"
LAYERS, HEADS, HEAD_SIZE = 12, 12, 64
CONTEXT = 128
SCORE_ROWS = 96
RECORDED_HEADS = ((0, 1), (4, 11), (5, 1), (11, 8))  # by layer and head
# From a nearly certain next token to a wide open one.
LOGITS_AFTER = (" United States of", " Thursday and", " she said,", " the price of")
TEXT = (
    "The ferry to the island leaves on Monday, Tuesday, Wednesday, Thursday and Friday, an hour "
    "after dawn. Its captain was born in the United States of America and has made the crossing "
    "for thirty years. When we asked whether the weather ever kept her in port, she said, without "
    "looking up from the chart, that fog was worse than wind. Most passengers are farmers who "
    "talk about the price of wool, and children on their way to school. In summer there are "
    "tourists too, with bicycles and cameras, and the little shop beside the harbour sells out of "
    "bread before noon. In winter the boat is often empty, but it sails all the same, because the "
    "letters and the medicine have to get across."
)


def normalize(x: Tensor, weights: Weights, name: str) -> Tensor:
    centred = x - x.mean(-1, keepdims=True)
    scaled = centred / np.sqrt(centred.var(-1, keepdims=True) + 1e-5)
    return np.asarray(scaled * weights[f"{name}.weight"] + weights[f"{name}.bias"], np.float32)


def project(x: Tensor, weights: Weights, name: str) -> Tensor:
    return np.asarray(x @ weights[f"{name}.weight"] + weights[f"{name}.bias"], np.float32)


def run_layer(x: Tensor, weights: Weights, name: str) -> tuple[Tensor, Tensor, Tensor]:
    """Returns the layer's output [token, channel], its scores [head, query, key], and the heads'
    q, k and v."""
    packed = project(normalize(x, weights, f"{name}.ln_1"), weights, f"{name}.attn.c_attn")
    query, key, value = packed.reshape(CONTEXT, 3, HEADS, HEAD_SIZE).transpose(1, 2, 0, 3)
    scores = query @ key.transpose(0, 2, 1) / HEAD_SIZE**0.5
    scores[:, ~np.tri(CONTEXT, dtype=bool)] = -np.inf
    shares = np.exp(scores - scores.max(-1, keepdims=True))
    heads = shares / shares.sum(-1, keepdims=True) @ value
    x = x + project(heads.transpose(1, 0, 2).reshape(CONTEXT, -1), weights, f"{name}.attn.c_proj")
    inner = project(normalize(x, weights, f"{name}.ln_2"), weights, f"{name}.mlp.c_fc")
    gelu = inner / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (inner + 0.044715 * inner**3)))
    return (
        x + project(gelu, weights, f"{name}.mlp.c_proj"),
        scores,
        np.stack([query, key, value], 1),
    )


def main() -> None:
    weights = load_file(hf_hub_download(MODEL, "model.safetensors"))
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    encoded = tokenizer.encode(TEXT)
    x = weights["wte.weight"][encoded.ids[:CONTEXT]] + weights["wpe.weight"][:CONTEXT]
    scores, inputs = [], []
    for layer in range(LAYERS):
        x, of_layer, heads = run_layer(x, weights, f"h.{layer}")
        scores.append(of_layer)
        inputs.append(heads)
    final = normalize(x, weights, "ln_f")

    rows = []
    for words in LOGITS_AFTER:
        token = encoded.char_to_token(TEXT.index(words) + len(words) - 1)
        rows.append(weights["wte.weight"] @ final[token])
        print(f"after{words}: {tokenizer.decode([int(rows[-1].argmax())])!r}")
    for row in range(SCORE_ROWS):
        head = (row + row // LAYERS) % HEADS
        rows.append(scores[row % LAYERS][head, (CONTEXT - 1 - 37 * row) % CONTEXT])
    np.concatenate(rows).astype("<f4").tofile(Path(__file__).with_name("gpt2.f32"))
    chosen = np.stack([inputs[layer][head] for layer, head in RECORDED_HEADS])
    chosen.astype("<f2").tofile(Path(__file__).with_name("gpt2-heads.f16"))


if __name__ == "__main__":
    main()
