"""`rowcert check` on text as people save and paste it."""

import io
import json

import numpy as np
import pytest


def table(tensor, style="%.9g", **options):
    stream = io.StringIO()
    np.savetxt(stream, tensor.astype(np.float64), style, **options)
    return stream.getvalue()


def framed(tensor, separator=",", index=True):
    """As pandas writes a frame."""
    lines = [[""] * index + list(map(str, range(tensor.shape[1])))]
    lines += [[str(i)] * index + [str(value) for value in row] for i, row in enumerate(tensor)]
    return "".join(separator.join(line) + "\n" for line in lines)


def torch_print(tensor, suffix=""):
    text = np.array2string(tensor.astype(float), separator=", ", formatter={"all": "{:.4f}".format})
    return f"tensor({text}{suffix})"


def listed(tensor):
    return tensor.astype(float).tolist()


STYLES = {
    "blanks": table,
    "savetxt": lambda t: table(t, "%.18e", header="logits, 3 rows"),
    "commas": lambda t: table(t, delimiter=","),
    "tabs-crlf": lambda t: table(t, delimiter="\t", newline="\r\n"),
    "cr": lambda t: table(t, delimiter=", ", newline="\r"),
    "trailing": lambda t: table(t, delimiter=",", newline=",\n\n"),
    "spreadsheet": lambda t: (
        "\ufeffRun 7 (f32)\n\na,b,c,d,e,f,g\n" + table(t, '"%.9G"', delimiter=",")
    ),
    "decimal-commas": lambda t: table(t, delimiter=";").replace(".", ","),
    "quoted-decimal-commas": lambda t: table(t, '"%.9g"', delimiter="@").translate(
        {46: 44, 64: 44}
    ),
    "web-page": lambda t: table(t, delimiter="\u00a0").replace("-", "\u2212"),
    "hex": lambda t: "\n".join(" ".join(map(float.hex, row)) for row in listed(t)),
    "markdown": lambda t: "[Sheet1]\n```csv\n" + table(t, delimiter=",") + "```\n",
    "pandas": framed,
    "pandas-print": lambda t: framed(t, "  "),
    "json": lambda t: json.dumps(listed(t), indent=1),
    "rows-of-lists": lambda t: "\n".join(map(str, listed(t))),
    "tuples": lambda t: str(tuple(map(tuple, listed(t)))),
    "numpy-scalars": lambda t: str([list(row) for row in t]),
    "numpy-repr": lambda t: (
        "Out[3]:\narray(" + np.array2string(t, precision=30) + ", dtype=float32)"
    ),
    "source": lambda t: f"x = torch.tensor({listed(t)}).cuda()".replace("-inf", "-float('inf')"),
    "c": lambda t: (
        "float x[3][7] = {{"
        + table(t, "%.8ef", delimiter=",", newline="},{")
        .replace("-inff", "-INFINITY")
        .replace("nanf", "NAN")[:-2]
        + "};"
    ),
    "matlab": lambda t: "[" + table(t, newline=";\n") + "]",
}


@pytest.mark.parametrize("style", STYLES)
def test_every_style_reads_as_the_binary_does(check, sample, kernels, style):
    x, y = sample()
    x[1, 2:4], y[1] = [np.nan, -np.inf], np.nan
    x[2], y[2] = [-np.inf] * 3 + [2.5] * 4, [0] * 3 + [0.25] * 4
    write = STYLES[style]
    check(x, y, "--out", "out")
    expected = kernels()
    check(write(x), write(y), "--out", "out")
    assert kernels() == expected
    y[0, 3] *= 1.0001
    assert "row 0" in check(write(x), write(y), status=1).stdout


