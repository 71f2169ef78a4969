"""The terminal browser on the generated profile, `dump`, `top`, and a long rotating recording."""

import os
import re
import select
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from generated import generated_profile
from harness import RUNS, SONDE, WORKLOADS, Command, in_turn, print_table
from recording import TEST_PROGRAMS, compiled
from terminal import on_terminal, seconds_until_drawn

DOWN, RIGHT, PAGE_DOWN = "\033OB", "\033OC", "\033[6~"

# In this order, each from the screen that the last has left.
KEYS = {
    "A key: move": DOWN, "page": PAGE_DOWN, "sort": "o", "search": "/step1\r", "end it": "/\r",
    "First sight of: the tree": "3", "the inverted tree": "4", "open a row of that": RIGHT,
    "the callers": "5", "the source": "6", "the flame graph": "7", "the summary": "1",
    "the timeline": "8", "move in that": RIGHT, "A new range": " >>> ",
    "back to the functions": "2", "Undo": "u", "A new filter: focus": ":focus step1\r",
    "undo": "u", "hide": ":hide at\r",
}


def browse_once() -> Iterator[float]:
    begin = time.perf_counter()
    with on_terminal([SONDE, "browse", generated_profile()]) as (pid, terminal):
        yield seconds_until_drawn(pid, terminal, begin)
        time.sleep(1)  # a person reads it
        for keys in KEYS.values():
            begin = time.perf_counter()
            os.write(terminal, keys.encode())
            yield seconds_until_drawn(pid, terminal, begin)


def browse() -> None:
    generated_profile()
    times = zip(*(list(browse_once()) for _ in range(RUNS)))
    print_table("browse, on 10 million samples in 200,000 stacks (targets: first screen 600 ms, "
                "a key 30, a filter or range 300)", ["Step", "ms"],
                [[step, f"{1000 * statistics.median(found):.0f}"]
                 for step, found in zip(["First screen", *KEYS], times)])


def dump(stuck: Path) -> None:
    rows = []
    for label, depth in ("all blocked", "0"), ("one running", "30"):
        with subprocess.Popen([stuck, "pool", "199", depth], stdout=subprocess.PIPE) as process:
            assert process.stdout
            process.stdout.readline()
            pid = str(process.pid)
            costs = in_turn({
                "sonde": [SONDE, "dump", pid],
                "gdb": ["gdb", "-batch", "-p", pid, "-ex", "thread apply all bt"],
                "lines": ["eu-stack", "-s", "-i", "-p", pid], "names": ["eu-stack", "-p", pid]})
            process.kill()
        own = costs.pop("sonde").seconds
        rows.append([label, f"{1000 * own:.1f}",
                     *(f"{cost.seconds / own:.1f}" for cost in costs.values())])
    print_table("dump of 200 threads: the peers' time over ours (target: 10)",
                ["Threads", "Sonde, ms", "gdb", "eu-stack -s -i", "eu-stack, without lines"], rows)


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def drain(terminal: int, seconds: float) -> None:
    end = time.perf_counter() + seconds
    while (left := end - time.perf_counter()) > 0:
        if select.select([terminal], [], [], left)[0]:
            os.read(terminal, 1 << 16)


def top(programs: dict[str, Command]) -> None:
    rows, seconds = [], 15
    for name, program in programs.items():
        with on_terminal([SONDE, "top", "--", *program]) as (pid, terminal):
            drain(terminal, 3)
            both = [pid, int(Path(f"/proc/{pid}/task/{pid}/children").read_text())]
            before = sum(map(cpu_seconds, both))
            drain(terminal, seconds)
            rows.append([name, f"{(sum(map(cpu_seconds, both)) - before) / seconds:.1%}"])
    print_table("top's own CPU time, recorder and screen (target: 3% of a core)",
                ["Program", "Share"], rows)


def rotation(scratch: Path) -> None:
    """The recorder logs how long each flush took."""
    log = scratch / "log"
    command: Command = [SONDE, "record", "-v", "--rotate", "1", "--keep", "5", "--flush", "0.25",
                        "-o", scratch / "night", compiled(WORKLOADS / "short_processes.c", scratch),
                        "100000"]
    looks = []
    with log.open("w") as stream, subprocess.Popen(command, stderr=stream) as recorder:
        while recorder.poll() is None:
            pages = int(Path(f"/proc/{recorder.pid}/statm").read_text().split()[1])
            if pages:
                looks.append((pages * os.sysconf("SC_PAGE_SIZE") / 1e6,
                              len(os.listdir(f"/proc/{recorder.pid}/fd"))))
            time.sleep(0.05)
    series = {"Memory, MB": [look[0] for look in looks],
              "Descriptors": [float(look[1]) for look in looks],
              "A flush, us": list(map(float, re.findall(r"flush took (\d+)", log.read_text())))}
    rows = []
    for name, values in series.items():
        tenth = len(values) // 10
        second, last = (statistics.median(values[at * tenth:][:tenth]) for at in (1, 9))
        rows.append([name, f"{second:.1f}", f"{last:.1f}", f"{last / second - 1:+.1%}"])
    print_table("A rotating recording of 100,000 short processes (target: within 10%)",
                ["", "Second tenth", "Last tenth", "Change"], rows)


def run(scratch: Path) -> None:
    stuck = compiled(TEST_PROGRAMS / "record/stuck.c", scratch)
    endless = "import json, re\nwhile 1: re.sub('[0-9]+', str, json.dumps(dir(json), indent=1))"
    browse()
    dump(stuck)
    top({"C, 30 deep": [stuck, "pool", "0", "30"], "python3": ["/usr/bin/python3", "-c", endless]})
    rotation(scratch)
