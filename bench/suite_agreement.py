"""How often sonde-addr2line answers as llvm-symbolizer-19 does, and how it differs.

FILES="a.so b" compares on those ELF files instead of the four from Debian.
"""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from debug_packages import NAMES, debug_file, write_addresses
from harness import SONDE, measure, print_table

ADDRESSES = 200_000
PLACE = re.compile(r"(.*):(\d+|\?)( \(discriminator \d+\))?\n")
MISMATCHES = ["depth of the chain", "file or line", "inlined name"]
OTHER_KINDS = ["file without a line", "suffix of the outermost name", "other outermost name"]

Chain = list[tuple[str, str, int]]


def read_chains(path: Path) -> Iterator[Chain]:
    chain: Chain = []
    with open(path, errors="replace") as lines:
        next(lines)
        for line in lines:
            if line.startswith("0x"):
                yield chain
                chain = []
            elif place := PLACE.fullmatch(next(lines)):
                chain.append((line.strip(), place[1], int(place[2].replace("?", "0"))))
    yield chain


def difference(ours: Chain, theirs: Chain) -> str | None:
    """The gravest kind that applies."""
    if len(ours) != len(theirs):
        return "depth of the chain"
    pairs = list(zip(ours, theirs))
    if any(a[2] != b[2] or (a[2] and a[1] != b[1]) for a, b in pairs):
        return "file or line"
    if any(a[0] != b[0] for a, b in pairs[:-1]):
        return "inlined name"
    if any(a[1] != b[1] for a, b in pairs):
        return "file without a line"
    if ours[-1][0] == theirs[-1][0]:
        return None
    if ours[-1][0].split(".")[0] == theirs[-1][0].split(".")[0]:
        return "suffix of the outermost name"
    return "other outermost name"


def compare(binary: Path, scratch: Path) -> list[str]:
    addresses = write_addresses(binary, ADDRESSES, scratch / "addresses")
    measure([SONDE.with_name("sonde-addr2line"), "-afi", "-e", binary], addresses,
            scratch / "ours", env={"SONDE_NO_CACHE": "1"})
    measure(["llvm-symbolizer-19", "--output-style=GNU", "--no-demangle", "-a", "-e", binary],
            addresses, scratch / "theirs")
    kinds = Counter(difference(*pair) for pair in
                    zip(read_chains(scratch / "ours"), read_chains(scratch / "theirs"),
                        strict=True))
    agreement = 1 - sum(kinds[kind] for kind in MISMATCHES) / ADDRESSES
    return [binary.name, f"{agreement:.4%}",
            *(str(kinds[kind]) for kind in MISMATCHES + OTHER_KINDS)]


def run(scratch: Path) -> None:
    binaries = [Path(name) for name in os.environ.get("FILES", "").split()]
    print_table(f"Agreement with llvm-symbolizer-19 on {ADDRESSES:,} addresses",
                ["", "file, line and chain", *MISMATCHES, *OTHER_KINDS],
                [compare(binary, scratch) for binary in binaries or [*map(debug_file, NAMES)]])
