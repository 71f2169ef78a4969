"""How often `sonde diff` flags real runs of one program, and finds a real change of a tenth."""

import json
import random
from pathlib import Path

from harness import SONDE, WORKLOADS, output_of, pinned, print_table

RECORDINGS = 24
TRIALS = 100
STEPS = 400  # millions: about half a second, and so 5,000 samples
REAL_RECORDINGS = 16
JSON_SCRIPT = """import json
rows = [{"a": i, "b": str(i)} for i in range(100000)]
for _ in range(15): json.loads(json.dumps(rows)); sorted(rows, key=lambda row: row["b"])"""
REAL_PROGRAMS = {
    "python3": ["/usr/bin/python3", "-c", JSON_SCRIPT],
    "g++": ["g++", "-O2", "-xc++", "-include", "bits/stdc++.h", "-fsyntax-only", "/dev/null"],
    "xz": ["sh", "-c", "xz -2 </usr/bin/python3 >/dev/null"],
}


def record(program: Path, steps: int, output: Path) -> Path:
    output_of(pinned([SONDE, "record", "-F", "10000", "-o", output, "--", program, str(steps),
                      str(STEPS // 4)]))
    return output


def flagged(before: list[Path], after: list[Path]) -> set[str]:
    result = json.loads(output_of([SONDE, "diff", "-f", "json", *before, "--vs", *after]))
    return {row["name"] for row in result["rows"] if row["significant"]}


def false_alarms(name: str, scratch: Path) -> list[str]:
    same = [scratch / f"real{i}.sonde" for i in range(REAL_RECORDINGS)]
    for profile in same:
        output_of([SONDE, "record", "-o", profile, "--", *REAL_PROGRAMS[name]])
    chance, cells = random.Random(1), [name]
    for runs in 1, 3:
        draws = (chance.sample(same, 2 * runs) for _ in range(TRIALS))
        cells.append(str(sum(bool(flagged(drawn[:runs], drawn[runs:])) for drawn in draws)))
    return cells


def run(scratch: Path) -> None:
    print_table(f"Identical runs with a row flagged, of {TRIALS} drawn from {REAL_RECORDINGS}",
                ["Program", "One run a side (target: 5)", "Three (target: 5)"],
                [false_alarms(name, scratch) for name in REAL_PROGRAMS])
    program = scratch / "fixed_work"
    output_of(["gcc", "-O2", "-g", WORKLOADS / "fixed_work.c", "-o", program])
    same, slower = [], []
    for i in range(RECORDINGS):
        same.append(record(program, STEPS, scratch / f"same{i}.sonde"))
        slower.append(record(program, STEPS * 11 // 10, scratch / f"slower{i}.sonde"))
    chance, rows = random.Random(1), []
    for runs in 1, 3, 5:
        quiet = found = 0
        for _ in range(TRIALS):
            drawn = chance.sample(same, 2 * runs)
            quiet += not flagged(drawn[:runs], drawn[runs:])
            found += "changed" in flagged(drawn[:runs], chance.sample(slower, runs))
        rows.append([str(runs), str(quiet), str(found)])
    print_table(f"Comparisons of real runs, of {TRIALS} drawn from {RECORDINGS} recordings a side",
                ["Runs a side", "Same program: nothing flagged (target: 95)",
                 "A tenth more in 5,000 samples: found"], rows)
