"""`sonde record` beside `perf record --call-graph dwarf`."""

import re
import statistics
import subprocess
import time
from pathlib import Path

from harness import RUNS, SONDE, WORKLOADS, Command, in_turn, measure, output_of, print_table
from recording import PROFILE, perf_record, report_of, run_under, slowdowns, sonde_record, spin

PERF_PATIENCE_SECONDS = 40


def python(rounds: int) -> Command:
    """The workload's own loop goes by the clock, so it gets no time and we do the rounds."""
    script = (f"import runpy; work = runpy.run_path('{WORKLOADS}/mixed.py')['one_round']\n"
              f"for _ in range({rounds}): work()")
    return ["/usr/bin/python3", "-c", script, "0"]


def perf_stacks(scratch: Path) -> list[str]:
    script = output_of(["perf", "script", "--no-inline", "-F", "tid,ip,sym"], scratch)
    return script.strip().split("\n\n")


def compare_slowdown(workloads: dict[str, Command], scratch: Path) -> None:
    recorders = {
        "Sonde, 997 Hz": sonde_record("--sampler", "copy"),
        "perf, 997 Hz": perf_record("997"),
        "Sonde, 10 kHz": sonde_record("--sampler", "copy", "-F", "10000"),
        "perf, 10 kHz": perf_record("10000"),
    }
    rows = [[name, *slowdowns(recorders, program, scratch),
             str(report_of(scratch)["quality"]["lost_samples"])]
            for name, program in workloads.items()]
    print_table("Slowdown of copy on one core", ["", *recorders, "Sonde lost at 10 kHz"], rows)


def compare_profiles(runs: list[tuple[str, Command, str]], scratch: Path) -> None:
    rows = []
    for name, program, rate in runs:
        # With no shell in between: after a fork and exec, perf 6.1 can lose its way in libc.
        for recorder in sonde_record("--sampler", "copy", "-F", rate), perf_record(rate):
            output_of([*recorder, *program], scratch)
        quality, stacks = report_of(scratch)["quality"], perf_stacks(scratch)
        whole = sum(bool(re.search(r" (_start|_dl_start_user)\s*$", stack)) for stack in stacks)
        rows.append([f"{name}, {rate} Hz", f"{quality['complete_stacks']:.2%}",
                     f"{whole / len(stacks):.2%}",
                     f"{(scratch / PROFILE).stat().st_size / quality['samples']:.1f}",
                     f"{(scratch / 'perf.data').stat().st_size / len(stacks):,.0f}"])
    print_table("Complete stacks under copy, and bytes a sample",
                ["", "Sonde complete", "perf complete", "Sonde bytes", "perf bytes"], rows)


def seconds_to_report(recorder: Command, program: Command, report: Command, scratch: Path) -> str:
    times = []
    for _ in range(RUNS):
        ended_at = run_under(recorder, program, scratch, cores=2).ended_at
        try:
            subprocess.run(report, cwd=scratch, capture_output=True, check=True,
                           timeout=PERF_PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            return f"over {PERF_PATIENCE_SECONDS} s"
        times.append(time.time() - ended_at)
    return f"{statistics.median(times):.3f} s"


def compare_waiting(workloads: dict[str, Command], scratch: Path) -> None:
    true = in_turn({"bare": ["true"], "ours": [*sonde_record(), "true"],
                    "perf": [*perf_record("997"), "true"]}, runs=15, cwd=scratch)
    rows = [["Added to `true`", *(f"{(true[name].seconds - true['bare'].seconds) * 1000:.0f} ms"
                                  for name in ("ours", "perf"))]]
    uncached: Command = ["env", "SONDE_NO_CACHE=1"]
    for name, ours, theirs in (
            ("python3", "line", ["--no-children", "-g", "none", "--sort", "srcline"]),
            ("g++", "function", ["--inline"])):
        rows.append([
            f"From exit to a {ours} report, {name}",
            seconds_to_report([*uncached, *sonde_record()], workloads[name],
                              [*uncached, SONDE, "report", "--by", ours, PROFILE], scratch),
            seconds_to_report(perf_record("997"), workloads[name],
                              ["perf", "report", "--stdio", *theirs], scratch)])
    print_table("Waiting", ["", "Sonde", "perf"], rows)


def measure_memory(scratch: Path) -> None:
    def peak(program: Command) -> str:
        # The program reports on its parent as it ends, which is before debug data is read.
        script = '"$@"; grep VmHWM /proc/$PPID/status >peak'
        whole = measure([*sonde_record("-F", "10000"), "sh", "-c", script, "-", *program],
                        cwd=scratch, env={"SONDE_NO_CACHE": "1"}).peak_mb
        return f"{int((scratch / 'peak').read_text().split()[1]) / 1024:.0f} / {whole:.0f} MB"

    print_table("The recorder's memory at 10 kHz: while recording / with debug data",
                ["", "A short run", "Ten times as long"],
                [["spin", peak(spin(scratch, 30, 400)), peak(spin(scratch, 30, 4000))],
                 ["python3", peak(python(5)), peak(python(50))]])


def run(scratch: Path) -> None:
    workloads: dict[str, Command] = {
        "spin": spin(scratch, 30),
        "python3": python(20),
        "g++": ["g++", "-O2", "-c", WORKLOADS / "templates.cc"],
    }
    compare_slowdown(workloads, scratch)
    compare_profiles([("spin", workloads["spin"], "10000"), ("python3", python(40), "997"),
                      ("g++", workloads["g++"], "997")], scratch)
    compare_waiting(workloads, scratch)
    measure_memory(scratch)
