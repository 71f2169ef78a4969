"""The recorder against the kernel's floor, at depth, in a crowd, and what a program can notice."""

import statistics
from pathlib import Path

from harness import BUILD, RUNS, SONDE, Command, output_of, pinned, print_table
from recording import (AS_USER, PROFILE, TEST_PROGRAMS, compiled, perf_record, report_of,
                       sonde_record, spin, without_perf_event)


def perf_floor(rate: str) -> Command:
    return [*AS_USER, "perf", "record", "-q", "-B", "-N", "--no-bpf-event", "-e", "cpu-clock:u",
            "-F", rate, "-o", "perf.data", "--"]


def compare_with_floor(scratch: Path) -> None:
    rows = []
    for depth, rate in (30, "997"), (30, "10000"), (1000, "997"):
        program = spin(scratch, depth)
        recorders: list[Command] = [[], perf_floor(rate), sonde_record("-F", rate),
                                    perf_record(rate)]
        # The share of the elapsed time, since that is what a rate is a rate of.
        rounds = [[1 - 1 / float(output_of(pinned([*recorder, *program]), scratch))
                   for recorder in recorders] for _ in range(2 * RUNS + 1)]
        bare, *taken = (statistics.median(shares) for shares in zip(*rounds))
        floor, ours, theirs = (share - bare for share in taken)
        rows.append([f"{depth:,} frames, {rate} Hz", f"{floor:.1%}", f"{ours:.1%}",
                     f"{ours / floor:.2f}", f"{theirs / floor:.2f}"])
    print_table("Taken from a spin on one core",
                ["", "The floor", "Sonde", "Sonde over the floor", "perf over the floor"], rows)


def measure_depth(scratch: Path) -> None:
    deep = compiled(TEST_PROGRAMS / "record" / "deep.c", scratch)
    complete, often = [], []
    for _ in range(RUNS):
        output_of([*sonde_record(), deep, "recursion", "2000", "1.5"], scratch)
        complete.append(report_of(scratch)["quality"]["complete_stacks"])
        output_of([*sonde_record(), deep, "two_callers"], scratch)
        shares = {row["name"]: row["total_share"] for row in report_of(scratch)["rows"]}
        often.append(shares["often"] / (shares["often"] + shares["seldom"]))

    output_of([*sonde_record("--sampler", "preempt"), deep, "twins", "16"], scratch)
    stacks = output_of([SONDE, "export", "-f", "folded", PROFILE], scratch).splitlines()
    false = sum(f";{root};" in stack and f";{other}_leaf" in stack
                for stack in stacks for root, other in (("left", "right"), ("right", "left")))
    print_table("Deep stacks", ["", "Result"], [
        ["Complete, in 1.5 s at 2,000 frames", f"{min(complete):.1%} to {max(complete):.1%}"],
        ["The share of a caller that has 75%", f"{min(often):.1%} to {max(often):.1%}"],
        ["False stacks, with 16 threads that change callers every 10 µs",
         f"{false} in {report_of(scratch)['quality']['samples']:,} samples"]])


def measure_crowd(scratch: Path) -> None:
    crowd: Command = [compiled(TEST_PROGRAMS / "record" / "lives.c", scratch),
                      "crowd", "500", "0.02"]
    rows = []
    for name, recorder in ("Sonde", sonde_record()), ("perf", perf_record("997")):
        lost = []
        for _ in range(min(RUNS, 3)):
            output_of(pinned([*recorder, *crowd], 2), scratch)
            if name == "perf":
                output_of([SONDE, "merge", "-o", PROFILE, "perf.data"], scratch)
            quality = report_of(scratch)["quality"]
            lost.append(quality["lost_samples"] / (quality["lost_samples"] + quality["samples"]))
        rows.append([name, f"{min(lost):.1%} to {max(lost):.1%}"])
    print_table("500 busy threads on two cores", ["", "Samples lost"], rows)


def measure_replay() -> None:
    rounds = [[float(output_of(pinned([BUILD / "bench" / "replay"], cores))) for cores in (1, 2)]
              for _ in range(RUNS)]
    one, two = (statistics.median(rates) for rates in zip(*rounds))
    print_table("Replayed samples of 30 frames, unwound and stored each second",
                ["One core", "Two cores", "Gain"],
                [[f"{one:,.0f}", f"{two:,.0f}", f"{two / one:.2f}"]])


def count_faults(scratch: Path) -> None:
    storm: Command = [compiled(TEST_PROGRAMS / "record" / "transfers.c", scratch), "storm", "1000"]
    recorders = {"auto": sonde_record(), "stop": sonde_record("--sampler", "stop"),
                 "no perf_event": without_perf_event(scratch, sonde_record())}
    print_table("Short transfers, EINTRs and early time-outs, while ignored signals rain",
                ["", "Result"], [[name, output_of([*recorder, *storm], scratch).strip()]
                                 for name, recorder in recorders.items()])


def run(scratch: Path) -> None:
    compare_with_floor(scratch)
    measure_depth(scratch)
    measure_crowd(scratch)
    measure_replay()
    count_faults(scratch)
