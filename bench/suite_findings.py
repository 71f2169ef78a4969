"""The first finding on programs with one planted cause, and none on healthy ones."""

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from harness import SONDE, WORKLOADS, Command, output_of, print_table
from recording import PROFILE, TEST_PROGRAMS, sonde_record


@dataclass
class Case:
    mode: str
    kind: str = ""  # of the finding; empty for a healthy program
    function: str = ""
    wall: bool = False
    build: str = "gcc"


BUILDS = {"gcc": ["gcc", "-O2"], "clang": ["clang", "-O2"], "-O0": ["gcc", "-O0"],
          "mpi": ["mpicc", "-O2", "-DWITH_MPI"]}

CASES = [
    Case("triangular_loop", "imbalance", "triangle"),
    Case("slow_leader", "imbalance", "sweep", build="clang"),
    Case("slow_in_turn", "imbalance", "sweep"),
    Case("uneven_threads", "imbalance", "take_part"),
    Case("late_rank", "imbalance", "solve", build="mpi"),
    Case("lone_setup", "imbalance", "prepare", build="mpi"),
    Case("serial_steps", "serial", "prepare"),
    Case("serial_start", "serial", "prepare", wall=True, build="clang"),
    Case("threads_on_one_cpu", "oversubscribed", "take_part"),
    Case("ranks_on_one_cpu", "oversubscribed", "work", build="mpi"),
    Case("critical_section", "lock", "accumulate", wall=True),
    Case("held_mutex", "lock", "book", wall=True),
    Case("held_spin_lock", "lock", "count"),
    Case("large_writes", "io", "save"),
    Case("synced_writes", "io", "save", wall=True),
    Case("fresh_memory", "page-faults", "fill_fresh_memory"),
    Case("scalar_sum", "scalar-loop", "dot"),
    Case("any_code", "unoptimised", "dot", build="-O0"),
    Case("tiny_tasks", "openmp-overhead", "spawn_tasks"),
    Case("large_messages", "communication", "exchange", build="mpi"),
    Case("even_regions"),
    Case("even_threads", wall=True),
    Case("even_ranks", build="mpi"),
    Case("vector_loop"),
    Case("sorting"),
]


def command_for(case: Case, scratch: Path) -> Command:
    program = scratch / f"planted{case.build}"
    if not program.exists():
        output_of([*BUILDS[case.build], "-g", "-fopenmp", "-D_GNU_SOURCE", f"-I{TEST_PROGRAMS}",
                   WORKLOADS / "planted.c", "-o", program])
    recorded = [*sonde_record(*["--wall"] * case.wall), program, case.mode]
    if case.build != "mpi":
        return recorded
    return ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2", *recorded]


def judge(case: Case, scratch: Path) -> list[str]:
    shutil.rmtree(scratch / PROFILE, ignore_errors=True)
    (scratch / PROFILE).unlink(missing_ok=True)
    printed = output_of(command_for(case, scratch), scratch)
    truth = min(map(float, re.findall(r"cost (\S+)", printed)))
    findings = json.loads(output_of([SONDE, "summary", "-f", "json", PROFILE], scratch))["findings"]
    if not findings:
        return [case.mode, "none", "", "", "no" if case.kind else "yes"]
    first = findings[0]
    is_right = (first["kind"], first["name"]) == (case.kind, case.function) and (
        abs(first["seconds"] - truth) <= 0.2 * truth)
    return [case.mode, f"{first['kind']} in {first['name']}", f"{first['seconds']:.2f} s",
            f"{truth:.2f} s", "yes" if is_right else "no"]


def run(scratch: Path) -> None:
    print_table("Planted causes", ["Program", "First finding", "At stake", "Truth", "Right"],
                [judge(case, scratch) for case in CASES])
