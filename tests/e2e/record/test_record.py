"""Whatever runs is in the profile, with its true share."""

import os
import re

import pytest

from harness import PROGRAMS, require
from recording import about, build, every_sampler, plugin, reasons, record, recorder


@every_sampler
def test_shares_lines_and_time_are_true(anyone, sampler):
    record(anyone, sampler, build(anyone, "lives.c"), "shares", "1")
    stacks = anyone.stacks()
    assert stacks.share("main", "shares", "heavy") == about(0.75, 0.1)
    assert stacks.share("main", "shares", "light") == about(0.25, 0.25)
    assert stacks.complete_share() > 0.99

    report = anyone.report("--by", "line")
    source = (PROGRAMS / "record/lives.c").read_text().splitlines()
    assert "the hot line" in source[report["rows"][0]["line"] - 1]
    quality = report["quality"]
    assert quality["finished"]
    assert quality["cpu_seconds"] == about(1)
    assert stacks.total / 1e9 == about(quality["cpu_seconds"], 0.15)
    assert quality["with_stack"] > 0.7


def test_closing_lines_say_what_to_do_next(sonde):
    done = sonde.run("record", build(sonde, "lives.c"), "shares", "0.3")
    assert done.stdout == "done\n"
    assert "heavy" in done.stderr and "complete" in done.stderr
    assert "heavy" in sonde.command("sh", "-c", re.search("Next: (.*)", done.stderr)[1]).stdout


def test_rate_follows_frequency_and_period(sonde):
    lives = build(sonde, "lives.c")
    for options, expected in (["-F", "200"], 100), (["-c", "500000"], 1000):
        sonde.record(lives, "shares", "0.5", options=options)
        assert sonde.report()["quality"]["samples"] == about(expected)


@every_sampler
def test_an_impossible_rate_is_lowered_and_the_program_finishes(sonde, sampler):
    done = record(sonde, sampler, build(sonde, "lives.c"), "shares", "0.3", options=["-c", "1"])
    assert "rate was lowered" in done.stderr
    assert sonde.stacks().share("heavy") > 0.5


@every_sampler
def test_threads_are_sampled_under_their_names(sonde, sampler):
    record(sonde, sampler, build(sonde, "lives.c"), "threads", "one", "two", "three")
    rows = sonde.report("--by", "thread")["rows"]
    for name in "one", "two", "three":
        assert sum(row["self"] for row in rows if name in row["name"]) == about(0.2, 0.4)


@every_sampler
def test_an_orphan_is_followed_through_exec(sonde, sampler):
    second = build(sonde, "deep.c")
    record(sonde, sampler, build(sonde, "lives.c"), "orphan", second, "recursion", "3", "0.2")
    rows = sonde.rows()
    for name, module in ("heavy", "lives"), ("light", "lives"), ("bottom", "deep"):
        assert (rows[name]["module"], rows[name]["total"]) == (module, about(0.2, 0.4))
    assert sonde.report()["quality"]["cpu_seconds"] == about(0.6)


def test_an_idle_daemon_does_not_hold_the_recorder(sonde):
    done = sonde.record("sh", "-c", "sleep 100 >/dev/null 2>&1 & echo $!", timeout=60)
    sonde.command("sh", "-c", f"kill {done.stdout}")
    assert "left processes running" in done.stderr


@every_sampler
def test_time_before_main_is_recorded(sonde, sampler):
    library = plugin(sonde, "early", "-DBUSY_CONSTRUCTOR")
    record(sonde, sampler, "env", f"LD_PRELOAD={library}", "true")
    stacks = sonde.stacks()
    assert stacks.share("construct") > 0.8
    assert stacks.through("construct").complete_share() > 0.99


@every_sampler
def test_libraries_that_share_an_address_keep_their_own_time(sonde, sampler):
    libraries = plugin(sonde, "aaa"), plugin(sonde, "bbb")
    done = record(sonde, sampler, build(sonde, "lives.c"), "libraries", *libraries)
    assert len(set(done.stdout.split())) == 1
    stacks = sonde.stacks()
    assert stacks.share("run", "aaa") == about(0.5, 0.15)
    assert stacks.share("run", "bbb") == about(0.5, 0.15)


@every_sampler
def test_a_library_deleted_at_once_keeps_names_and_stacks(anyone, sampler):
    record(anyone, sampler, build(anyone, "lives.c"), "unlinked", plugin(anyone, "gone"))
    assert anyone.stacks().share("load_and_run", "run", "gone") > 0.9


def test_a_library_loaded_from_memory_has_lines(sonde):
    sonde.record(build(sonde, "lives.c"), "from_memory", plugin(sonde, "ghost"))
    top = sonde.report("--by", "line")["rows"][0]
    assert top["file"].endswith("plugin.c") and top["line"]


def test_a_program_replaced_while_it_runs_keeps_its_names(sonde):
    build(sonde, "lives.c")
    build(sonde, "deep.c")
    sonde.record("sh", "-c", "./lives forever 0.3 | (read ready; mv deep lives; cat)")
    assert sonde.stacks().share("heavy") > 0.9


