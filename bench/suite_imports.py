"""A function report with inlines from a perf.data of stack copies, beside `perf report`; and
the memory that the text of `perf script` takes."""

import subprocess
import time
from pathlib import Path

from generated import generated_profile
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


def script_text(scratch: Path) -> None:
    text = scratch / "script.txt"
    output_of([SONDE, "export", "-f", "perf-script", "--time=-100", "-o", text,
               generated_profile()])
    costs = in_turn({"A file": [SONDE, "report", text],
                     "A pipe": ["sh", "-c", 'cat "$1" | "$0" report -', SONDE, text]}, 1)
    size_mb = text.stat().st_size / 1e6
    print_table(f"A report from {size_mb:.0f} MB of perf script (target: a tenth of that)",
                ["From", "Seconds", "MB", "Of the text"],
                [[name, f"{cost.seconds:.1f}", f"{cost.peak_mb:.0f}",
                  f"{cost.peak_mb / size_mb:.2f}"] for name, cost in costs.items()])


def run(scratch: Path) -> None:
    script_text(scratch)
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
