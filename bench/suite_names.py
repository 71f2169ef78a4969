"""Functions that Sonde names alike although the symbol table tells them apart. The target is none.

Parts and copies of a function (.cold, .isra.0) count as that function, and so do the instances of a
Rust function, whose symbols differ only in a hash. FILES="a.so b" checks those ELF files instead.
"""

import json
import os
import re
from collections import defaultdict
from pathlib import Path

from debug_packages import NAMES, debug_file
from harness import SONDE, measure, output_of, print_table

MARKS = re.compile(r"(\.(cold|part|isra|constprop|lto_priv|localalias|llvm)(\.\d+)?)+|@.*")
RUST_HASH = re.compile(r"::h[0-9a-f]{16}$")
EXAMPLES = 5


def symbols_by_address(binary: Path, scratch: Path) -> dict[int, set[str]]:
    rows = [line.split() for line in output_of(["readelf", "-sW", binary]).splitlines()]
    functions = [row for row in rows if len(row) > 7 and row[3] in ("FUNC", "IFUNC")
                 and row[2] != "0" and row[6] != "UND"]
    (scratch / "mangled").write_text("".join(MARKS.sub("", row[7]) + "\n" for row in functions))
    measure(["llvm-cxxfilt-19"], scratch / "mangled", scratch / "demangled")
    symbols = defaultdict(set)
    for row, name in zip(functions, (scratch / "demangled").read_text().splitlines(), strict=True):
        symbols[int(row[1], 16)].add(RUST_HASH.sub("", name))
    return symbols


def compare(binary: Path, scratch: Path) -> list[str]:
    symbols = symbols_by_address(binary, scratch)
    (scratch / "addresses").write_text("".join(f"{address:#x}\n" for address in symbols))
    measure([SONDE, "symbolize", "--format", "json", "-e", binary], scratch / "addresses",
            scratch / "ours", env={"SONDE_NO_CACHE": "1"})
    namesakes = defaultdict(list)
    for theirs, line in zip(symbols.values(), (scratch / "ours").read_text().splitlines(),
                            strict=True):
        namesakes[json.loads(line)["frames"][-1]["function"]].append(theirs)
    # Code with several names is the same function as any other that has one of them.
    alike = {name: group for name, group in namesakes.items()
             if any(not group[0] & theirs for theirs in group)}
    for name, group in list(alike.items())[:EXAMPLES]:
        print(f"{binary.name}: {name} stands for {sorted(set().union(*group))[:EXAMPLES]}")
    return [binary.name, f"{len(symbols):,}", f"{sum(map(len, alike.values())):,}"]


def run(scratch: Path) -> None:
    binaries = [Path(name) for name in os.environ.get("FILES", "").split()]
    print_table("Functions named alike by Sonde and told apart by the symbol table",
                ["", "functions", "named alike"],
                [compare(binary, scratch)
                 for binary in binaries or [*map(debug_file, [*NAMES, "libjvm"])]])
