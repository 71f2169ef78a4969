"""Runs a full-screen program on a terminal of its own, and times its drawing."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import Command

QUIET_SECONDS = 0.05


@contextmanager
def on_terminal(command: Command) -> Iterator[tuple[int, int]]:
    """Gives the command's process id and our end of its terminal."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 160, 0, 0))
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=subprocess.DEVNULL,
                          env=os.environ | {"TERM": "xterm-256color"}) as process:
        os.close(theirs)
        try:
            yield process.pid, ours
        finally:
            os.write(ours, b"q")
    os.close(ours)


def seconds_until_drawn(pid: int, terminal: int, begin: float) -> float:
    """Up to the last output before the browser waits for a key again."""
    drawn = begin
    while True:
        if select.select([terminal], [], [], QUIET_SECONDS)[0]:
            os.read(terminal, 1 << 16)
            drawn = time.perf_counter()
        elif drawn > begin and "poll" in Path(f"/proc/{pid}/wchan").read_text():
            return drawn - begin


def seconds_until_shown(command: Command, text: str) -> float:
    begin, screen = time.perf_counter(), b""
    with on_terminal(command) as (pid, terminal):
        while text.encode() not in screen:
            screen += os.read(terminal, 1 << 16)
        seconds = time.perf_counter() - begin
        os.kill(pid, signal.SIGKILL)
    return seconds
