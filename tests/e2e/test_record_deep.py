"""Whole stacks at any depth, and what tracing must not do to the program."""

import os
import random
import time

import pytest

from harness import NOBODY, require
from recording import (about, build, child_named, default_samplers, reasons, record, recorder,
                       running, tracing_samplers)

# In a sanitized build, our own leak check would need the ptrace that a test denies.
NO_LEAK_CHECK = {"LSAN_OPTIONS": "detect_leaks=0"}


def whole(stacks):
    return stacks.where(lambda stack: stack[0] == "_start")


@default_samplers
def test_ten_thousand_frames_are_all_there(anyone, sampler):
    record(anyone, sampler, build(anyone, "deep.c"), "recursion", "10000", "1")
    stacks = anyone.stacks()
    assert stacks.complete_share() > 0.8
    assert {stack.count("descend") for stack in whole(stacks).through("bottom")} == {10000}
    # Some fifty samples, since each is dear.
    quality = anyone.report()["quality"]
    assert quality["sampled_seconds"] == about(quality["cpu_seconds"], 0.4)


def test_copy_marks_what_it_cuts(sonde):
    record(sonde, "copy", build(sonde, "deep.c"), "recursion", "10000", "0.2")
    assert sonde.stacks().share("[cut: stack deeper than the copy]", "descend") > 0.9


@default_samplers
def test_two_callers_above_one_recursion_get_their_true_shares(sonde, sampler):
    record(sonde, sampler, build(sonde, "deep.c"), "two_callers")
    stacks = whole(sonde.stacks())
    assert stacks.share("often", "descend") == pytest.approx(0.75, abs=0.08)
    assert stacks.share("seldom", "descend") == pytest.approx(0.25, abs=0.08)


@default_samplers
@pytest.mark.parametrize("mode, caller", [
    ("large_array", "with_array"), ("alternate_stack", "handler")])
def test_stacks_that_no_copy_holds_reach_the_entry(anyone, sampler, mode, caller):
    record(anyone, sampler, build(anyone, "deep.c"), mode)
    stacks = anyone.stacks()
    assert whole(stacks).through(mode).through(caller, "bottom").total > 0.8 * stacks.total


def test_fortran_with_megabytes_of_local_arrays(anyone):
    anyone.record(anyone.compile("record/big_arrays.f90", "-frecursive", "-fno-inline"))
    stacks = anyone.stacks()
    assert whole(stacks).share("solver::assemble", "solver::spin") > 0.9
    assert stacks.complete_share() > 0.8


def test_by_default_no_thread_is_ever_traced(sonde):
    done = sonde.record(build(sonde, "deep.c"), "comes_and_goes")
    assert done.stdout == "0 0 0\n"
    quality = sonde.report()["quality"]
    assert quality["sampled_seconds"] == about(quality["cpu_seconds"], 0.12)


def test_a_thread_that_rests_between_deep_bursts_is_taken_up_again(sonde):
    sonde.record(build(sonde, "deep.c"), "bursts")
    assert sonde.stacks().complete_share() > 0.7


@tracing_samplers
@pytest.mark.parametrize("mode", ["undisturbed", "ignored_signals"])
def test_no_wait_fails_ends_early_or_lasts_for_ever(anyone, sampler, mode):
    done = record(anyone, sampler, build(anyone, "waits.c"), mode, options=["--wall", "-F", "3000"])
    assert done.stdout == "undisturbed\n"
    assert "computes" in anyone.rows()


def test_a_blocked_write_is_not_shortened_by_an_ignored_signal(sonde):
    assert record(sonde, "stop", build(sonde, "waits.c"), "long_write").stdout == "undisturbed\n"


@tracing_samplers
def test_killing_the_recorder_leaves_the_program_running(anyone, sampler):
    command = recorder(anyone, sampler, "-F", "5000")
    command += [build(anyone, "deep.c"), "recursion", "2000", "0.1"]
    moments = random.Random(1)
    for _ in range(8):
        with running(anyone, *command) as process:
            while process.poll() is None and not child_named(process.pid, "deep"):
                time.sleep(0.001)
            time.sleep(moments.uniform(0, 0.06))
            process.kill()
            assert process.communicate(timeout=60)[0] == "done\n"


@pytest.mark.parametrize("sampler", ["auto", "stop", "denied"])
def test_leak_sanitizer_still_works(sonde, sampler):
    deep = build(sonde, "deep.c", "-fsanitize=address")
    done = record(sonde, sampler, deep, "recursion", "2000", "0.3")
    assert done.stdout == "done\n" and "fatal error" not in done.stderr
    assert sampler == "denied" or "leak-sanitizer" in reasons(sonde.report())


def test_a_debugger_keeps_its_program(sonde):
    done = sonde.record(require("strace"), "-o", "/dev/null", build(sonde, "deep.c"),
                        "recursion", "2000", "0.3")
    assert done.stdout == "done\n"
    assert "not-traced" in reasons(sonde.report())


def test_a_set_uid_program_run_by_a_traced_thread_gets_its_privileges(sonde):
    if os.geteuid() != 0 or os.statvfs(sonde.dir).f_flag & os.ST_NOSUID:
        pytest.skip("needs root, and a file system that honours set-uid")
    whoami = build(sonde, "whoami.c")
    os.chown(whoami, NOBODY - 1, -1)
    whoami.chmod(0o4755)
    done = sonde.record(build(sonde, "deep.c"), "then_exec", whoami, "a", "b")
    assert done.stdout == f"{NOBODY - 1} a b C.UTF-8\n"
    assert "stop-sampler" in reasons(sonde.report())


def test_a_refusal_says_what_was_used_and_what_would_be_faster(anyone):
    lines = record(anyone, "denied", "true").stderr.splitlines()
    assert "stop sampler" in lines[0] and "perf_event_open" in lines[0] and "seccomp" in lines[0]


def test_with_everything_refused_the_settings_are_named(anyone):
    deny = build(anyone, "deny.c")
    done = anyone.command(deny, "both", "sonde", "record", "echo", "ran", status=125,
                          env=NO_LEAK_CHECK)
    assert done.stdout == "" and "PERFMON" in done.stderr and "SYS_PTRACE" in done.stderr
    assert not list(anyone.dir.glob("*.sonde"))


def test_without_ptrace_deep_stacks_stay_cut_and_it_says_why(sonde):
    done = sonde.command(build(sonde, "deny.c"), "ptrace", "sonde", "record",
                         build(sonde, "deep.c"), "recursion", "2000", "0.2", env=NO_LEAK_CHECK)
    assert "SYS_PTRACE" in " ".join(note["text"] for note in sonde.report()["quality"]["notes"])
    assert done.stdout == "done\n"
