"""What the suites on recording share: recorders, workloads, and the program's own time."""

import json
import os
import statistics
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import BENCH, RUNS, SONDE, WORKLOADS, Command, output_of, pinned

TEST_PROGRAMS = BENCH.parent / "tests" / "e2e" / "programs"
PROFILE = "run.sonde"

# Root would sample the kernel too, which an ordinary user does not pay for.
AS_USER: Command = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if not os.geteuid() else []


def compiled(source: Path, scratch: Path, *flags: str) -> Path:
    program = scratch / source.stem
    output_of(["g++" if source.suffix == ".cc" else "gcc", "-O2", "-g", "-D_GNU_SOURCE", "-pthread",
               f"-I{TEST_PROGRAMS}", *flags, source, "-o", program])
    return program


def spin(scratch: Path, depth: int, millions: int = 800) -> Command:
    return [compiled(WORKLOADS / "spin.c", scratch), str(depth), str(millions)]


def sonde_record(*options: str) -> Command:
    return [*AS_USER, SONDE, "record", "-o", PROFILE, *options, "--"]


def perf_record(rate: str) -> Command:
    return [*AS_USER, "perf", "record", "-q", "-B", "-N", "--no-bpf-event", "--call-graph", "dwarf",
            "--user-callchains", "-e", "cpu-clock:u", "-F", rate, "-o", "perf.data", "--"]


def without_perf_event(scratch: Path, recorder: Command) -> Command:
    return [compiled(TEST_PROGRAMS / "record" / "deny.c", scratch), "perf", *recorder]


def report_of(scratch: Path, *options: str) -> Any:
    return json.loads(output_of([SONDE, "report", "--format", "json", *options, PROFILE], scratch))


@dataclass
class Run:
    seconds: float  # of the program alone
    ended_at: float  # by the calendar
    seconds_after: float  # until the recorder had ended too


def run_under(recorder: Command, program: Command, scratch: Path, cores: int = 1) -> Run:
    """Runs both on the same cores, so that the recorder's work slows the program too."""
    stopwatch = 'began=$EPOCHREALTIME; "$@" >/dev/null; echo $began $EPOCHREALTIME'
    times = output_of(pinned([*recorder, "env", "LC_ALL=C", "bash", "-c", stopwatch, "-", *program],
                             cores), scratch)
    began, ended = map(float, times.split())
    return Run(ended - began, ended, time.time() - ended)


def slowdowns(recorders: Mapping[str, Command], program: Command, scratch: Path,
              cores: int = 1) -> list[str]:
    """Against the bare program, with which they take turns.

    A spin times itself, and its median counts. For others the fastest run does, since a shared
    machine's neighbours only ever add time, and more of it than sampling does.
    """
    is_spin = program[0] == scratch / "spin"

    def cost(recorder: Command) -> float:
        if is_spin:
            return float(output_of(pinned([*recorder, *program], cores), scratch))
        return run_under(recorder, program, scratch, cores).seconds

    rounds = [[cost(recorder) for recorder in ([], *recorders.values())] for _ in range(RUNS)]
    bare, *recorded = (statistics.median(costs) if is_spin else min(costs)
                       for costs in zip(*rounds))
    return [f"{found / bare - 1:.1%}" for found in recorded]
