"""`record --all` and `--cgroup`. Only a guest's whole system is ours to record."""

import shutil

import pytest

# One process is older than the recording, one is in a container with a root of its own, and the
# kernel has work for its threads and its interrupts.
SYSTEM = """
    mount -t cgroup2 none /sys/fs/cgroup; echo +pids > /sys/fs/cgroup/cgroup.subtree_control
    mkdir -p /sys/fs/cgroup/service/inner /mnt; mount -t tmpfs none /mnt
    mkdir /mnt/bin; cp /bin/stuck /mnt/bin/jailed
    sh -c 'echo $$ > /sys/fs/cgroup/service/inner/cgroup.procs; exec stuck pool 1 3' > /old &
    until [ -s /old ]; do sleep 0.1; done
    sonde record --all -F 200 -o all.sonde -- sh -c '
        timeout -s KILL 2 unshare -m -p -f chroot /mnt /bin/jailed pool 0 5
        killall -9 jailed
        for i in $(seq 60); do unshare -n true; done' > /dev/null 2> all
    stat -c %a all.sonde > mode
    mkdir /dev/pts /tmp; mount -t devpts none /dev/pts
    TERM=xterm sonde top --all -F 200 -- sleep 4 < /dev/console > /dev/console 2> top
    deep recursion 10 600 > /dev/null &
    (sleep 1; echo $! > /sys/fs/cgroup/service/cgroup.procs) &
    sh -c 'while :; do :; done' &
    sonde record --cgroup /service -F 200 --duration 4 --rotate 1 -o service 2> cgroup
    sonde record --cgroup absent 2> absent || true
    killall -9 stuck deep; kill -9 $!
"""


@pytest.mark.parametrize("kernel", ["6.1", "6.12"])
def test_all_has_old_processes_containers_and_the_kernel_and_a_cgroup_only_its_own(guest, kernel):
    shutil.copytree("/lib/terminfo/x", guest.dir / "root/lib/terminfo/x")
    guest.boot(kernel, "! sonde record --all 2> refused", ["stuck", "deep"], as_root=SYSTEM)
    assert "CAP_PERFMON" in guest.read("refused") and "paranoid=0" in guest.read("refused")
    assert "there is no cgroup absent" in guest.read("absent") and guest.read("mode") == "600\n"

    commands = guest.rows("--by", "command", "all.sonde")
    assert {"stuck", "jailed", "unshare"} <= set(commands) and "[unnamed]" not in commands
    assert not any(name.startswith("swapper") for name in commands)
    for name, depth in ("stuck", 3), ("jailed", 5):
        stacks = guest.stacks("--thread", f"^{name}$", "all.sonde").through("computes")
        assert {stack.count("descends") for stack in stacks} == {depth}
    workers = guest.stacks("--thread", "^kworker", "all.sonde")
    assert workers.through("worker_thread") and workers.complete_share() == 1
    assert guest.stacks("all.sonde").through("do_syscall_64")
    assert "? help" in guest.read("console") and "computes" in guest.read("top")

    assert {"stuck", "deep"} == set(guest.rows("--by", "command", "service"))
    assert guest.stacks("service").through("descend", "bottom")


def test_an_ordinary_user_who_may_record_all_is_told_what_stays_unknown(guest):
    guest.boot("6.12", "sonde record --all -F 200 -o p.sonde deep recursion 10 0.5", ["deep"],
               sysctl=["kernel.perf_event_paranoid=0"])
    assert "CAP_SYS_PTRACE" in guest.run("report", "p.sonde").stdout
    assert guest.stacks("p.sonde").through("descend", "bottom")
