"""Python's frames and OpenMP's callers: how true, how complete, and at what cost."""

import os
import re
import statistics
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from harness import DATA, RUNS, SONDE, WORKLOADS, Command, output_of, pinned, print_table
from recording import PROFILE, TEST_PROGRAMS, compiled, report_of, sonde_record
from suite_floor import perf_floor

Stack = tuple[str, ...]
PYTHON = os.environ.get("BENCH_PYTHON", "/usr/bin/python3")
OPENMP_BLAS = "LD_LIBRARY_PATH=/usr/lib/x86_64-linux-gnu/openblas-openmp"

WATER = """
#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
"""


def gromacs(scratch: Path) -> Command:
    (scratch / "topol.top").write_text(WATER)
    (scratch / "grompp.mdp").write_text("nsteps = 1500\ncoulombtype = PME\n")
    output_of(["gmx", "solvate", "-cs", "-box", "4", "-o", "conf.gro", "-p", "topol.top"], scratch)
    output_of(["gmx", "grompp", "-maxwarn", "5"], scratch)
    return ["gmx", "mdrun", "-ntmpi", "1", "-ntomp", "2"]


def scripted(mode: str) -> Command:
    return [PYTHON, WORKLOADS / "scripted.py", mode]


def py_spy(*options: str) -> Command:
    program = DATA / "py-spy" / "bin" / "py-spy"
    if not program.exists():
        output_of(["micromamba", "create", "--quiet", "--yes", "--override-channels", "--channel",
                   "conda-forge", "--prefix", DATA / "py-spy", "py-spy"])
    # It fails if the program ends while it is being read.
    return ["sh", "-c", '"$@" || true', "-", program, "record", "-r", "997", "-f", "raw",
            "-o", "spy.txt", *options, "--"]


def folded(text: str) -> Counter[Stack]:
    stacks: Counter[Stack] = Counter()
    for line in text.splitlines():
        names, weight = line.rsplit(" ", 1)
        stacks[tuple(re.sub(r" \(.*", "", name) for name in names.split(";"))] += int(weight)
    return stacks


def our_stacks(scratch: Path, *options: str) -> Counter[Stack]:
    return folded(output_of([SONDE, "export", "-f", "folded", *options, PROFILE], scratch))


def weight_where(stacks: Counter[Stack], test: Callable[[Stack], object]) -> int:
    return sum(weight for stack, weight in stacks.items() if test(stack))


def false_share(stacks: Counter[Stack]) -> float:
    def is_false(stack: Stack) -> bool:
        return any(name.endswith("_leaf") and caller + "_leaf" != name
                   for caller, name in zip(stack, stack[1:]))

    return weight_where(stacks, is_false) / weight_where(
        stacks, lambda stack: "left_leaf" in stack or "right_leaf" in stack)


def compare_false_stacks(scratch: Path) -> list[str]:
    ours: Counter[Stack] = Counter()
    for _ in range(RUNS):
        output_of([*sonde_record(), *scripted("twins")], scratch)
        ours += our_stacks(scratch)
    output_of([*py_spy("--nonblocking"), *scripted("twins")], scratch)
    theirs = folded((scratch / "spy.txt").read_text())
    return ["False stacks, on chains that alternate", f"{false_share(ours):.2%}",
            f"`py-spy --nonblocking` {false_share(theirs):.0%}"]


def compare_cost(scratch: Path) -> list[str]:
    recorders: list[Command] = [[], perf_floor("997"), sonde_record(), py_spy("--native")]
    rounds = [[float(output_of(pinned([*recorder, *scripted("deep")]), scratch)
                     .split("taken")[1].split()[0]) for recorder in recorders] for _ in range(RUNS)]
    bare, *taken = (statistics.median(shares) for shares in zip(*rounds))
    floor, ours, theirs = (share - bare for share in taken)
    return ["Taken from a program 30 calls deep", f"{ours:.1%}",
            f"`py-spy --native` {theirs:.0%}; the floor {floor:.1%}"]


def measure_python_share(scratch: Path, title: str, command: Command) -> list[str]:
    """A thread that runs no Python, such as a library's own, is left out."""
    output_of([*sonde_record(), *command], scratch)
    stacks = our_stacks(scratch, "--native", "--thread", "python*")
    share = weight_where(stacks, lambda stack: "<module>" in stack) / weight_where(
        stacks, lambda stack: len(stack) > 1 and stack[0] not in ("clone", "clone3"))
    return [f"Stacks with their Python frames: {title}", f"{share:.1%}", ""]


def worker_stacks(scratch: Path) -> Counter[Stack]:
    threads = report_of(scratch, "--by", "thread")["rows"]
    workers = ",".join(str(row["tid"]) for row in threads if row["tid"] != row["pid"])
    return our_stacks(scratch, "--thread", workers)


def measure_worker_share(scratch: Path, title: str, command: Command) -> list[str]:
    output_of([*sonde_record(), "env", "OMP_NUM_THREADS=2", *command], scratch)
    stacks = worker_stacks(scratch)
    share = weight_where(stacks, lambda stack: "__libc_start_main" in stack) / weight_where(
        stacks, lambda stack: len(stack) > 1 and "[OpenMP idle]" not in stack)
    return [f"Workers' samples under their caller: {title}", f"{share:.1%}", "perf 0%"]


def measure_callers(scratch: Path, title: str, microseconds: int) -> list[str]:
    regions = compiled(TEST_PROGRAMS / "runtimes" / "regions.c", scratch, "-fopenmp")
    shares = []
    for _ in range(RUNS):
        output_of([*sonde_record(), regions, "two_callers", str(microseconds), "3"], scratch)
        stacks = worker_stacks(scratch)
        shares.append(weight_where(stacks, lambda stack: {"often", "work"} <= set(stack))
                      / weight_where(stacks, lambda stack: "work" in stack))
    return [f"A worker's share for a caller that has 75%, in regions of {title}",
            f"{min(shares):.1%} to {max(shares):.1%}", ""]


def run(scratch: Path) -> None:
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
    print_table("Python and OpenMP", ["", "Sonde", "Peer"], [
        compare_false_stacks(scratch),
        compare_cost(scratch),
        measure_python_share(scratch, "NumPy and SciPy", scripted("numeric")),
        measure_python_share(scratch, "an asyncio server", scripted("server")),
        measure_python_share(scratch, "mpi4py", [*mpirun, *scripted("ranks")]),
        measure_worker_share(scratch, "GROMACS", gromacs(scratch)),
        measure_worker_share(scratch, "OpenBLAS", [OPENMP_BLAS, *scripted("blas")]),
        measure_callers(scratch, "50 µs", 50),
        measure_callers(scratch, "50 ms", 50000),
    ])
