"""What a finding says of faults that are put into the sound kernel of tests/blind."""

import json
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "harness/tools"))
from blind_trial import Fault, compile_plugin, patched, read_faults

ROW_END = "    return with_sink(total, row);"
LOGIT = "logit(load(x, row, j), row, row, j)"
KEYS = "        spare[j] = load(x, row, j);\n    }\n    store(y, row, 0,"
ZEROS = "gives_zeros(total) ? 0 : 1 / total.sum"
TERM = "        next.sum += term(z[j], next.max);"


def padding(value, tile):
    pad = f"(state){{{value}, (double)(({tile} - columns % {tile}) % {tile})}}"
    return [ROW_END, f"    return columns % {tile} ? merge(total, {pad}) : total;"]


@pytest.fixture
def judged(rowcert, build_dir, tmp_path):
    """The report's entry for the kernel with those edits, which must fail."""

    def judge(op, dtype, *edits, declares="", flags=("--suite", "smoke")):
        fault = Fault("", "", "", op, dtype, [], "", list(edits), declares)
        plugin = compile_plugin(fault, build_dir, tmp_path)
        done = rowcert("run", "--plugin", plugin, *flags, "--out", tmp_path, status=1)
        (kernel,) = json.loads((tmp_path / "report.json").read_text())["kernels"]
        return {**kernel, "printed": done.stdout}

    return judge


def only_finding(kernel):
    (finding,) = kernel["findings"]
    return finding


def test_padding_is_counted_and_valued(judged):
    finding = only_finding(judged("softmax", "f32", padding(0, 128), declares="columns=100-999"))
    assert (finding["cause"], finding["grounds"]) == ("finite-padding", "measured")
    assert finding["description"].startswith(
        "The sum has 28 extra entries of 0: the row of 100 is padded to 128."
    )
    assert "but not at multiples of 128" in finding["holds"]


def test_no_declaration_is_advised_for_padding(judged):
    zeros = ['total.sum == 0 && declared("masked-row=zero")', "total.sum == 0"]
    finding = only_finding(judged("softmax", "f16", padding(-65504, 32), zeros))
    assert finding["cause"] == "finite-padding"
    assert "passes_with" not in finding


def test_a_stand_in_for_minus_infinity_is_measured(judged):
    value = f"load(x, row, j) == -INFINITY ? -10000 : {LOGIT}"
    finding = only_finding(judged("softmax", "f16", [LOGIT, f"({value})"]))
    assert finding["cause"] == "finite-fill"
    assert "An entry of -inf counts as one of about -10000." in finding["description"]


def test_a_band_of_widths_is_bisected_to_both_edges(judged):
    lost = f"if (j / 32 != 5 || columns < 33024 || columns > 40448) {TERM}"
    flags = ["--case", "*x3[3-9]???"]
    finding = only_finding(judged("softmax", "f32", [TERM, lost], flags=flags))
    assert finding["cause"] == "dropped-element"
    assert "The sum leaves out columns 160 to 191 of" in finding["computes"]
    assert "33,023 columns. Wrong from 33,024 to 40,448 columns" in finding["holds"]


def test_a_maximum_that_lags_is_not_called_a_narrow_sum(judged):
    lag = "    next.max = next.max - old.max < 1e-3 ? old.max : next.max;\n    return next;"
    finding = only_finding(judged("logsumexp", "f32", ["    return next;", lag], flags=()))
    assert finding["cause"] == "unknown"
    assert "passes once it is sorted" in finding["description"]


def test_a_missing_maximum_is_one_finding(judged):
    fixed = ["next.max = fmax(next.max, z[j]);", "next.max = 0;"]
    single = ["0 : exp(value - max);", "0 : expf((float)(value - max));"]
    assert only_finding(judged("logsumexp", "f32", fixed, single))["cause"] == "no-maximum"


def test_bit_patterns_as_numbers_are_one_finding(judged):
    bits = "dtype_round(x.format, (double)dtype_load(x.data, row * x.strides[0] + j, 2))"
    kernel = judged("argmax", "bf16", [KEYS, KEYS.replace("load(x, row, j)", bits)])
    assert only_finding(kernel)["cause"] == "compares-bits"


@pytest.mark.parametrize("declares", ["ties=last", "ties=last nan=skipped"])
def test_advice_never_goes_in_a_circle(judged, declares):
    scan = """double max = -INFINITY;
    int64_t best = 0;
    for (int64_t j = 0; j < columns; j++) {
        max = max > spare[j] ? max : spare[j];
        best = max == spare[j] ? j : best;
    }
    store(y, row, 0, (double)best);"""
    edit = ["store(y, row, 0, (double)best_column(NULL));", scan]
    finding = only_finding(judged("argmax", "f32", edit, declares=declares))
    assert finding["cause"] in ("argmax-nan", "unknown")
    assert "needs its NaN" in finding["description"]
    assert "passes_with" not in finding


