"""Every operation against mpmath, and against results worked out by hand.

A call that reaches the precision cap fails the test that made it.
"""

import itertools
import math
import random
import struct
import subprocess
from math import inf, nan

import ml_dtypes
import numpy as np
import pytest
from mpmath import mp, mpf

OPS = [
    "softmax",
    "log_softmax",
    "logsumexp",
    "normalizer",
    "merge",
    "flash_update",
    "attention",
    "argmax",
]
TYPES = {"bf16": ml_dtypes.bfloat16, "f16": np.float16, "f32": np.float32, "f64": np.float64}
FORMATS = list(TYPES)
FULL = dict.fromkeys(FORMATS, "f32") | {"f64": "f64"}
STATES = sorted({(f, m, s) for f in FORMATS for m, s in [(f, FULL[f]), (f, f), (FULL[f],) * 2]})
BASE_E, BASE_2 = 0, 1
MINUS, PLUS, EITHER = 0, 1, 2

# A term further down than FAR is raised to it. In a sum of positive terms that keeps the hair
# which it adds within the working precision, and changes no rounding.
FAR = 2000
PRECISION = 6500
NOISE = 6300


@pytest.fixture(autouse=True)
def precision():
    with mp.workprec(PRECISION):
        yield


def word_type(form):
    return np.dtype(f"u{np.dtype(TYPES[form]).itemsize}")


def encode(form, values):
    return np.array(values, np.float64).astype(TYPES[form]).view(word_type(form)).tolist()


def decode(form, bits):
    return float(np.array(bits, word_type(form)).view(TYPES[form]))


def stored(form, values):
    return [decode(form, bits) for bits in encode(form, values)]


def nearest(form, true):
    """Rounds to nearest even, once the oracle's own noise is rounded away."""
    facts = ml_dtypes.finfo(TYPES[form])
    with mp.workprec(NOISE):
        true = +true
    quantum = mpf(2) ** (max(mp.frexp(true)[1] - 1, facts.minexp) - facts.nmant)
    value = mp.nint(true / quantum) * quantum
    return float(value) if abs(value) <= float(facts.max) else math.copysign(inf, true)


class Reference:
    def __init__(self, process):
        self.process = process

    def __call__(self, op, form, x, second=None, state=("f32", "f32"), options=()):
        formats = [FORMATS.index(name) for name in (form, *state)]
        words = [OPS.index(op), *formats, len(x), second is not None, *[*options, 0, 0, 0][:3]]
        words += encode(form, x) + (second or [0] * len(x))
        self.process.stdin.write(struct.pack(f"={len(words)}Q", *words))
        self.process.stdin.flush()
        settled, *numbers = map(int, self.process.stdout.readline().split())
        assert settled, f"{op} of {form} {x} and {second} reached the precision cap"
        return [numbers[i : i + 5] for i in range(0, len(numbers), 5)]


