"""An ordinary user's shares against root's, and what finding the kernel's callers costs."""

import contextlib
import json
import os
import shutil
import signal
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import BENCH, RUNS, SONDE, WORKLOADS, Command, measure, output_of, print_table

AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
PORT = "54329"


@dataclass
class Load:
    """A program and, if it is a server, the commands that wait for it, drive it and end it."""
    program: Command
    is_ready: Command = ()
    client: Command = ()
    stop: Command = ()


@contextlib.contextmanager
def serving(command: Command, load: Load, folder: Path) -> Iterator[None]:
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL, start_new_session=True) as server:
        try:
            while subprocess.run(load.is_ready, capture_output=True).returncode:
                if server.poll() is not None:
                    raise RuntimeError(f"{command} has ended")
                time.sleep(0.05)
            yield
            output_of([*AS_NOBODY, *load.stop], cwd=folder)
            server.wait(30)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)


def seconds_of(prefix: Command, load: Load, folder: Path) -> float:
    if not load.client:
        return measure([*prefix, *load.program], cwd=folder).seconds
    with serving([*prefix, *load.program], load, folder):
        return measure(load.client).seconds


def sources(folder: Path) -> Load:
    shutil.copytree(BENCH.parent / "src", folder / "src")
    (folder / "Makefile").write_text(
        "all: $(addsuffix .o,$(wildcard src/base/*/*.c src/dwarf/*.c src/binary/*.c))\n"
        "%.c.o: %.c; gcc -O1 -D_GNU_SOURCE -Isrc -c $< -o /dev/null\n")
    return Load(["make", "-s", "-j2"])


def redis(folder: Path) -> Load:
    return Load(["redis-server", "--port", PORT, "--bind", "127.0.0.1", "--save", ""],
                ["redis-cli", "-p", PORT, "ping"],
                ["redis-benchmark", "-p", PORT, "-q", "-t", "set,get", "-n", "300000"],
                ["redis-cli", "-p", PORT, "shutdown"])


def postgres(folder: Path) -> Load:
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    where = ["-h", str(folder), "-p", PORT, "-U", "nobody"]
    output_of([*AS_NOBODY, programs / "initdb", "-N", "-D", "data"], cwd=folder)
    load = Load([programs / "postgres", "-D", "data", "-k", folder, "-p", PORT, "-h", ""],
                [programs / "pg_isready", *where],
                [programs / "pgbench", *where, "-n", "-S", "-c", "2", "-t", "60000", "postgres"],
                [programs / "pg_ctl", "-D", "data", "stop"])
    with serving([*AS_NOBODY, *load.program], load, folder):
        output_of([programs / "pgbench", *where, "-i", "postgres"])
    return load


def repeated(words: str, times: int) -> Callable[[Path], Load]:
    return lambda folder: Load(["sh", "-c", f"for i in $(seq {times}); do {words}; done; true"])


LOADS = {
    "tar": repeated("tar cf all.tar /usr/include /usr/share/doc", 12),
    "find": repeated("find /usr -size +1G", 10),
    "Redis": redis,
    "PostgreSQL": postgres,
    "make -j2": sources,
    "python3, computing": repeated("/usr/bin/python3 -c 'sum(i * i for i in range(10**8))'", 1),
}


def report(profile: Path, *options: str) -> Any:
    return json.loads(output_of([SONDE, "report", "-f", "json", *options, profile]))


def shares(profile: Path) -> dict[str, float]:
    return {f"{row['name']} ({row['module']})": row["total_share"]
            for row in report(profile)["rows"] if not (row["module"] or "[").startswith("[")}


def worst_gap(ours: dict[str, float], theirs: dict[str, float]) -> float:
    return max(abs(ours.get(key, 0) - theirs.get(key, 0)) for key in ours | theirs)


def unknown_share(profile: Path) -> float:
    quality, rows = report(profile)["quality"], report(profile, "--by", "module")["rows"]
    return float(quality["unsampled_system_seconds"]
                 / sum(row["self"] for row in rows if row["name"] == "[system]"))


def compare(name: str, folder: Path, sonde: Path) -> list[str]:
    load = LOADS[name](folder)
    record: Command = [sonde, "record", "-o"]
    prefixes: dict[str, Command] = {
        "alone": AS_NOBODY, "user": [*AS_NOBODY, *record, "user.sonde", "--"],
        "user code": [*AS_NOBODY, *record, "code.sonde", "-e", "cpu-clock:u", "--"],
        "root": [*record, "root.sonde", "--", *AS_NOBODY]}
    seconds: dict[str, list[float]] = {key: [] for key in prefixes}
    gaps, references, unknown = [], [], []
    seconds_of(AS_NOBODY, load, folder)  # to fill the caches
    for _ in range(RUNS):
        for key, prefix in prefixes.items():
            seconds[key].append(seconds_of(prefix, load, folder))
        ours, roots = shares(folder / "user.sonde"), shares(folder / "root.sonde")
        gaps.append(worst_gap(ours, roots))
        references.append(roots)
        unknown.append(unknown_share(folder / "user.sonde"))
    own_gaps = [worst_gap(a, b) for a, b in zip(references, references[1:] + references[:1])]
    slowdowns = (statistics.median(a / b - 1 for a, b in zip(seconds["user"], seconds[key]))
                 for key in ("user code", "alone"))
    return [name, *(f"{100 * statistics.median(each):.1f}" for each in (gaps, own_gaps)),
            f"{statistics.median(unknown):.0%}",
            *(f"{slowdown:+.1%}" for slowdown in slowdowns)]


def halves(folder: Path, sonde: Path, microseconds: int) -> list[str]:
    firsts = []
    for _ in range(RUNS):
        output_of([*AS_NOBODY, sonde, "record", "-o", "user.sonde", "--", "./short_threads",
                   str(microseconds)], cwd=folder)
        totals = {row["name"]: row["total"] for row in report(folder / "user.sonde")["rows"]}
        firsts.append(100 * totals["first"] / (totals["first"] + totals["second"]))
    return [f"{microseconds / 1000} ms", f"{min(firsts):.1f} to {max(firsts):.1f}"]


def run(scratch: Path) -> None:
    if os.geteuid():
        print("all_time needs root, whose recordings are its reference")
        return
    os.chown(scratch, 65534, 65534)
    sonde = Path(shutil.copy(SONDE, scratch))
    names = os.environ["LOADS"].split(",") if "LOADS" in os.environ else list(LOADS)
    print_table(f"An ordinary user against root: medians of {RUNS} runs",
                ["Program", "Worst share, points (target: 3; make: 5)", "Between two of root's",
                 "Kernel time unknown (target: 10%)", "Cost over cpu-clock:u (target: 3%)",
                 "Whole cost"],
                [compare(name, scratch, sonde) for name in names if name])
    output_of(["gcc", "-O2", "-g", "-pthread", WORKLOADS / "short_threads.c", "-o",
               scratch / "short_threads"])
    print_table("Short threads with two equal halves", ["Life", "First half, % (target: 45 to 55)"],
                [halves(scratch, sonde, life) for life in (500, 1000, 1500, 3000)])
