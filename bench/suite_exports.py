"""Exports of a generated profile of 10 million samples in 200,000 stacks, and of ten times that."""

import os
import subprocess
import time

from generated import generated_profile, print_totals_table
from harness import SONDE, print_table

OF_TOTALS = ["folded", "pprof", "callgrind", "dot", "gprof", "oprofile"]
PER_SAMPLE = ["speedscope", "firefox", "perf-script"]
ENOUGH_BYTES = 1 << 30  # perf script's layout takes 3 KB a sample


def stream_row(kind: str) -> list[str]:
    """The rate through a pipe, from the start of the command and so with its loading."""
    profile, size, begin = generated_profile(), 0, time.perf_counter()
    with subprocess.Popen([SONDE, "export", "-f", kind, profile], stdout=subprocess.PIPE) as export:
        assert export.stdout
        while size < ENOUGH_BYTES and (block := export.stdout.read(1 << 16)):
            size += len(block)
        seconds = time.perf_counter() - begin
        export.stdout.close()
        peak_mb = os.wait4(export.pid, 0)[2].ru_maxrss / 1024
    return [f"`{kind}`", f"{size / 1e6:,.0f}", f"{seconds:.1f}", f"{size / 1e6 / seconds:.0f}",
            f"{peak_mb:.0f}"]


def run(_scratch: object) -> None:
    print_table("Per-sample exports of 10 million samples (target: 100 MB/s)",
                ["Format", "MB read", "Seconds", "MB/s", "MB of memory"],
                [stream_row(kind) for kind in PER_SAMPLE])
    # The other three lay out the same graph or tree as gprof.
    print_totals_table("Exports", {kind: ["export", "-f", kind] for kind in OF_TOTALS},
                       larger=["folded", "pprof", "gprof"])
