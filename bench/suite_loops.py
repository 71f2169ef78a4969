"""What finding loops adds to the time from a program's exit to its report. The target is 20%.

The recorder says how long the search took, so both times are of one run.
"""

import re
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from harness import RUNS, SONDE, WORKLOADS, Command, output_of, print_table
from recording import PROFILE, TEST_PROGRAMS, compiled, sonde_record

MELT = """lattice fcc 0.8442
region box block 0 14 0 14 0 14
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 1.44 87287
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
fix 1 all nve
run 300
"""


def one_run(program: Command, scratch: Path) -> tuple[float, float]:
    """The seconds from exit to report, and those of them that went into loops."""
    stopwatch: Command = ["env", "LC_ALL=C", "bash", "-c", '"$@" >/dev/null; echo $EPOCHREALTIME']
    done = subprocess.run([*sonde_record("-vv"), *stopwatch, "-", *program], cwd=scratch,
                          capture_output=True, text=True, check=True)
    output_of([SONDE, "report", PROFILE], scratch)
    microseconds = re.findall(r"finding loops took (\d+) us", done.stderr)
    return time.time() - float(done.stdout), sum(map(int, microseconds)) / 1e6


def run(scratch: Path) -> None:
    (scratch / "melt.in").write_text(MELT)
    programs: dict[str, Command] = {
        "loops.c": [compiled(TEST_PROGRAMS / "loops.c", scratch), "100000"],
        "python3": ["/usr/bin/python3", WORKLOADS / "mixed.py"],
        "g++": ["g++", "-O2", "-c", WORKLOADS / "templates.cc", "-o", "/dev/null"],
        "LAMMPS": ["lmp", "-in", "melt.in", "-log", "none"],
    }
    rows = []
    for name, program in programs.items():
        if not shutil.which(program[0]):
            continue
        runs = [one_run(program, scratch) for _ in range(RUNS)]
        rows.append([name, f"{statistics.median(whole for whole, _ in runs) * 1000:.0f} ms",
                     f"{statistics.median(loops for _, loops in runs) * 1000:.1f} ms",
                     f"{statistics.median(loops / (whole - loops) for whole, loops in runs):.0%}"])
    print_table("Loops", ["", "from exit to report", "of that, loops", "added"], rows)
