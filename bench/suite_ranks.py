"""Reporting and merging a job of thousands of ranks, generated from a real rank's recording."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import (BUILD, SONDE, WORKLOADS, Command, in_turn, measure, output_of, pinned,
                     print_table)

SAMPLES, LARGEST_JOB, PARTS = 10_000, 100_000, 100


def record_a_rank(scratch: Path) -> Path:
    program, folder = scratch / "halo", scratch / "real"
    output_of(["mpicc", "-O2", "-g", WORKLOADS / "halo_mpi.c", "-o", program, "-lm"])
    output_of(["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader",
               "--mca", "oob_tcp_if_include", "lo", "-n", "2",
               SONDE, "record", "-F", "3000", "-o", f"{folder}/", "--", program, "3000"])
    return max(folder.glob("*.sonde"))


def generate(real: Path, job: Path, ranks: int) -> None:
    job.mkdir()
    output_of([BUILD / "bench" / "generate_ranks", real, job, str(ranks), str(SAMPLES)])


def time_parts(real: Path, scratch: Path) -> None:
    """Merges as a batch system's job array would, though only two tasks run at a time."""
    job, parts = scratch / "job", scratch / "parts"
    generate(real, job, LARGEST_JOB)

    def merge(task: int) -> float:
        place = {"SONDE_RANK_VARIABLE": "TASK", "SONDE_SIZE_VARIABLE": "TASKS",
                 "TASK": str(task), "TASKS": str(PARTS)}
        return measure([SONDE, "merge", "--no-timeline", "-o", f"{parts}/", job], env=place).seconds

    with ThreadPoolExecutor(2) as pool:
        slowest = max(pool.map(merge, range(PARTS)))
    shutil.rmtree(job)
    costs = in_turn({name: pinned([SONDE, name, parts], 2) for name in ("report", "summary")}, 3)
    size = sum(part.stat().st_size for part in parts.iterdir())
    print_table(f"{LARGEST_JOB:,} ranks in {PARTS} parts of {size / 1e6:.0f} MB in all, "
                f"each merged in at most {slowest:.1f} s (targets: 3 s, 1 GB)",
                ["", "Seconds", "MB"],
                [[name, f"{cost.seconds:.2f}", f"{cost.peak_mb:.0f}"]
                 for name, cost in costs.items()])


def run(scratch: Path) -> None:
    real, job = record_a_rank(scratch), scratch / "job"
    timeline, totals = scratch / "timeline.sonde", scratch / "totals.sonde"
    commands: dict[str, Command] = {
        "report DIR": ["report", job],
        "report --by line DIR": ["report", "--by", "line", job],
        "report --by rank DIR": ["report", "--by", "rank", job],
        "merge DIR": ["merge", "-o", timeline, job],
        "merge --no-timeline DIR": ["merge", "--no-timeline", "-o", totals, job],
        "report, merged with the timeline": ["report", timeline],
        "report, merged without": ["report", totals],
    }
    rows, sizes = [[name] for name in commands], []
    for ranks in 1000, 10_000:
        generate(real, job, ranks)
        costs = in_turn({name: pinned([SONDE, *words], 2) for name, words in commands.items()}, 3)
        for row, cost in zip(rows, costs.values()):
            row += [f"{cost.seconds:.2f}", f"{cost.peak_mb:.0f}"]
        sizes.append([f"{ranks:,}", *(f"{sum(file.stat().st_size for file in files) / 1e6:.0f}"
                                      for files in (job.iterdir(), [timeline], [totals]))])
        shutil.rmtree(job)
    print_table(f"Ranks of {SAMPLES:,} samples each, on two cores (targets at 10,000: 2 s, 250 MB)",
                ["", "1,000 ranks: seconds", "MB", "10,000 ranks: seconds", "MB"], rows)
    print_table("Their sizes in MB", ["Ranks", "Files", "Merged", "Without the timeline"], sizes)
    time_parts(real, scratch)
