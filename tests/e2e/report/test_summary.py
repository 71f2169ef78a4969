"""`sonde summary`, on profiles whose every figure is known."""

import json
import os

import pytest

from recording import build
from synthetic import BLOCKED, COMPLETE, CUT_NO_TABLES, MS, RUNNABLE, SYSTEM, Frame, Synthetic

OTHER_THREAD = 8
PIPE, FUTEX, TIMER = 4, 11, 13
LIBC = "@libc.so.6"
RUNTIME_START = Frame("[libgomp.so.1+0x10]", 0, module="libgomp.so.1", unnamed=True)


def summary_of(sonde, *profiles, options=()):
    paths = [profile.write(sonde.dir / f"{i}.sonde") for i, profile in enumerate(profiles)]
    return json.loads(sonde.run("summary", "-f", "json", *options, *paths).stdout)


def findings(summary):
    return [(found["kind"], found["name"], found["line"], round(found["seconds"], 3))
            for found in summary["findings"]]


def in_region(callers, body, worker=False):
    """`callers` end in the line of the region."""
    fork = Frame("GOMP_parallel", module="libgomp.so.1", origin=OTHER_THREAD if worker else 1)
    return [*callers.split(";"), fork, *body.split(";")]


def test_a_range_has_elapsed_whether_or_not_anything_ran(sonde):
    profile = Synthetic().add("main;first", 200).sleep(600 * MS).add("main;second", 200)
    assert summary_of(sonde, profile, options=["--time", "0.1-0.9"])["elapsed_seconds"] == 0.8
    assert summary_of(sonde, profile, options=["--time", "0.5-"])["elapsed_seconds"] == 0.5
    assert summary_of(sonde, profile, options=["--focus", "first"])["elapsed_seconds"] == 0.2


def test_a_healthy_program_has_no_findings(sonde):
    profile = Synthetic().add("main;solve", 980).add(f"main;write{LIBC}", 20, state=SYSTEM,
                                                     syscall="write")
    summary = summary_of(sonde, profile)
    assert summary["findings"] == [] and summary["elapsed_seconds"] == 1
    assert {key: value for key, value in summary["parts"].items() if value} == {
        "compute": 0.98, "io": 0.02}
    assert sonde.run("summary", "0.sonde").stdout.startswith("Summary   No findings: 98.0%")
    assert summary["verdict"].endswith("The hottest function is solve, with 98.0% of the CPU time.")


def test_the_hottest_function_has_its_share_in_the_report_and_is_no_runtimes(sonde):
    engine = Frame("uv__run_timers", module="node", file="../deps/uv/src/timer.c")
    profile = Synthetic().add([engine, Frame("job.<locals>.<lambda>", module="a.so", file="")], 800)
    profile.add([engine], 200).add([Frame("runtime.mPark", file="")], 1000, tid=101)
    assert summary_of(sonde, profile)["verdict"].endswith(
        "The hottest function is job.<locals>.<lambda>, with 40.0% of the CPU time.")


def stage(profile, name, pid, works, reads):
    """A process that computes, and then waits at a pipe, for so many milliseconds."""
    task = {"pid": pid, "tid": pid, "process": name}
    profile.add(f"{name}_main;{name}", works, **task)
    return profile.wait(f"{name}_main;take;read{LIBC}", "read", reads * MS, PIPE, **task)


def test_a_pipe_is_a_loss_only_if_its_other_end_is_not_recorded(sonde):
    pipeline = stage(stage(Synthetic(), "count", 100, 200, 800), "pack", 101, 800, 1)
    summary = summary_of(sonde, pipeline)
    assert not findings(summary) and "The hottest function is pack" in summary["verdict"]
    idle_pool = stage(Synthetic(), "work", 101, 50, 950).wait("main;nap", "nanosleep", 1000 * MS)
    summary = summary_of(sonde, idle_pool, options=["--state", "running,blocked"])
    assert not findings(summary) and "hottest" not in summary["verdict"]
    assert findings(summary_of(sonde, stage(Synthetic(), "count", 100, 200, 800))) == [
        ("io", "take", 10, 0.8)]


def test_a_pool_of_processes_can_be_uneven_though_the_idle_one_reads(sonde):
    pool = stage(stage(Synthetic(), "work", 100, 200, 800), "work", 101, 1000, 1)
    summary = summary_of(sonde, pool)
    assert findings(summary) == [("imbalance", "work", 10, 0.4)]
    assert "of the 2 processes" in summary["findings"][0]["text"]


