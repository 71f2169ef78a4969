"""Whole stacks at any depth, with no thread traced."""

import os

import pytest

from harness import require
from recording import NO_LEAK_CHECK, about, build, default_samplers, reasons, record

# The copy alone gives no deep stack, and on a crowded CPU reads begin late and some fail. So the
# margins here are wide, and bench/ measures how many are whole.
deep_samplers = pytest.mark.parametrize("sampler", ["auto", "preempt", "denied"])


def whole(stacks):
    return stacks.where(lambda stack: stack[0] == "_start")


@deep_samplers
def test_ten_thousand_frames_are_all_there(anyone, sampler):
    record(anyone, sampler, build(anyone, "deep.c"), "recursion", "10000", "1")
    stacks = anyone.stacks()
    assert stacks.complete_share() > 0.4
    assert {stack.count("descend") for stack in whole(stacks).through("bottom")} == {10000}
    # Some fifty samples, since each is dear.
    quality = anyone.report()["quality"]
    assert quality["sampled_seconds"] == about(quality["cpu_seconds"], 0.4)


def test_copy_marks_what_it_cuts(sonde):
    record(sonde, "copy", build(sonde, "deep.c"), "recursion", "10000", "0.2")
    assert sonde.stacks().share("[cut: stack deeper than the copy]", "descend") > 0.9


@deep_samplers
def test_two_callers_above_one_recursion_get_their_true_shares(sonde, sampler):
    record(sonde, sampler, build(sonde, "deep.c"), "two_callers")
    stacks = whole(sonde.stacks())
    assert stacks.share("often", "descend") == pytest.approx(0.75, abs=0.08)
    assert stacks.share("seldom", "descend") == pytest.approx(0.25, abs=0.08)


@pytest.mark.parametrize("threads", [1, 4])
def test_a_stack_whose_far_end_keeps_changing_is_never_pieced_together(sonde, threads):
    record(sonde, "preempt", build(sonde, "deep.c"), "twins", str(threads))
    stacks = sonde.stacks()
    for root, other in ("left", "right"), ("right", "left"):
        assert stacks.through(root).through(f"{root}_leaf")
        assert not stacks.through(other).through(f"{root}_leaf")


@deep_samplers
@pytest.mark.parametrize("mode, caller", [
    ("large_array", "with_array"), ("alternate_stack", "handler")])
def test_stacks_that_no_copy_holds_reach_the_entry(anyone, sampler, mode, caller):
    record(anyone, sampler, build(anyone, "deep.c"), mode)
    stacks = anyone.stacks()
    found = whole(stacks).through(mode).through(caller, "bottom")
    # The copy alone gives none, and on a crowded CPU some reads fail.
    assert found.total > 0.3 * stacks.total_with_stack


def test_an_event_other_than_the_clock_gets_deep_stacks(sonde):
    sonde.record(build(sonde, "deep.c"), "faults", options=["-e", "page-faults", "-c", "100"])
    stacks = sonde.stacks().through("touch_pages")
    assert whole(stacks).through("faults").total > 0.4 * stacks.total
    assert stacks.total == about(100000, 0.1)


def test_fortran_with_megabytes_of_local_arrays(anyone):
    anyone.record(anyone.compile("record/big_arrays.f90", "-frecursive", "-fno-inline"))
    stacks = anyone.stacks()
    assert whole(stacks).share("solver::assemble", "solver::spin") > 0.4
    assert stacks.complete_share() > 0.4


def test_by_default_no_thread_is_ever_traced(sonde):
    done = sonde.record(build(sonde, "deep.c"), "comes_and_goes")
    assert done.stdout == "0 0 0\n"
    quality = sonde.report()["quality"]
    assert quality["sampled_seconds"] == about(quality["cpu_seconds"], 0.12)


def test_python_that_recurses_in_c_has_whole_stacks_and_all_its_output(sonde):
    script = """if True:
        import pickle, subprocess
        nested = []
        for _ in range(400):
            nested = [nested]
        for _ in range(20):
            for _ in range(300):
                pickle.dumps(nested), repr(nested)
            child = subprocess.Popen(["sleep", "0.001"])
            print("x" * 999999)
            child.wait()"""
    assert len(sonde.record("python3", "-u", "-c", script).stdout) == 20000000
    assert sonde.stacks().complete_share() > 0.4


def test_a_thread_that_rests_between_deep_bursts_is_taken_up_again(sonde):
    sonde.record(build(sonde, "deep.c"), "bursts")
    assert sonde.stacks().complete_share() > 0.4


@pytest.mark.parametrize("sampler", ["auto", "stop", "denied"])
def test_leak_sanitizer_still_works(sonde, sampler):
    deep = build(sonde, "deep.c", "-fsanitize=address")
    done = record(sonde, sampler, deep, "recursion", "2000", "0.5")
    assert done.stdout == "done\n" and "fatal error" not in done.stderr
    assert sampler != "auto" or sonde.stacks().complete_share() > 0.4


@default_samplers
def test_a_debugger_keeps_its_program(sonde, sampler):
    done = record(sonde, sampler, require("strace"), "-o", "/dev/null", build(sonde, "deep.c"),
                  "recursion", "2000", "0.5")
    assert done.stdout == "done\n"
    if sampler == "auto":
        assert whole(sonde.stacks()).share("descend", "bottom") > 0.4
    else:
        assert "not-traced" in reasons(sonde.report())


def test_where_memory_may_not_be_read_stacks_stay_cut_and_it_says_why(sonde):
    done = sonde.command(build(sonde, "deny.c"), "memory", "sonde", "record",
                         build(sonde, "deep.c"), "recursion", "2000", "0.2", env=NO_LEAK_CHECK)
    assert done.stdout == "done\n" and "stacks-unreadable" in reasons(sonde.report())
    assert sonde.stacks().share("[cut: stack deeper than the copy]", "descend") > 0.9


def test_a_real_time_thread_is_not_preempted_and_it_says_so(root_sonde):
    real_time = [require("chrt"), "--fifo", "1"]
    if root_sonde.command(*real_time, "true", status=None).returncode:
        pytest.skip("real-time scheduling is refused")
    cpu = str(min(os.sched_getaffinity(0)))
    root_sonde.record("taskset", "-c", cpu, *real_time, build(root_sonde, "deep.c"), "twins", "1")
    assert "not-preempted" in reasons(root_sonde.report())
    assert not root_sonde.stacks().through("left").through("right_leaf")
