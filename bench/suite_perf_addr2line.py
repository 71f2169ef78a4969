"""`perf report --sort srcline` on binutils' addr2line, and on ours through a link."""

import os
from pathlib import Path

from harness import SONDE, in_turn, output_of, print_table

PYTHON = "/usr/bin/python3.11"  # its lines come from python3.11-dbg
WORK = "import json, re; [re.sub('a', 'b', json.dumps(list(range(i)))) for i in range(5000)]"


def run(scratch: Path) -> None:
    data = scratch / "perf.data"
    output_of(["perf", "record", "-B", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "-o", data,
               PYTHON, "-c", WORK])
    (scratch / "addr2line").symlink_to(SONDE.with_name("sonde-addr2line"))
    report = ["perf", "report", "-i", str(data), "--stdio", "--sort", "srcline"]
    on_ours = ["env", f"PATH={scratch}:{os.environ['PATH']}"]
    costs = in_turn({"binutils": report,
                     "sonde-addr2line": [*on_ours, "SONDE_NO_CACHE=1", *report]}, runs=3)
    output_of([SONDE, "symbols", "index", PYTHON])
    costs |= in_turn({"sonde-addr2line, index": [*on_ours, *report]}, runs=3)
    print_table("perf report --sort srcline on python3", ["addr2line is", "seconds", "speed-up"],
                [[name, f"{cost.seconds:.2f}", f"{costs['binutils'].seconds / cost.seconds:.1f}"]
                 for name, cost in costs.items()])