@pytest.mark.parametrize("is_process", [False, True])
@pytest.mark.parametrize("busiest_ends, other_ends, is_found", [
    (800, 200, True), (1000, 1000, False), (800, 1000, False)],
    ids=["side by side", "in turns", "the other ends last"])
def test_uneven_work_is_a_loss_only_if_the_busiest_holds_the_others_up(
        sonde, is_process, busiest_ends, other_ends, is_found):
    profile = Synthetic()
    for tid, work, ends in (101, 800, busiest_ends), (102, 200, other_ends):
        task = {"tid": tid, "pid": tid if is_process else 100, "life": (0, ends)}
        profile.add("work", work, **task).sleep((ends - work) * MS, **task)
    assert findings(summary_of(sonde, profile)) == [("imbalance", "work", 10, 0.3)] * is_found


def test_processes_with_different_jobs_are_not_compared(sonde):
    profile = Synthetic().add("main;produce", 1000, pid=101, tid=101)
    assert not findings(summary_of(sonde, profile.add("main;consume", 200, pid=102, tid=102)))


def test_a_java_monitor_is_a_lock_though_it_waits_on_a_condition(sonde):
    monitor = Frame("ObjectMonitor::enter(JavaThread*)", module="libjvm.so")
    profile = Synthetic().add("run;hold", 500).wait("run;rest", "futex", 500 * MS, FUTEX)
    profile.wait(["run", "post:7", monitor, f"pthread_cond_wait{LIBC}"], "futex", 1000 * MS, FUTEX,
                 tid=101)
    assert findings(summary_of(sonde, profile)) == [("lock", "post", 7, 0.5)]


def test_findings_name_the_users_own_line_and_come_largest_first(sonde):
    vector = Frame("std::vector::resize", file="/usr/include/c++/12/vector", inlined=True)
    profile = Synthetic().add("main;solve", 400)
    profile.add(["main", "grow:7", vector, f"memset{LIBC}"], 200, state=SYSTEM,
                syscall="page fault")
    profile.add(f"main;checkpoint;save:21;fsync{LIBC}", weight=400 * MS, state=BLOCKED,
                syscall="fsync")
    summary = summary_of(sonde, profile)
    assert findings(summary) == [("io", "save", 21, 0.4), ("page-faults", "grow", 7, 0.2)]
    assert summary["findings"][0]["caller"] == "checkpoint"
    assert sum(summary["parts"].values()) == pytest.approx(1)
    assert "save" in sonde.command("sh", "-c", summary["findings"][0]["command"]).stdout


def test_a_cost_beside_a_thread_that_is_busy_anyway_is_not_at_stake(sonde):
    profile = Synthetic().add("main;solve", 1000)
    profile.add(f"log;write{LIBC}", 500, state=SYSTEM, syscall="write", tid=101)
    assert summary_of(sonde, profile)["findings"] == []


def test_many_small_places_make_one_finding(sonde):
    profile = Synthetic().add("main;solve", 700)
    for number in range(10):
        profile.add(f"main;save_{number};write{LIBC}", 30, state=SYSTEM, syscall="write")
    assert [found[::3] for found in findings(summary_of(sonde, profile))] == [("io", 0.3)]


def test_a_lock_that_threads_wait_for_side_by_side_counts_once(sonde):
    profile = Synthetic()
    for tid in range(100, 104):
        profile.add("serve;update", 250, tid=tid)
        profile.add(f"serve;update:5;pthread_mutex_lock{LIBC}", weight=750 * MS, state=BLOCKED,
                    syscall="futex", tid=tid)
    summary = summary_of(sonde, profile)
    assert findings(summary) == [("lock", "update", 5, 0.75)] and summary["parts"]["lock"] == 3


def test_a_region_is_charged_for_each_caller_and_serial_work_for_its_idleness(sonde):
    profile = Synthetic().add("main;setup:3;burn", 500)
    for caller, shares in ("even", (500, 500)), ("uneven", (1000, 250)):
        for worker, count in enumerate(shares):
            profile.add(in_region(f"main;{caller};sweep:9", "body;burn", worker), count,
                        tid=100 + worker)
    summary = summary_of(sonde, profile)
    assert findings(summary) == [("imbalance", "sweep", 9, 0.375), ("serial", "setup", 3, 0.25)]
    assert [(region["caller"], region["seconds"], region["imbalance_seconds"])
            for region in summary["regions"]] == [("uneven", 1, 0.375), ("even", 0.5, 0)]


