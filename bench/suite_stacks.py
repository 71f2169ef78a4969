"""How fast the unwinder is, and how many stacks of real programs are complete."""

import json
import os
from pathlib import Path

from harness import BUILD, SONDE, WORKLOADS, Command, output_of, pinned, print_table

SECONDS = "3"
SAMPLERS = ["copy", "auto", "preempt", "stop"]


def measure_speed() -> None:
    compiler = output_of(["g++", "-print-prog-name=cc1plus"]).strip()
    warm, cold = output_of(pinned([BUILD / "bench" / "unwind_speed", compiler])).split()
    print_table("Unwinding", ["", "Time"], [
        ["A warm stack of 30 frames", f"{int(warm) / 1000:.2f} µs"],
        ["The rule of a new address in cc1plus", f"{int(cold) / 1000:.2f} µs"],
    ])


def build_workloads(scratch: Path) -> dict[str, Command]:
    os.environ["GOCACHE"] = str(scratch / "go-cache")
    output_of(["rustc", "-O", WORKLOADS / "mixed.rs", "-o", scratch / "mixed-rust"])
    output_of(["go", "build", "-ldflags=-s -w", "-o", scratch / "mixed-go", WORKLOADS / "mixed.go"])
    output_of(["javac", "-d", scratch, WORKLOADS / "Mixed.java"])
    return {
        "python3": ["/usr/bin/python3", WORKLOADS / "mixed.py", SECONDS],
        "g++": ["g++", "-O2", "-c", WORKLOADS / "templates.cc"],
        "Node.js": ["node", WORKLOADS / "mixed.js", SECONDS],
        "Rust": [scratch / "mixed-rust", SECONDS],
        "Go, stripped": [scratch / "mixed-go", SECONDS],
        "Java": ["java", "Mixed", SECONDS],
    }


def complete_share(command: Command, sampler: str, scratch: Path) -> str:
    output_of([SONDE, "record", "-o", "run.sonde", "--sampler", sampler, "--", *command], scratch)
    report = json.loads(output_of([SONDE, "report", "--format", "json", "run.sonde"], scratch))
    return f"{report['quality']['complete_stacks']:.2%}"


def run(scratch: Path) -> None:
    measure_speed()
    print_table("Complete stacks, by sampler", ["", *SAMPLERS], [
        [name, *(complete_share(command, sampler, scratch) for sampler in SAMPLERS)]
        for name, command in build_workloads(scratch).items()
    ])
