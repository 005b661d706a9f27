"""report.html as headless Chromium shows it."""

import html
import json
import re
import subprocess

import pytest

# The report allows no script, so a page around it does the measuring.
PROBE = """<!DOCTYPE html><body>%s<pre></pre><script>
function measure(frame) {
    const page = frame.contentDocument, view = frame.contentWindow;
    const all = selector => [...page.querySelectorAll(selector)];
    const light = colour => colour.match(/\\d+/g).slice(0, 3).reduce((a, b) => a + +b, 0) / 765;
    const fits = (part, svg) => {
        const inner = part.getBoundingClientRect(), outer = svg.getBoundingClientRect();
        return inner.left >= outer.left && inner.right <= outer.right
            && inner.top >= outer.top && inner.bottom <= outer.bottom;
    };
    return {
        headline: page.querySelector("h1").textContent,
        order: all("header, .matrix, #findings, #kernels").map(e => e.id || e.className),
        cells: all(".matrix a").map(a => [a.className,
                                          page.querySelector(a.hash + " .name").textContent]),
        findings: all(".finding").map(e => e.innerText),
        plots: all("section")[0] && [...all("section")[0].querySelectorAll("svg")].map(svg => ({
            labels: [...svg.querySelectorAll(".label")].map(e => e.textContent),
            drawn: [...svg.querySelectorAll(".bars, .dots, .bound")].map(e => e.getBBox().width),
        })),
        clipped: all("svg text").filter(e => !fits(e, e.ownerSVGElement)).length,
        special: all(".special tbody tr").map(row => row.innerText),
        foreign: all("#x, script, link, img, [src], a:not([href^='#'])").length,
        fetched: view.performance.getEntriesByType("resource").length,
        overflow: page.documentElement.scrollWidth > view.innerWidth,
        paper: light(view.getComputedStyle(page.body).backgroundColor),
        ink: light(view.getComputedStyle(page.body).color),
    };
}
onload = () => document.querySelector("pre").textContent =
    JSON.stringify([...document.querySelectorAll("iframe")].map(measure));
</script>"""
VIEWS = [("sound", "light", 1200), ("drops", "dark", 1200), ("odd", "light", 400)]


@pytest.fixture(scope="module")
def pages(sample, tool, tmp_path_factory):
    browser, folder = tool("chromium"), tmp_path_factory.mktemp("browser")
    frames = "".join(
        f'<iframe src="{(sample(mode).folder / "report.html").as_uri()}" '
        f'style="color-scheme: {scheme}" width="{width}" height="800"></iframe>'
        for mode, scheme, width in VIEWS
    )
    (folder / "probe.html").write_text(PROBE % frames)
    flags = [
        "--headless",
        "--no-sandbox",  # Chromium does not start as root, as in most CI jobs, without it
        "--disable-gpu",
        "--disable-background-networking",
        "--allow-file-access-from-files",
        f"--user-data-dir={folder / 'profile'}",
    ]
    dumped = subprocess.run(
        [browser, *flags, "--dump-dom", (folder / "probe.html").as_uri()],
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        check=True,
    ).stdout
    measured = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dumped)[1]))
    return {mode: page for (mode, _, _), page in zip(VIEWS, measured, strict=True)}


def test_the_verdict_and_the_matrix_come_first(pages):
    assert pages["sound"]["headline"] == "Conforms"
    assert pages["drops"]["headline"] == "Does not conform"
    assert pages["drops"]["order"] == ["fail", "matrix", "findings", "kernels"]
    assert pages["drops"]["cells"] == [["chip pass", "steady.f32"], ["chip fail", "changing.f32"]]


def test_findings_have_their_cause_input_and_replay_line(pages, sample):
    findings = sample("drops").report["kernels"][1]["findings"]
    assert findings and not pages["sound"]["findings"]
    for finding, shown in zip(findings, pages["drops"]["findings"], strict=True):
        assert all(finding[key] in shown for key in ("cause", "computes", "holds", "shrunk_input"))
        assert finding["where"].removeprefix("case ") in shown
        assert "rowcert replay " + finding["reproducer"] in shown


def test_a_kernel_has_three_labelled_plots_and_its_special_rows(pages):
    plots = pages["sound"]["plots"]
    assert [len(plot["labels"]) for plot in plots] == [2, 2, 2]
    assert [len(plot["drawn"]) for plot in plots] == [1, 2, 1]
    assert all(width > 100 for plot in plots for width in plot["drawn"])
    assert any("all -inf" in row and "all NaN" in row for row in pages["sound"]["special"])


def test_light_and_dark(pages):
    assert pages["sound"]["paper"] > 0.9 and pages["sound"]["ink"] < 0.2
    assert pages["drops"]["paper"] < 0.2 and pages["drops"]["ink"] > 0.8


def test_each_page_is_self_contained_and_fits(pages):
    for page in pages.values():
        assert [page[key] for key in ("foreign", "fetched", "clipped", "overflow")] == [0] * 4


def test_odd_text_stays_text(pages):
    assert pages["odd"]["cells"][2][1].startswith('name ../<b id="x">&amp;]]>')
    assert 'message ../<b id="x">' in pages["odd"]["findings"][0]