def test_small_losses_of_many_regions_make_one_finding(sonde):
    profile = Synthetic()
    for region in range(8):
        for worker, count in enumerate([300 + region, 200]):
            profile.add(in_region(f"main;part{region}:9", "body;burn", worker), count,
                        tid=100 + worker)
    assert findings(summary_of(sonde, profile)) == [("imbalance", "part7", 9, 0.414)]


@pytest.mark.parametrize("stack, end", [
    (["_dl_init@ld-linux.so.2", RUNTIME_START], COMPLETE), ([RUNTIME_START], CUT_NO_TABLES)])
def test_a_lone_thread_in_the_runtime_makes_no_team(sonde, stack, end):
    profile = Synthetic().add(stack, end=end).add(in_region("main;sweep:9", "body;burn", 0), 900)
    assert findings(summary_of(sonde, profile)) == []


def test_no_later_work_makes_a_rank_late_for_the_start(sonde):
    ranks = [Synthetic(rank=rank, size=2).add("main;MPI_Init@libmpi.so", 100 + 200 * rank)
             .add("main;solve", 900 - 200 * rank) for rank in range(2)]
    assert [site["late_rank"] for site in summary_of(sonde, *ranks)["mpi_sites"]] == [None]


def test_each_call_of_mpi_names_the_rank_that_was_late_and_its_work(sonde):
    ranks = [Synthetic(rank=rank, size=2) for rank in range(2)]
    for late, phase in enumerate(["assemble", "solve"]):
        ranks[late].add(f"main;{phase}:4;kernel", 1000)
        ranks[not late].add(f"main;{phase}:5;MPI_Barrier@libmpi.so", 1000)
    summary = summary_of(sonde, *ranks)
    assert sorted(findings(summary)) == [("imbalance", "assemble", 4, 0.5),
                                         ("imbalance", "solve", 4, 0.5)]
    assert sorted((site["name"], site["line"], site["late_rank"], site["seconds"])
                  for site in summary["mpi_sites"]) == [("assemble", 5, 0, 0.5),
                                                        ("solve", 5, 1, 0.5)]


def test_time_in_mpi_that_no_rank_is_late_for_is_communication(sonde):
    ranks = [Synthetic(rank=rank, size=2).add("main;solve", 600).add(
        "main;swap:8;MPI_Alltoall@libmpi.so", 400) for rank in range(2)]
    assert findings(summary_of(sonde, *ranks)) == [("communication", "swap", 8, 0.4)]


def test_a_function_can_be_named_as_waiting(sonde):
    profile = Synthetic().add("run;step", 1000)
    profile.add("run;step", 200, tid=101).add("run;step;spin_until", 800, tid=101)
    assert summary_of(sonde, profile)["findings"] == []
    summary = summary_of(sonde, profile, options=["--waiting", "spin_until"])
    assert findings(summary) == [("imbalance", "run", 10, 0.4)]
    assert summary["parts"]["other_blocked"] == 0.8


def test_waiting_for_another_programs_cpu_is_a_note_and_no_finding(sonde):
    profile = Synthetic().add("main;solve", 500).add([], weight=500 * MS, state=RUNNABLE)
    summary = summary_of(sonde, profile)
    assert summary["findings"] == [] and "other programs" in summary["notes"][0]


def test_names_stay_text_in_the_terminal_and_in_the_command(sonde):
    name = "a\x1b[31m'; touch pwned; '"
    Synthetic().add([Frame(name), f"write{LIBC}"], 100, state=SYSTEM, syscall="write").write(
        sonde.dir / "my run.sonde")
    text = sonde.run("summary", "my run.sonde").stdout
    sonde.command("sh", "-c", text.splitlines()[-1], status=None)
    assert "\x1b" not in text and not (sonde.dir / "pwned").exists()


def test_other_events_are_refused_with_advice(sonde):
    path = Synthetic().add("main", 5, event="cycles").write(sonde.dir / "p.sonde")
    assert "not of cycles" in sonde.run("summary", path, status=1).stderr


def test_threads_on_one_cpu_are_found_without_wall_and_end_the_recording(sonde):
    cpu = min(os.sched_getaffinity(0))
    done = sonde.record("taskset", "-c", cpu, build(sonde, "lives.c"), "crowd", "4", "0.15")
    first = json.loads(sonde.run("summary", "-f", "json").stdout)["findings"][0]
    assert first["kind"] == "oversubscribed" and f"CPU {cpu};" in first["text"]
    assert "a lack of CPUs" in done.stderr


