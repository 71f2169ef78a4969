"""Time without a stack, idle threads and parallel losses, on profiles with known contents."""

import json
import shutil

import pytest
from pytest import approx

from harness import ROOT
from synthetic import BLOCKED, KERNEL, MS, NOT_SAMPLED, RUNNABLE, SYSTEM, Synthetic

BARRIER = "PMPI_Barrier@libmpi.so.40"


@pytest.fixture
def every_state(sonde):
    profile = Synthetic().add("main;solve", 10).add("main;load", 20, state=SYSTEM, syscall="read")
    profile.add([], 30, state=KERNEL).add([], 5, state=NOT_SAMPLED)
    profile.add([], 1, 15 * MS, state=RUNNABLE).add("main", 1, 20 * MS, state=BLOCKED,
                                                    syscall="poll")
    return profile.write(sonde.dir / "p.sonde")


def selves(sonde, *arguments):
    return {name: round(1000 * row["self"]) for name, row in sonde.rows(*arguments).items()
            if row["self"]}


def test_each_state_is_a_row_that_filters_can_choose(sonde, every_state):
    running = {"solve": 10, "[system: read]": 20, "[kernel: caller unknown]": 30,
               "[not sampled]": 5}
    waiting = {"[waiting for a CPU]": 15, "[blocked: poll]": 20}
    assert selves(sonde) == running | waiting
    assert selves(sonde, "--state", "running") == running
    assert selves(sonde, "--state", "Blocked, runnable") == waiting
    assert selves(sonde, "--time", "0.07-0.075") == {"[waiting for a CPU]": 5}
    thread, = sonde.report("--by", "thread")["rows"]
    assert (thread["blocked"], thread["runnable"]) == (0.02, 0.015)
    assert "running, blocked or runnable" in sonde.run("report", "--state", "idle",
                                                       status=2).stderr


def test_the_quality_line_and_the_notes_tell_how_much_has_no_stack(sonde, every_state):
    quality = sonde.report()["quality"]
    assert (quality["with_stack"], quality["named"]) == (approx(30 / 65), 1)
    assert [(note["reason"], note["share"]) for note in quality["notes"]][0] == (
        "kernel-caller-unknown", approx(30 / 65))
    assert "53.8% of the CPU time has no stack" in sonde.run("report").stdout


@pytest.mark.parametrize("kind", ["pprof", "perf-script"])
def test_states_come_back_from_an_export(sonde, every_state, kind):
    sonde.run("export", "-f", kind, "-o", "out", every_state)
    for state in "running", "blocked", "runnable":
        again = selves(sonde, "--state", state, "out")
        assert again == selves(sonde, "--state", state, every_state)


def test_a_profile_of_the_first_release_shows_its_unsampled_time_once(sonde):
    shutil.copyfile(ROOT / "tests/e2e/profiles/version-1.sonde", sonde.dir / "old.sonde")
    expected = sonde.report("old.sonde")["quality"]["unsampled_system_seconds"]
    sonde.run("merge", "-o", "timed.sonde", "old.sonde")
    sonde.run("merge", "--no-timeline", "-o", "summed.sonde", "old.sonde")
    for name in "old.sonde", "timed.sonde", "summed.sonde":
        assert sonde.rows(name)["[kernel: caller unknown]"]["self"] == expected > 0


