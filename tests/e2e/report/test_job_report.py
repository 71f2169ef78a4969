"""Reports on the ranks of a parallel job, and merging their files."""

import re

import pytest
from pytest import approx

from synthetic import BLOCKED, MS, Synthetic

WORK = [100, 100, 400, 200]


def rank_profile(rank, work, **keywords):
    profile = Synthetic(rank=rank, **{"job": "77.0", "size": len(WORK), **keywords})
    profile.add("main;solve", work).add("main;setup", 10 if rank == 0 else 0)
    return profile.add("main;PMPI_Barrier@libmpi.so.40;poll@libc.so.6", max(WORK) - work)


@pytest.fixture
def job(sonde):
    (sonde.dir / "job").mkdir()
    for rank, work in enumerate(WORK):
        rank_profile(rank, work).write(sonde.dir / "job" / f"{rank}.sonde")
    return sonde.dir / "job"


def spread(row, member="rank"):
    return [row[f"{member}_{key}"] for key in ("min", "mean", "max", "of_max", "saving")]


def notes(sonde, *arguments):
    return {note["reason"]: note["text"] for note in sonde.report(*arguments)["quality"]["notes"]}


def test_rows_give_their_spread_over_the_ranks(sonde, job):
    rows = sonde.rows(job)
    assert spread(rows["solve"]) == approx([0.1, 0.2, 0.4, 2, 0.2])
    assert spread(rows["setup"]) == approx([0, 0.0025, 0.01, 0, 0.0075])
    assert spread(sonde.rows("--rank", "1,3", job)["solve"]) == approx([0.1, 0.15, 0.2, 3, 0.05])
    assert re.search(r"100 ms +200 ms +400 ms +2 +200 ms +solve", sonde.run("report", job).stdout)


def test_time_inside_mpi_is_apart_from_computing(sonde, job):
    report = sonde.report(job)
    assert spread(report["split"]["mpi"])[:4] == approx([0, 0.2, 0.3, 0])
    assert [(call["name"], call["total"]) for call in report["mpi_calls"]] == [
        ("PMPI_Barrier", 0.8)]
    by_rank = {row["rank"]: row for row in sonde.report("--by", "rank", job)["rows"]}
    assert (by_rank[3]["computing"], by_rank[3]["mpi"]) == (0.2, 0.2)
    text = sonde.run("report", job).stdout
    assert re.search(r"Inside MPI\n.*PMPI_Barrier", text) and "poll" not in text


def test_openmp_waits_are_apart_from_the_regions_work(sonde):
    profile = Synthetic()
    for tid, work in (100, 300), (101, 100):
        profile.add("start;worker@libgomp.so.1;main._omp_fn.0;memcpy@libc.so.6", work, tid=tid)
    profile.add("start;worker@libgomp.so.1;barrier@libgomp.so.1", 50, tid=101)
    profile.add("start;worker@libgomp.so.1;syscall@libc.so.6", 1, 150 * MS, state=BLOCKED, tid=101)
    split = sonde.report("--across", "threads", profile.write(sonde.dir / "p.sonde"))["split"]
    assert spread(split["computing"], "thread") == approx([0.1, 0.2, 0.3, 100, 0.1])
    assert (split["openmp_wait"]["total"], split["openmp_wait"]["thread_of_max"]) == (0.2, 101)


def test_threads_are_compared_with_those_that_live_beside_them(sonde):
    profile = Synthetic().add("helper", 3, tid=99)
    for turn, name in enumerate(["first", "second", "second"]):
        for worker, work in enumerate([100, 300 + turn]):
            profile.add(name, work, tid=101 + 2 * turn + worker,
                        life=(1 + 400 * turn + worker, 1 + 400 * turn + work))
    report = sonde.report("--across", "threads", profile.write(sonde.dir / "p.sonde"))
    rows = {row["name"]: spread(row, "thread") for row in report["rows"]}
    assert report["threads"] == 2
    assert "with 2 working threads" in sonde.run("summary", "p.sonde").stdout
    assert rows["first"] == approx([0.1, 0.2, 0.3, 102, 0.1])
    assert rows["second"] == approx([0.2, 0.4015, 0.603, 106, 0.2015])


def test_missing_killed_and_damaged_ranks_are_named(sonde, job):
    assert notes(sonde, job) == notes(sonde, job / "0.sonde") == {}
    (job / "0.sonde").unlink()
    (job / "1.sonde").write_bytes(b"\0junk")
    rank_profile(2, 400, finished=False).write(job / "2.sonde")
    rank_profile(3, 200, signal=9).write(job / "3.sonde")
    found = notes(sonde, job)
    assert found["missing-ranks"].endswith("ranks 0-1") and "1.sonde" in found["unreadable"]
    assert found["unfinished"].endswith("rank 2") and found["killed-ranks"].endswith("rank 3")
    assert spread(sonde.rows(job)["solve"])[:3] == approx([0.2, 0.3, 0.4])


@pytest.mark.parametrize("other, names", [
    ({"job": "78.0"}, ["77.0", "78.0"]), ({"began": 5}, ["1.sonde", "other.sonde"])])