def test_sleep_that_was_not_recorded_names_the_option(sonde):
    sonde.record("python3", "-c", "import time; sum(range(10**6)); time.sleep(2)")
    assert "--wall" in sonde.run("summary").stdout


def test_a_finding_names_the_file_the_peer_or_the_lock(sonde):
    file, socket, lock = 2, 3, 6
    profile = Synthetic().add("main;solve", 100)
    profile.wait(f"main;save:7;fsync{LIBC}", "fsync", 400 * MS, kind=file, name="/data/out")
    profile.wait(f"main;ask:8;read{LIBC}", "read", 300 * MS, kind=socket, name="TCP")
    profile.wait(f"main;post:9;pthread_mutex_lock{LIBC}", "futex", 200 * MS, kind=lock,
                 name="ledger", holder=101)
    save, ask, post = summary_of(sonde, profile.add("hold", 30, tid=101))["findings"]
    assert "fsync on /data/out" in save["text"] and "sync less" in save["advice"]
    assert "read on a socket" in ask["text"] and "other end" in ask["advice"]
    assert "the lock ledger" in post["text"] and "thread 101" in post["text"]
    assert "/data/out" in sonde.command("sh", "-c", save["command"]).stdout


def test_the_peak_of_memory_is_of_one_moment(sonde):
    profile = Synthetic().add("main;solve", 400).add("main;solve", 400, pid=200, tid=200)
    assert summary_of(sonde, profile)["peak_rss_bytes"] is None
    for ms, size, pid in (0, 10, 100), (100, 30, 200), (200, 5, 200), (300, 50, 100):
        profile.resident(ms, size * 10**6, pid=pid)
    summary = summary_of(sonde, profile)
    assert summary["peak_rss_bytes"] == 55e6
    assert {row["pid"]: row["peak_rss_bytes"] for row in summary["processes"]} == {
        100: 50e6, 200: 30e6}
    assert "55.0 MB resident at the peak" in sonde.run("summary", "0.sonde").stdout


@pytest.mark.parametrize(("flags", "kinds"), [("-O0", {"unoptimised"}), ("-O2", {"scalar-loop"}),
                                              ("-O3 -ffast-math", set())])
def test_a_sum_is_slow_code_until_it_is_vectorised(sonde, flags, kinds):
    sonde.record(sonde.compile("dot.c", *flags.split()))
    found = json.loads(sonde.run("summary", "-f", "json").stdout)["findings"]
    assert {(finding["kind"], finding["name"]) for finding in found} == {
        (kind, "dot") for kind in kinds}


def test_a_servers_waits_are_named_and_no_finding(sonde):
    profile = Synthetic().add("main;serve", 500)
    profile.wait(f"main;next_request;epoll_wait{LIBC}", "epoll_wait", 500 * MS, kind=12)
    summary = summary_of(sonde, profile)
    assert summary["findings"] == []
    assert "500 ms in epoll_wait, called by next_request" in summary["notes"][0]


def test_the_sleep_is_named_and_not_the_join_that_waits_for_it(sonde):
    profile = Synthetic().wait(f"main;pthread_join{LIBC}", "futex", 510 * MS, kind=FUTEX)
    profile.wait(f"produce;nanosleep{LIBC}", "nanosleep", 500 * MS, kind=TIMER, tid=101)
    assert "500 ms in nanosleep, called by produce" in summary_of(sonde, profile)["notes"][0]


@pytest.mark.parametrize(("other", "expected"), [
    (1000, [("scalar-loop", 1)]), (200, [("imbalance", 0.4), ("scalar-loop", 0.3)])])
def test_a_certain_loss_comes_before_the_loop_that_it_is_in(sonde, other, expected):
    loop = ["main", Frame("solve", in_scalar_loop=True)]
    ranks = [Synthetic(rank=0, size=2).add(loop, 1000),
             Synthetic(rank=1, size=2).add(loop, other).add("main;MPI_Barrier@libmpi.so",
                                                            1000 - other)]
    assert [found[::3] for found in findings(summary_of(sonde, *ranks))] == expected


def test_a_variable_on_the_stack_is_no_array(sonde):
    sonde.record(sonde.compile("recurrence.c"))
    assert json.loads(sonde.run("summary", "-f", "json").stdout)["findings"] == []
