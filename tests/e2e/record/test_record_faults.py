"""When Sonde fails, the program runs on, the user is told once, and the file stays readable."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from counting import totals
from faults import failing_allocations, failing_writes
from harness import SANITIZED
from recording import (build, container, every_sampler, plugin, reasons, record, recorder, running,
                       wait_until)

DEEP = ["./deep", "recursion", "2000"]


def complaints(done):
    return [line for line in done.stderr.splitlines()
            if line.startswith("sonde: ") and "using the stop sampler" not in line]


def assert_survived(sonde, done, cause):
    """The program either never began or ran to its end, and a failure has one message."""
    context = getattr(done, "fault", None), done.stderr
    # Until it has read its first word, Sonde fails as all its commands do.
    assert (done.returncode, done.stdout) in (
        (0, "done\n"), (125, "done\n"), (125, ""), (1, "")), context
    if done.returncode:
        assert cause in complaints(done)[-1].lower(), context
    profile = sonde.dir / "profile.sonde"
    if profile.exists() and profile.stat().st_size:
        report = sonde.report(profile)
        assert done.returncode or "quality" not in report or report["quality"]["finished"], context
        profile.unlink()
        return report
    assert done.returncode, context
    return None


def shell_line(words):
    return " ".join(map(str, words))


@every_sampler
def test_the_program_runs_on_when_the_disk_fills(sonde, sampler):
    build(sonde, "lives.c")
    (sonde.dir / "small").mkdir()
    words = shell_line(recorder(sonde, sampler, "--flush", "0.01"))
    script = ("mount -t tmpfs -o size=4k none small; cd small; "
              f"{words} ../lives shares 0.6; status=$?; cp profile.sonde ..; exit $status")
    done = sonde.command(*container(sonde), "sh", "-c", script, status=125)
    assert done.stdout == "done\n" and len(complaints(done)) == 1
    assert not assert_survived(sonde, done, "no space left")["quality"]["finished"]


@every_sampler
def test_the_program_runs_on_past_a_limit_on_file_size(sonde, sampler):
    build(sonde, "deep.c")
    done = sonde.command("prlimit", "--fsize=1500", *recorder(sonde, sampler, "--flush", "0.01"),
                         *DEEP, "0.4", status=125)
    assert done.stdout == "done\n" and len(complaints(done)) == 1
    assert not assert_survived(sonde, done, "file too large")["quality"]["finished"]


@every_sampler
def test_the_program_runs_on_when_the_outputs_reader_leaves(sonde, sampler):
    sonde.command("mkfifo", "profile.sonde")
    words = *recorder(sonde, sampler, "--flush", "0.01"), build(sonde, "lives.c"), "on_demand"
    with running(sonde, *words, stdin=subprocess.PIPE) as process:
        with open(sonde.dir / "profile.sonde", "rb") as pipe:
            assert pipe.read(6) == b"\x89SONDE"
        while "Broken pipe" not in (line := process.stderr.readline()):
            assert line
        assert process.communicate("heavy\n", timeout=60) == ("ready\ndone\n", "")
    assert process.returncode == 125


def test_waiting_for_the_outputs_reader_can_be_interrupted(sonde):
    sonde.command("mkfifo", "pipe")
    with running(sonde, sonde.path, "record", "-o", "pipe", "echo", "ran") as process:
        open_for_writing = f"{os.O_WRONLY | os.O_CREAT | os.O_CLOEXEC | os.O_NOCTTY:#x}"
        wait_until(lambda: open_for_writing in Path(f"/proc/{process.pid}/syscall").read_text())
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0] == ""
    assert process.returncode == -signal.SIGINT


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@every_sampler
def test_a_closed_standard_error_costs_only_the_messages(sonde, sampler, closed_pipe):
    build(sonde, "deep.c")
    done = record(sonde, sampler, *DEEP, "0.1", options=["-vv"], stderr=closed_pipe)
    assert done.stdout == "done\n" and sonde.report()["quality"]["finished"]


def test_counts_that_cannot_be_delivered_are_a_failure(sonde, closed_pipe):
    done = sonde.run("stat", "-v", "echo", "done", stderr=closed_pipe, status=125)
    assert done.stdout == "done\n"
    for limit, output, cause in (("unlimited", "/dev/full", "No space left"),
                                 (100, "counts.sonde", "File too large"),
                                 ("unlimited", f"/dev/fd/{closed_pipe}", "Broken pipe")):
        os.fchown(closed_pipe, sonde.identity.get("user", -1), -1)
        done = sonde.command("prlimit", f"--fsize={limit}", sonde.path, "stat", "-o", output,
                             "echo", "done", pass_fds=[closed_pipe], status=125)
        assert done.stdout == "done\n" and "wall-time" in done.stderr
        assert len(complaints(done)) == 1 and cause in complaints(done)[0]


@every_sampler
def test_a_read_only_home_costs_nothing(sonde, sampler):
    build(sonde, "deep.c")
    (sonde.dir / "home").chmod(0o555)
    done = record(sonde, sampler, "./deep", "recursion", "3", "0.1")
    assert not complaints(done) and sonde.rows()["bottom"]["line"]
    assert not complaints(sonde.run("stat", "true"))


@pytest.mark.parametrize("words", [["record"], ["record", "-o", "job/"], ["stat", "-o", "job/"]])
def test_a_read_only_folder_is_found_before_the_program_starts(sonde, words):
    done = sonde.run(*words, "echo", "ran", cwd="/usr", status=125)
    assert not done.stdout and len(complaints(done)) == 1 and "with -o" in done.stderr


@every_sampler
@pytest.mark.parametrize("damage", [": >libbig.so", "cp libother.so libbig.so"])
def test_a_library_too_large_to_copy_may_be_truncated(sonde, sampler, damage):
    os.truncate(plugin(sonde, "big"), 64 << 20)
    plugin(sonde, "other")
    build(sonde, "lives.c")
    done = record(sonde, sampler, "sh", "-c", f"./lives libraries ./libbig.so >&2; {damage};"
                                              "./lives shares 0.05")
    assert done.stdout == "done\n"
    rows = sonde.rows()
    assert "heavy" in rows and "other" not in rows and "big" not in rows
    assert "libbig.so" in {note["module"] for note in sonde.report()["quality"]["notes"]}


def descriptor_limits():
    # The sanitizers need some of their own.
    return range(12 if SANITIZED else 5, 12 + 5 * os.cpu_count(), os.cpu_count())


@every_sampler
def test_few_descriptors_give_a_true_profile_or_a_reason(sonde, sampler):
    build(sonde, "deep.c")
    for limit in descriptor_limits():
        done = sonde.command("prlimit", f"--nofile={limit}", *recorder(sonde, sampler, "--wall"),
                             "./deep", "recursion", "3", "0.1", status=None)
        report = assert_survived(sonde, done, "too many open files")
        if report and "short-of-descriptors" not in reasons(report):
            assert "bottom" in {row["name"] for row in report["rows"]}, limit


def test_few_descriptors_never_give_a_count_that_leaves_threads_out(sonde):
    with running(sonde, build(sonde, "waits.c"), "idle_threads", "30") as target:
        target.stdout.readline()
        done = sonde.command("prlimit", "--nofile=24", sonde.path, "stat", "-e", "faults", "-f",
                             "json", "-p", target.pid, "--duration", "0.1")
    result = json.loads(done.stderr)
    assert "Too many open files" in totals(result)["page-faults"]["unavailable"]
    assert totals(result)["wall-time"]["value"] >= 0.1


@every_sampler
def test_any_allocation_may_fail_while_recording(sonde, sampler):
    build(sonde, "deep.c")
    program, *words = recorder(sonde, sampler, "--wall")
    build(sonde, "deny.c", "-static")  # so that the preloaded library reaches Sonde
    for done in failing_allocations(sonde, *words, *DEEP, "0.02", program=program, limit=6):
        assert_survived(sonde, done, "memory")


def test_any_allocation_may_fail_while_rotating(sonde):
    build(sonde, "deep.c")
    words = "record", "--rotate", "0.05", "-o", "parts", *DEEP, "0.12"
    for done in failing_allocations(sonde, *words, limit=6):
        assert (done.returncode, done.stdout) in (
            (0, "done\n"), (125, "done\n"), (125, ""), (1, "")), (done.fault, done.stderr)
        assert not done.returncode or "memory" in complaints(done)[-1].lower(), done.fault
        for part in (sonde.dir / "parts").glob("*"):
            if part.stat().st_size:
                assert "damaged" not in sonde.run("report", part).stdout, done.fault
            part.unlink()


def test_any_allocation_may_fail_while_counting(sonde):
    words = "stat", "--by", "thread", "-o", "profile.sonde", "echo", "done"
    for done in failing_allocations(sonde, *words, limit=8):
        assert_survived(sonde, done, "memory")


def test_any_write_may_fail(sonde):
    words = "record", "-o", "profile.sonde", "echo", "done"
    # A sample in libc would add a write to the cache, which may fail without a word.
    for done in failing_writes(sonde, *words, env={"SONDE_NO_CACHE": "1"}):
        assert done.stdout == "done\n" and len(complaints(done)) == 1
        assert_survived(sonde, done, "no space left")
