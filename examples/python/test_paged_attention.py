"""A paged decoding kernel comes in through an adapter that lays rowcert's dense k and v into pages.

pytest examples/python/test_paged_attention.py
"""

import numpy as np
import numpy.typing as npt
import rowcert

Array = npt.NDArray[np.float16]
Indices = npt.NDArray[np.int32]
PAGE = 16


def paged_attention(
    q: Array, k_pages: Array, v_pages: Array, table: Indices, lengths: Indices, scale: float
) -> Array:
    """Your kernel goes here. q is [batch, heads, dim]; pages are [page, key heads, PAGE, dim]."""
    o = np.zeros_like(q)
    group = q.shape[1] // k_pages.shape[1]
    for row, length in enumerate(lengths):
        for head in range(q.shape[1] if length > 0 else 0):
            k, v = (
                np.concatenate(pages[table[row], head // group])[:length].astype(np.float32)
                for pages in (k_pages, v_pages)
            )
            scores = scale * (k @ q[row, head].astype(np.float32))
            weights = np.exp(scores - scores.max())
            o[row, head] = weights @ v / weights.sum()
    return o


def adapter(q: Array, k: Array, v: Array, scale: float, lengths: Indices) -> Array:
    """Pages lie in a shuffled order, and what no key fills is NaN."""
    batch, key_heads, keys, dim = k.shape
    count = -(-keys // PAGE)
    table = np.random.default_rng(0).permutation(batch * count).astype(np.int32)

    def paginate(dense: Array) -> Array:
        padded = np.full((batch, key_heads, count * PAGE, dim), np.nan, dense.dtype)
        padded[:, :, :keys] = dense
        pages = np.empty((batch * count, key_heads, PAGE, dim), dense.dtype)
        pages[table] = np.concatenate(
            padded.reshape(batch, key_heads, count, PAGE, dim).swapaxes(1, 2)
        )
        return pages

    pages = paginate(k), paginate(v)
    return paged_attention(q[:, :, 0], *pages, table.reshape(batch, count), lengths, scale)[
        :, :, None
    ]


def test_paged_attention() -> None:
    rowcert.assert_conforms(
        adapter,
        op="attention",
        dtype="f16",
        suite="smoke",
        queries=1,
        groups=[1, 4],
        takes="lengths",
        hidden="garbage",
        masked_row="zero",
    )
