"""Emulation distorts times, so these check what happens and not how fast."""

import re

import pytest

kernels = pytest.mark.parametrize("kernel", ["6.1", "6.12"])


def whole(stacks):
    return stacks.where(lambda stack: not stack[0].startswith("[cut:"))


@kernels
def test_deep_stacks_are_whole_and_true_with_nothing_traced(guest, kernel):
    guest.boot(kernel, """
        sonde record -F 200 -o deep.sonde deep recursion 2000 4
        sonde record -F 200 -o twins.sonde --sampler preempt timeout 4 deep twins 4 || true
        sonde record -F 200 -o traced.sonde deep comes_and_goes > traced""", ["deep"])
    stacks = guest.stacks("deep.sonde").through("bottom")
    assert stacks.complete_share() > 0.8, guest.read("log")
    assert {stack.count("descend") for stack in whole(stacks)} == {2000}
    stacks = guest.stacks("twins.sonde")
    for root, other in ("left", "right"), ("right", "left"):
        assert stacks.through(root).through(f"{root}_leaf")
        assert not stacks.through(other).through(f"{root}_leaf")
    assert guest.read("traced") == "0 0 0\n"


@kernels
def test_without_perf_event_and_under_yama_no_call_is_cut(guest, kernel):
    guest.boot(kernel, """
        sonde record -F 200 -o storm.sonde transfers storm 3 > storm
        sonde record -F 200 -o status.sonde sh -c 'exit 7' || echo $? > exited
        transfers stream 40 | md5sum > expected
        (sonde record -F 200 -o killed.sonde transfers stream 40 &
         until [ -e begun ]; do sleep 0.01; done; kill -9 $!) |
            (dd bs=1000 count=2000 iflag=fullblock; touch begun; cat) | md5sum > got
        """, ["transfers"], sysctl=["kernel.perf_event_paranoid=3", "kernel.yama.ptrace_scope=1"])
    assert "using the stop sampler" in guest.read("log")
    assert guest.read("storm").startswith("0 faults"), guest.read("log")
    assert guest.stacks("storm.sonde").total_with_stack
    assert guest.read("exited") == "7\n" and guest.read("got") == guest.read("expected")


def test_where_yama_forbids_reading_stacks_stay_cut_and_the_note_names_it(guest):
    guest.boot("6.12", "sonde record -F 200 -o p.sonde deep recursion 2000 1", ["deep"],
               sysctl=["kernel.yama.ptrace_scope=2"])
    assert "ptrace_scope" in guest.notes("p.sonde")["stacks-unreadable"]
    assert guest.stacks("p.sonde").through("bottom").complete_share() == 0


def test_64_cpus_keep_the_whole_copy_bound_or_not(guest):
    guest.boot("6.1", """
        sonde record -v -F 997 -o unbound.sonde --sampler copy deep recursion 380 0.1 2> unbound
        for cpu in 8 9 10 11 12 13 14 15; do
            taskset -c $cpu sonde record -v -o $cpu.sonde --sampler copy \\
                deep recursion 380 0.02 2> bound$cpu &
        done
        wait
        ulimit -l 64
        sonde record -v -o limited.sonde true 2> limited""", ["deep"], cpus=64)
    for log, cpus in ("unbound", 64), *((f"bound{cpu}", 1) for cpu in range(8, 16)):
        assert re.search(f"on {cpus} of 64 CPUs", guest.read(log)), guest.read(log)
        assert int(re.search(r"copies of (\d+) bytes: granted", guest.read(log))[1]) >= 32 << 10
        assert "ulimit" not in guest.read(log)
    assert "copies of 32768 bytes: granted" in guest.read("limited")
    assert guest.stacks("unbound.sonde").through("bottom").complete_share() == 1


@kernels
def test_kernel_time_has_its_callers_and_no_call_is_cut(guest, kernel):
    guest.boot(kernel, "sonde record -F 200 -o p.sonde kernel_time calls 200", ["kernel_time"])
    stacks = guest.stacks("p.sonde")
    assert stacks.through("[system: read]").share("loads") == 1
    assert stacks.through("computes").total / stacks.total < 0.4
