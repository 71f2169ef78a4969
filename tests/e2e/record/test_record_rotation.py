"""`record --rotate`: files that stand alone, and together are one run."""

import pytest

from recording import about, build, default_samplers, reasons, record, running, wait_until


def parts(sonde, folder="profile.sonde"):
    return sorted((sonde.dir / folder).glob("*.sonde"))


def test_no_sample_is_lost_or_doubled_and_each_file_has_its_own_names(sonde):
    program = build(sonde, "stuck.c")
    sonde.record(program, "faults", "500",
                 options=["--rotate", "0.05", "-e", "page-faults", "-c", "1"])
    program.unlink()
    alone = [sonde.report(part) for part in parts(sonde)]
    assert len(alone) > 1 and all(report["quality"]["finished"] for report in alone)
    touches = sum(row["self"] for report in alone for row in report["rows"]
                  if row["name"] == "touches")
    assert 500 - sum(report["quality"]["lost_samples"] for report in alone) <= touches <= 500
    assert sonde.rows("profile.sonde")["touches"]["self"] == touches


@default_samplers
def test_the_folder_has_the_threads_the_time_and_the_end_of_one_run(sonde, sampler):
    record(sonde, sampler, build(sonde, "stuck.c"), "work_and_sleep",
           options=["--rotate", "0.1", "--wall"], status=3)
    report = sonde.report("--by", "thread", "--state", "running,blocked")
    assert len(parts(sonde)) > 1 and len({row["tid"] for row in report["rows"]}) == 2
    assert "missing-files" not in reasons(report)
    assert sonde.stacks("--state", "running").total / 1e9 == about(0.4, 0.2)
    elapsed = sum(sonde.report(part)["quality"]["elapsed_seconds"] for part in parts(sonde))
    assert report["quality"]["elapsed_seconds"] == pytest.approx(elapsed)
    assert 0.25 < sonde.stacks("--state", "blocked").through("usleep").total / 1e9 < elapsed
    assert "(exit status 3)" in sonde.run("report").stdout
    assert "resident at the peak" in sonde.run("summary", parts(sonde)[0]).stdout


def test_no_file_names_the_stacks_of_the_one_before(sonde):
    sonde.record(build(sonde, "stuck.c"), "rare_calls", options=["--rotate", "0.05"])
    for part in parts(sonde):
        assert not reasons(sonde.report(part)) & {"damaged", "cut-short"}
    stacks = sonde.stacks()
    assert stacks.through("read").total <= stacks.through("rare_calls").total > 0


def test_only_its_own_oldest_files_are_deleted(sonde):
    sonde.command("sh", "-c", "mkdir night; echo mine > night/sleep.000001.sonde")
    words = "record", "--rotate", "0.05", "--keep", "3", "-o", "night", "sleep", "600"
    with running(sonde, sonde.path, *words) as recorder:
        wait_until(lambda: parts(sonde, "night")[-1].name > "sleep.000009")
        recorder.terminate()
        assert "and kept the last 3" in recorder.communicate()[1]
    foreign, *own = parts(sonde, "night")
    first = int(own[0].name.split(".")[1])
    assert foreign.read_text() == "mine\n"
    assert [int(part.name.split(".")[1]) - first for part in own] == [0, 1, 2]


def test_the_default_folder_is_a_new_one_and_goes_if_nothing_ran(sonde):
    for _ in range(2):
        sonde.run("record", "--rotate", "5", "true")
    sonde.run("record", "--rotate", "5", "./absent", status=127)
    assert sorted(path.name for path in sonde.dir.glob("*.sonde")) == ["true-2.sonde", "true.sonde"]


def test_the_ranks_of_a_job_rotate_into_one_folder(sonde):
    for rank in "0", "1":
        sonde.run("record", "--rotate", "0.05", "-o", "job", build(sonde, "stuck.c"),
                  "faults", "150", env={"PMI_RANK": rank, "PMI_SIZE": "2"})
    assert "(2 recordings)" in sonde.run("report", "job").stdout
    assert not reasons(sonde.report("job")) & {"repeated-ranks", "missing-ranks"}


@pytest.mark.parametrize("options, cause", [
    (["--keep", "2"], "needs --rotate"), (["--rotate", "1", "--memory"], "--memory"),
    (["--rotate", "1", "-o", "/dev/null"], "need a folder"), (["--all", "--wall"], "--wall"),
    (["--all", "--cgroup", "x"], "only one of")])
def test_what_cannot_be_done_is_refused_before_the_program_runs(sonde, options, cause):
    done = sonde.run("record", *options, "--", "echo", "ran", status=125)
    assert cause in done.stderr and not done.stdout
