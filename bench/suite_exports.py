"""Exports of a generated profile of 10 million samples in 200,000 stacks, and of ten times that."""

import subprocess
import time
from pathlib import Path

from harness import BUILD, SONDE, in_turn, output_of, print_table

OF_TOTALS = ["folded", "pprof", "callgrind", "dot", "gprof", "oprofile"]
PER_SAMPLE = ["speedscope", "firefox", "perf-script"]
ENOUGH_BYTES = 4 << 30  # perf script's layout takes 3 KB a sample


def generate(profile: Path, scale: int) -> None:
    output_of([BUILD / "bench" / "generate_profile", profile, str(10_000_000 * scale),
               str(200_000 * scale)])


def stream_row(kind: str, profile: Path) -> list[str]:
    """The rate through a pipe, from the start of the command and so with its loading."""
    begin = time.perf_counter()
    size = int(subprocess.check_output(
        ["sh", "-c", f'"$@" | head -c {ENOUGH_BYTES} | wc -c', "-", SONDE, "export", "-f", kind,
         profile]))
    seconds = time.perf_counter() - begin
    return [f"`{kind}`", f"{size / 1e6:,.0f}", f"{seconds:.1f}", f"{size / 1e6 / seconds:.0f}"]


def run(scratch: Path) -> None:
    profile = scratch / "generated.sonde"
    rows = [[f"`{kind}`"] for kind in OF_TOTALS]
    for scale, runs in (1, 3), (10, 1):
        generate(profile, scale)
        if scale == 1:
            print_table("Per-sample exports of 10 million samples (target: 100 MB/s)",
                        ["Format", "MB read", "Seconds", "MB/s"],
                        [stream_row(kind, profile) for kind in PER_SAMPLE])
        costs = in_turn({kind: [SONDE, "export", "-f", kind, profile] for kind in OF_TOTALS}, runs)
        for row, cost in zip(rows, costs.values()):
            row += [f"{cost.seconds:.2f}", f"{cost.peak_mb:.0f}"]
    print_table("Exports of 10 million samples in 200,000 stacks (targets: 1 s, 300 MB)",
                ["Format", "Seconds", "MB", "Ten times: seconds", "MB"], rows)
