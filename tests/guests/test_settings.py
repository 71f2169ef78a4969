"""Each level of the kernel's settings, and a CPU that goes away."""

import pytest

# Root runs what the user asks for.
SWITCH = """(while true; do
    if [ -e /home/wanted ]; then sh /home/wanted; rm /home/wanted; fi; sleep 0.05; done) &"""
AS_ROOT = """
as_root() { echo "$*" > asked; mv asked wanted; while [ -e wanted ]; do sleep 0.05; done; }
"""


@pytest.mark.parametrize("kernel", ["6.1", "6.12"])
def test_each_setting_gives_a_profile_or_a_reason(guest, kernel):
    guest.boot(kernel, AS_ROOT + """
        for level in -1 0 1 2 3; do
            as_root sysctl -w kernel.perf_event_paranoid=$level
            sonde record -F 200 -o perf$level.sonde kernel_time calls 30 2> perf$level
        done
        for level in 0 1 2 3; do
            as_root sysctl -w kernel.yama.ptrace_scope=$level kernel.perf_event_paranoid=2
            sonde record -F 200 -o yama$level.sonde deep recursion 2000 1
            as_root sysctl -w kernel.perf_event_paranoid=3
            sonde record -F 200 -o stop$level.sonde deep recursion 20 0.2 2> stop$level ||
                echo refused >> stop$level
        done""", ["deep", "kernel_time"], as_root=SWITCH)
    for level in range(-1, 4):
        stacks = guest.stacks(f"perf{level}.sonde")
        assert stacks.through("main")
        assert bool(stacks.where(lambda stack: any("do_syscall" in name for name in stack) or
                                 any("kernel.kallsyms" in name or "[kernel]" in name
                                     for name in stack))) == (level < 2), level
        assert ("stop sampler" in guest.read(f"perf{level}")) == (level == 3)
    for level in range(4):
        deep = guest.stacks(f"yama{level}.sonde").through("bottom")
        assert (deep.complete_share() > 0) == (level < 2)
        assert ("stacks-unreadable" in guest.notes(f"yama{level}.sonde")) == (level >= 2)
        log = guest.read(f"stop{level}")
        assert ("refused\n" in log and "ptrace_scope" in log) == (level >= 2), log


@pytest.mark.parametrize("kernel", ["6.1", "6.12"])
def test_a_cpu_that_goes_offline_and_comes_back_loses_no_time_unsaid(guest, kernel):
    guest.boot(kernel, AS_ROOT + """
        online=/sys/devices/system/cpu/cpu1/online
        sonde record -F 200 -o p.sonde sh -c '
            touch begun; until [ -e off ]; do deep recursion 20 0.1; done
            deep recursion 30 0.5; touch ran; until [ -e on ]; do sleep 0.05; done
            taskset -c 1 deep recursion 40 0.5' &
        until [ -e begun ]; do sleep 0.05; done
        as_root "echo 0 > $online"; touch off
        until [ -e ran ]; do sleep 0.05; done
        as_root "echo 1 > $online"; touch on
        wait $!""", ["deep"], as_root=SWITCH)
    stacks, quality = guest.stacks("p.sonde"), guest.report("p.sonde")["quality"]
    assert stacks.where(lambda stack: stack.count("descend") == 30)
    assert quality["finished"]
    assert stacks.total / 1e9 == pytest.approx(quality["cpu_seconds"], rel=0.2)