def test_a_library_overwritten_in_place_keeps_its_names(sonde):
    build(sonde, "lives.c")
    for flags in [], ["-Wl,--build-id=none"]:
        plugin(sonde, "old", *flags)
        plugin(sonde, "new", *flags)
        sonde.record("sh", "-c", "for name in old new; do cp lib$name.so lib.so;"
                                 "./lives libraries ./lib.so; done; : >lib.so")
        stacks = sonde.stacks()
        assert (stacks.share("old"), stacks.share("new")) == (about(0.5), about(0.5))


def test_many_short_processes_are_all_there_and_files_are_opened_once(sonde):
    sonde.source("record/whoami.c")
    script = f"for i in $(seq 25); do {require('gcc')} -O2 -S whoami.c; done"
    done = sonde.record("sh", "-c", script, options=["-vv"])
    assert len(re.findall(r"module /\S*/cc1,", done.stderr)) == 1
    assert len(re.findall(r"runs cc1\n", done.stderr)) == 25
    assert sonde.rows("--by", "module")["cc1"]["total_share"] > 0.3
    assert sonde.report()["quality"]["complete_stacks"] > 0.95


def test_the_time_of_processes_too_short_to_sample_is_accounted_for(sonde):
    sonde.record("sh", "-c", "for i in $(seq 300); do /bin/true; done")
    quality = sonde.report()["quality"]
    assert sonde.stacks().total / 1e9 == about(quality["cpu_seconds"], 0.4)
    rows = sonde.report("--by", "process", "--unsampled")["rows"]
    assert sum(row["name"] == "true" for row in rows) == 300


def test_system_time_is_kept_apart_for_an_ordinary_user(sonde):
    sonde.record(build(sonde, "lives.c"), "in_kernel")
    rows = sonde.rows()
    assert rows["in_kernel"]["self"] < 0.1
    assert rows["heavy"]["total"] == about(0.4)


def test_root_gets_kernel_frames_below_the_calling_code(root_sonde):
    root_sonde.record(build(root_sonde, "lives.c"), "in_kernel")
    in_kernel = root_sonde.stacks().through("in_kernel").where(lambda stack: "vfs_read" in stack)
    assert in_kernel.total / root_sonde.stacks().total == about(0.5, 0.3)


def test_without_perf_event_system_calls_are_nobodys_self_time(sonde):
    record(sonde, "denied", build(sonde, "lives.c"), "in_kernel")
    rows = sonde.rows()
    assert rows["heavy"]["self"] == about(0.4, 0.3)
    assert all(row["self"] < 0.1 for name, row in rows.items()
               if name != "heavy" and not name.startswith("["))


def test_without_perf_event_waiting_for_a_cpu_is_not_charged_to_the_wait(sonde):
    cpu = str(min(os.sched_getaffinity(0)))
    record(sonde, "denied", "taskset", "-c", cpu, build(sonde, "waits.c"), "nappers")
    assert sonde.stacks().share("computes") > 0.7


def test_a_time_namespace_counts_nothing_twice(sonde):
    shifted = [require("unshare"), "--map-root-user", "--time", "--monotonic", "1000", "--fork"]
    if sonde.command(*shifted, "true", status=None).returncode:
        pytest.skip("this user may not make a time namespace")
    sonde.command(*shifted, *recorder(sonde, "stop"), build(sonde, "lives.c"), "shares", "0.4")
    assert sonde.report()["quality"]["sampled_seconds"] == about(0.4)


def test_a_program_that_the_kernel_hides_is_named(sonde, root_sonde):
    lives = build(root_sonde, "lives.c")
    lives.chmod(0o711)
    sonde.record(lives, "shares", "0.5")
    assert {"set-uid", "time-missed"} <= reasons(sonde.report())


def test_eight_recorders_share_a_small_locked_memory_limit(sonde):
    build(sonde, "lives.c")
    sonde.command("bash", "-c", "ulimit -l 64; for i in {0..7}; do sonde record -o $i.sonde "
                                "./lives shares 0.4 2>$i.log & done; wait")
    for i in range(8):
        assert "ulimit -l" in (sonde.dir / f"{i}.log").read_text()
        assert sonde.stacks(f"{i}.sonde").share("heavy") == about(0.75, 0.25)


def test_verbosity_rises_from_steps_to_files_to_addresses(sonde):
    lives = build(sonde, "lives.c")
    logs = [sonde.record(lives, "shares", "0.05", options=flags).stderr
            for flags in ([], ["-v"], ["-vv"], ["-vvv"])]
    assert ["runs lives" in log for log in logs] == [False, True, True, True]
    assert ["tried" in log for log in logs] == [False, False, True, True]
    assert [bool(re.search(r"0x[0-9a-f]+ in \S*lives: ", log)) for log in logs] == [
        False, False, False, True]
    assert "runs lives" in sonde.record(lives, "shares", "0", env={"SONDE_DEBUG": "1"}).stderr
