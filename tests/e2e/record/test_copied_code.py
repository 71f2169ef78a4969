"""Code that a program copies onto huge pages keeps its file, and other code does not get it."""

import signal

import pytest
from recording import build, cpu_seconds_of, default_samplers, recorder, running, wait_until


def moves_text(sonde, *flags):
    build(sonde, "moves_text.c", "-DMOVER", "-shared", "-fPIC", output="libmover.so")
    return build(sonde, "moves_text.c", "./libmover.so", "-Wl,-z,now", *flags)


def let_it_work(pid):
    used = cpu_seconds_of(pid)
    wait_until(lambda: cpu_seconds_of(pid) > used + 0.3)


def record_launched(sonde, sampler, program, how):
    with running(sonde, *recorder(sonde, sampler, "-vv"), "--", program, how) as process:
        pid = int(process.stdout.readline())
        # The kernel tells of no mremap, and so the file is never lost.
        while how != "move" and "has a copy" not in (line := process.stderr.readline()):
            assert line
        let_it_work(pid)
        process.send_signal(signal.SIGTERM)
        process.communicate(timeout=60)


def record_attached(sonde, sampler, *command):
    with running(sonde, *command) as program:
        program.stdout.readline()
        with running(sonde, *recorder(sonde, sampler, "-p", str(program.pid))) as process:
            while "recording" not in (line := process.stderr.readline()):
                assert line
            let_it_work(program.pid)
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=60)


def assert_file_is_kept(sonde):
    in_leaf = sonde.stacks().through("leaf")
    assert in_leaf.through("__libc_start_call_main", "main", "middle", "leaf").total > (
        0.99 * in_leaf.total) > 0
    assert sonde.rows("--by", "line")["leaf"]["file"].endswith("moves_text.c")


@default_samplers
@pytest.mark.parametrize("how", ["protect", "late", "move", "memfd"])
def test_a_launched_program_keeps_its_file(sonde, sampler, how):
    record_launched(sonde, sampler, moves_text(sonde), how)
    assert_file_is_kept(sonde)


@default_samplers
@pytest.mark.parametrize("how, flags", [
    ("protect", "-pie"), ("memfd", "-fuse-ld=lld"), ("whole", "-no-pie"), ("whole", "-pie")])
def test_a_running_program_keeps_its_file(sonde, sampler, how, flags):
    record_attached(sonde, sampler, moves_text(sonde, flags), how)
    assert_file_is_kept(sonde)


@default_samplers
@pytest.mark.parametrize("record", [record_launched, record_attached])
def test_a_page_that_differs_is_not_taken_for_the_file(sonde, sampler, record):
    record(sonde, sampler, moves_text(sonde), "other")
    stacks = sonde.stacks()
    assert not stacks.through("leaf")
    assert stacks.through("main", "middle").where(lambda stack: stack[-1].startswith("[jit+"))
