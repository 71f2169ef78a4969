"""Every command, the library, the page and the browser, beside the fastest peer for the same job.

Each runs on a small input and a large one. Unless a row says so, no symbols are cached.
"""

import shutil
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from debug_packages import debug_file, write_addresses
from harness import (BENCH, BUILD, RUNS, SONDE, WORKLOADS, Command, measure, output_of,
                     print_table)
from recording import PROFILE, TEST_PROGRAMS, compiled, perf_record, run_under, sonde_record
from terminal import seconds_until_shown

HOT = "_PyEval_EvalFrameDefault"
SLOW_SECONDS = 1  # what takes longer runs only once
PERF_REPORT = "perf report --stdio --no-inline"
PERF_FLAT = f"{PERF_REPORT} --no-children -g none"
PERF_STACKS = "perf script --no-inline"  # the first step of any flame graph or export

# The peer's command does no more than ours, and mostly less: it leaves out inlined calls.
READERS = {
    "report": PERF_FLAT,
    "report --by line": f"{PERF_FLAT} --sort srcline",
    "report --tree": PERF_REPORT,
    "summary": PERF_FLAT,
    f"annotate {HOT} --native": f"perf annotate --stdio -s {HOT}",
    f"diff {PROFILE}": "perf diff perf.data perf.data",
    "export -f folded": PERF_STACKS,
    "export -f perf-script": PERF_STACKS,
    "view -o page.html": PERF_STACKS,
    "merge -o merged.sonde other.sonde": "perf inject -i perf.data -o merged.data",
}

Row = tuple[str, str, float, float]  # our interface, the peer, and the seconds of each


def timed(scratch: Path, ours: Command, theirs: Command,
          stdin: Path | None = None) -> tuple[float, float]:
    found: tuple[list[float], list[float]] = [], []
    for _ in range(RUNS):
        for times, command in zip(found, (ours, theirs)):
            if not times or times[0] < SLOW_SECONDS:
                times.append(measure(command, stdin=stdin, cwd=scratch,
                                     env={"SONDE_NO_CACHE": "1"}).seconds)
    return statistics.median(found[0]), statistics.median(found[1])


def profile_rows(scratch: Path, thousands: int, rate: str) -> Iterator[Row]:
    program: Command = ["/usr/bin/python3", WORKLOADS / "orders.py", str(thousands)]
    uncached: Command = ["env", "SONDE_NO_CACHE=1"]
    output_of([*uncached, *sonde_record("-F", rate), *program], scratch)
    shutil.move(scratch / PROFILE, scratch / "other.sonde")
    ours, theirs = (run_under(recorder, program, scratch, cores=2).seconds_after
                    for recorder in ([*uncached, *sonde_record("-F", rate)], perf_record(rate)))
    # We name the frames then, and perf in each command after.
    ours_after, theirs_after = timed(scratch, [SONDE, "report", PROFILE], PERF_FLAT.split())
    yield "record: from exit to a report", "perf", ours + ours_after, theirs + theirs_after

    for binary in "/usr/bin/python3", output_of(["gcc", "-print-file-name=libc.so.6"]).strip():
        output_of([SONDE, "symbols", "index", binary])
    ours = run_under(sonde_record("-F", rate), program, scratch, cores=2).seconds_after
    yield "the same, with an index", "perf", ours + ours_after, theirs + theirs_after

    output_of([*perf_record(rate), *program], scratch)  # with no shell, as in suite_record
    for words, peer in READERS.items():
        yield (words.split(f" {HOT}")[0].split(" -o")[0].replace(f" {PROFILE}", ""),
               " ".join(peer.split()[:2]),
               *timed(scratch, [SONDE, *words.split(), PROFILE], peer.split()))
    yield ("report --tree perf.data", "perf report",
           *timed(scratch, [SONDE, "report", "--tree", "perf.data"], PERF_REPORT.split()))
    yield ("browse", "perf report --tui",
           seconds_until_shown([SONDE, "browse", scratch / PROFILE], "Total"),
           seconds_until_shown(["perf", "report", "--tui", "--no-inline", "--no-children", "-g",
                                "none", "-i", scratch / "perf.data"], HOT))


def process_rows(scratch: Path, count: int) -> Iterator[Row]:
    runs = ["sh", "-c", f"for i in $(seq {count}); do /bin/true; done"]
    yield "stat", "perf stat", *timed(scratch, [SONDE, "stat", "--", *runs],
                                      ["perf", "stat", "--", *runs])
    stuck = compiled(TEST_PROGRAMS / "record/stuck.c", scratch)
    with subprocess.Popen([stuck, "pool", str(count), "0"], stdout=subprocess.PIPE) as process:
        assert process.stdout
        process.stdout.readline()
        pid = str(process.pid)
        times = timed(scratch, [SONDE, "dump", pid], ["eu-stack", "-s", "-i", "-p", pid])
        process.kill()
    yield "dump", "eu-stack -s -i", *times


def symbol_rows(scratch: Path, count: int) -> Iterator[Row]:
    binary = debug_file("python3.11")
    addresses = write_addresses(binary, count, scratch / "addresses")
    llvm: Command = ["llvm-symbolizer-19", "-e", binary]
    caller = scratch / "library_caller"
    output_of(["gcc", "-O2", BENCH.parent / "examples/symbolize.c", f"-I{BENCH.parent}/include",
               f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lsonde", "-o", caller])
    ours: dict[str, Command] = {
        "symbolize": [SONDE, "symbolize", "-e", binary],
        "sonde-addr2line": [SONDE.with_name("sonde-addr2line"), "-Cfi", "-e", binary],
        "libsonde": [caller, binary, *addresses.read_text().split()],
    }
    for name, command in ours.items():
        yield name, "llvm-symbolizer", *timed(scratch, command, llvm, addresses)


def all_rows(scratch: Path, thousands: int, rate: str, tasks: int, addresses: int) -> list[Row]:
    return [*profile_rows(scratch, thousands, rate), *process_rows(scratch, tasks),
            *symbol_rows(scratch, addresses)]


def run(scratch: Path) -> None:
    def cells(row: Row) -> list[str]:
        return [f"{row[2] * 1000:.1f}", f"{row[3] / row[2]:.1f}"]

    print_table("Small: 0.2 s at 997 Hz, 1 task, 1 address. Large: 4 s at 10 kHz, 1,000 tasks, "
                "50,000 addresses (target: twice as fast)",
                ["Sonde", "Peer", "Small: ms", "Times as fast", "Large: ms", "Times as fast"],
                [[f"`{small[0]}`", f"`{small[1]}`", *cells(small), *cells(large)]
                 for small, large in zip(all_rows(scratch, 15, "997", 1, 1),
                                         all_rows(scratch, 300, "10000", 1000, 50_000))])