def test_advice_that_is_given_makes_the_kernel_pass(judged, rowcert, build_dir, tmp_path):
    last = ['return declared("ties=last");', "return true;"]
    finding = only_finding(judged("argmax", "f16", last))
    assert (finding["cause"], finding["passes_with"]) == ("tie-rule", {"ties": "last"})
    fault = Fault("", "", "", "argmax", "f16", [], "", [last], "ties=last")
    rowcert("run", "--plugin", compile_plugin(fault, build_dir, tmp_path), "--suite", "smoke")


def test_a_wrong_marker_meets_nothing_and_shows_both_values(judged):
    marker = ['declared("empty-lse=+inf") ? INFINITY : -INFINITY', "INFINITY"]
    kernel = judged("merge_attention", "f32", marker)
    finding = only_finding(kernel)
    assert "lse is inf in place of -inf" in finding["description"]
    assert "ULP" not in finding["values"]
    assert "empty-lse" not in kernel["conventions_met"]
    assert not kernel.get("strictest")


def test_a_finding_reads_in_order_on_one_screen(judged):
    lines = judged("softmax", "f32", padding(0, 128))["printed"].splitlines()
    labels = [line.split()[0] for line in lines if line[:2] == "  " and line[2:3].isalpha()]
    assert labels == ["wrong", "input", "values", "where", "case", "cause", "fix", "replay"]
    assert len(lines) <= 40


def test_the_faults_from_public_reports_still_apply(source_dir):
    files = sorted(source_dir.glob("tests/blind/*.toml"))
    assert files
    for file in files:
        assert len({(patched(fault), fault.op) for fault in read_faults([file])}) >= 60


def judge_listed(judged, source_dir, file, name, **options):
    (fault,) = (f for f in read_faults([source_dir / f"tests/blind/{file}.toml"]) if f.name == name)
    return fault, judged(fault.op, fault.dtype, *fault.edits, declares=fault.declares, **options)


TOLD = {
    "third": [
        ("probability-added-to-gradient", "*x2", "dx = dy + e^y."),
        ("softmax-only-when-renormalizing", "*x7x?", "weight = the chosen logit."),
        ("linear-exp2", "*-gaps-*x2", "an amount that depends on x - max alone"),
        ("assumes-in-place", "*x2", "y does not change with x."),
        ("key-heads-tiled", "*x17x17x*", "key heads 0, 1, 0, 1, in place of 0, 0, 1, 1."),
        ("largest-magnitude", "*x7", "those for x without its sign."),
        ("single-block-argmax", "*-low-peak-*", "(and later ones of wider rows)"),
        ("linear-space-underflow", "*-finite-mask-*", "at -736, and fails at -740."),
    ],
    "fourth": [
        ("softmax-leftover-rows-lose-maximum", "*x1025*", "it fails in rows 8, 9, 10."),
        ("loss-all-rows-ignored-divides-by-zero", "*-prompt-*", "another row of the launch"),
        ("topk-bias-narrowed-to-output-type", "*-close-bias-*", "bias has only 8 significant"),
        ("attention-epilogue-layout-mismatch", "*x7x*", "has v's dimensions 8, 9, 2, 3,"),
        ("attention-unused-values-times-zero", "*x7x*", "weights are right to 4%"),
        ("argmax-padded-winner-becomes-zero", "*x7", "not at multiples of 512"),
    ],
    "fourteenth": [
        ("softmax-out-of-place-routine-never-set", "*x1", "It passes in place."),
        ("logsumexp-sum-through-a-bf16-mean", "*x7", "passes at 8 and 16, and fails at 24."),
        ("softmax-backward-always-accumulates", "*x1", "the right value + what it held before."),
        ("log-softmax-backward-reduction-constant-is-f32", "*x7", "the error of dx is about"),
        ("cross-entropy-gradient-from-stored-log-probabilities", "*x2", "log-probability is round"),
        ("attention-key-tile-read-as-the-bias", "*x17x17x*", "no result changes with bias."),
        ("attention-e4m3-cache-read-as-e5m2", "*x1x1x*", "k and v decoded in the other format"),
        ("attention-cache-scales-held-in-bf16", "*x35x*", "k_scale and v_scale rounded to bf16."),
        ("attention-weights-from-a-linear-exponential", "*x17x*", "depends on x - max alone"),
    ],
}


