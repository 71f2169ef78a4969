"""`diff --scaling`: who works, and that the parts of a loss are the right ones and add up."""

import csv
import json
import re

import pytest
from pytest import approx

from harness import ROOT
from synthetic import BLOCKED, MS, PROCESSES, START, THREADS, Synthetic

THREAD = "clone3@libc.so.6;start_thread@libc.so.6"


class Run(Synthetic):
    """Its times are in milliseconds, and its threads can live for only a part of it."""

    def __init__(self, **keywords):
        super().__init__(**keywords)
        self.lives = {}

    def thread(self, tid=100, pid=100, name="program"):
        if tid not in self.lives:
            return super().thread(tid, pid, name)
        process = self.row(PROCESSES, 0, pid)
        return self.row(THREADS, process, tid, self.text(name),
                        *(START + time * MS for time in self.lives[tid]))

    def save(self, sonde, name, elapsed=0):
        self.clocks["end"] = START + elapsed * MS
        (sonde.dir / name).parent.mkdir(exist_ok=True)
        self.write(sonde.dir / name)
        return name


def scaling(sonde, *runs):
    result = json.loads(sonde.run("diff", "--scaling", "-f", "json", *runs).stdout)
    for step in result["scaling"]:
        assert step["loss"] == approx(abs=1e-6, expected=sum(
            row["loss"] for row in result["rows"]
            if (row["threads"], row["ranks"]) == (step["threads"], step["ranks"])))
    return result


def losses(result):
    return {";".join(row["path"]): row["loss"] for row in result["rows"] if row["significant"]}


@pytest.fixture
def jobs(sonde):
    run = Run(rank=0).add("main;read_input", 300).add("main;step;solve", 3700)
    run.save(sonde, "1-rank/0.sonde")
    for rank in range(2):
        run = Run(rank=rank).add("main;read_input", 300).add("main;step;solve", 1850)
        run.add("main;step;exchange;MPI_Wait@libmpi.so;opal_progress@libopen-pal.so", 300)
        run.save(sonde, f"2-ranks/{rank}.sonde", elapsed=2500)
    return "1-rank/", "2-ranks/"


def test_the_loss_of_a_job_is_divided_among_call_paths(sonde, jobs):
    result = scaling(sonde, *reversed(jobs))
    assert [(step["threads"], step["speedup"], step["efficiency"]) for step in result["scaling"]
            ] == [(1, 1, 1), approx((2, 1.6, 0.8))]
    assert losses(result) == approx({"main;step;exchange;MPI_Wait": 0.6, "main;read_input": 0.3})
    table = sonde.run("diff", "--scaling", "-f", "csv", *jobs).stdout.splitlines()
    assert next(csv.DictReader(table))["path"] == "main;step;exchange;MPI_Wait"


def test_the_manual_shows_what_is_printed(sonde, jobs):
    shown = re.search(r"\$ sonde diff --scaling .*\n([^`]*)", (ROOT / "docs/diff.md").read_text())
    assert sonde.run("diff", "--scaling", *jobs).stdout.startswith(shown[1])


def test_plain_diff_points_to_scaling(sonde, jobs):
    text = sonde.run("diff", *jobs, env={"COLUMNS": "80"}).stdout
    assert re.match(r".*ranks differ \(1 before, 2 after\).*--scaling", text)
    assert "%, significant" not in text
    assert "--scaling" not in sonde.run("diff", jobs[1], jobs[1]).stdout


