"""Exports and imports when the disk is full, the reader has gone, or memory runs out."""

import gzip
import os
import signal

import pytest
from export_cases import FORMATS, small
from faults import failing_allocations, failing_writes
from foreign_files import PerfData
from harness import require
from synthetic import Synthetic

ALL_FORMATS = [*FORMATS, "perfsuite"]


@pytest.fixture(scope="module")
def large(module_sonde):
    """Its exports take several writes."""
    profile = Synthetic()
    for number in range(150):
        profile.add(["main", f"f{number}_" + os.urandom(1000).hex()], 2)
    return profile.write(module_sonde.dir / "large.sonde")


def earlier_output(sonde):
    """A folder that holds nothing else, so that a temporary file would show."""
    sonde.command("sh", "-c", "mkdir -p kept && echo earlier > kept/out")
    return sonde.dir / "kept" / "out"


def restoring(output):
    """Options that put it back before each run."""
    return {"preexec_fn": lambda: output.write_text("earlier\n")}


def assert_nothing_lost(done, output, cause):
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and cause in done.stderr, done
    assert output.read_text() == "earlier\n" and os.listdir(output.parent) == [output.name]


@pytest.mark.parametrize("kind", ALL_FORMATS)
def test_a_full_disk_fails_an_export_and_spares_the_earlier_one(sonde, large, kind):
    output, words = earlier_output(sonde), ["export", "-f", kind, large]
    for done in failing_writes(sonde, *words, "-o", output, limit=2, **restoring(output)):
        assert_nothing_lost(done, output, f"writing {output}: No space left")
    done = sonde.run(*words, "-o", "/dev/full", status=1)
    assert done.stderr == "sonde: writing /dev/full: No space left on device\n"


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
@pytest.mark.parametrize("command, result", [("export -f folded -o {} {}", "main;"),
                                             ("stat -f csv -o {} true", "wall-time")])
def test_an_output_that_is_a_jobs_log_keeps_the_rest_of_it(sonde, large, stream, command, result):
    command = command.format(f"/dev/{stream}", large)
    sonde.command("sh", "-c", f"(echo first; sonde {command}; echo last) > log 2>&1")
    log = (sonde.dir / "log").read_text()
    assert log.startswith("first\n") and result in log and log.endswith("\nlast\n")


def test_a_limit_on_file_size_is_a_full_disk(sonde, large):
    output = earlier_output(sonde)
    done = sonde.command(require("prlimit"), "--fsize=9000", sonde.path, "export", "-f", "folded",
                         "-o", output, large, status=None)
    assert_nothing_lost(done, output, "File too large")


@pytest.mark.parametrize("kind", ["folded", "dot", "firefox"])
def test_nothing_follows_a_write_that_failed(sonde, large, kind):
    whole = sonde.run("export", "-f", kind, "-o", "-", large).stdout
    for done in failing_writes(sonde, "export", "-f", kind, large, limit=3, error="EIO"):
        assert done.stderr == "sonde: writing standard output: Input/output error\n"
        assert done.returncode == 1 and whole.startswith(done.stdout)


@pytest.mark.parametrize("kind", ALL_FORMATS)
def test_a_closed_pipe_ends_an_export(sonde, large, kind):
    reader, writer = os.pipe()
    os.close(reader)
    words = "export", "-f", kind, large
    assert not sonde.run(*words, stdout=writer, status=-signal.SIGPIPE).stderr
    done = sonde.command("env", "--ignore-signal=PIPE", sonde.path, *words, stdout=writer, status=1)
    os.close(writer)
    assert done.stderr == "sonde: writing standard output: Broken pipe\n"


def assert_whole_or_refused(sonde, kind, profile):
    words = "export", "-f", kind, "-o", earlier_output(sonde), profile
    sonde.run(*words)
    whole, output = words[4].read_bytes(), earlier_output(sonde)
    for done in failing_allocations(sonde, *words, limit=6, **restoring(output)):
        if done.returncode:
            assert_nothing_lost(done, output, "memory")
        else:
            assert output.read_bytes() == whole, done.fault


@pytest.mark.parametrize("kind", ALL_FORMATS)
def test_without_memory_an_export_is_whole_or_refused(sonde, kind):
    assert_whole_or_refused(sonde, kind, small(sonde.dir / "p.sonde"))


@pytest.mark.parametrize("kind", ["folded", "pprof", "perf-script", "perf.data"])
def test_without_memory_an_import_is_whole_or_refused(sonde, kind):
    if kind == "perf.data":
        perf = PerfData()
        (sonde.dir / "input").write_bytes(gzip.compress(perf.pipe(perf.compressed(b"".join([
            perf.exec("sim"), perf.map("/absent/sim", 0x1000), perf.fork(8),
            perf.sample(0x1010, 0x1020, pid=8), perf.exit(8)])))))
    else:
        sonde.run("export", "-f", kind, "-o", "input", small(sonde.dir / "p.sonde"))
    assert_whole_or_refused(sonde, "folded", "input")
