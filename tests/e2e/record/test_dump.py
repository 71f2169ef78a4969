"""`sonde dump`: what each thread is doing now."""

import contextlib
import json
import os
import signal
from pathlib import Path

import pytest
from harness import PROGRAMS, require

from recording import NO_LEAK_CHECK, build, running, status_of, wait_until


@contextlib.contextmanager
def stuck(sonde, *mode):
    with running(sonde, build(sonde, "stuck.c"), *mode) as process:
        process.stdout.readline()
        yield process.pid


def dump_when(sonde, pid, condition, *before, **options):
    """Its threads get to their places a moment after the program has spoken."""
    found = {}

    def holds():
        words = *before, sonde.path, "dump", "-f", "json", pid
        found.update(json.loads(sonde.command(*words, **options).stdout))
        return condition(found["threads"])

    wait_until(holds)
    return found


def functions(thread):
    return [frame["function"] for frame in thread["frames"]]


def all_have_holders(threads):
    return all(thread["waits_for_tid"] for thread in threads)


def test_a_deadlock_is_named_with_its_locks_holders_and_lines(sonde):
    with stuck(sonde, "deadlock") as pid:
        found = dump_when(sonde, pid, all_have_holders)
        text = " ".join(sonde.run("dump", pid).stdout.split())
    main, transfer, audit = found["threads"]
    assert found["deadlocks"] == [[transfer["tid"], audit["tid"]]]
    assert (main["tid"], main["kind"], main["waits_for_tid"]) == (pid, "thread", transfer["tid"])
    assert [(thread["state"], thread["syscall"], thread["object"], thread["waits_for_tid"])
            for thread in (transfer, audit)] == [("blocked", "futex", "ledger", audit["tid"]),
                                                 ("blocked", "futex", "accounts", transfer["tid"])]
    frame = transfer["frames"][functions(transfer).index("transfer")]
    assert "TRANSFER" in (PROGRAMS / "record/stuck.c").read_text().splitlines()[frame["line"] - 1]
    assert text.startswith(f"Deadlock thread {transfer['tid']} waits for the lock ledger, held by "
                           f"thread {audit['tid']}, which waits for the lock accounts")


def test_a_cycle_that_will_time_out_is_no_deadlock(sonde):
    with stuck(sonde, "deadlock", "timed") as pid:
        assert dump_when(sonde, pid, all_have_holders)["deadlocks"] == []


def is_whole_pool(threads):
    return functions(threads[0])[:1] == ["computes"] and not threads[0]["cut"] and all(
        thread["syscall"] == "read" for thread in threads[1:])


def test_equal_threads_stand_together_and_a_running_one_is_read_without_ptrace(sonde):
    with stuck(sonde, "pool", "20", "400") as pid:
        without_ptrace = build(sonde, "deny.c"), "ptrace"
        busy, *workers = dump_when(sonde, pid, is_whole_pool, *without_ptrace,
                                   env=NO_LEAK_CHECK)["threads"]
        text = sonde.run("dump", pid).stdout
    assert busy["state"] == "running" and functions(busy).count("descends") == 400
    assert [(worker["kind"], "awaits_work" in functions(worker)) for worker in workers] == [
        ("pipe", True)] * 20
    assert text.count("awaits_work") == 1
    assert "20 threads, " in text and "waiting for a pipe" in text


def test_without_perf_event_a_running_thread_is_read_all_the_same(sonde):
    with stuck(sonde, "pool", "1", "3") as pid:
        dump_when(sonde, pid, is_whole_pool, build(sonde, "deny.c"), "perf", env=NO_LEAK_CHECK)
        wait_until(lambda: status_of(pid, "TracerPid") == "0")


def test_a_stopped_process_is_read_and_stays_stopped(sonde):
    with stuck(sonde, "pool", "0", "3") as pid:
        dump_when(sonde, pid, is_whole_pool)
        os.kill(pid, signal.SIGSTOP)
        thread, = dump_when(sonde, pid, lambda threads: threads[0]["state"] == "stopped")["threads"]
        assert functions(thread)[:2] == ["computes", "descends"] and status_of(pid, "State") == "T"


def test_python_threads_have_their_own_frames(sonde):
    (sonde.dir / "job.py").write_text("import threading, time\n"
                                      "def naps():\n    time.sleep(600)\n"
                                      "def counts():\n    while True:\n        pass\n"
                                      "threading.Thread(target=naps).start()\ncounts()\n")
    with running(sonde, require("/usr/bin/python3"), "job.py") as process:
        counter, napper = dump_when(sonde, process.pid, lambda threads: (
            threads[-1]["kind"] == "timer" and "counts" in functions(threads[0])))["threads"]
    assert functions(counter)[:2] == ["counts", "<module>"]
    frame = napper["frames"][functions(napper).index("naps")]
    assert (Path(frame["file"]).name, frame["line"]) == ("job.py", 3)


@pytest.mark.parametrize("operands, status, message", [
    ([], 2, "name a process"), (["x"], 2, "process ids"), (["4194304"], 1, "there is no process")])
def test_no_process_gives_one_message(sonde, operands, status, message):
    line, = sonde.run("dump", *operands, status=status).stderr.splitlines()
    assert message in line


def test_nor_does_another_users(sonde, root_sonde):
    with running(root_sonde, "sleep", "600") as process:
        line, = sonde.run("dump", process.pid, status=1).stderr.splitlines()
    assert "only your own processes" in line


def test_recording_an_idle_process_points_to_dump_and_names_the_program(sonde):
    with stuck(sonde, "deadlock") as pid:
        dump_when(sonde, pid, all_have_holders)
        assert f"sonde dump {pid}" in sonde.run("record", "-p", pid, "--duration", "0.1").stderr
    assert f"Command   stuck (-p {pid})" in sonde.run("report").stdout
