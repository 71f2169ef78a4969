"""What each sampler and --wall cost, and how much of the time gets a stack."""

import statistics
from pathlib import Path

from harness import RUNS, WORKLOADS, Command, print_table
from recording import (TEST_PROGRAMS, compiled, report_of, run_under, slowdowns, sonde_record,
                       spin, without_perf_event)


def accounted_share(recorder: Command, program: Command, scratch: Path) -> str:
    run_under(recorder, program, scratch, cores=2)
    quality = report_of(scratch)["quality"]
    return f"{quality['with_stack']:.1%}"


def measure_crowds(crowd: Path, scratch: Path) -> None:
    short_lives: Command = ["sh", "-c", "for i in $(seq 2000); do /bin/true; done"]
    crowds: list[tuple[str, Command, str, list[str]]] = [
        ("500 threads, 490 idle, --wall", [crowd, "490", "10"], "thread", ["--wall"]),
        ("2,000 short processes", short_lives, "process", []),
    ]
    rows = []
    for name, program, table, options in crowds:
        recorder = sonde_record(*options)
        denied = without_perf_event(scratch, recorder)
        for way, command in ("auto", recorder), ("no perf_event", denied):
            slowdown = slowdowns({way: command}, program, scratch, cores=2)[0]
            # Idle threads are listed only when a state is named.
            states = ["--state", "running,blocked,runnable"] if "--wall" in options else []
            found = report_of(scratch, "--by", table, "--unsampled", *states)["rows"]
            ids = {row["tid" if table == "thread" else "pid"] for row in found}
            rows.append([name, way, slowdown, f"{len(ids):,}"])
    print_table("Crowds, on two cores", ["", "Sampler", "Slowdown", "Listed"], rows)


def measure_change_over(scratch: Path) -> None:
    deep = compiled(TEST_PROGRAMS / "record" / "deep.c", scratch)
    rows = []
    for name, arguments in (("One stretch of 0.5 s", ["recursion", "2000", "0.5"]),
                            ("20 bursts of 20 ms", ["bursts"])):
        cut_ms = []
        for _ in range(RUNS):
            run_under(sonde_record(), [deep, *arguments], scratch)
            quality = report_of(scratch)["quality"]
            cut_ms.append((1 - quality["complete_stacks"]) * quality["sampled_seconds"] * 1000)
        rows.append([name, f"{statistics.median(cut_ms):.0f} ms", f"{max(cut_ms):.0f} ms"])
    print_table("Time with cut stacks under auto, at 2,000 frames", ["", "Median", "Most"], rows)


def run(scratch: Path) -> None:
    recorders = {
        "auto": sonde_record(),
        "preempt": sonde_record("--sampler", "preempt"),
        "stop": sonde_record("--sampler", "stop"),
        "no perf_event": without_perf_event(scratch, sonde_record()),
    }
    print_table("Slowdown at 997 Hz on one core", ["Frames", *recorders], [
        [f"{depth:,}", *slowdowns(recorders, spin(scratch, depth), scratch)]
        for depth in (30, 1000, 10000)])

    crowd = compiled(WORKLOADS / "crowd.c", scratch)
    programs: dict[str, Command] = {
        "30 frames": spin(scratch, 30), "1,000 frames": spin(scratch, 1000),
        "10 busy threads": [crowd, "0", "10"],
        "g++": ["g++", "-O1", "-c", WORKLOADS / "templates.cc"],
    }
    print_table("CPU time with a stack", ["", *recorders], [
        [name, *(accounted_share(recorder, program, scratch) for recorder in recorders.values())]
        for name, program in programs.items()])
    measure_crowds(crowd, scratch)
    measure_change_over(scratch)
