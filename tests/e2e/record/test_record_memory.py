"""Resident size over time, and `record --memory`.

A loaded machine can lose touches, which must then be unexplained and never another stack's. So each
step is held to at most its true bytes, and with the unexplained ones to at least those.
"""

import json
import signal
import subprocess
import time

import pytest
from recording import (NO_LEAK_CHECK, build, default_samplers, record, recorder, running,
                       wait_until)
from synthetic import Synthetic

MB = 1 << 20
STEP = 64 * MB
SLACK = 12 * MB  # the program's own code and data, and one block at each edge


def sizes(sonde, *arguments):
    """Each process's (milliseconds, bytes), as the Firefox export has them."""
    found = {}
    for process in json.loads(sonde.run("export", "-f", "firefox", *arguments).stdout)["processes"]:
        steps, size = [], 0
        for when, _, change in process["counters"][0]["sample_groups"][0]["samples"]["data"][1:]:
            size += change
            steps.append((when, size))
        found.setdefault(process["threads"][0]["pid"], []).extend(steps)
    return found


def peak(sonde):
    found = sizes(sonde, "profile.sonde").values()
    return max((size for steps in found for _, size in steps), default=0)


def has_seen(sonde, least):
    """Whether the growing profile shows that many bytes."""
    try:
        return peak(sonde) >= least
    except AssertionError:
        return False


def check(sonde, event, **steps):
    stacks = sonde.stacks("--event", event, "profile.sonde")
    unexplained = sum(size for stack, size in stacks.items() if stack[0].startswith("[not sampled"))
    for step, truth in steps.items():
        found = sum(size for stack, size in stacks.items() if step in stack)
        assert truth - unexplained - SLACK <= found <= truth + SLACK, (step, stacks)
    return stacks


def record_held(sonde, *steps):
    """Ends the recording while the program waits, so that the last look is sure to see it."""
    program = build(sonde, "resident.c")
    with running(sonde, program, "hold", *steps, "hold", stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        with running(sonde, *recorder(sonde, "auto", "--memory", "-p", process.pid)) as watcher:
            while "recording" not in watcher.stderr.readline():
                assert watcher.poll() is None
            process.stdin.write("\n")
            process.stdin.flush()
            process.stdout.readline()
            watcher.send_signal(signal.SIGINT)
            watcher.communicate()


@default_samplers
def test_a_peak_just_before_the_exit_is_known(sonde, sampler):
    record(sonde, sampler, build(sonde, "resident.c"), "kept", "passing", "unmap",
           env=NO_LEAK_CHECK)
    assert 2 * STEP - 2 * MB <= peak(sonde) <= 2 * STEP + SLACK
    assert sonde.run("report", "--event", "resident-peak", "profile.sonde",
                     status=None).stderr.endswith("record with 'sonde record --memory'\n")


def test_a_child_has_its_own_size(sonde):
    command = [build(sonde, "resident.c"), "child", "kept", "passing", "unmap", "hold"]
    with running(sonde, *recorder(sonde, "auto", "--flush", "0.05"), "--", *command,
                 stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        wait_until(lambda: has_seen(sonde, 2 * STEP - 2 * MB) or time.sleep(0.1))
        process.communicate("\n")
    peaks = sorted(max(size for _, size in steps)
                   for steps in sizes(sonde, "profile.sonde").values())
    assert peaks[-1] <= 2 * STEP + SLACK and peaks[0] < SLACK


def test_the_peak_before_attaching_is_left_out(sonde):
    with running(sonde, build(sonde, "resident.c"), "kept", "passing", "unmap", "hold",
                 stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        sonde.command(*recorder(sonde, "auto", "--memory", "--duration", "0.05", "-p", process.pid))
    assert STEP <= peak(sonde) <= STEP + SLACK
    stacks = sonde.stacks("--event", "resident-end", "profile.sonde")
    assert stacks["[not sampled: touched earlier, or by the kernel]",] >= STEP


def test_freed_memory_is_in_the_peak_alone(sonde):
    record_held(sonde, "kept", "passing", "unmap")
    assert check(sonde, "resident-end", kept=STEP, passing=0).total == pytest.approx(
        STEP, abs=SLACK)
    assert check(sonde, "resident-peak", kept=STEP, passing=STEP).total == pytest.approx(
        2 * STEP, abs=SLACK)


def test_huge_pages_and_files_count_and_the_kernels_pages_have_no_stack(sonde):
    record_held(sonde, "by_kernel", "file", "huge")
    stacks = check(sonde, "resident-end", huge=4 * STEP, file=STEP, by_kernel=0)
    assert stacks.total == pytest.approx(6 * STEP, abs=SLACK)


def test_views_say_what_they_show(sonde):
    sonde.record(build(sonde, "resident.c"), "kept", options=["--memory"])
    assert sonde.report("profile.sonde")["event"] == "cpu-clock"
    assert check(sonde, "resident-peak", kept=STEP).total == pytest.approx(STEP, abs=SLACK)
    sonde.run("merge", "-o", "merged.sonde", "profile.sonde")
    for view in ["report"], ["report", "--tree"], ["report", "--format", "json"], \
            ["report", "--format", "csv"], ["export", "-f", "folded"], ["annotate", "kept"], \
            ["diff", "profile.sonde"]:
        done = sonde.run(*view, "--event", "resident-peak", "merged.sonde")
        assert "first touch" in " ".join((done.stdout + done.stderr).split()), view


def test_memory_needs_perf_event(sonde):
    done = record(sonde, "denied", "true", options=["--memory"], status=125, env=NO_LEAK_CHECK)
    assert "--memory needs perf_event" in done.stderr


def test_sizes_survive_a_merge_and_add_no_rows(sonde):
    plain = Synthetic().add("main;work", count=9).write(sonde.dir / "plain.sonde")
    profile = Synthetic().add("main;work", count=9)
    for ms, size, kind in (1, 10, 0), (2, 70, 1), (3, 20, 0), (4, 900, 2):
        profile.resident(ms, size * MB, kind)
    sized = profile.write(sonde.dir / "sized.sonde")
    sonde.run("merge", "-o", "merged.sonde", plain, sized)
    assert sizes(sonde, plain) == {}
    assert sizes(sonde, "merged.sonde") == {100: [(1, 10 * MB), (2, 70 * MB), (3, 20 * MB)]}
    assert sonde.report(sized) == sonde.report(plain)
