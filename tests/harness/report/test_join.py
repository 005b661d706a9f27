"""rowcert report: joining shards, and refusing what is not a report."""

import json

import pytest


def shards(sample, mode, *arguments):
    return [sample(mode, "--shard", f"{i}/3", *arguments).folder for i in (1, 2, 3)]


def timeless(folder):
    report = json.loads((folder / "report.json").read_text())
    del report["times"]
    return json.dumps(report, indent=1)


@pytest.mark.parametrize("mode", ["sound", "drops"])
def test_joined_shards_equal_one_run(sample, rowcert, tmp_path, mode):
    whole = sample(mode)
    rowcert("report", *reversed(shards(sample, mode)), "--out", tmp_path, status=whole.status)
    assert timeless(tmp_path) == timeless(whole.folder)


def test_joined_shards_equal_one_run_of_faulty_kernels(rowcert, tmp_path):
    run = [
        "run",
        "--faulty",
        "--backend",
        "sim32",
        "--suite",
        "smoke",
        "--kernel",
        "argmax.11-*.f16",
    ]
    rowcert(*run, "--out", tmp_path / "whole", status=1)
    for i in 1, 2:
        rowcert(*run, "--shard", f"{i}/2", "--out", tmp_path / str(i), status=None)
    rowcert("report", tmp_path / "1", tmp_path / "2", "--out", tmp_path, status=1)
    assert timeless(tmp_path) == timeless(tmp_path / "whole")


def test_rendering_again_changes_nothing(sample, rowcert, tmp_path):
    run = sample("odd")
    rowcert("report", run.folder / "report.json", "--out", tmp_path, status=1)
    for path in run.folder.rglob("*.*"):
        assert (tmp_path / path.relative_to(run.folder)).read_bytes() == path.read_bytes()


@pytest.mark.parametrize("mode", ["sound", "drops"])
def test_a_missing_shard_gives_no_verdict_until_it_comes(sample, rowcert, tmp_path, mode):
    first, second, third = shards(sample, mode)
    done = rowcert("report", first, third, "--out", tmp_path, status=3)
    assert "missing shard 2 of 3" in " ".join(done.stdout.split())
    report = json.loads((tmp_path / "report.json").read_text())
    assert not report["complete"] and report["counts"]["pass"] == 0
    rowcert("report", tmp_path, second, "--out", tmp_path, status=sample(mode).status)
    assert timeless(tmp_path) == timeless(sample(mode).folder)


def test_shards_may_come_from_machines_with_other_drivers(sample, rowcert, tmp_path):
    report = sample("sound", "--shard", "3/3").report
    usual = report["run"]["driver"]
    report["run"].update(driver="newer", plugin_path="elsewhere.so")
    (tmp_path / "report.json").write_text(json.dumps(report))
    rowcert("report", *shards(sample, "sound")[:2], tmp_path, "--out", tmp_path)
    assert json.loads(timeless(tmp_path))["run"]["driver"] == f"{usual}; newer"


def test_a_repeated_shard_is_refused(sample, rowcert):
    parts = shards(sample, "sound")
    assert "shard 1 of 3 is repeated" in rowcert("report", *parts, parts[0], status=3).stderr


def test_a_renumbered_shard_is_refused(sample, rowcert, tmp_path):
    report = sample("sound", "--shard", "2/3").report
    report["run"]["shards"] = [3]
    (tmp_path / "report.json").write_text(json.dumps(report))
    assert "repeated" in rowcert("report", *shards(sample, "sound")[:2], tmp_path, status=3).stderr


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--shard", "3/3", "--seed", "1"], "seed"),
        (["--shard", "3/4"], "shard_count"),
        (["--shard", "3/3", "--lanes", "1"], "contract"),
        (["--shard", "3/3", "--kernel", "steady*"], "filters"),
    ],
)
def test_a_foreign_shard_is_refused(sample, rowcert, arguments, named):
    foreign = sample("sound", *arguments).folder
    message = rowcert("report", *shards(sample, "sound")[:2], foreign, status=3).stderr
    assert "foreign" in message and named in message


def test_an_edited_summary_is_made_anew_from_the_cases(sample, rowcert, tmp_path):
    report = sample("drops").report
    report.update(verdict="pass", exit_status=0)
    report["kernels"][1].update(verdict="pass", findings=[])
    (tmp_path / "report.json").write_text(json.dumps(report))
    rowcert("report", tmp_path, status=1)


@pytest.mark.parametrize(
    ("path", "value", "named"),
    [
        (["format_version"], 2, "newer rowcert"),
        (["format_version"], None, "not a report"),
        (["kernels"], {}, "not a valid report"),
        (["run", "shards"], [4], "shard_count"),
        (["run", "shard_count"], 1 << 62, "shard_count"),
        (["kernels", 0, "profile", "histogram"], [[9999, 1]], "profile"),
        (["kernels", 0, "cases", 0, "verdict"], "ok", "unknown verdict"),
        (["kernels", 0, "cases", 0, "verdict"], "fail", "failure"),
        (["kernels", 0, "cases", 0, "columns"], -1, "negative"),
        (["waivers"], [{"reason": "all"}], "kernel"),
    ],
)
def test_a_damaged_report_gets_a_message(sample, rowcert, tmp_path, path, value, named):
    report = place = sample("sound").report
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    (tmp_path / "report.json").write_text(json.dumps(report))
    assert named in rowcert("report", tmp_path, status=2).stderr


def test_an_unreadable_report_gets_a_message(sample, rowcert, tmp_path):
    assert "No such file" in rowcert("report", tmp_path, status=2).stderr
    (tmp_path / "report.json").write_text(sample("sound").text("report.json")[:2000])
    assert "must be JSON" in rowcert("report", tmp_path, status=2).stderr


def test_a_matrix_has_a_column_for_each_report(sample, rowcert, tmp_path):
    sound, drops = sample("sound"), sample("drops")
    done = rowcert("matrix", sound.folder, drops.folder, "--out", tmp_path, status=1)
    failing = next(kernel for kernel in drops.report["kernels"] if kernel["findings"])
    cell = f"FAIL: {failing['findings'][0]['cause']}"
    assert f"| {failing['name']} | pass | {cell} |" in (tmp_path / "matrix.md").read_text()
    assert f">{cell}</span>" in (tmp_path / "matrix.html").read_text()
    assert f"{failing['name']} pass {cell}" in " ".join(done.stdout.split())


def test_a_matrix_has_the_gravest_status(sample, rowcert, tmp_path):
    sound, shard = sample("sound").folder, shards(sample, "sound")[0]
    rowcert("matrix", sound, sound)
    assert "No verdict" in rowcert("matrix", shard, sound, status=3).stdout
    rowcert("matrix", sample("drops").folder, shard, status=1)
    rowcert("matrix", sound, tmp_path / "absent", status=2)
