"""What the benchmark suites share: running commands in turn, and printing tables."""

import os
import statistics
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("SONDE_BUILD", BENCH.parent / "build"))
SONDE = BUILD / "bin" / "sonde"
WORKLOADS = BENCH / "workloads"
DATA = BENCH / "data"  # downloads; ignored by git
RUNS = int(os.environ.get("RUNS", "5"))

Command = Sequence[str | Path]


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float


def pinned(command: Command, cores: int = 1) -> Command:
    cpus = sorted(os.sched_getaffinity(0))[-cores:]
    return ["taskset", "-c", ",".join(map(str, cpus)), *command]


def output_of(command: Command, cwd: Path | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise RuntimeError(f"{command} failed: {done.stderr}")
    return done.stdout


def measure(command: Command, stdin: Path | None = None, stdout: Path | None = None,
            cwd: Path | None = None, env: Mapping[str, str] | None = None) -> Cost:
    """Runs a command once. It must succeed."""
    with open(stdin or os.devnull, "rb") as source, open(stdout or os.devnull, "wb") as sink:
        begin = time.perf_counter()
        process = subprocess.Popen(command, stdin=source, stdout=sink, stderr=subprocess.DEVNULL,
                                   cwd=cwd, env={**os.environ, **(env or {})})
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - begin
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise RuntimeError(f"{command} exited with {process.returncode}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def median_cost(costs: Sequence[Cost]) -> Cost:
    return Cost(statistics.median(cost.seconds for cost in costs),
                statistics.median(cost.cpu_seconds for cost in costs),
                statistics.median(cost.peak_mb for cost in costs))


def in_turn(commands: Mapping[str, Command], runs: int = RUNS, stdin: Path | None = None,
            cwd: Path | None = None, env: Mapping[str, str] | None = None) -> dict[str, Cost]:
    """Medians of commands that take turns, so that a slow moment hits them alike."""
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(runs):
        for name, command in commands.items():
            costs[name].append(measure(command, stdin=stdin, cwd=cwd, env=env))
    return {name: median_cost(found) for name, found in costs.items()}


def print_table(title: str, heads: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """In Markdown, ready for docs/performance.md."""
    widths = [max(map(len, column)) for column in zip(heads, *rows)]
    print(f"\n### {title}\n")
    for row in heads, ["-" * width for width in widths], *rows:
        cells = (cell.ljust(width) for cell, width in zip(row, widths))
        print("| " + " | ".join(cells) + " |", flush=True)
