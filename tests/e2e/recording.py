"""What the tests of `sonde record` share."""

import contextlib
import os
import signal
import time
from pathlib import Path

import pytest
from harness import require

_built = {}

# In a sanitized build, our own leak check needs the calls that some tests refuse or trace.
NO_LEAK_CHECK = {"LSAN_OPTIONS": "detect_leaks=0"}

# Root's profiles have the kernel's addresses, which this setting may hide from other users.
ROOTS_PROFILE_MODE = (
    0o600 if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 1 else 0o644)

# How each way of sampling is asked for. "denied" is a container that refuses perf_event.
every_sampler = pytest.mark.parametrize("sampler", ["copy", "preempt", "stop", "denied"])
tracing_samplers = pytest.mark.parametrize("sampler", ["stop", "denied"])
default_samplers = pytest.mark.parametrize("sampler", ["auto", "denied"])


def build(sonde, name, *flags, output=None):
    """Puts a program of programs/record into the folder, compiling it once in all."""
    path = sonde.dir / (output or Path(name).stem)
    if (name, flags) not in _built:
        _built[name, flags] = sonde.compile(
            f"record/{name}", "-D_GNU_SOURCE", "-pthread", *flags, output=output).read_bytes()
    else:
        path.write_bytes(_built[name, flags])
        path.chmod(0o755)
        os.chown(path, sonde.identity.get("user", -1), -1)
    return path


def plugin(sonde, name, *flags):
    return build(sonde, "plugin.c", "-shared", "-fPIC", f"-DNAME={name}", *flags,
                 output=f"lib{name}.so")


def recorder(sonde, sampler, *options):
    """The start of a command line that records into profile.sonde."""
    words = [sonde.path, "record", "-o", "profile.sonde", *options]
    if sampler == "denied":
        return [build(sonde, "deny.c"), "perf", *words]
    return [*words, "--sampler", sampler]


def record(sonde, sampler, *command, options=(), **keywords):
    return sonde.command(*recorder(sonde, sampler, *options), "--", *command, **keywords)


def container(sonde):
    """The start of a command line that runs in mount and PID namespaces of its own."""
    unshare = [require("unshare"), "--map-root-user", "--mount", "--pid", "--fork", "--mount-proc"]
    if sonde.command(*unshare, "true", status=None).returncode:
        pytest.skip("this user may not make namespaces")
    return unshare


@contextlib.contextmanager
def running(sonde, *words, **options):
    """A started command, whose whole process group is killed at the end."""
    with sonde.start(*words, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def status_of(pid, key):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(line.split()[1] for line in lines if line.startswith(key + ":"))


def cpu_seconds_of(pid):
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def child_named(pid, name):
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if status_of(child, "Name") == name:
                return int(child)
    return None


def reasons(report):
    return {note["reason"] for note in report["quality"]["notes"]}


def about(value, margin=0.25):
    return pytest.approx(value, rel=margin)