def threaded(sonde, count, wall=False):
    """One second of serial work and then four of parallel work, beside a helper."""
    run = Run().add("main;setup", 1000).add(f"{THREAD};helper", 10, tid=99)
    if wall:
        run.add("main;pthread_join@libc.so.6", 4000 // count, state=BLOCKED, syscall="futex")
    for tid in range(101, 101 + count):
        run.add(f"{THREAD};worker;solve", 4000 // count, tid=tid)
    return run.save(sonde, f"{count}.sonde", elapsed=1000 + 4000 // count)


@pytest.mark.parametrize("wall", [False, True])
def test_a_main_thread_that_waits_and_a_helper_do_not_count(sonde, wall):
    result = scaling(sonde, *(threaded(sonde, count, wall) for count in (1, 2, 4)))
    assert [step["threads"] for step in result["scaling"]] == [1, 2, 4]
    assert [(row["name"], row["loss"]) for row in result["rows"] if row["significant"]] == [
        ("[idle]", approx(1)), ("[idle]", approx(3))]
    assert "working threads differ" in sonde.run("diff", "1.sonde", "4.sonde").stdout


def test_work_that_moves_to_threads_is_no_loss(sonde):
    serial = Run().add("main;setup", 1000).add("main;solve", 4000).save(sonde, "serial.sonde")
    assert losses(scaling(sonde, serial, threaded(sonde, 4))) == approx({"[idle]": 3})


def test_waiting_is_charged_to_its_callers(sonde):
    base = Run().add("main;solve", 4000).add("main", state=BLOCKED).save(sonde, "1.sonde")
    run = Run()
    for tid in 100, 101:
        run.add("main;solve", 2000, tid=tid)
        for caller, count in ("put", 400), ("get", 200):
            run.add(f"main;{caller};pthread_mutex_lock@libc.so.6;lll_lock_wait@libc.so.6", count,
                    state=BLOCKED, syscall="futex", tid=tid)
    assert losses(scaling(sonde, base, run.save(sonde, "2.sonde"))) == approx({
        "main;put;pthread_mutex_lock;[blocked: futex]": 0.8,
        "main;get;pthread_mutex_lock;[blocked: futex]": 0.4})


def working_threads(sonde, run, elapsed=0):
    name = run.save(sonde, "p.sonde", elapsed)
    return json.loads(sonde.run("diff", "-f", "json", name, name).stdout)["runs"][0][
        "working_threads"]


def test_threads_that_follow_each_other_count_once(sonde):
    run = Run()
    run.lives[100] = 0, 1000
    run.add("main;setup", 5)
    for index in range(300):
        run.lives[101 + index] = index // 3 * 10, index // 3 * 10 + 10
        run.add(f"{THREAD};solve", 10, tid=101 + index)
    assert working_threads(sonde, run, elapsed=1000) == 3


def test_a_producer_counts_and_a_spinning_pool_of_blas_does_not(sonde):
    run = Run().add("main;produce", 500).add(f"{THREAD};consume", 500, tid=101)
    run.add(f"{THREAD};blas_thread_server@libopenblas.so.0", 100, tid=102)
    assert working_threads(sonde, run) == 2


def test_a_launcher_does_not_count(sonde):
    run = Run().add("main;launch", 400, pid=50, tid=50)
    for run.rank in range(2):
        run.add("main;solve", 500, pid=100 + run.rank, tid=100 + run.rank)
    assert working_threads(sonde, run) == 2


def test_repeats_show_how_much_runs_vary(sonde):
    def two(name, each):
        return Run().add("main;solve", each).add("main;solve", each, tid=101).save(sonde, name)

    ones = [Run().add("main;solve", count).save(sonde, f"a{count}.sonde") for count in (4000, 6000)]
    twos = [two(f"b{each}.sonde", each) for each in (2500, 3500)]
    assert scaling(sonde, ones[0], twos[0])["scaling"][1]["significant"]
    step = scaling(sonde, *ones, *twos)["scaling"][1]
    assert (step["runs"], step["loss"], step["significant"]) == (2, approx(1), False)


def test_what_cannot_scale_is_refused(sonde, jobs):
    assert "two or more" in sonde.run("diff", "--scaling", jobs[0], status=2).stderr
    for option in "--total", "--time=1-2", "--focus=solve", "--fail-above=5":
        refusal = sonde.run("diff", "--scaling", option, *jobs, status=2).stderr
        assert option.split("=")[0] in refusal
    assert "has 2 working" in sonde.run("diff", "--scaling", jobs[1], jobs[1], status=1).stderr
    (sonde.dir / "a.folded").write_text("main;solve 5\n")
    sonde.run("diff", "--scaling", "a.folded", "a.folded", status=1)
    faults = Run().add("main", event="page-faults").save(sonde, "faults.sonde")
    assert "compares time" in sonde.run("diff", "--scaling", faults, faults, status=1).stderr
