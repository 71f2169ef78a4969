"""What --wall costs, how much of a profile its objects take, and how true its counts are."""

import os
import shutil
import statistics
import struct
from pathlib import Path

from harness import BENCH, RUNS, SONDE, WORKLOADS, Command, output_of, print_table
from suite_all_time import AS_NOBODY, Load, postgres, redis, report, seconds_of

HEADER_SIZE, CHUNK_HEADER_SIZE, WAITS = 12, 24, 20


def compiled(source: Path, folder: Path) -> Path:
    output_of(["gcc", "-O2", "-g", "-pthread", "-D_GNU_SOURCE", source, "-o", folder / source.stem])
    return folder / source.stem


def many_objects(folder: Path) -> Load:
    return Load([compiled(WORKLOADS / "many_objects.c", folder)])


def share_of_waits(profile: Path) -> float:
    data, at, size_of_waits = profile.read_bytes(), HEADER_SIZE, 0
    while at < len(data):
        kind, _, size = struct.unpack_from("<HHI", data, at + 4)
        size_of_waits += CHUNK_HEADER_SIZE + size if kind == WAITS else 0
        at += CHUNK_HEADER_SIZE + size
    return size_of_waits / len(data)


def cost(name: str, load: Load, folder: Path, sonde: Path) -> list[str]:
    record: Command = [*AS_NOBODY, sonde, "record", "-o", "p.sonde"]
    seconds_of(AS_NOBODY, load, folder)  # to fill the caches
    ratios = []
    for _ in range(RUNS):
        plain = seconds_of([*record, "--"], load, folder)
        ratios.append(seconds_of([*record, "--wall", "--"], load, folder) / plain)
    files = report(folder / "p.sonde").get("io", [])
    known = sum(row["running"] + row["blocked"] for row in files if row["kind"] != "unidentified")
    whole = sum(row["running"] + row["blocked"] for row in files)
    return [name, f"{statistics.median(ratios) - 1:+.1%}",
            f"{share_of_waits(folder / 'p.sonde'):.1%}", f"{known / whole:.0%}" if whole else "-"]


def counts(folder: Path, sonde: Path, times: int, microseconds: int) -> list[str]:
    program = compiled(BENCH.parent / "tests/e2e/programs/record/wait_objects.c", folder)
    output_of([*AS_NOBODY, sonde, "record", "-o", "p.sonde", "--wall", "--", program, "naps",
               str(times), str(microseconds)], cwd=folder)
    sites = report(folder / "p.sonde")["wait_sites"]
    count = sum(site["count"] or 0 for site in sites if site["name"] == "nap")
    return [f"{times} of {microseconds} us", f"{count / times:.3f}"]


def run(scratch: Path) -> None:
    if os.geteuid():
        print("waits needs root, to run its servers as nobody")
        return
    os.chown(scratch, 65534, 65534)
    sonde = Path(shutil.copy(SONDE, scratch))
    loads = {"2,000 files, sockets and locks": many_objects, "Redis": redis, "PostgreSQL": postgres}
    print_table(f"--wall against a plain recording: medians of {RUNS} runs",
                ["Program", "Slowdown", "Table of waits, of the file", "I/O time identified"],
                [cost(name, make(scratch), scratch, sonde) for name, make in loads.items()])
    print_table("Counts of sleeps", ["Sleeps", "Counted over true (target: 0.9 to 1.1)"],
                [counts(scratch, sonde, *case) for case in ((50, 10000), (3000, 200), (10000, 1))])