def sleeper(profile, tid, count=1, syscall="futex"):
    return profile.add("helper", count, 1000 * MS // count, state=BLOCKED, syscall=syscall, tid=tid)


def test_threads_that_only_sleep_are_one_line(sonde):
    sleeper(sleeper(Synthetic().add("main", 1000), 101), 102).write(sonde.dir / "p.sonde")
    assert selves(sonde) == {"main": 1000}
    assert "2.00 s in 2 more threads that only slept" in sonde.run("report").stdout
    assert "left out 2 threads" in sonde.run("export", "-f", "folded").stderr
    for asked in ["--state", "blocked"], ["--thread", "101,102"], ["--focus", "helper"]:
        assert selves(sonde, *asked) == {"[blocked: futex]": 2000}


@pytest.mark.parametrize("work, waits, syscall", [(20, 1, "futex"), (1000, 200, "fsync")],
                         ids=["nothing else is there", "it waits for a disk"])
def test_a_sleep_that_matters_stays(sonde, work, waits, syscall):
    sleeper(Synthetic().add("main", work), 101, waits, syscall).write(sonde.dir / "p.sonde")
    assert selves(sonde)[f"[blocked: {syscall}]"] == 1000


def test_parked_goroutines_are_owned_up_to(sonde):
    sleeper(Synthetic().add("runtime.goexit;main.main", 9), 100).write(sonde.dir / "p.sonde")
    assert "goroutines that wait are on no thread" in sonde.run("report").stdout


def job(sonde, *ranks):
    (sonde.dir / "job").mkdir()
    for rank, stacks in enumerate(ranks):
        profile = Synthetic(rank=rank, job="1", size=len(ranks))
        for stack, count in stacks.items():
            profile.add(stack, count)
        profile.write(sonde.dir / "job" / f"{rank}.sonde")
    return sonde.report("job")


def test_ranks_that_are_slow_in_different_phases_do_not_cancel(sonde):
    report = job(sonde, {"main;assemble;kernel": 1000, f"main;solve;{BARRIER}": 1000},
                 {"main;solve;kernel": 1000, f"main;assemble;{BARRIER}": 1000})
    assert report["split"]["computing"]["rank_saving"] == 1
    assert {row["name"]: row["rank_saving"] for row in report["rows"]} == {
        "main": 1, "kernel": 1, "assemble": 0.5, "solve": 0.5, "PMPI_Barrier": 0}


def test_ranks_that_do_different_things_side_by_side_lose_nothing(sonde):
    report = job(sonde, {"main;ocean": 1000, f"main;{BARRIER}": 1},
                 {"main;air": 1000, f"main;{BARRIER}": 1})
    assert report["split"]["computing"]["rank_saving"] <= 0.001


def test_files_are_not_messages(sonde):
    stacks = {"main;PMPI_File_write_at@libmpi.so.40;pwrite@libc.so.6": 90, f"main;{BARRIER}": 10}
    split = job(sonde, stacks, stacks)["split"]
    assert (split["io"]["total_share"], split["mpi"]["total_share"]) == approx((0.9, 0.1))


@pytest.mark.parametrize("threads, waiting", [(1, 0), (2, 0.3)])
def test_openmp_overhead_is_told_from_waiting(sonde, threads, waiting):
    profile = Synthetic()
    for tid in range(100, 100 + threads):
        profile.add("main;GOMP_task@libgomp.so.1;malloc@libc.so.6", 50, tid=tid)
        profile.add("main;GOMP_task@libgomp.so.1;fib", 20, tid=tid)
        profile.add("main;GOMP_barrier@libgomp.so.1", 30, tid=tid)
    split = sonde.report(profile.write(sonde.dir / "p.sonde"))["split"]
    assert [split[part]["total_share"] for part in ("computing", "openmp_wait", "openmp_overhead")
            ] == approx([0.2, waiting, 0.8 - waiting])


@pytest.mark.parametrize("state", [KERNEL, SYSTEM])
def test_diff_sees_time_in_the_kernel(sonde, state):
    Synthetic().add("main", 100).write(sonde.dir / "a.sonde")
    Synthetic().add("main", 100).add([], 1500, state=state, tid=101).write(sonde.dir / "b.sonde")
    text = sonde.run("diff", "--fail-above", "5", "a.sonde", "b.sonde", status=3).stdout
    assert "Elapsed   100 ms > 1.50 s" in text and "threads differ" not in text


def test_diff_gives_no_verdict_on_mere_weights(sonde):
    (sonde.dir / "a.folded").write_text("main;solve 300000000\n")
    (sonde.dir / "b.folded").write_text("main;solve 330000000\n")
    result = json.loads(sonde.run("diff", "-f", "json", "a.folded", "b.folded").stdout)
    assert not result["has_verdict"] and result["runs"][0]["samples"] is None
    assert not any(row["significant"] for row in [result["whole"], *result["rows"]])
    done = sonde.run("diff", "--fail-above", "5", "a.folded", "b.folded", status=1)
    assert "+10%; no verdict" in done.stdout and "cannot judge" in done.stderr


def test_diff_takes_results_of_stat(sonde):
    program = sonde.compile("two_loops.c")
    for name, seconds in ("a.sonde", "0.05"), ("b.sonde", "0.4"):
        sonde.run("stat", "-o", name, program, seconds)
    done = sonde.run("diff", "--fail-above", "5", "-f", "json", "a.sonde", "b.sonde", status=3)
    row = next(row for row in json.loads(done.stdout)["rows"] if row["name"] == "cpu-time")
    assert (row["unit"], row["significant"]) == ("seconds", True)
    assert row["after"] - row["before"] == approx(0.35, abs=0.1)
    sonde.run("diff", "--fail-above", "5", "a.sonde", "a.sonde")
    Synthetic().add("main").write(sonde.dir / "p.sonde")
    assert "record both alike" in sonde.run("diff", "a.sonde", "p.sonde", status=1).stderr