@pytest.mark.parametrize(
    ("file", "name", "cases", "words"), [(f, *row) for f, rows in TOLD.items() for row in rows]
)
def test_a_fault_is_measured_and_gets_no_wrong_cause(judged, source_dir, file, name, cases, words):
    flags = ["--suite", "smoke", "--case", cases, "--no-shrink"]
    fault, kernel = judge_listed(judged, source_dir, file, name, flags=flags)
    assert words in kernel["findings"][0]["description"]
    assert {finding["cause"] for finding in kernel["findings"]} <= {"unknown", *fault.causes}


@pytest.mark.parametrize(
    ("name", "cases", "words"),
    [
        ("log-softmax-skips-what-is-not-finite", "*x7", "x with -inf in place of NaN and +inf."),
        ("parts-lse-packed-in-bf16", "*x2x*", "those for lse_in rounded to bf16."),
        ("loss-class-zero-ignored", "*x1", "fails only with the target at column 0."),
        ("topk-weights-and-indices-in-different-orders", "*x2x2", "place 0 has that of place 1"),
        ("attention-values-of-half-a-page", "*x131x128", "Wrong from 129 to"),
    ],
)
def test_readings_places_and_keys_are_told(judged, source_dir, name, cases, words):
    flags = ["--suite", "smoke", "--case", cases, "--no-shrink"]
    _, kernel = judge_listed(judged, source_dir, "fifth", name, flags=flags)
    assert words in kernel["findings"][0]["description"]


@pytest.mark.parametrize(
    ("name", "cases", "cause", "words"),
    [
        ("log-softmax-cached-program-stays-in-place", "*x385*", "kept-state", "that is in-place."),
        ("loss-cached-kernel-keeps-its-width", "*x[36][34]*", "kept-state", "in place of 64."),
        ("logsumexp-kept-axis-broadcasts-first-sum", "*x1", "row-leak", "sum) of the other row."),
        ("log-softmax-work-rows-planned-for-four-threads", "*x1", "row-leak", "the x of row 0."),
        ("logsumexp-every-lane-writes-the-wave-slot", "*x1", "unknown", "30, 32 in column 31, 0"),
        ("softmax-subnormal-store-never-rounds-up", "*x33", "unknown", "should be subnormal"),
        ("topk-bias-indexed-by-lane-alone", "*x33x*", "unknown", "at its place modulo 32."),
    ],
)
def test_earlier_calls_other_rows_and_weights_are_told(
    judged, source_dir, name, cases, cause, words
):
    flags = ["--suite", "smoke", "--case", cases, "--no-shrink", "--threads", "1"]
    finding = only_finding(judge_listed(judged, source_dir, "thirteenth", name, flags=flags)[1])
    assert finding["cause"] == cause
    assert words in finding["description"]


@pytest.mark.parametrize(
    ("name", "cases", "words"),
    [
        ("logsumexp-log1p-squares-its-argument", "*x7", "the sum acts as 1, 2, 5, 10, 17, 26."),
        ("attention-largest-head-falls-to-fp8-scores", "*x17x256", "q and k rounded to e4m3."),
        ("attention-largest-head-falls-to-fp8-scores", "*x17x256", "if the head size is 128."),
    ],
)
def test_whole_sums_and_head_sizes_are_told(judged, source_dir, name, cases, words):
    flags = ["--suite", "smoke", "--case", cases, "--no-shrink"]
    _, kernel = judge_listed(judged, source_dir, "fifteenth", name, flags=flags)
    assert words in only_finding(kernel)["description"]


def test_results_that_change_between_launches_are_not_studied(judged):
    drifts = [ZEROS, f"{ZEROS} * (1.5 + rand() % 1000 / 1000.0)"]
    flags = ["--suite", "smoke", "--case", "*-mixed-*x33", "--no-shrink"]
    finding = only_finding(judged("softmax", "f32", drifts, flags=flags))
    assert finding["cause"] == "race"
    assert "does not always give the same results" in finding["holds"]
    assert "passes" not in finding["holds"]


def test_a_description_agrees_with_its_smallest_input(judged, source_dir):
    name = "logsumexp-vector-variant-counts-sink-four-times"
    flags = ["--suite", "smoke", "--case", "*x6[34]"]
    finding = only_finding(judge_listed(judged, source_dir, "thirteenth", name, flags=flags)[1])
    assert finding["shrunk_input"].startswith("1 x 4: x = [0 x 4]; scale = [1];")
    assert "Wrong from 4 to" in finding["holds"]
    assert "Right up to" not in finding["holds"]
    assert "if scale is 1" not in finding["holds"]