@pytest.mark.parametrize("dtype", ["bf16", "f16", "f32"])
@pytest.mark.parametrize("op", ["softmax", "log_softmax", "logsumexp", "argmax"])
def test_lost_digits_never_turn_a_verdict_over(check, sample, op, dtype):
    """The text gives the binary's verdict, or none."""
    random = np.random.default_rng(1)
    statuses = set()
    for seed in range(14):
        x, y = sample((2, 5), dtype, op, seed=seed)
        if seed % 2 and op == "argmax":
            x[0, y[0] - 1] = np.nextafter(x[0, y[0]], x.dtype.type(99))
            y[1] -= seed % 4 == 1
        elif seed % 2:
            y.view(f"u{y.itemsize}").flat[0] += [1, 2, 30, 300][seed // 2 % 4]
        truth = check(x, y, op=op, status=None).returncode
        style = random.choice(["%.3f", "%.4f", "%f", "%.8f", "%.4g", "%g", "%.7g", "%.2e", "%e"])
        x_text = table(x, style) if seed % 3 or op == "argmax" else x
        y_text = table(y, "%d" if op == "argmax" else style)
        status = check(x_text, y_text, "--dtype", dtype, op=op, status=None).returncode
        assert status in (truth, 2), (seed, style)
        statuses.add(status)
    assert len(statuses) > 1


def test_four_decimals_name_a_bf16_value_but_no_f32_value(check, sample):
    x, y = sample((2, 3), "bf16")
    suffix = ", device='cuda:0', dtype=torch.bfloat16, grad_fn=<SoftmaxBackward0>"
    assert "bf16" in check(torch_print(x, suffix), torch_print(y, suffix)).stdout
    y.view(np.uint16)[0, 0] += 1
    check(torch_print(x, suffix), torch_print(y, suffix), status=1)
    x, y = sample((2, 3), seed=3)
    assert "y.txt: too few digits" in check(torch_print(x), torch_print(y), status=2).stderr
    assert "x.txt: too few digits" in check(torch_print(x), y, status=2).stderr
    check(torch_print(x), torch_print(y), "--as-written", status=1)
    check(torch_print(x), torch_print(y[:, ::-1]), status=1)
    check(torch_print(x), torch_print(y * 1.01), status=1)


def test_a_common_factor_within_the_bound_is_no_failure(check, sample):
    x, y = sample((1, 4000))
    y = (y * (1 + 2000 * 2.0**-24)).astype(np.float32)
    check(x, y, "--lanes", 1)
    check(x, table(y, "%.8f"), "--lanes", 1, status=2)
    check(x, table(y, "%.6e"), status=1)


def test_digits_that_could_hide_a_wrong_shape(check):
    """All rounded up or all rounded down would be a small common factor; some of each is wrong."""
    x = np.zeros(4000, np.float32)
    check(x, "0.000250000 " * 4000, "--lanes", 1, status=2)
    check(x, "0.00025000000 " * 4000, "--lanes", 1)


@pytest.mark.parametrize(
    ("x", "y", "status"),
    [
        ("1 2 3", "array([0.09003057, 0.24472848, 0.66524094], dtype=float32)", 0),
        ("0 0 -Infinity", "0.5 0.5 0", 0),
        ("0 1 -inf", "0.26894143 0.7310586 0.0", 0),
        ("0 0", "tensor([0.5000, 0.5000])", 2),  # may be 0.50004
        ("0 -20", "1.0000 0.0000", 2),  # may be right
        ("0 -20", "[1.0, 0.0]", 2),  # likewise, after round(y, 4)
        ("0 -5", "1 0", 1),
        ("0 0", "0.000000 0.000000", 1),
        ("0.1 0.2", "0.475 0.525", 2),
        ("0.1 0.2", "0.47602081 0.52397919", 1),  # typed inputs are not taken for rounded ones
        ("-2.95 -0.725", "0.0974 0.903", 2),  # %.3g of a right result
        ("100 101", "0.378 0.622", 2),  # and of [100.4, 100.9]
        ("1 2 3", "0.2 0.3 0.5", 1),
        ("-inf -inf", "-nan(ind) NaN", 0),
    ],
)
def test_short_rows(check, x, y, status):
    check(x, y, "--dtype", "f32", status=status)


def test_a_printed_tie_may_be_none(check):
    check("tensor([0.1000, 0.7123, 0.7123])", "tensor(1)", op="argmax", status=2)
    check("tensor([0.1000, 0.7123, 0.7123])", "tensor(2)", op="argmax", status=2)
    check("tensor([0.1000, 0.7123, 0.7123])", "tensor(0)", op="argmax", status=1)
    check("0.1 0.7 0.7", "1", op="argmax")
    check("0.1 0.7 0.7", "2", op="argmax", status=1)


def test_the_format_is_not_guessed_into_a_failure(check, sample):
    x, y = sample(dtype="bf16")
    assert "--dtype" in check(table(x), table(y), status=2).stderr
    check(table(x), table(y), "--dtype", "bf16")
    check(x, table(y))
    check(table(x), table(y[::-1]), status=1)
    x, y = sample((20, 7), "f16")  # pandas writes the shortest digits that name a value
    assert "--dtype" in check(framed(x), framed(y), status=2).stderr


def test_numbers_that_may_be_labels(check, sample):
    x, y = sample()
    for write in (lambda t: framed(t, index=False), lambda t: framed(t).split("\n", 1)[1]):
        assert "--labels" in check(write(x), write(y), status=2).stderr
        assert "--labels" in check(x, write(y), status=2).stderr
        check(write(x), write(y), "--labels")
        check(write(x), write(y), "--as-written", status=1)
    check(framed(x), framed(x.argmax(1)[:, None]), op="argmax")


def test_columns_wrapping_and_axes(check, sample):
    x, y = sample((12,))
    check(table(x), table(y[None]))
    x, y = sample((3, 4), axis=0)
    check(table(x), table(y), "--axis", 0)
    wrapped = table(x.ravel()[None, :5]) + table(x.ravel()[None, 5:])
    assert "line 2 has 7 numbers" in check(wrapped, y, "--axis", 0, status=2).stderr
    check(wrapped, table(y.ravel()), "--axis", 0, "--shape", "3,4")


def test_a_file_cut_in_its_last_number(check, sample):
    x, y = sample()
    text = table(y, "%.8e")
    check(x, text[:-1])
    for lost in (5, 8):
        assert "cut short" in check(x, text[:-lost], status=2).stderr


def test_decimal_commas_on_request(check):
    assert "--decimal-comma" in check("0 1", "0,268941432\n0,731058598", status=2).stderr
    check("0 1", "0,268941432\n0,731058598", "--decimal-comma")


def test_standard_input(rowcert, tmp_path):
    (tmp_path / "x").write_text("3 1 4")
    command = ["check", "--op", "argmax", "--input", tmp_path / "x", "--output", "-"]
    rowcert(*command, input="2\n")
    rowcert(*command, input="1\n", status=1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (repr(np.arange(2000.0)), "left out"),
        ("1 2 ... 3", "left out"),
        ("1 2\n...\n3 4", "left out"),
        ("[[1, 2], [3, 4]", "cut short"),
        ("[[1, 2], [3]]", "has 1 entries"),
        ("[1, [2]]", "side by side"),
        ("[1, 2)", "does not close"),
        ("[" * 100000, "rank"),
        ("x = [1, 2]\ny = [3, 4]", "second tensor"),
        ("1,2,3\n4,,6", "line 2: a value is missing"),
        ("1 2 3\n4 5 6x", "line 2: '6x'"),
        ("1 2.O 3\n4 5 6", "line 1: '2.O'"),
        ("1;2\n3;#NUM!", "#NUM!"),
        ("#DIV/0!,2,3\n4,5,6", "line 1: '#DIV/0!'"),
        ("1.5 V,2,3\n4,5,6", "line 1: 'V'"),
        ("1,234;5,678", "thousands"),
        ("1,234.5\t2.5", "thousands"),
        ("0x3f80 0x4000", "bit pattern"),
        ("# nothing\n", "no numbers"),
        ("1\0 \0002\0", "UTF-16"),
    ],
    ids=lambda value: value[:12].replace("\0", ""),
)
def test_refusals_name_the_cause(check, text, cause):
    message = check(text, "0.5 0.5", status=2).stderr
    assert "x.txt" in message
    assert cause in message