def test_a_folder_with_two_runs_is_refused(sonde, job, other, names):
    rank_profile(1, 100, **other).write(job / "other.sonde")
    for command in ["report"], ["merge", "-o", "out.sonde"]:
        message = sonde.run(*command, job, status=1).stderr
        assert "two runs" in message and all(name in message for name in names)
    assert not (sonde.dir / "out.sonde").exists()


def views(sonde, path, *options):
    return [sonde.report(*shape, *options, path) for shape in ([], ["--graph"], ["--by", "rank"])]


def test_merging_in_any_grouping_reports_as_the_originals_do(sonde, job):
    files = sorted(job.iterdir())
    sonde.run("merge", "-o", "all.sonde", job)
    sonde.run("merge", "-o", "left.sonde", files[3], files[0])
    sonde.run("merge", "-o", "right.sonde", files[1], files[2])
    sonde.run("merge", "-o", "both.sonde", "right.sonde", "left.sonde")
    for options in [], ["--time", "0.05-0.15"]:
        expected = views(sonde, job, *options)
        assert views(sonde, "all.sonde", *options) == expected
        assert views(sonde, "both.sonde", *options) == expected
    assert notes(sonde, "left.sonde")["missing-ranks"].endswith("ranks 1-2")


def test_dropping_the_timeline_keeps_every_total(sonde, job):
    sonde.run("merge", "--no-timeline", "-o", "totals.sonde", job)
    sonde.run("merge", "-o", "again.sonde", "totals.sonde")
    assert views(sonde, "again.sonde") == views(sonde, job)
    assert "no timeline" in sonde.run("report", "--time", "0-1", "again.sonde", status=1).stderr


def test_the_same_files_merge_to_the_same_bytes_on_any_number_of_cores(sonde, job):
    for rank in range(4, 100):
        rank_profile(rank, rank).add(f"main;only{rank}").write(job / f"{rank}.sonde")
    sonde.run("merge", "-o", "many.sonde", job)
    sonde.command("prlimit", "--nofile=16", "sh", "-c",
                  'taskset -c "$(taskset -pc $$ | grep -o "[0-9]*$")" sonde merge -o one.sonde job')
    assert (sonde.dir / "one.sonde").read_bytes() == (sonde.dir / "many.sonde").read_bytes()
    assert sonde.report("one.sonde")["ranks"] == 100


@pytest.mark.parametrize("rank, size, count", [
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", 3), ("PMI_RANK", "PMI_SIZE", 2),
    ("SLURM_PROCID", "SLURM_NTASKS", 6)])
def test_each_rank_of_a_launcher_merges_its_share(sonde, job, rank, size, count):
    for number in range(count):
        sonde.run("merge", "-o", "parts", job, env={rank: str(number), size: str(count)})
    assert len(list((sonde.dir / "parts").iterdir())) == min(count, len(WORK))
    assert views(sonde, "parts") == views(sonde, job)
    assert "in the way" in sonde.run("merge", "-o", "parts", job, status=1).stderr


def test_a_batch_script_is_no_rank(sonde, job):
    sonde.run("merge", "-o", "all.sonde", job, env={
        "SLURM_PROCID": "0", "SLURM_NTASKS": "8", "SLURM_JOB_ID": "5", "SLURM_NODEID": "0"})
    assert (sonde.dir / "all.sonde").is_file()


def test_a_failed_merge_loses_nothing(sonde, job):
    sonde.run("merge", "-o", "all.sonde", job)
    before = (sonde.dir / "all.sonde").read_bytes()
    (sonde.dir / "empty").touch()
    assert "empty" in sonde.run("merge", "-o", "all.sonde", job, "empty", status=1).stderr
    assert (sonde.dir / "all.sonde").read_bytes() == before
    assert "count twice" in sonde.run("merge", "-o", job / "all.sonde", job, status=2).stderr
    assert "both the output and an input" in sonde.run(
        "merge", "-o", "all.sonde", "./all.sonde", job / "0.sonde", status=2).stderr
    assert (sonde.dir / "all.sonde").read_bytes() == before


def test_merging_says_that_saved_settings_stay_behind(sonde, job):
    assert not sonde.run("merge", "-o", "all.sonde", job).stderr
    (job / "all.symbols").write_text("debug-dir /usr\n")
    assert "all.symbols stays" in sonde.run("merge", "-o", "all.sonde", job).stderr


def test_a_comparison_and_an_export_name_a_missing_rank(sonde, job):
    sonde.run("merge", "-o", "whole.sonde", job)
    (job / "2.sonde").unlink()
    assert "NOT A WHOLE RUN: missing: rank 2" in sonde.run("diff", "whole.sonde", job).stdout
    assert "missing: rank 2" in sonde.run("export", "-f", "folded", job).stderr


def test_a_job_with_one_rank_left_is_still_not_whole_once_merged(sonde, job):
    for rank in 1, 2, 3:
        (job / f"{rank}.sonde").unlink()
    sonde.run("merge", "-o", "rest.sonde", job)
    assert notes(sonde, "rest.sonde")["missing-ranks"].endswith("ranks 1-3")