@pytest.fixture(scope="module")
def reference(build_dir):
    driver = build_dir / "tests" / "reference_driver"
    with subprocess.Popen(driver, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Reference(process)
    assert process.returncode == 0


def check(answers, formats, truths, case, may_be_absolute=False):
    for answer, form, true in zip(answers, formats, map(mpf, truths), strict=True):
        bits, is_real, negative, significand, exponent = answer
        assert is_real == mp.isfinite(true), case
        if not is_real:
            assert repr(decode(form, bits)) == repr(float(true)), case
            continue
        assert decode(form, bits) == nearest(form, true), case
        error = abs(mp.ldexp(-significand if negative else significand, exponent) - true)
        floor = mp.ldexp(1, (-1125 if form == "f64" else -200) if may_be_absolute else -4096)
        assert error <= max(abs(true) * mp.ldexp(1, -60), floor), case


def values(answers, form):
    return [decode(form, answer[0]) for answer in answers]


def power(gap, base=BASE_E):
    return mp.exp(gap) if base == BASE_E else mp.power(2, gap)


def state_of(x, weights, base=BASE_E):
    pairs = [(mpf(v), w) for v, w in zip(x, weights, strict=True) if math.isfinite(v) and w]
    m = max((v for v, _ in pairs), default=mpf(-inf))
    return m, mp.fsum(w * power(max(v - m, -FAR), base) for v, w in pairs)


def draw(rng, form, length):
    """Ordinary logits, any finite patterns, or few values so that there are ties."""
    style = rng.randrange(4)
    if style == 0:
        patterns = (rng.getrandbits(8 * word_type(form).itemsize) for _ in range(length))
        row = [v if math.isfinite(v) else 0 for v in (decode(form, bits) for bits in patterns)]
    elif style == 1:
        row = rng.choices([0, -0.0, 1, -2, 2**-24, -60000, 60000, 2**-8, 257], k=length)
    else:
        centre, spread = rng.choice([0, 0, -300, 1000]), rng.choice([1e-3, 1, 12, 60])
        row = [rng.gauss(centre, spread) for _ in range(length)]
    return stored(form, [-inf if i and rng.random() < 0.15 else v for i, v in enumerate(row)])


def check_row(reference, form, x, counts=None):
    m, s = state_of(x, counts or [1] * len(x))
    case, each, log_s = (form, x, counts), [form] * len(x), mp.log(s)
    check(reference("softmax", form, x, counts), each, [mp.exp(v - m) / s for v in x], case)
    check(reference("log_softmax", form, x, counts), each, [v - m - log_s for v in x], case, True)
    check(reference("logsumexp", form, x, counts), [form], [m + log_s], case, True)
    for state in (form, "f32"), (form, form):
        check(reference("normalizer", form, x, counts, state), state, [m, s], case)


def check_merge(reference, state, maxima, sums):
    answers = reference("merge", state[0], maxima, encode(state[1], sums), state)
    check(answers, state, state_of(maxima, sums), (state, maxima, sums))


def flash(reference, form, state, old, x, counts=None):
    options = encode(state[0], old[:1]) + encode(state[1], old[1:])
    return reference("flash_update", form, x, counts, state, options)


def check_flash(reference, form, state, old, x, counts=None):
    m, s = state_of([old[0], *x], [old[1], *(counts or [1] * len(x))])
    rescale = mp.exp(old[0] - m) if old[1] else 0
    truths = [m, s, rescale, max(x), *(mp.exp(v - m) for v in x)]
    formats = [*state, state[1], state[0], *[form] * len(x)]
    check(flash(reference, form, state, old, x, counts), formats, truths, (form, state, old, x))


def attend(reference, form, outputs, lse, base=BASE_E, marker=MINUS):
    return reference("attention", form, outputs, encode(FULL[form], lse), options=(base, marker))


def check_attention(reference, form, outputs, lse, base):
    m, s = state_of(lse, [1] * len(lse), base)
    weights = [power(v - m, base) for v in lse]
    truths = [mp.fdot(weights, outputs) / mp.fsum(weights), m + mp.log(s, 2 if base else None)]
    answers = attend(reference, form, outputs, lse, base)
    check(answers, [form, FULL[form]], truths, (form, outputs, lse, base), True)


@pytest.mark.parametrize("form", FORMATS)
def test_seeded_rows(reference, form):
    rng = random.Random(form)
    for length in [1, 2, 2, 3, 3, 5, 9] * 12 + [200]:
        counts = rng.choice([None, rng.choices([1, 2, 257, 2049, 2**32 - 1], k=length)])
        check_row(reference, form, draw(rng, form, length), counts)


@pytest.mark.parametrize(("form", "max_form", "sum_form"), STATES)
def test_seeded_states(reference, form, max_form, sum_form):
    rng = random.Random(form + max_form + sum_form)
    state = (max_form, sum_form)
    for length in [1, 2, 3, 8] * 10:
        maxima = draw(rng, max_form, length)
        sums = [abs(v) if math.isfinite(v) else 0 for v in draw(rng, sum_form, length)]
        check_merge(reference, state, maxima, sums)
        counts = rng.choice([None, rng.choices([1, 3, 256], k=length)])
        check_flash(reference, form, state, (maxima[-1], sums[0]), draw(rng, form, length), counts)


@pytest.mark.parametrize("base", [BASE_E, BASE_2])
@pytest.mark.parametrize("form", FORMATS)
def test_seeded_attention(reference, form, base):
    rng = random.Random(f"{form}{base}")
    for parts in [1, 2, 3, 8] * 10 + [256]:
        outputs = [v if math.isfinite(v) else 0 for v in draw(rng, form, parts)]
        lse = stored(FULL[form], [rng.gauss(5, 10) for _ in range(parts)])
        check_attention(reference, form, outputs, lse, base)


@pytest.mark.parametrize("base", [BASE_E, BASE_2])
@pytest.mark.parametrize("form", FORMATS[:3])
def test_attention_that_cancels(reference, form, base):
    """Pairs of parts whose mean is one midpoint, or zero, and sometimes a part that tips it."""
    rng = random.Random(f"{form}{base}")
    levels = [0, 0.5, -0.5, -1, -2, 1.25, -130, -131, -130.5, -400, -401]
    for _ in range(60):
        unit = float(ml_dtypes.finfo(TYPES[form]).eps)
        centre = rng.choice([0, 1.5 + unit / 2, -1.5 - 3 * unit / 2])
        parts = [(1, rng.choice(levels))] * rng.randrange(2)
        for level in rng.choices(levels, k=rng.randint(1, 4)):
            step = unit * (rng.randrange(4) + 0.5)
            parts += [(centre + step, level), (centre - step, level)]
            if base == BASE_2:
                parts += [(centre + step, level + 1), (centre + step, level)]
                parts += [(centre - 3 * step, level)]
        rng.shuffle(parts)
        check_attention(reference, form, *map(list, zip(*parts, strict=True)), base)


@pytest.mark.parametrize("base", [BASE_E, BASE_2])
@pytest.mark.parametrize(("nearer", "expected"), [(2, 1 + 2**-7), (0, 1)])
def test_the_nearer_of_two_unreachable_parts_tips_a_midpoint(reference, base, nearer, expected):
    outputs = [1, 1 + 2**-7] * 2 + [nearer, 2 - nearer]
    lse = [3e38, 3e38, 1.5, 1.5, -1e30, -3e38]
    assert values(attend(reference, "bf16", outputs, lse, base)[:1], "bf16") == [expected]


@pytest.mark.parametrize(("last", "expected"), [(2, 1 + 2**-7), (0, 1)])
def test_parts_cancel_across_hundreds_of_bits_in_base_2(reference, last, expected):
    """Each further part takes a bit off the distance to a midpoint, until none is left."""
    centre = mpf(1 + 2**-8)
    parts = [(2**-133, 0), (2.0**127, -300), (-3, -590)]
    rest = mp.fsum((o - centre) * mpf(2) ** level for o, level in parts)
    while rest:
        level = int(mp.frexp(rest)[1]) + 7
        parts.append((1 if rest > 0 else 1 + 2**-7, level))
        rest += (parts[-1][0] - centre) * mpf(2) ** level
    outputs, lse = map(list, zip(*parts, (last, -1e30), strict=True))
    assert values(attend(reference, "bf16", outputs, lse, BASE_2)[:1], "bf16") == [expected]


@pytest.mark.parametrize("base", [BASE_E, BASE_2])
@pytest.mark.parametrize("order", [3, 4, 5, 6])
def test_nearly_equal_parts_miss_a_midpoint_by_a_high_power(reference, base, order):
    """The outputs form a finite difference, which leaves the step to the power of its order."""
    outputs, lse = [], []
    for k in range(order + 1):
        outputs += [1 + 2**-7 * (k % 2)] * math.comb(order, k)
        lse += [k * 2.0**-149] * math.comb(order, k)
    check_attention(reference, "bf16", outputs, lse, base)
    assert attend(reference, "bf16", outputs, lse, base)[0][0] == 0x3F80 + order % 2


def test_an_exact_zero_is_exact(reference):
    for base, outputs, lse in [
        (BASE_E, [3, 5, -3, -5], [0.1, 7.3, 0.1, 7.3]),
        (BASE_2, [1, 1, -2, -(2.0**127)], [1, 0.5, 0, -126.5]),
    ]:
        assert attend(reference, "bf16", outputs, lse, base)[0][:4] == [0, 1, 0, 0]


def test_rows_a_hair_from_a_midpoint(reference):
    for form, x, counts in [
        ("bf16", [2.0**100, -(2.0**92)], None),
        ("bf16", [2.0**100, -3 * 2.0**92], None),
        ("f16", [2048, -1, -3], None),
        ("f16", [60000, -60000], None),
        ("f16", [32768, -32752], None),
        ("f32", [2.0**127, -(2.0**103), 2.0**-149], None),
        ("f32", [2.0**-149, 0, -(2.0**-149)], [1, 2**24 + 1, 1]),
        ("f32", [0, -100], None),
        *(("f16", [5, tail], [k, 1]) for k in (2049, 2051, 2**25) for tail in (-inf, -60000)),
        *(("bf16", [-1, tail], [k, 1]) for k in (3, 257, 259) for tail in (-inf, -(2.0**127))),
    ]:
        check_row(reference, form, x, counts)
    assert reference("log_softmax", "bf16", [2.0**100, -(2.0**92)])[1][0] == 0xF181
    assert reference("normalizer", "bf16", [0, -inf], [257, 1], ("bf16",) * 2)[1][0] == 0x4380
    assert reference("normalizer", "bf16", [0, -3e38], [257, 1], ("bf16",) * 2)[1][0] == 0x4381


@pytest.mark.parametrize("tail", [-inf, -200, -(2.0**127)])
def test_states_a_hair_from_a_midpoint(reference, tail):
    for small in 2**-24, 3 * 2**-24:
        check_merge(reference, ("f32", "f32"), [1, 1, tail], [1, small, 1])
    check_merge(reference, ("f32", "f32"), [0, 0, tail], [2.0**127, 2.0**127 - 2.0**103, 1])
    check_flash(reference, "bf16", ("bf16", "bf16"), (2, 256), [2, tail])
    check_flash(reference, "bf16", ("bf16", "bf16"), (tail, 1), [2], [257])
    check_attention(reference, "f16", [1, 1, 1], [2**24, 2**24, tail], BASE_2)


@pytest.mark.parametrize("form", FORMATS)
def test_special_rows(reference, form):
    state = (form, "f32")
    for x, total in ([1, nan, inf], nan), ([inf, -inf, 1], inf), ([-inf, -inf], -inf), ([], -inf):
        each, masked = [form] * len(x), total == -inf
        for op, zero in ("softmax", 0), ("log_softmax", -inf):
            check(reference(op, form, x), each, [nan] * len(x), x)
            check(reference(op, form, x, options=[1]), each, [zero if masked else nan] * len(x), x)
        check(reference("logsumexp", form, x), [form], [total], x)
        expected = [-inf, 0] if masked else [nan, nan]
        check(reference("normalizer", form, x, state=state), state, expected, x)


def test_special_states(reference):
    state = ("f32", "f32")
    for m, s in (-inf, 0), (-3.4028234e38, 0), (9, -0.0), (-inf, 1):
        check_merge(reference, state, [m, m], [s, s])
        check_merge(reference, state, [m, -5], [s, 3])
        answers = flash(reference, "f32", state, (m, s), [-inf])
        check(answers, ["f32"] * 5, [-inf, 0, 0, -inf, 0], (m, s))
    check_flash(reference, "f32", state, (7, 3), [-inf, -inf])
    for m, s in (nan, 1), (inf, 1), (nan, 0), (0, nan), (0, inf), (0, -1):
        check(reference("merge", "f32", [1, m], encode("f32", [1, s])), state, [nan] * 2, (m, s))
        answers = flash(reference, "f32", state, (m, s), [2])
        check(answers, ["f32"] * 5, [nan, nan, nan, 2, nan], (m, s))
    for bad in nan, inf:
        check(flash(reference, "f32", state, (0, 1), [bad]), ["f32"] * 5, [nan] * 5, bad)


def test_special_attention(reference):
    for outputs, lse, marker, truths in [
        ([nan, 3], [-inf, 2], MINUS, [3, 2]),
        ([nan, 3], [inf, 2], MINUS, [nan, nan]),
        ([nan, 3], [inf, 2], PLUS, [3, 2]),
        ([1, 3], [nan, 2], EITHER, [nan, nan]),
        ([nan, 1], [-inf, -inf], MINUS, [0, -inf]),
        ([nan, 1], [inf, inf], PLUS, [0, inf]),
        ([nan, 1], [inf, -inf], EITHER, [0, -inf]),
        ([-inf, 1], [0, 0], MINUS, [-inf, 1]),
        ([-inf, inf], [0, 0], MINUS, [nan, 1]),
        ([nan, 1], [0, 0], MINUS, [nan, 1]),
    ]:
        answers = attend(reference, "f16", outputs, lse, BASE_2, marker)
        check(answers, ["f16", "f32"], truths, (outputs, lse, marker))


@pytest.mark.parametrize("form", FORMATS)
def test_argmax_of_every_short_row(reference, form):
    facts = ml_dtypes.finfo(TYPES[form])
    entries = [nan, -inf, -0.0, 0, float(facts.smallest_subnormal), float(facts.tiny), inf]
    for last, skip, flush in itertools.product([0, 1], repeat=3):
        for x in itertools.product(entries, repeat=3):
            seen = [0 if flush and abs(v) < np.finfo(TYPES[FULL[form]]).tiny else v for v in x]
            order = [(not skip, 0) if math.isnan(v) else (skip, v) for v in seen]
            winners = [i for i, rank in enumerate(order) if rank == max(order)]
            index = reference("argmax", form, list(x), options=(last, skip, flush))[0][0]
            assert index == winners[-last], (x, last, skip, flush)
