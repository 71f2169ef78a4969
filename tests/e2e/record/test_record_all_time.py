"""An ordinary user's shares are of all the time: in the kernel, in short threads, and waiting."""

import os

import pytest
from pytest import approx

from recording import about, build, default_samplers, every_sampler, reasons, record, recorder

ONE_CPU = "taskset", "-c", str(min(os.sched_getaffinity(0)))


@pytest.fixture
def program(sonde):
    return build(sonde, "kernel_time.c")


def report_without_kernel_frames(sonde):
    if "[kernel]" in sonde.rows("--by", "module"):
        pytest.skip("this user may sample the kernel")
    return sonde.report()


@default_samplers
def test_system_calls_stand_under_their_callers(sonde, program, sampler):
    record(sonde, sampler, program, "calls", "120")
    quality, stacks = report_without_kernel_frames(sonde)["quality"], sonde.stacks()
    assert stacks.through("computes").total / stacks.total == approx(0.25, abs=0.06)
    reads, draws = stacks.through("[system: read]"), stacks.through("[system: getrandom]")
    # A crowded CPU leaves more of it unknown. bench/ measures how exact the split is.
    assert 0.15 < reads.total / stacks.total < 0.7 and 0.03 < draws.total / stacks.total < 0.45
    assert (reads.share("loads"), draws.share("draws")) == (1, 1)
    assert stacks.total / 1e9 == about(quality["user_seconds"] + quality["system_seconds"], 0.05)
    assert "time-mismatch" not in reasons({"quality": quality})


def test_where_breakpoints_are_taken_the_time_is_a_row_and_a_note_says_why(sonde, program):
    sonde.record(program, "watches", "30")
    report = report_without_kernel_frames(sonde)
    assert report["rows"][0]["name"] == "[kernel: caller unknown]"
    assert report["rows"][0]["self_share"] == approx(0.75, abs=0.1)
    assert "breakpoints are taken" in sonde.run("report").stdout.replace("\n         ", "")
    early = sonde.rows("--time", f"-{report['quality']['elapsed_seconds'] / 2}")
    assert 0 < early["[kernel: caller unknown]"]["self"] < report["rows"][0]["self"]


def test_threads_that_hand_a_cpu_back_and_forth_are_not_probed(sonde, program):
    sonde.record(*ONE_CPU, program, "ping_pong")
    report = report_without_kernel_frames(sonde)
    assert "calls-unknown" in reasons(report)
    assert report["rows"][0]["name"] == "[kernel: caller unknown]"


@default_samplers
def test_page_faults_stand_under_the_code_that_touches(sonde, program, sampler):
    record(sonde, sampler, program, "faults")
    report_without_kernel_frames(sonde)
    assert sonde.stacks().through("touches", "[system: page fault]").total / 1e9 > 0.1
    assert sonde.rows()["touches"]["total"] == about(0.4, 0.5)


def test_a_clock_for_user_code_alone_adds_no_rows(sonde, program):
    sonde.record(program, "calls", "20", options=["-e", "cpu-clock:u"])
    assert sonde.rows()["computes"]["total_share"] > 0.7
    assert sonde.report()["quality"]["unsampled_system_seconds"] == about(0.3, 0.4)


def test_the_halves_of_short_threads_are_equal(anyone):
    anyone.record(build(anyone, "kernel_time.c"), "short_threads")
    rows = anyone.rows()
    assert rows["first"]["total"] == about(rows["second"]["total"], 0.3)
    assert rows["first"]["total_share"] > 0.3
    assert anyone.report()["quality"]["unsampled_system_seconds"] < 0.3


@default_samplers
def test_waiting_for_a_cpu_is_a_row_and_a_sleeping_thread_is_not(sonde, program, sampler):
    record(sonde, sampler, *ONE_CPU, program, "queue", options=["--wall"])
    report = sonde.report()
    assert report["rows"][0]["name"] == "[waiting for a CPU]"
    # Other programs on that CPU only add to it.
    assert report["quality"]["runnable_seconds"] > 1.8
    assert report["quality"]["idle_threads"] == 1 and "sleeps" not in sonde.rows()
    assert sonde.rows("--state", "blocked")["sleeps"]["total"] > 0.7
    assert sonde.rows("--state", "running")["computes"]["total_share"] > 0.6


@every_sampler
def test_an_exec_from_a_thread_counts_nothing_twice(sonde, program, sampler):
    record(sonde, sampler, program, "exec_from_thread")
    assert sonde.stacks().total / 1e9 == about(0.4, 0.2)


def test_nor_does_one_that_is_seen_late(sonde, program):
    sonde.command("sh", "-c", 'exec "$@" $$', "sh", *recorder(sonde, "denied"), "--", program,
                  "exec_from_thread")
    assert sonde.stacks().total / 1e9 == about(0.4, 0.2)
