"""Times softmax and argmax at over 200 widths from 8 to 2^21, and plots their share of the plain
rate. It needs a card and Matplotlib. Each shape goes through `rowcert bench`, so it is judged too.

    python3 harness/tools/width_sweep.py --out sweep
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from matplotlib.figure import Figure

KERNELS = {"softmax": "softmax.auto.{}.precise", "argmax": "argmax.auto.{}"}
ELEMENT_BYTES = {"bf16": 2, "f16": 2, "f32": 4}
INPUT_BYTES, FEWEST_ROWS = 256 << 20, 64

# By operation, dtype and width.
Rates = dict[str, dict[str, dict[int, float]]]


def widths() -> list[int]:
    """Each power of two and the width after it. Between them, odd widths and multiples of 8."""
    found = {1 << 21}
    for octave in range(3, 21):
        between = [round(2 ** (octave + step / 11)) for step in range(1, 11)]
        found |= {1 << octave, (1 << octave) + 1}
        found |= {width | 1 for width in between[::2]}
        found |= {width if octave < 6 else width // 8 * 8 for width in between[1::2]}
    return sorted(found)


def measure(options: argparse.Namespace, op: str, dtype: str) -> dict[int, float]:
    command = [str(options.build / "rowcert"), "bench", "--json", "--samples=3"]
    command += [f"--backend={options.backend}", f"--kernel={KERNELS[op].format(dtype)}"]
    for width in widths()[:: options.every]:
        rows = max(INPUT_BYTES // ELEMENT_BYTES[dtype] // width, FEWEST_ROWS)
        command.append(f"--shape={rows}x{width}")
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    results = json.loads(done.stdout)["results"] if done.stdout else []
    if done.returncode != 0:
        reasons = [f"{each['shape']}: {each['reason']}" for each in results if "reason" in each]
        sys.exit("\n".join([f"width_sweep.py: {op} in {dtype} was not timed", *reasons]))
    return {int(each["shape"].partition("x")[2]): each["rate_ratio"] for each in results}


def plot(path: Path, rates: Rates) -> None:
    figure = Figure(figsize=(9, 2.8 * len(rates)), layout="constrained")
    for axes, op in zip(figure.subplots(len(rates), squeeze=False).flat, rates, strict=True):
        for dtype, line in rates[op].items():
            axes.plot(list(line), [100 * rate for rate in line.values()], ".-", lw=0.6, label=dtype)
        axes.set_xscale("log", base=2)
        plain = "read" if op == "argmax" else "copy"
        axes.set(title=op, xlabel="columns", ylabel=f"% of the {plain} rate", ylim=(0, 110))
        axes.grid(alpha=0.3)
        axes.legend(loc="lower left")
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n\n")[0])
    parser.add_argument("--out", type=Path, required=True, help="for widths.json and widths.png")
    parser.add_argument("--build", type=Path, default=Path("build"), help="rowcert's build")
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--dtype", nargs="+", choices=ELEMENT_BYTES, default=list(ELEMENT_BYTES))
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take each Nth width")
    options = parser.parse_args()
    if options.every < 1:
        parser.error("--every is a whole number from 1")
    options.out.mkdir(parents=True, exist_ok=True)
    rates: Rates = {op: {} for op in KERNELS}
    for dtype in options.dtype:
        for op in KERNELS:
            line = rates[op][dtype] = measure(options, op, dtype)
            slowest = min(line, key=line.__getitem__)
            print(f"{op} in {dtype}: at least {line[slowest]:.0%}, at {slowest}", flush=True)
            (options.out / "widths.json").write_text(json.dumps(rates), encoding="utf-8")
    plot(options.out / "widths.png", rates)


if __name__ == "__main__":
    main()
