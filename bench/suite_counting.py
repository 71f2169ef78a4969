"""What `sonde stat` adds to a command, how its counts compare with perf's, and a region's cost."""

import statistics
import subprocess
import time
from pathlib import Path

from harness import (BENCH, BUILD, RUNS, SONDE, WORKLOADS, Command, in_turn, measure, output_of,
                     pinned, print_table)

TEST_PROGRAMS = BENCH.parent / "tests" / "e2e" / "programs"


def after_a_pause(command: Command) -> float:
    """The kernel turns its perf_event hooks off a second after their last use, and waits for every
    CPU when it turns them on again."""
    time.sleep(1.2)
    return measure(command).seconds


def added_time() -> None:
    commands: dict[str, Command] = {
        "bare": ["true"],
        "sonde stat": [SONDE, "stat", "true"],
        "sonde stat --by thread": [SONDE, "stat", "--by", "thread", "true"],
        "perf stat": ["perf", "stat", "true"],
    }
    warm = in_turn(commands, runs=10 * RUNS)
    bare = warm.pop("bare").seconds
    cold = {name: statistics.median(after_a_pause(commands[name]) for _ in range(RUNS))
            for name in warm}
    print_table("Added to `true`, ms (target: 10)", ["", "back to back", "after a pause"], [
        [name, f"{(cost.seconds - bare) * 1e3:.1f}", f"{(cold[name] - bare) * 1e3:.1f}"]
        for name, cost in warm.items()])


def first_number(command: Command, line: int, column: int) -> float:
    text = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return float(text.splitlines()[line].split(",")[column])


def agreement(scratch: Path) -> None:
    program = scratch / "family"
    output_of(["gcc", "-O2", "-pthread", "-I", TEST_PROGRAMS, TEST_PROGRAMS / "count" / "family.c",
               "-o", program])
    ours = first_number([SONDE, "stat", "-f", "csv", "-e", "page-faults:u", program], -2, 1)
    theirs = first_number(["perf", "stat", "-x,", "-e", "page-faults:u", program], -1, 0)
    print_table("Page faults of three threads and a child (target: within 2%)",
                ["sonde stat", "perf stat", "difference"],
                [[f"{ours:.0f}", f"{theirs:.0f}", f"{ours / theirs - 1:+.2%}"]])


def regions(scratch: Path) -> None:
    program, library = scratch / "empty_regions", BUILD / "lib"
    output_of(["gcc", "-O2", "-I", BENCH.parent / "include", WORKLOADS / "empty_regions.c", "-o",
               program, "-L", library, "-lsonde", f"-Wl,-rpath,{library}"])
    cases = {
        "task-clock": ["SONDE_REGION_EVENTS=task-clock"],
        "task-clock, page-faults": ["SONDE_REGION_EVENTS=task-clock,page-faults"],
        "five software events": [
            "SONDE_REGION_EVENTS=task-clock,page-faults,minor-faults,major-faults,cs"],
        "task-clock, with marks": ["SONDE_REGION_EVENTS=task-clock", "SONDE_REGION_MARKS=1"],
        "two bare reads of task-clock": ["BARE_READS=1"],
    }
    print_table("An empty region, µs (target: 2, without marks)", ["Events", "begin and end"], [
        [name, f"{int(output_of(pinned(['env', *variables, program]), scratch)) / 1e3:.2f}"]
        for name, variables in cases.items()])


def run(scratch: Path) -> None:
    added_time()
    agreement(scratch)
    regions(scratch)