@pytest.mark.parametrize(
    ("file", "name", "cases"),
    [
        ("fifth", "softmax-fused-product-misses-maximum", "*-huge-*"),
        ("fifth", "parts-single-part-returns-early", "*x1x64"),
        ("ninth", "log-backward-y-read-with-dy-geometry", "*-strided*"),
        ("twelfth", "backward-mask-inferred-from-zeros", "*-special-gradients-*"),
        ("twelfth", "log-backward-tuning-run-not-undone", "*x777*"),
        ("eighth", "attention-huge-sink-overflows-base-two", "*-sink-*"),
        ("sixteenth", "attention-decode-reads-one-tile-of-heads", "*-dense-1x*x1x5x*"),
    ],
)
def test_faults_that_need_two_things_at_once_fail(judged, source_dir, file, name, cases):
    flags = ["--case", cases, "--no-diagnosis"]
    assert judge_listed(judged, source_dir, file, name, flags=flags)[1]["verdict"] == "fail"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("argmax-index-counted-from-one", "0, 1, 6, 17, 18 of 19 gives index 1, 2, 7, 18, 19,"),
        ("topk-tie-order-follows-sign", "index 18 is given if they are 1, and 0 if they are -1."),
    ],
)
def test_the_indices_of_simple_rows_are_told(judged, source_dir, name, words):
    flags = ["--suite", "smoke", "--case", "*x7*", "--no-shrink"]
    finding = only_finding(judge_listed(judged, source_dir, "seventh", name, flags=flags)[1])
    assert finding["cause"] == "unknown"
    assert words in finding["description"]
    assert "in place of NaN" not in finding["description"]


@pytest.mark.parametrize("columns", ["1-", "2", "24-32"])
def test_every_kind_of_row_lies_past_the_limit_of_a_grid(judged, columns):
    late = [ZEROS, f"row < 65536 && {ZEROS}"]
    declares = f"masked-row=zero columns={columns}"
    flags = ["--case", "*-launch65???", "--no-diagnosis"]
    assert judged("softmax", "bf16", late, declares=declares, flags=flags)["verdict"] == "fail"


@pytest.mark.parametrize(
    ("op", "term", "stride"),
    [("softmax", "bias", "bias.strides[0])"), ("logsumexp", "mask", "mask.strides[0])")],
)
def test_a_term_has_a_stride_of_its_own(judged, op, term, stride):
    flags = ["--case", "*-strided*", "--no-diagnosis"]
    edit, declares = [stride, "x.strides[0])"], f"strided takes={term}"
    assert judged(op, "f16", edit, declares=declares, flags=flags)["verdict"] == "fail"


@pytest.mark.parametrize("late", ["head", "row"])
@pytest.mark.parametrize("path", ["queries == 1 && columns > 1024", "queries > 32"])
def test_many_heads_and_a_large_batch_meet_each_path(judged, late, path):
    read = "get(q, line * dim + d);"
    edit = [read, f"{late} >= 32 && {path} ? 0 : {read}"]
    flags = ["--case", "*-dense-*", "--no-diagnosis"]
    assert judged("attention", "f16", edit, flags=flags)["verdict"] == "fail"


def test_attention_has_a_batch_past_the_limit_of_a_grid(judged):
    capped = ["row < rows; row++) {\n        op", "row < least(rows, 65535); row++) {\n        op"]
    flags = ["--suite", "huge", "--case", "*-launch*", "--no-diagnosis"]
    assert judged("attention", "f16", capped, flags=flags)["verdict"] == "fail"


def test_the_sound_kernel_passes_in_f64(rowcert, build_dir, tmp_path):
    plugin = compile_plugin(Fault("", "", "", "merge", "f64", [], "", []), build_dir, tmp_path)
    rowcert("run", "--plugin", plugin, "--case", "*-plateau-*", "--out", tmp_path)


@pytest.mark.parametrize("hider", ["bias", "mask", "lengths"])
def test_no_case_asks_for_the_gradient_of_a_hidden_target(rowcert, build_dir, tmp_path, hider):
    """The sound kernel gives it -1, where the reference gives 0."""
    declares = f"gradient takes=softcap,smoothing,{hider}"
    sound = Fault("", "", "", "cross_entropy", "f32", [], "", [], declares)
    rowcert("run", "--plugin", compile_plugin(sound, build_dir, tmp_path), "--suite", "smoke")


def test_a_wrong_logit_has_a_formula(judged):
    twice = ["value + factor * added", "value + 2 * factor * added"]
    flags = ["--suite", "smoke", "--case", "*x2-*", "--no-shrink"]
    finding = only_finding(judged("softmax", "f16", twice, declares="takes=bias", flags=flags))
    assert "a logit = x + 2 * bias." in finding["description"]


