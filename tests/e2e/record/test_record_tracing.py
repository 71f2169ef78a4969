"""What no sampler may do to the program, and least of all those that trace it."""

import os
import random
import signal
import subprocess
import time

import pytest

from harness import NOBODY, require
from recording import (NO_LEAK_CHECK, build, child_named, reasons, record, recorder, running,
                       tracing_samplers)

harmless_samplers = pytest.mark.parametrize("sampler", ["auto", "stop", "denied"])


@harmless_samplers
def test_no_transfer_is_short_and_no_wait_is_cut_while_ignored_signals_rain(sonde, sampler):
    done = record(sonde, sampler, build(sonde, "transfers.c"), "storm", "100",
                  options=["-F", "5000"])
    assert done.stdout.startswith("0 faults"), done.stderr
    assert "computes" in sonde.rows()


@tracing_samplers
@pytest.mark.parametrize("mode", ["undisturbed", "ignored_signals"])
def test_no_wait_fails_ends_early_or_lasts_for_ever(anyone, sampler, mode):
    done = record(anyone, sampler, build(anyone, "waits.c"), mode, options=["--wall", "-F", "3000"])
    assert done.stdout == "undisturbed\n"
    assert "computes" in anyone.rows()


@tracing_samplers
def test_another_threads_time_out_comes_however_often_we_sample(sonde, sampler):
    assert record(sonde, sampler, build(sonde, "transfers.c"), "deadline").stdout == "0 faults\n"


@tracing_samplers
def test_a_blocked_write_is_not_shortened_by_an_ignored_signal(sonde, sampler):
    assert record(sonde, sampler, build(sonde, "waits.c"), "long_write").stdout == "undisturbed\n"


@tracing_samplers
def test_a_signal_with_a_handler_still_ends_a_write(sonde, sampler):
    done = record(sonde, sampler, build(sonde, "transfers.c"), "real_signal")
    assert done.stdout == "cut by its handler\n"


def test_no_descriptor_is_dropped_from_an_interrupted_message(sonde):
    done = record(sonde, "denied", build(sonde, "transfers.c"), "descriptors",
                  options=["-F", "5000"])
    assert done.stdout == "0 lost\n"


def test_long_reads_stay_whole_without_perf_event(sonde):
    script = "dd if=/dev/zero bs=16M count=30 status=none | wc -c"
    assert int(record(sonde, "denied", "sh", "-c", script).stdout) == 30 << 24


def test_a_thread_that_is_unsafe_to_stop_has_its_time_accounted_for(sonde):
    program = build(sonde, "transfers.c")
    record(sonde, "denied", program, "forking_thread")
    assert "skipped-children" in reasons(sonde.report())
    record(sonde, "stop", program, "forking_thread")
    assert sonde.stacks().share("forks_and_computes") > 0.8


@tracing_samplers
@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_killing_the_recorder_or_its_group_loses_and_repeats_no_byte(sonde, sampler, kill):
    program = build(sonde, "transfers.c")
    expected = sonde.command(program, "stream", "1", encoding=None, errors=None).stdout * 60
    moments = random.Random(1)
    for _ in range(10):
        with running(sonde, *recorder(sonde, sampler, "-F", "5000"), program, "stream", "60",
                     encoding=None, errors=None, stderr=subprocess.DEVNULL) as process:
            got = process.stdout.read(moments.randrange(1, len(expected) // 2))
            kill(process.pid, signal.SIGKILL)
            is_whole = got + process.stdout.read() == expected
            assert is_whole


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


@harmless_samplers
@pytest.mark.parametrize("mode", [0o4755, 0o4711], ids=["readable", "unreadable"])
def test_a_set_uid_program_gets_its_privileges_however_often_it_is_run(sonde, sampler, mode):
    if os.geteuid() != 0 or os.statvfs(sonde.dir).f_flag & os.ST_NOSUID:
        pytest.skip("needs root, and a file system that honours set-uid")
    whoami = build(sonde, "whoami.c")
    os.chown(whoami, NOBODY - 1, -1)
    whoami.chmod(mode)
    # A large process takes long over its exec, so that samples land in it.
    script = ("import os\nballast = b'x' * (50 << 20)\nfor _ in range(40):\n"
              f"    os.spawnl(os.P_WAIT, '{whoami}', 'whoami', 'a', 'b')")
    words = recorder(sonde, sampler, "-F", "10000")
    # Only root can refuse perf_event without also refusing set-uid.
    place = words.index(sonde.path)
    words[place:place] = [require("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}",
                          "--clear-groups"]
    done = sonde.command(*words, "--", "python3", "-c", script, user=0)
    assert done.stdout == f"{NOBODY - 1} a b C.UTF-8\n" * 40


def test_a_refusal_says_what_was_used_and_what_would_be_faster(anyone):
    lines = record(anyone, "denied", "true").stderr.splitlines()
    assert "stop sampler" in lines[0] and "perf_event_open" in lines[0] and "seccomp" in lines[0]


def test_with_everything_refused_the_settings_are_named(anyone):
    done = anyone.command(build(anyone, "deny.c"), "both", "sonde", "record", "echo", "ran",
                          status=125, env=NO_LEAK_CHECK)
    assert done.stdout == "" and "PERFMON" in done.stderr and "SYS_PTRACE" in done.stderr
    assert not list(anyone.dir.glob("*.sonde"))
