"""Inputs on which a plain method is quadratic, at one size and at ten times that."""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import BENCH, SONDE, in_turn, output_of, print_table

sys.path.append(str(BENCH.parent / "tests" / "e2e"))
synthetic: Any = importlib.import_module("synthetic")


def descending_mappings(count: int) -> Any:
    profile = synthetic.Synthetic().add("main")
    module = profile.module("program")
    rows = [(number, 0, module, start, start + 4096)
            for number, start in enumerate(range(count * 8192, 0, -8192))]
    step = synthetic.ROWS_IN_A_CHUNK
    return profile.bytes() + b"".join(synthetic.rows_chunk(synthetic.MAPPINGS, rows[at:at + step])
                                      for at in range(0, count, step))


def deep_recursion(depth: int) -> Any:
    """A sample at every depth."""
    profile = synthetic.Synthetic(timeline=False).add("main;walk")
    *activity, weight, count = profile.samples[0]
    frame = next(row[1] for row, number in profile.tables[synthetic.STACKS].items()
                 if number == activity[1])
    for _ in range(depth):
        activity[1] = profile.row(synthetic.STACKS, activity[1] + 1, frame)
        profile.samples.append((*activity, weight, count))
    return profile.bytes()


CASES: dict[str, tuple[Callable[[int], Any], int, str]] = {
    "descending mappings": (descending_mappings, 20_000, "symbolize --pid 100 0x2000 --profile"),
    "frames of recursion": (deep_recursion, 1_000, "report --bottom-up"),
}


def run(scratch: Path) -> None:
    rows = []
    for name, (make, size, words) in CASES.items():
        cells = []
        for scale in 1, 10:
            path = scratch / "profile.sonde"
            path.write_bytes(make(size * scale))
            command = [str(SONDE), *words.split(), str(path)]
            cells += [f"{in_turn({name: command})[name].seconds * 1000:.1f}",
                      f"{len(output_of(command)):,}"]
        rows.append([f"{size:,} {name}", f"`{words.split()[0]}`", *cells])
    print_table("Growth (target: no faster than the input or the output)",
                ["Input", "Command", "ms", "Bytes written", "Ten times: ms", "Bytes"], rows)
