"""Loading a mapping file of a million lines, beside sort(1) on the same file."""

import random
from collections.abc import Iterator
from pathlib import Path

from harness import SONDE, in_turn, output_of, pinned, print_table

LINES = 1_000_000
BASE = 0x7F3A00000000


def starts(shuffled: bool) -> list[int]:
    generator = random.Random(1)
    found = [BASE + 256 * index + 16 * generator.randrange(8) for index in range(LINES)]
    if shuffled:
        generator.shuffle(found)
    return found


def perf_map(shuffled: bool) -> Iterator[str]:
    for start in starts(shuffled):
        yield f"{start:x} 80 JS:*method{start:x} /srv/app/lib/module{start % 977}.js:120:15\n"


def nm_listing() -> Iterator[str]:
    for start in starts(shuffled=True):
        yield f"{start:016x} T _ZN6solver4grid18method{start:x}Ev\n"


def run(scratch: Path) -> None:
    wanted = f"{starts(shuffled=False)[LINES // 2]:x}"
    rows = []
    for title, lines in [("perf map, in order", perf_map(False)),
                         ("perf map, shuffled", perf_map(True)), ("nm, shuffled", nm_listing())]:
        path = scratch / "symbols.map"
        with path.open("w") as file:
            file.writelines(lines)
        ours = pinned([SONDE, "symbolize", "--map", path, wanted])
        if f"method{wanted}" not in output_of(ours):
            raise RuntimeError(f"{title}: wrong answer")
        costs = in_turn({"sonde": ours, "sort": pinned(["sort", path])}, env={"LC_ALL": "C"})
        rows.append([title, f"{path.stat().st_size / 1e6:.0f}", f"{costs['sonde'].seconds:.3f}",
                     f"{costs['sonde'].peak_mb:.0f}", f"{costs['sort'].seconds:.3f}"])
    print_table("A mapping file of 1,000,000 lines and one look-up, one core",
                ["File", "MB", "Sonde, s", "Peak MB", "sort, s"], rows)
