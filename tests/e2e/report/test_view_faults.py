"""When memory, the disk or a pipe fails, a view is either right or says so in one message."""

import os
import signal

import pytest

from faults import failing_allocations, failing_writes
from harness import require
from synthetic import BLOCKED, CUT_NO_TABLES, Frame, Synthetic

LIMIT = int(os.environ.get("SONDE_FAULTS", 6))  # a large number tries every place
COMMANDS = [
    "report job", "report --graph --fold-recursion --hide=dot --time=0-9 job",
    "report --by=file -f csv job", "report --bottom-up job", "annotate solve job", "diff job job",
    "report --tree job", "annotate solve.c job", "diff --scaling job/0.sonde job",
    "view -o out job", "merge -o out job", "merge --no-timeline -o out job"]


@pytest.fixture
def job(sonde):
    (sonde.dir / "job").mkdir()
    (sonde.dir / "solve.c").write_text("int line;\n" * 20)
    solve = Frame("solve", file=str(sonde.dir / "solve.c"))
    for rank in range(2):
        profile = Synthetic(rank=rank, job="7", size=2)
        profile.add(["main", solve, solve, "dot*"], 9 + rank)
        profile.add("main;MPI_Wait@libmpi.so", state=BLOCKED, syscall="poll")
        profile.add("odd", end=CUT_NO_TABLES).write(sonde.dir / "job" / f"{rank}.sonde")


def keep_to_one_cpu():
    """Without threads the order is fixed, and ASan needs no memory to start them."""
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


def result(sonde, done):
    """What a run made, which is then removed."""
    output = sonde.dir / "out"
    made = output.read_bytes() if output.exists() else None
    output.unlink(missing_ok=True)
    assert not list(sonde.dir.glob("out.*"))
    return done.stdout, made


def check_each(sonde, words, runs, cause):
    clean = sonde.run(*words)
    expected = result(sonde, clean)
    for done in runs:
        made = result(sonde, done)
        if done.returncode == 0:
            assert made == expected, (done.fault, done.stderr)
            continue
        news = [line for line in done.stderr.splitlines() if line not in clean.stderr]
        assert done.returncode == 1 and len(news) == 1, (done.fault, done.stderr)
        assert cause in news[0] and made[1] in (None, expected[1]), (done.fault, done.stderr)


@pytest.mark.parametrize("command", COMMANDS)
def test_without_memory(sonde, job, command):
    words = command.split()
    runs = failing_allocations(sonde, *words, limit=LIMIT, preexec_fn=keep_to_one_cpu)
    check_each(sonde, words, runs, "memory")


@pytest.mark.parametrize("command", ["report job", "view -o out job", "merge -o out job"])
def test_with_a_write_that_fails(sonde, job, command):
    words = command.split()
    check_each(sonde, words, failing_writes(sonde, *words, limit=LIMIT), "No space left")


@pytest.mark.parametrize("command", ["view", "merge"])
def test_a_full_disk_leaves_the_earlier_output(sonde, job, command):
    sonde.command("sh", "-c", "echo earlier > out")
    done = sonde.command(require("prlimit"), "--fsize=300", sonde.path, command, "-o", "out", "job",
                         status=1)
    assert done.stderr.splitlines() == ["sonde: writing out: File too large"]
    assert result(sonde, done) == ("", b"earlier\n")


def test_a_closed_pipe_ends_a_report_quietly(sonde, job):
    reading, writing = os.pipe()
    os.close(reading)
    done = sonde.run("report", "job", stdout=writing, status=None)
    os.close(writing)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, "")


@pytest.mark.parametrize("command", ["annotate solve job", "view -o out job", "merge -o out job"])
def test_eight_descriptors_and_a_read_only_home_are_enough(sonde, job, command):
    expected = result(sonde, sonde.run(*command.split()))
    (sonde.dir / "home").chmod(0o555)
    done = sonde.command(require("prlimit"), "--nofile=8", sonde.path, *command.split(),
                         preexec_fn=keep_to_one_cpu)
    assert result(sonde, done) == expected
