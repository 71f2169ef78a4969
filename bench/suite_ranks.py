"""Reporting and merging a job of thousands of ranks, generated from a real rank's recording."""

import shutil
from pathlib import Path

from harness import BUILD, SONDE, WORKLOADS, Command, in_turn, output_of, pinned, print_table

SAMPLES = 10_000


def record_a_rank(scratch: Path) -> Path:
    program, folder = scratch / "halo", scratch / "real"
    output_of(["mpicc", "-O2", "-g", WORKLOADS / "halo_mpi.c", "-o", program, "-lm"])
    output_of(["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader",
               "--mca", "oob_tcp_if_include", "lo", "-n", "2",
               SONDE, "record", "-F", "3000", "-o", f"{folder}/", "--", program, "3000"])
    return max(folder.glob("*.sonde"))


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
        job.mkdir()
        output_of([BUILD / "bench" / "generate_ranks", real, job, str(ranks), str(SAMPLES)])
        costs = in_turn({name: pinned([SONDE, *words], 2) for name, words in commands.items()}, 1)
        for row, cost in zip(rows, costs.values()):
            row += [f"{cost.seconds:.2f}", f"{cost.peak_mb:.0f}"]
        sizes.append([f"{ranks:,}", *(f"{sum(file.stat().st_size for file in files) / 1e6:.0f}"
                                      for files in (job.iterdir(), [timeline], [totals]))])
        shutil.rmtree(job)
    print_table(f"Ranks of {SAMPLES:,} samples each, on two cores (targets at 10,000: 10 s, 1 GB)",
                ["", "1,000 ranks: seconds", "MB", "10,000 ranks: seconds", "MB"], rows)
    print_table("Their sizes in MB", ["Ranks", "Files", "Merged", "Without the timeline"], sizes)