@pytest.mark.parametrize(
    ("file", "name", "cases", "words"),
    [
        ("ninth", "softmax-boolean-mask-added", "*x2*", "with a logit = scale * x - 1."),
        ("ninth", "parts-empty-slots-hold-zeros", "*x2x*", "-inf counts as one of about 0."),
        ("ninth", "softmax-backward-probabilities-clamped", "*x1", "e-08 or less in size in y."),
        ("ninth", "attention-bias-transposed", "*x17x17x*", "last two axes exchanged."),
        ("ninth", "attention-output-through-fp8-scratch", "*x7x*", "o is rounded to e4m3."),
        (
            "ninth",
            "loss-gradient-stored-before-its-factor",
            "*x2*",
            "dx / scale is rounded to bf16",
        ),
        ("tenth", "update-difference-held-in-half", "*x7", "(logit - maximum) is rounded to f16"),
        ("tenth", "attention-value-scale-folded-into-lse", "*x1x64", "value - ln(v_scale)."),
        ("tenth", "attention-one-scale-for-keys-and-values", "*x1x64", "replaced by k_scale."),
        ("tenth", "attention-output-divided-at-every-tile", "*x33x*", "weight for keys 0 to 31."),
        ("tenth", "parts-blended-by-linear-sigmoid", "*x2x*", "it weighs 0.875 in y"),
        (
            "tenth",
            "merge-tree-covers-slots-of-earlier-launch",
            "*",
            "after one call with columns =",
        ),
        ("eleventh", "softmax-rows-must-fill-blocks", "*x1", "in launches of 8, 16, 32, 64 rows,"),
        (
            "eleventh",
            "update-fragments-stored-over-each-other",
            "*x33",
            "in columns 16 to 32 of 33",
        ),
    ],
)
def test_hidden_entries_roundings_and_readings_are_told(
    judged, source_dir, file, name, cases, words
):
    flags = ["--suite", "smoke", "--case", cases, "--no-shrink", "--threads", "1"]
    fault, kernel = judge_listed(judged, source_dir, file, name, flags=flags)
    assert words in only_finding(kernel)["description"]
    assert only_finding(kernel)["cause"] in ["unknown", *fault.causes]


# Each mimics a cause that is not its own.
MIMICS = {
    "first": ["softmax-vector-path-unshifted", "argmax-float-countdown", "topk-signed-zero-keys"],
    "second": ["argmax-index-in-a-byte", "attention-maximum-starts-at-minus-50000"],
    "third": ["token-in-sixteen-bits", "lazy-maximum-saturates-weights"],
    "fourth": [
        "attention-cap-not-forwarded",
        "attention-causal-by-whole-blocks",
        "topk-threshold-search-gives-up",
        "normalizer-lane-maximum-not-advanced",
    ],
    "fifth": ["log-softmax-difference-overflows-before-scale"],
    "sixth": [
        "log-softmax-handed-over-as-half",
        "attention-even-tiles-drop-causal-mask",
        "loss-target-picked-by-one-hot-product",
    ],
    "seventh": ["attention-position-and-head-swapped"],
    "eighth": ["argmax-lowest-float-padding-wins", "normalizer-mask-times-minus-infinity"],
    "ninth": [
        "log-softmax-sum-from-quadratic-exp",
        "attention-output-through-fp8-scratch",
        "attention-no-mask-means-causal",
        "attention-key-scale-after-cap",
    ],
    "tenth": ["attention-value-scale-folded-into-lse", "update-threshold-in-wrong-base"],
    "eleventh": [
        "logsumexp-tree-skips-step-for-256-threads",
        "normalizer-sum-recovered-from-lse",
        "merge-maximum-packed-in-sums-format",
    ],
    "fourteenth": ["softmax-maximum-reduced-in-16-bits", "attention-page-table-has-an-eager-page"],
    "fifteenth": ["logsumexp-leading-one-at-wrong-end", "logsumexp-tiny-tanh-signed-twice"],
}


@pytest.mark.slow
@pytest.mark.parametrize(("file", "name"), [(f, n) for f, names in MIMICS.items() for n in names])
def test_a_mimic_is_not_given_the_cause_that_it_resembles(judged, source_dir, file, name):
    suite = "standard" if name.endswith(("256-threads", "eager-page")) else "smoke"  # rare widths
    fault, kernel = judge_listed(judged, source_dir, file, name, flags=["--suite", suite])
    assert only_finding(kernel)["cause"] in ["unknown", *fault.causes]
