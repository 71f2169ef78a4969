"""What `record --memory` costs a program that touches 1 GB a second, and how right it is."""

import json
import statistics
import sys
from pathlib import Path

from harness import RUNS, SONDE, WORKLOADS, Command, measure, output_of, print_table

ROUNDS, ROUND_BYTES = 8, 250e6
TRUE_BYTES = {"fill_fifth": 50e6, "fill_rest": 200e6}

PYTHON = """
import mmap
for _ in range(8):
    with mmap.mmap(-1, 250_000_000, mmap.MAP_PRIVATE) as block:
        for at in range(0, len(block), 4096):
            block[at] = sum(range(100)) & 1
"""


def work_for_a_gigabyte_a_second(program: Path) -> int:
    bare, loaded = (min(measure([program, "4", work]).seconds for _ in range(3))
                    for work in ("0", "4000"))
    return max(round(4000 * (1 - bare) / (loaded - bare)), 0)


def own_seconds(before: Command, command: Command, scratch: Path) -> float:
    """By the program's own clock, which leaves the recorder's start and end out."""
    script = 'TIMEFORMAT=%R; { time "$@"; } 2> seconds'
    output_of([*before, "bash", "-c", script, "bash", *command], cwd=scratch)
    return float((scratch / "seconds").read_text())


def worst_error(profile: Path) -> float:
    report = output_of([SONDE, "report", "--format", "json", "--event", "resident-peak", profile])
    found: dict[str, float] = {
        row["name"]: row["total"] for row in json.loads(report)["rows"]}
    return max(abs(found.get(name, 0) - size) for name, size in TRUE_BYTES.items()) / ROUND_BYTES


def run(scratch: Path) -> None:
    program, profile = scratch / "touch", scratch / "profile.sonde"
    output_of(["cc", "-O2", "-g", WORKLOADS / "touch.c", "-o", program])
    record: Command = [SONDE, "record", "-o", profile]
    ways: list[Command] = [[], [*record, "--"], [*record, "--memory", "--"]]
    commands: dict[str, Command] = {
        "C, 1 GB a second": [program, str(ROUNDS), str(work_for_a_gigabyte_a_second(program))],
        "C, as fast as it can": [program, str(ROUNDS), "0"],
        "Python": [sys.executable, "-c", PYTHON],
    }
    rows = []
    for name, command in commands.items():
        turns, errors = [], []
        for _ in range(RUNS):
            turns.append([own_seconds(way, command, scratch) for way in ways])
            errors.append(worst_error(profile))
        alone, recorded, with_memory = (statistics.median(turn[way] for turn in turns)
                                        for way in range(len(ways)))
        rows.append([name, f"{ROUNDS * ROUND_BYTES / alone / 1e9:.2f}",
                     f"{recorded / alone:.3f}", f"{with_memory / recorded:.3f}",
                     f"{max(errors):.1%}" if command[0] == program else ""])
    print_table("record --memory (targets at 1 GB a second: 1.05, and 5% of the peak)",
                ["Program", "GB a second", "record / alone", "--memory / record",
                 "Worst error of a stack"], rows)
