"""A function report with inlines from a perf.data of stack copies, beside `perf report`."""

import subprocess
import time
from pathlib import Path

from harness import SONDE, WORKLOADS, Command, in_turn, output_of, print_table
from recording import perf_record
from suite_record import PERF_PATIENCE_SECONDS, python


def perf_seconds(scratch: Path, *options: str) -> float:
    """No more than our patience."""
    begin = time.perf_counter()
    try:
        subprocess.run(["perf", "report", "--stdio", *options], cwd=scratch, check=True,
                       stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                       timeout=PERF_PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        return PERF_PATIENCE_SECONDS
    return time.perf_counter() - begin


def run(scratch: Path) -> None:
    workloads: dict[str, Command] = {
        "python3": python(20),
        "g++": ["g++", "-O2", "-c", WORKLOADS / "templates.cc"],
    }
    rows = []
    for name, program in workloads.items():
        output_of([*perf_record("997"), *program], scratch)
        ours = in_turn({name: [SONDE, "report", "perf.data"]}, cwd=scratch,
                       env={"SONDE_NO_CACHE": "1"})[name].seconds
        theirs = perf_seconds(scratch, "--inline")
        over = "over " if theirs == PERF_PATIENCE_SECONDS else ""
        rows.append([name, f"{(scratch / 'perf.data').stat().st_size / 1e6:.0f}", f"{ours:.2f}",
                     f"{over}{theirs:.1f}", f"{over}{theirs / ours:.0f}",
                     f"{perf_seconds(scratch, '--no-inline'):.1f}"])
    print_table("A report with inlines from perf.data, without the index cache (target: 10 times)",
                ["", "MB", "Sonde, s", "perf, s", "Times as fast", "perf without inlines, s"], rows)
